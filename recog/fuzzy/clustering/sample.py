"""A small weighted stand-in for all the rows, on which starts and settings are tried."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recog.core.arrays import Array
from recog.fuzzy.clustering.kernel import Clusters, rounding_maps


@dataclass(frozen=True, eq=False)
class Sample:
    """Distinct points with their weights, in an order that the order of the rows does not change.

    Attributes
    ----------
    points : (d + 2, n) as in `kernel`
    weights : (n,) summing to 1
    """

    points: Array
    weights: Array

    @classmethod
    def draw(
        cls, points: Array, weights: Array | None, most_clusters: int, random: np.random.Generator
    ) -> Self:
        """Keep all the points if they are few, and otherwise draw some.

        Half of the draws favour points far from the mean, so that a small, distant cluster is not
        missed (the lightweight coreset of Bachem, Lucic and Krause, 2018).
        """
        size = max(2048, 40 * most_clusters)
        if points.shape[1] > size:
            chances = points[-1] + (np.average(points[-1], weights=weights) or 1.0)
            running = np.cumsum(chances if weights is None else chances * weights)
            drawn = running.searchsorted(
                (np.arange(size) + random.random(size)) / size * running[-1]
            )
            sample = cls._merged(points[:, drawn], 1 / chances[drawn])
            if len(sample) >= most_clusters:
                return sample
        return cls._merged(points, weights)

    @classmethod
    def _merged(cls, points: Array, weights: Array | None) -> Self:
        # Sorting one generic projection is many times faster than sorting whole rows.
        direction = np.random.default_rng(0).uniform(1, 2, (len(points) - 2, 1))
        keys = (points[:-2] * direction).sum(axis=0)
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        totals = np.bincount(inverse, weights)
        return cls(points.take(first[totals > 0], axis=1), totals[totals > 0] / totals.sum())

    def __len__(self) -> int:
        return len(self.weights)

    def sums(self, clusters: Clusters) -> Array:
        """Return the sums for one iteration on the sample."""
        return clusters.sums(self.points, self.weights)

    def overall_shape(self) -> Array:
        """Return the (1, d, d) map that makes the whole sample round."""
        offsets = self.points[:-2] - self.points[:-2] @ self.weights[:, None]
        return rounding_maps(((offsets * self.weights) @ offsets.T)[None])

    def seeds(
        self, count: int, given: Array | None, shape: Array | None, random: np.random.Generator
    ) -> Array:
        """Choose (count, d) starting centres, beyond those `given`, by greedy k-means++.

        Each is the best of several points drawn in proportion to their squared distance from the
        centres so far (Arthur and Vassilvitskii, 2007), measured through `shape` if there is one.
        """
        if given is not None and len(given) == count:
            return given
        rows = self.points[:-2].T
        seeds = list(rows[random.choice(len(self), 1, p=self.weights)] if given is None else given)
        nearest = Clusters(np.array(seeds), 2, shape).distances(self.points).min(axis=0)
        tries = 4 + 2 * int(np.log(count))
        while len(seeds) < count:
            running = np.cumsum(nearest * self.weights)
            candidates = rows[running.searchsorted(random.random(tries) * running[-1])]
            reach = np.minimum(Clusters(candidates, 2, shape).distances(self.points), nearest)
            best = (reach @ self.weights).argmin()
            seeds.append(candidates[best])
            nearest = reach[best]
        # At a high m, a centre that lies exactly on a point stays there. A crisp step frees it.
        crisp = Clusters(np.array(seeds), 1.05, shape)
        return crisp.moved(self.sums(crisp))[0].centers
