"""Choosing the starting centres, the fuzzifier and the number of clusters, on a sample."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import RecogError
from recog.core.progress import track
from recog.fuzzy.clustering.kernel import Clusters, iterate
from recog.fuzzy.clustering.sample import Sample
from recog.fuzzy.clustering.validity import contrast, indices, objective

#: The values that m="auto" tries, in order. The more dimensions, the lower m must be.
FUZZIFIERS = (2.0, 1.5, 1.3, 1.2, 1.1, 1.05, 1.02, 1.005)

#: Contrasts: below the first, clusters have merged; above the second, they are clearly apart.
_MERGED, _CLEAR = 0.02, 0.25
#: Starts are compared after this many iterations at most, and at this tolerance.
_TRIAL = 100, 1e-3


@dataclass(frozen=True, eq=False)
class Search:
    """What is given and what is left to choose.

    Attributes
    ----------
    m : the fuzzifier, or None to choose it
    given : centres that every start includes, or None
    adaptive : whether each cluster has a norm of its own
    """

    sample: Sample
    m: float | None
    given: Array | None
    adaptive: bool
    n_init: int
    random: np.random.Generator

    def fit(
        self, count: int, sums: Callable[[Clusters], Array], max_iter: int, tol: float
    ) -> tuple[Clusters, int]:
        """Return `count` distinct clusters of the rows behind `sums`, and the iterations run."""
        for start in self._starts(count):
            clusters, n_iter = iterate(start, sums, max_iter, tol)
            if self._distinct(clusters):
                return clusters, n_iter
        advice = "Ask for fewer clusters" if self.m is None else 'Lower m, or leave it as "auto"'
        raise RecogError(
            f"At m = {self.m or FUZZIFIERS[-1]:g} the {count} centres collapse: some of them merge "
            f"into one. {advice}."
        )

    def compare(self, counts: Sequence[int]) -> dict[int, dict[str, float]]:
        """Return the validity indices for each number of clusters that stays distinct."""
        sample, found = self.sample, {}
        for count in track(counts, "Choosing the number of clusters"):
            for start in self._starts(count):
                clusters, _ = iterate(start, sample.sums, *_TRIAL)
                if self._distinct(clusters):
                    found[count] = indices(clusters, sample.points, sample.weights)
                    break
        return found

    def _starts(self, count: int) -> Iterator[Clusters]:
        """Yield the most promising start for each fuzzifier in turn."""
        if count > len(self.sample):
            raise RecogError(
                f"{count} clusters need as many distinct rows, but the data has "
                f"{len(self.sample)} (n_samples={len(self.sample)})."
            )
        norms: list[Array | None] = [None]
        if self.adaptive:
            # Long clusters that lie side by side are found only from the shape of the whole.
            norms = [np.eye(len(self.sample.points) - 2)[None], self.sample.overall_shape()]
        complete = self.given is not None and len(self.given) == count
        seeds = [
            (self.sample.seeds(count, self.given, norm, self.random), norm)
            for norm in (norms[:1] if complete else norms * self.n_init)
        ]
        for m in FUZZIFIERS if self.m is None else (self.m,):
            starts = [Clusters(centers, m, norm) for centers, norm in seeds]
            yield from starts if complete else self._best(starts)

    def _best(self, starts: list[Clusters]) -> list[Clusters]:
        """Run the starts on the sample, and keep the best that stays distinct, if any does."""
        sample = self.sample
        ends = [iterate(start, sample.sums, *_TRIAL)[0] for start in track(starts, "Trying starts")]
        ends = [end for end in ends if self._distinct(end)]
        if not ends:
            return []
        costs = np.array([objective(end, sample.points, sample.weights) for end in ends])
        # Ends that are as good as each other go by order, so that rounding errors choose nothing.
        return [ends[np.argmax(costs <= costs.min() * (1 + 1e-5))]]

    def _distinct(self, clusters: Clusters) -> bool:
        can_lower_m = self.m is None and clusters.m > FUZZIFIERS[-1]
        needed = _CLEAR if can_lower_m else _MERGED
        return contrast(clusters, self.sample.points, self.sample.weights) >= needed
