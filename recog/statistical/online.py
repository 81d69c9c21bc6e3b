"""Training on the fly, with classes that may appear late."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.estimator import clone
from recog.core.labels import UNLABELLED, common_type, encode_labels, match_labels
from recog.statistical.moments import placed
from recog.statistical.numeric import NumericLearner


class OnlineLearner(NumericLearner):
    """A numeric learner that can also be trained on the fly. Subclasses add two methods."""

    @abstractmethod
    def _update(self, rows: Array, codes: Array, weights: Array, moved: Array) -> None:
        """Learn from more rows. The classes seen before now have the codes `moved`."""

    @abstractmethod
    def _locations(self) -> list[Array]:
        """Return the fitted (m, d) arrays that hold points, in the user's units."""

    def partial_fit(
        self, X: Data, y: Any = None, classes: Any = None, sample_weight: Any = None
    ) -> Self:
        """Learn from more rows, and keep what was learned before.

        A class may first appear in any batch. Naming it early, in `classes`, only gives it a
        column in `predict_proba`, with probability 0.
        """
        if not self.__sklearn_is_fitted__():
            self.fit(X, y, sample_weight)
        elif y is None or (encode_labels(y)[1] != UNLABELLED).any():
            batch = clone(self)
            rows, codes, weights = batch._read_examples(self._bound(X), y, sample_weight)
            with self._all_or_nothing():
                moved, theirs = self._take_in(batch)
                self._update(self._filled(rows), theirs[codes], weights, moved)
        if classes is not None:
            self._declare(encode_labels(classes)[0])
        self._compile()
        return self

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Put the attributes back as they were if the block fails."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _declare(self, classes: Array) -> Array:
        """Add `classes` to `classes_`, and return where each of the earlier ones has gone."""
        new = classes[match_labels(classes, self.classes_) < 0]
        if not len(new):
            return np.arange(len(self.classes_))
        kinds = {"f" if labels.dtype.kind in "biuf" else "U" for labels in (self.classes_, new)}
        union = (
            np.concatenate([self.classes_, new])
            if len(kinds) == 1
            else common_type([*self.classes_, *new], self.classes_.dtype.kind in "iuf")
        )
        order = np.argsort(union, kind="stable")
        places = np.argsort(order)[: len(self.classes_)]
        self.class_weights_ = placed(self.class_weights_, places, len(union))
        self.classes_ = union[order]
        return places

    def _take_in(self, other: Self) -> tuple[Array, Array]:
        """Add the classes and columns of `other`; return the new codes of our classes and its."""
        ours = self._declare(other.classes_)[self._seen]
        theirs = match_labels(other.classes_, self.classes_)
        weights = self.class_weights_.copy()
        np.add.at(weights, theirs, other.class_weights_)
        self.class_weights_, self._seen = weights, np.flatnonzero(weights)
        self._take_in_columns(other)
        return np.searchsorted(self._seen, ours), np.searchsorted(self._seen, theirs[other._seen])

    def _take_in_columns(self, other: Self) -> None:
        blank = self._columns.blank
        self.columns_ = vars(self._columns + other._columns)
        if blank.any():  # Their gaps can now be filled, if this batch has values for them.
            for points in self._locations():
                points[:, blank] = self._columns.mean[blank]
