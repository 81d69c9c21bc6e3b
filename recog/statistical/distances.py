"""The one distance kernel: from a batch of rows to a fixed set of vectors or strings."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.statistical.discriminants import LinearScores

#: Below this many points, results are laid out point by point, which suits reductions over them.
_FEW_POINTS = 128


@dataclass(frozen=True)
class Metric:
    """A norm, applied after a shift and a linear map of the columns.

    Attributes
    ----------
    center : (d,)
    transform : (d,) a gain for each column, or an (e, d) matrix
    norm : "euclidean", "cityblock" or "chebyshev"
    """

    center: Array
    transform: Array
    norm: str = "euclidean"

    @property
    def power(self) -> float:
        """The norm's Minkowski exponent."""
        return {"euclidean": 2, "cityblock": 1, "chebyshev": np.inf}[self.norm]

    def embed(self, rows: Array) -> Array:
        """Return (n, e) coordinates, to which the norm applies."""
        return self.stretch(rows - self.center)

    def stretch(self, steps: Array) -> Array:
        """Apply the linear map to differences between rows, in place where it can be."""
        if self.transform.ndim == 2:
            mapped: Array = steps @ self.transform.T
            return mapped
        steps *= self.transform
        return steps

    def fold(self, slopes: Array) -> tuple[Array, Array]:
        """Turn (m, e) linear functions of coordinates into slopes and offsets on raw rows."""
        raw = slopes @ self.transform if self.transform.ndim == 2 else slopes * self.transform
        return raw, -(raw @ self.center)

    def between(self, rows: Array, others: Array) -> Array:
        """Return the distance between matching rows, from their differences and so exactly."""
        lengths: Array = np.linalg.norm(self.stretch(rows - others), self.power, axis=-1)
        return lengths


class Points(ABC):
    """Stored points, against which whole batches are measured."""

    points: Array

    @abstractmethod
    def distances(self, rows: Array) -> Array:
        """Return the (n, m) distances from each row to each point."""

    def squares(self, rows: Array) -> Array:
        """Return the (n, m) squared distances, times the `factor` that the points were given."""
        return self.distances(rows) ** 2

    def closeness(self, rows: Array) -> Array:
        """Return minus the (n, m) squared distances, up to a constant for each row."""
        return -self.squares(rows)

    def __len__(self) -> int:
        return len(self.points)


class StringPoints(Points):
    """Strings, or lists of tokens, under the Levenshtein distance."""

    def __init__(self, strings: Any) -> None:
        self.points = as_objects(strings)

    def distances(self, rows: Array) -> Array:
        from rapidfuzz.distance import Levenshtein
        from rapidfuzz.process import cdist

        edits = cdist(rows.tolist(), self.points.tolist(), scorer=Levenshtein.distance)
        return np.asarray(edits, dtype=np.float64)


class VectorPoints(Points):
    """Vectors in the user's units. Euclidean distances come from one matrix product."""

    def __init__(self, points: Array, metric: Metric, factor: float = 1.0) -> None:
        self.points, self._factor = points, factor
        # Products are accurate near the centre, and one wild value cannot drag a median away.
        self.metric = replace(metric, center=self.quantile(0.5))

    def quantile(self, share: float) -> Array:
        """Return roughly the value, in each column, that this `share` of the points lie below."""
        some = np.sort(self.points[:: len(self.points) // 32 + 1], axis=0)
        return np.asarray(some[round(share * (len(some) - 1))], dtype=np.float64)

    @cached_property
    def coordinates(self) -> Array:
        """(m, e) the points, embedded."""
        return self.metric.embed(self.points)

    @cached_property
    def _lifted(self) -> Array:
        """(e + 2, m): a row (x, 1, |x|²) times this gives its squared distances."""
        points = self.coordinates.T
        lengths = np.einsum("em,em->m", points, points)
        return np.ascontiguousarray(
            np.vstack([-2 * points, lengths, np.ones(len(self))]) * self._factor
        )

    @cached_property
    def _linear(self) -> LinearScores | None:
        """Closeness straight from raw rows, unless they lie too far from 0 to keep ties exact."""
        lengths = (self.coordinates**2).sum(axis=1)
        offset = self.metric.stretch(self.metric.center.copy())
        if self.metric.norm != "euclidean" or offset @ offset > 1e4 * lengths.mean():
            return None
        slopes, offsets = self.metric.fold(2 * self.coordinates)
        return LinearScores(slopes, offsets - lengths)

    def distances(self, rows: Array) -> Array:
        if self.metric.norm == "euclidean":
            roots: Array = np.sqrt(np.maximum(self.squares(rows) / self._factor, 0))
            return roots
        from scipy.spatial.distance import cdist

        lengths: Array = cdist(self.metric.embed(rows), self.coordinates, self.metric.norm)
        return lengths

    def squares(self, rows: Array) -> Array:
        if self.metric.norm != "euclidean":
            return super().squares(rows) * self._factor
        coordinates = self.metric.embed(rows)
        lifted = np.ones((len(rows), coordinates.shape[1] + 2))
        lifted[:, :-2] = coordinates
        lifted[:, -1] = np.vecdot(coordinates, coordinates)
        few = len(self) < _FEW_POINTS
        squares: Array = (self._lifted.T @ lifted.T).T if few else lifted @ self._lifted
        return squares

    def closeness(self, rows: Array) -> Array:
        return self._linear(rows) if self._linear else -self.squares(rows)


def gaussian_kernel(exponents: Array) -> Array:
    """Exponentiate in place, short of where `exp` and later products become slow."""
    if exponents.min(initial=0) < (least := -300.0 if exponents.itemsize == 8 else -50.0):
        exponents.clip(least, np.inf, out=exponents)
    return np.exp(exponents, out=exponents)


def neighbour_distance(distances: Array) -> float:
    """Return the usual distance to the nearest distinct point, from (n, m) distances; or 1."""
    nearest = np.where(distances > 1e-7 * distances.max(), distances, np.inf).min(axis=1)
    return float(np.median(nearest[nearest < np.inf])) if nearest.min() < np.inf else 1.0


def as_objects(strings: Any) -> Array:
    """Return a 1-D array of strings or token lists, which can be sliced like rows of numbers."""
    return np.fromiter(strings, dtype=object, count=len(strings))
