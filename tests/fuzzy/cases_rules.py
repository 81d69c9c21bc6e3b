import recog
from tests.conformance.case import Case

FAILURES = {
    "check_do_not_raise_errors_in_init_or_set_params": "The text is checked at once.",
    "check_estimators_empty_data_messages": "Written rules need no rows.",
    "check_supervised_y_no_nan": "NaN in y marks an unlabelled row.",
}
CASES = [
    Case(lambda: recog.load("recog:iris.rules"), expected_failures=FAILURES, tied_to_columns=True)
]
