"""One iteration of fuzzy C-means, as sums that add up over blocks or partitions of the rows.

The method is Bezdek's (1981); the adaptive norm is Gustafson and Kessel's (1979).

Rows are held as *points*: a (d + 2, n) array whose columns are ``[x, 1, |x|²]``. One matrix product
then gives a block's distances, and another the sums for the next centres.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from recog.core.arrays import Array
from recog.core.progress import track

#: Numbers in a block's working arrays, so that they stay in cache.
_BLOCK_CELLS = 2**16
#: A squared distance below this share of |x|² has lost too many digits in the matrix product.
_CANCELLED = 1e-9
#: Stands in for a squared distance of 0, so that a point on a centre belongs to it alone.
_TOUCHING = 1e-100
#: The least variance along an ellipsoid's axis. Being the same for all clusters, it lets constant
#: and doubled columns cancel out.
_THINNEST = 1e-8


def blocks(count: int, width: int) -> Iterator[slice]:
    """Split `count` rows, each needing `width` numbers, into runs that fit in cache."""
    size = max(256, _BLOCK_CELLS // width)
    return (slice(start, start + size) for start in range(0, count, size))


@dataclass(frozen=True, eq=False)
class Frame:
    """The origin and unit of each column. Working near 0 and 1 keeps every digit of the data."""

    origin: Array
    unit: Array

    @classmethod
    def around(cls, rows: Array, weights: Array | None, scale: bool) -> Self:
        """Centre on the mean. With `scale`, each column's unit is its standard deviation."""
        if weights is not None:
            rows, weights = rows[weights > 0], weights[weights > 0]
        step = len(rows) // 2048 + 1
        if not scale and np.ptp(rows[::step], axis=0).any():  # A rough frame changes no result.
            rows, weights = rows[::step], None if weights is None else weights[::step]
        shifted = np.subtract(rows.T, rows[0, :, None], order="C")  # A constant column becomes 0.
        reach = np.maximum(np.maximum(shifted.max(axis=1), -shifted.min(axis=1)), 1e-300)
        shifted /= reach[:, None]
        mean = np.average(shifted, axis=1, weights=weights)
        shifted -= mean[:, None]
        spread = reach * np.sqrt(np.average(np.square(shifted, out=shifted), 1, weights))
        unit = np.where(scale & (spread > 0), spread, spread.max() or 1.0)
        return cls(rows[0] + mean * reach, unit)

    def inward(self, rows: Array) -> Array:
        """Express (n, d) rows in this frame."""
        inside: Array = (rows - self.origin) / self.unit
        return inside

    def outward(self, rows: Array) -> Array:
        """Express (n, d) rows of this frame in the user's units."""
        outside: Array = rows * self.unit + self.origin
        return outside

    def points(self, rows: Array) -> Array:
        """Turn (n, d) rows into (d + 2, n) points."""
        points = np.empty((rows.shape[1] + 2, len(rows)))
        points[-2] = 1
        for block in blocks(len(rows), len(points)):
            x = np.subtract(rows[block].T, self.origin[:, None], out=points[:-2, block])
            x /= self.unit[:, None]
            np.einsum("ij,ij->j", x, x, out=points[-1, block])
        return points


