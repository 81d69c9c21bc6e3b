from recog import Forest
from tests.conformance.case import Case

CASES = [
    Case(
        lambda: Forest(10),
        expected_failures={
            "check_sample_weight_equivalence_on_dense_data": (
                "Repeating a row changes the random draws of the bootstrap, as in scikit-learn."
            )
        },
    )
]
