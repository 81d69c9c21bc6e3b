"""What a member believes about each row, and the decision that follows from it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recog.core.arrays import Array, first_true
from recog.core.labels import labels_at, match_labels

NO_EVIDENCE, AMBIGUOUS, UNKNOWN = "no evidence", "ambiguous", "unknown"

#: Supports closer than this, relative to the larger, count as equal.
TIE_TOLERANCE = 1e-12


@dataclass(frozen=True, eq=False)
class Decision:
    """A label for each row, or a rejection with its cause.

    Attributes
    ----------
    labels : (n,) the class, or the reject label
    confidence : (n,) from 0 to 1
    rejected : (n,) bool
    cause : (n,) "no evidence", "ambiguous" or "unknown" where rejected, and "" elsewhere
    """

    labels: Array
    confidence: Array
    rejected: Array
    cause: Array

    @classmethod
    def of(cls, classes: Array, best: Array, confidence: Array, causes: dict[str, Array]) -> Self:
        """Choose `classes[best]`, except where a mask in `causes` holds. The first cause wins."""
        rejected = np.zeros(len(best), dtype=bool)
        cause = np.zeros(len(best), dtype=np.uint8)
        for number, mask in enumerate(causes.values(), 1):
            cause[mask & ~rejected] = number
            rejected |= mask
        names = np.array(["", *causes], dtype=object)
        labels = labels_at(classes, np.where(rejected, -1, best))
        return cls(labels, confidence, rejected, names.take(cause))

    def __len__(self) -> int:
        return len(self.labels)

    def codes(self, classes: Array) -> Array:
        """Return each row's place among `classes`, those of the member, or -1 if it is rejected."""
        codes = np.full(len(self), -1)
        for code, label in enumerate(classes):
            codes[(self.labels == label) & ~self.rejected] = code
        return codes

    def causes(self) -> dict[str, Array]:
        """Return a mask for each cause of rejection that occurs."""
        return {name: self.cause == name for name in sorted(set(self.cause[self.rejected]) - {""})}

    def rejecting(self, classes: Array, cause: str, rows: Array) -> "Decision":
        """Return the same decisions, with the masked `rows` rejected too."""
        # To be unlike anything known says more than to be between two classes.
        open_to_it = (
            ~self.rejected | (self.cause == AMBIGUOUS) if cause == UNKNOWN else ~self.rejected
        )
        rows = rows & open_to_it
        if not rows.any():
            return self
        labels = np.where(rows, labels_at(classes, np.array([-1])), self.labels)
        causes = self.cause.copy()
        causes[rows] = cause
        return Decision(labels, self.confidence, self.rejected | rows, causes)


@dataclass(frozen=True, eq=False)
class Evidence:
    """A member's support for each of its classes.

    Attributes
    ----------
    classes : (k,) labels
    support : (n, k) from 0 ("not this class") to 1; rows need not sum to 1
    other : (n,) the support for any class that the member does not know
    abstained : (n,) bool, where the member has no opinion
    """

    classes: Array
    support: Array
    other: Array
    abstained: Array

    @classmethod
    def telling_apart(cls, classes: Array, support: Array, abstained: Array | None = None) -> Self:
        """Evidence that ranks `classes` and says nothing for or against any other class."""
        other = support @ np.full(len(classes), 1 / len(classes))
        return cls(classes, support, other, other == 0 if abstained is None else abstained)

    @classmethod
    def detecting(cls, classes: Array, support: Array, abstained: Array | None = None) -> Self:
        """Evidence that counts against every other class as far as one of `classes` is found."""
        top = np.asfortranarray(support).max(axis=1)
        return cls(classes, support, 1 - top, top == 0 if abstained is None else abstained)

    def __len__(self) -> int:
        return len(self.support)

    def over(self, classes: Array) -> Array:
        """Return (n, len(classes)) support, matched by name, with `other` for unknown classes."""
        if classes.tolist() == self.classes.tolist():
            return self.support
        positions = match_labels(classes, self.classes)
        columns = [self.support[:, at] if at >= 0 else self.other for at in positions]
        return np.array(columns).T

    def probabilities(self) -> Array:
        """Return the support scaled to sum to 1, and uniform where there is none."""
        total = self.support @ np.ones(len(self.classes))
        silent = total == 0
        probabilities: Array = self.support / np.where(silent, 1, total)[:, None]
        probabilities[silent] = 1 / len(self.classes)
        return probabilities

    def ranking(self) -> tuple[Array, Array, dict[str, Array]]:
        """Return each row's best class, the confidence in it, and the masks for rejection.

        The confidence is the best support, divided by the row's total where that is over 1. So it
        is low when the evidence is weak, and when it is divided.
        """
        by_class = np.ascontiguousarray(self.support.T)
        top = by_class.max(axis=0)
        leading = by_class >= top * (1 - TIE_TOLERANCE)
        silent = self.abstained | ~(top > 0)
        tied = leading.sum(axis=0, dtype=np.min_scalar_type(len(leading))) > 1
        confidence = np.where(silent, 0.0, top / np.maximum(by_class.sum(axis=0), 1))
        return first_true(leading), confidence, {NO_EVIDENCE: silent, AMBIGUOUS: tied}

    def decision(self, reject_ties: bool = True) -> Decision:
        """Choose the best class. A tie is rejected, or else goes to the first of its classes."""
        best, confidence, causes = self.ranking()
        if not reject_ties:
            del causes[AMBIGUOUS]
        return Decision.of(self.classes, best, confidence, causes)
