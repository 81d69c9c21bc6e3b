from recog import DecisionGraph, TreeLearner
from tests.conformance.case import Case

IRIS = """
input length from "petal length (cm)": long = above(4.5, 5.2)
node start:
    if length < 2.5 then setosa
    otherwise goto large
node large:
    if length is long or "petal width (cm)" > 1.75 then virginica
    otherwise versicolor
"""

CASES = [
    Case(lambda: DecisionGraph(IRIS)),
    Case(TreeLearner),
]
