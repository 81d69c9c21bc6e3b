"""The few labelled rows that give clusters a start and a name."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array
from recog.core.labels import UNLABELLED, encode_labels


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled (n, d) rows, with each one's weight and its index in `classes`."""

    rows: Array
    weights: Array
    classes: Array
    codes: Array

    @classmethod
    def among(cls, rows: Array, y: Any, weights: Array | None) -> Self | None:
        """Keep the rows that have a label and some weight. Return None if there are none."""
        classes, codes = encode_labels(y, len(rows))
        weights = np.ones(len(rows)) if weights is None else weights
        kept = (codes != UNLABELLED) & (weights > 0)
        present, codes = np.unique(codes[kept], return_inverse=True)
        return cls(rows[kept], weights[kept], classes[present], codes) if kept.any() else None

    def means(self) -> Array:
        """Return the distinct means of the classes."""
        totals = np.array(
            [np.bincount(self.codes, self.weights * column) for column in self.rows.T]
        )
        return np.unique((totals / np.bincount(self.codes, self.weights)).T, axis=0)

    def names(self, memberships: Array) -> Array:
        """Given the rows' (k, n) memberships, return each cluster's class, or -1 for none."""
        votes = np.zeros((len(memberships), len(self.classes)))
        nearest = memberships.argmax(axis=0)
        np.add.at(votes, (nearest, self.codes), self.weights * memberships.max(axis=0))
        return np.where(votes.any(axis=1), votes.argmax(axis=1), -1)
