import recog
from tests.conformance.case import Case

CASES = [
    Case(recog.RuleLearner),
    Case(lambda: recog.RuleTuner(recog.load("recog:iris.rules")), tied_to_columns=True),
]
