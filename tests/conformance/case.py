"""How a package describes its kinds to the conformance suite, in tests/<package>/cases.py."""

from collections.abc import Callable
from dataclasses import dataclass, field

from sklearn.datasets import load_iris


def iris():
    data = load_iris(as_frame=True)
    return data.data, data.target_names[data.target]


@dataclass(frozen=True)
class Case:
    """An estimator, data that suits it, and the scikit-learn checks it fails, each with a reason.

    `data` returns (X, y), with ten rows or more a class. For a segmenter, X is one raw input.
    A member that is `tied_to_columns` names its own columns and classes, so it is expected to
    refuse the made-up data of any check, with a message that says so.
    """

    make: Callable
    data: Callable = iris
    expected_failures: dict[str, str] = field(default_factory=dict)
    tied_to_columns: bool = False
