"""The base classes of everything that classifies."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import RecogError
from recog.core.estimator import Estimator, fitted_state, warn_if_column
from recog.core.evidence import Decision, Evidence
from recog.core.labels import UNLABELLED, encode_labels, match_labels, reject_label_for, respell
from recog.core.reason import Reason
from recog.core.table import Table


class Member(Estimator, ABC):
    """A classifier that gives evidence and reasons. Subclasses supply the three abstract methods.

    Attributes
    ----------
    classes_ : (k,) the labels that it can give
    """

    _role = "classifier"
    #: Whether equal support for two classes is rejected as ambiguous, or goes to the first.
    _rejects_ties: ClassVar[bool] = True
    #: Added to the support before pooling, where a support of 0 is not meant as a veto.
    pooling_offset: float = 0.0

    classes_: Array

    @abstractmethod
    def fit(self, X: Data, y: Any = None) -> Self:
        """Learn from rows. An unlabelled row has None, NaN or empty text in `y`."""

    @abstractmethod
    def evidence(self, X: Data) -> Evidence:
        """Return the support for each class, for each row."""

    @abstractmethod
    def _reasons(self, X: Data) -> Sequence[Sequence[Reason]]:
        """Return, for each row, the reasons that stand beneath its decision."""

    @property
    def reject_label(self) -> Any:
        """The label of a rejected row: "reject" among text, -1 among numbers, never a class."""
        return reject_label_for(self.classes_)

    @property
    def _trained(self) -> bool:
        """Whether it has learned from data, so that a larger model keeps it as it is."""
        return bool(fitted_state(self)) and self.__sklearn_is_fitted__()

    @property
    def _learns(self) -> bool:
        """Whether `fit` would teach anything to it, or to a part of it."""
        return self._needs_fit and not self._trained

    @property
    def needs_all_rows(self) -> bool:
        """Whether a row's decision depends on its neighbours, so that rows cannot be split up."""
        return any(getattr(part, "needs_all_rows", False) for part in self._nested().values())

    def decide(self, X: Data) -> Decision:
        """Return each row's label and confidence, or the cause of its rejection."""
        return self.assess(X)[1]

    def assess(self, X: Data) -> tuple[Evidence, Decision]:
        """Return the evidence and the decision, for the cost of one."""
        evidence = self.evidence(X)
        return evidence, evidence.decision(self._rejects_ties)

    def parts(self, X: Data) -> "list[Part]":
        """Return the innermost members, each with the columns that it reads of `X`."""
        return [Part(getattr(self, "source", type(self).__name__), self, Table.of(X))]

    def precomputed(self, X: Data) -> "tuple[Member, Table]":
        """Do once the work that no fit changes. Return the model that is left, and its input."""
        return self, Table.of(X)

    def predict(self, X: Data) -> Array:
        """Return each row's label, or `reject_label`."""
        return self.decide(X).labels

    def predict_proba(self, X: Data) -> Array:
        """Return (n, k) probabilities in the order of `classes_`; uniform without evidence."""
        return self.evidence(X).probabilities()

    def explain(self, X: Data) -> list[Reason]:
        """Return a tree for each row: the decision and its confidence, over the reasons for it."""
        decision = self.decide(X)
        rows = zip(
            decision.labels, decision.confidence, decision.cause, self._reasons(X), strict=True
        )
        return [
            Reason(f"rejected: {cause}" if cause else str(label), float(value), None, tuple(why))
            for label, value, cause, why in rows
        ]

    def score(self, X: Data, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on the labelled rows. A rejected row counts as wrong."""
        predicted = self.predict(X)
        classes, codes = encode_labels(y, len(predicted))
        labelled = codes != UNLABELLED
        if not labelled.any():
            raise RecogError("There is no labelled row to score.")
        respell(self.classes_, classes, "The model")
        ours = match_labels(classes, self.classes_)[codes]
        right = (ours >= 0) & (predicted == self.classes_[ours])
        weights = row_weights(sample_weight, len(codes))
        return float(np.average(right[labelled], weights=weights[labelled]))


class Part(NamedTuple):
    """A member inside a model, with its input."""

    name: str
    member: Member
    table: Table


class Learner(Member):
    """A member that knows nothing until it is fitted to labelled rows."""

    _needs_labels = True
    _rejects_ties = False

    def __sklearn_is_fitted__(self) -> bool:
        return "classes_" in self.__dict__

    def _examples(self, X: Data, y: Any, sample_weight: Any = None) -> tuple[Table, Array, Array]:
        """Begin a fit: set `classes_`, and return the labelled rows, their codes and weights.

        Rows of weight 0 are left out.
        """
        name = type(self).__name__
        if y is None:
            raise RecogError(f"{name} requires y to be passed, but the target y is None.")
        table = self._begin_fit(X)
        warn_if_column(y)
        classes, codes = encode_labels(y, len(table))
        weights = row_weights(sample_weight, len(table))
        kept = (codes != UNLABELLED) & (weights > 0)
        if not kept.any():
            raise RecogError(f"{name} needs labelled rows, but y has no label (only NaN or empty).")
        if not kept.all():
            present, codes = np.unique(codes[kept], return_inverse=True)
            table, classes, weights = table.take(kept), classes[present], weights[kept]
        self.classes_ = classes
        return table, codes, weights


def row_weights(sample_weight: Any, n_rows: int) -> Array:
    """Return (n,) checked weights; ones where none are given."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.array(sample_weight, dtype=np.float64)
    if weights.shape != (n_rows,):
        raise RecogError(f"sample_weight needs {n_rows} numbers, not the shape {weights.shape}.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise RecogError("sample_weight must hold finite numbers that are not negative.")
    if not weights.any():
        raise RecogError("sample_weight must hold at least one weight that is not zero.")
    return weights
