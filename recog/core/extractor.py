"""The base classes of the steps before and after classification."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.estimator import Estimator
from recog.core.evidence import Evidence
from recog.core.table import Table


class Extractor(Estimator, ABC):
    """A transformer with named output columns, one output row for each input row.

    By default it has nothing to learn. One that has sets `_needs_fit` and overrides `fit`.
    """

    _role = "transformer"
    _reads = "objects"
    _needs_fit = False

    @abstractmethod
    def output_names(self) -> Sequence[str]:
        """Return the names of the columns that `extract` gives, without looking at data."""

    @abstractmethod
    def extract(self, X: Data) -> Table:
        """Return the features as a table. Its columns may hold numbers, strings or arrays."""

    def fit(self, X: Data, y: Any = None) -> Self:
        """Learn whatever the features depend on."""
        return self

    def transform(self, X: Data) -> Array:
        """Return the features as an (n, d) array: of floats, or else of objects."""
        table = self.extract(X)
        first = table.take(slice(1))
        kinds = {np.asarray(first[name]).dtype.kind for name in first.names}
        if kinds <= set("biuf") and all(np.ndim(first[name]) == 1 for name in first.names):
            return table.matrix()
        objects = np.empty((len(table), len(table.names)), dtype=object)
        for index, name in enumerate(table.names):
            objects[:, index] = np.fromiter(table[name], dtype=object, count=len(table))
        return objects

    def fit_transform(self, X: Data, y: Any = None) -> Array:
        """Fit, then transform the same rows."""
        return self.fit(X, y).transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the names of the output columns."""
        self._check_fitted()
        return np.array(self.output_names(), dtype=object)


class Segmenter(Estimator, ABC):
    """Finds the things to classify in one raw input, such as the objects in a scene."""

    _reads = "objects"
    _needs_fit = False

    @abstractmethod
    def split(self, raw: Any) -> Table:
        """Return a row for each thing found, with columns for its content and its place."""


class Postprocessor(Estimator, ABC):
    """Revises the evidence for each row in the light of its neighbours in time or space."""

    _reads = "objects"
    _needs_fit = False

    @abstractmethod
    def revise(self, evidence: Evidence, rows: Table) -> Evidence:
        """Return new evidence over the same classes. `rows` are those that it is about."""