@dataclass(frozen=True, eq=False)
class Clusters:
    """The state of an iteration.

    Attributes
    ----------
    centers : (k, d)
    m : the fuzzifier, above 1
    shapes : (k, d, d) maps that make each cluster round, or None for the Euclidean norm. At
        the start, one (1, d, d) map may stand for all.
    """

    centers: Array
    m: float
    shapes: Array | None = None

    @cached_property
    def _expanded(self) -> Array:
        """(k, d + 2) rows ``[-2v, |v|², 1]``, whose product with a point is |x - v|²."""
        expanded = np.ones((len(self.centers), self.centers.shape[1] + 2))
        expanded[:, :-2] = -2 * self.centers
        expanded[:, -2] = np.einsum("ij,ij->i", self.centers, self.centers)
        return expanded

    def blocks(self, count: int) -> Iterator[slice]:
        """Split `count` points into the runs that are worked on at once."""
        return blocks(count, 2 * len(self.centers) + min(self.centers.shape[1], 32) // 2)

    def sorted(self) -> "Clusters":
        """Return the clusters in rising order of their centres, by the first column foremost."""
        order = np.lexsort(self.centers.T[::-1])
        shapes = None if self.shapes is None else self.shapes[order]
        return Clusters(self.centers[order], self.m, shapes)

    def distances(self, points: Array) -> Array:
        """Return (k, n) squared distances, all above 0."""
        if self.shapes is not None:
            return self._subtracted(points)
        distances: Array = self._expanded @ points
        if np.minimum.reduce(distances, None) <= _CANCELLED * points[-1].max() + _TOUCHING:
            close = np.flatnonzero(distances.min(axis=0) <= _CANCELLED * points[-1] + _TOUCHING)
            if len(close):
                distances[:, close] = self._subtracted(points[:, close])
        return distances

    def _subtracted(self, points: Array) -> Array:
        distances = np.empty((len(self.centers), points.shape[1]))
        for block in blocks(points.shape[1], self.centers.size):
            offsets = points[:-2, block] - self.centers[:, :, None]
            if self.shapes is not None:
                offsets = self.shapes @ offsets
            np.einsum("kij,kij->kj", offsets, offsets, out=distances[:, block])
        return distances.clip(_TOUCHING, 1 / _TOUCHING, out=distances)

    def nearest(self, points: Array) -> Array:
        """Return the (n,) cluster in which each point has most membership; the first in a tie."""
        nearest = np.empty(points.shape[1], dtype=np.intp)
        for block in self.blocks(len(nearest)):
            self.distances(points[:, block]).argmin(axis=0, out=nearest[block])
        return nearest

    def memberships(self, distances: Array) -> Array:
        """Turn (k, n) squared distances into memberships. `distances` is overwritten."""
        pull = self._pull(distances)
        pull /= np.add.reduce(pull)
        return pull

    def _pull(self, distances: Array) -> Array:
        """Return memberships before they are scaled to sum to 1.

        `distances` is left holding them to the power m - 1.
        """
        if self.m == 2:
            return np.divide(1, distances, out=distances)
        # Relative to the nearest centre nothing overflows, and the floor avoids slow denormals.
        nearness = np.divide(distances.min(axis=0), distances, out=distances)
        nearness.clip(_TOUCHING ** min(self.m - 1, 1), 1, out=nearness)
        pull: Array = nearness ** (1 / (self.m - 1))
        return pull

    def _influence(self, points: Array, weights: Array | None) -> Array:
        """Return (k, n) weights times memberships to the power m, at the cost of one power."""
        nearness = self.distances(points)
        pull = self._pull(nearness)
        share = (1 / np.add.reduce(pull)) ** self.m
        pull *= nearness
        pull *= share if weights is None else share * weights
        return pull

    def sums(self, points: Array, weights: Array | None) -> Array:
        """Return what `moved` needs from these points. The sums of disjoint rows add up.

        A cluster's row holds its weighted sum of the points and, under the adaptive norm, its
        scatter matrix about the present centre.
        """
        width = len(points)
        sums = np.zeros((len(self.centers), width + (self.shapes is not None) * (width - 2) ** 2))
        for block in self.blocks(points.shape[1]):
            part = points[:, block]
            influence = self._influence(part, None if weights is None else weights[block])
            sums[:, :width] += influence @ part.T
            if self.shapes is not None:
                for cluster, center in enumerate(self.centers):
                    offsets = part[:-2] - center[:, None]
                    sums[cluster, width:] += ((offsets * influence[cluster]) @ offsets.T).ravel()
        return sums

    def moved(self, sums: Array) -> tuple["Clusters", float]:
        """Return the next state, and the longest move of a centre in radii of its cluster."""
        d = self.centers.shape[1]
        means = sums / sums[:, d, None]
        centers = means[:, :d]
        step = centers - self.centers
        length = np.einsum("ij,ij->i", centers, centers)
        variance = np.maximum(means[:, d + 1] - length, 1e-15 * length + 1e-20)
        shift = float((np.einsum("ij,ij->i", step, step) / variance).max()) ** 0.5
        if self.shapes is None:
            return Clusters(centers, self.m), shift
        scatter = means[:, d + 2 :].reshape(-1, d, d) - step[:, :, None] * step[:, None, :]
        shapes = rounding_maps(scatter)
        stretch = np.linalg.norm(shapes - self.shapes) / np.linalg.norm(shapes)
        return Clusters(centers, self.m, shapes), max(shift, float(stretch))


def rounding_maps(covariances: Array) -> Array:
    """Return each covariance to the power -1/2, scaled so that it preserves volume."""
    variances, axes = np.linalg.eigh(covariances)
    logs = np.log(np.maximum(variances, _THINNEST))
    stretch = np.exp((logs.mean(axis=1, keepdims=True) - logs) / 2)
    maps: Array = (axes * stretch[:, None, :]) @ axes.transpose(0, 2, 1)
    return maps


def iterate(
    clusters: Clusters, sums: Callable[[Clusters], Array], max_iter: int, tol: float
) -> tuple[Clusters, int]:
    """Move the centres until they settle. Return them with the number of iterations."""
    done = 0
    for _ in track(range(max_iter), "Clustering"):
        clusters, shift = clusters.moved(sums(clusters))
        done += 1
        if shift < tol:
            break
    return clusters, done
