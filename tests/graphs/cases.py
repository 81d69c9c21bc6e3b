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
AT_ONCE = "Its text and its members are checked at once."
ANY_WIDTH = "A written member reads columns by name, whatever their number."
NO_LABELS = "A written member needs neither rows nor labels."
WRITTEN = {
    "check_do_not_raise_errors_in_init_or_set_params": AT_ONCE,
    "check_estimators_empty_data_messages": NO_LABELS,
    "check_supervised_y_no_nan": NO_LABELS,
}
HANDING_OVER = WRITTEN | {
    "check_parameters_default_constructible": AT_ONCE,
    "check_set_params": AT_ONCE,
    "check_n_features_in": ANY_WIDTH,
    "check_n_features_in_after_fitting": ANY_WIDTH,
    "check_supervised_y_2d": "It takes a column of labels without a warning.",
}

CASES = [
    Case(lambda: DecisionGraph(IRIS), expected_failures=WRITTEN, tied_to_columns=True),
    Case(
        lambda: DecisionGraph("node start: otherwise use m", members={"m": TreeLearner()}),
        expected_failures=HANDING_OVER,
    ),
    Case(TreeLearner),
]
