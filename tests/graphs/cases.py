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
AT_ONCE = [
    "check_do_not_raise_errors_in_init_or_set_params",
    "check_parameters_default_constructible",
    "check_set_params",
]
ANY_WIDTH = ["check_n_features_in", "check_n_features_in_after_fitting"]
NO_LABELS = [
    "check_estimators_empty_data_messages",
    "check_supervised_y_no_nan",
    "check_supervised_y_2d",
]

CASES = [
    Case(lambda: DecisionGraph(IRIS), tied_to_columns=True),
    Case(
        lambda: DecisionGraph("node start: otherwise use m", members={"m": TreeLearner()}),
        expected_failures=dict.fromkeys(AT_ONCE, "Its text and members are checked at once.")
        | dict.fromkeys(ANY_WIDTH, "A written member reads columns by name, whatever their number.")
        | dict.fromkeys(NO_LABELS, "A written member needs neither rows nor labels."),
    ),
    Case(TreeLearner),
]
