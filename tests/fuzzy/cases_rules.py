from sklearn.datasets import load_iris

from recog import RuleBase
from tests.conformance.case import Case

RULES = """
input sepal from "sepal length (cm)"
input length from "petal length (cm)": short = below(2, 3)
input width from "petal width (cm)": wide = above(1.5, 2)
if length is short then 0
if width is wide and length > 4 then 2 with 0.9
otherwise 1
"""
FAILURES = {
    "The text is checked at once.": ["do_not_raise_errors_in_init_or_set_params"],
    "The text, not the data, fixes the number of columns.": [
        "classifier_data_not_an_array",
        "dtype_object",
        "estimators_dtypes",
        "fit_idempotent",
        "n_features_in",
        "n_features_in_after_fitting",
    ],
    "The text, not the data, fixes the classes.": [
        "classifiers_classes",
        "classifiers_one_label",
        "classifiers_train",
    ],
    "Fitting only adopts the spelling of the labels, and reads no rows.": [
        "complex_data",
        "estimator_sparse_tag",
        "estimators_empty_data_messages",
        "fit1d",
        "supervised_y_2d",
        "supervised_y_no_nan",
    ],
}


def iris():
    X, y = load_iris(as_frame=True, return_X_y=True)
    return X.drop(columns="sepal width (cm)"), y.to_numpy()


CASES = [
    Case(
        lambda: RuleBase(RULES),
        iris,
        {f"check_{name}": reason for reason, names in FAILURES.items() for name in names},
    )
]
