"""The k-nearest-neighbour rule."""

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import check_choice, check_number
from recog.core.reason import Reason
from recog.statistical.prototypes import batch_of
from recog.statistical.search import Search
from recog.statistical.strings import StringPrototypeLearner


class KNearestNeighbors(StringPrototypeLearner):
    """Let the nearest training rows vote.

    Of rows equally far away, the one seen first is the nearer. Of classes with equal votes, the
    first wins. A sample weight multiplies a row's vote. Each class also gets a small free vote,
    2 / n for n training rows, so that a few labels never give certainty.

    Parameters
    ----------
    n_neighbors : "auto", or int
        "auto" is the square root of the mean size of a class, and at most 5.
    weights : "uniform" or "distance"
        With "distance", a vote counts in inverse proportion to its distance.
    metric : "euclidean", "cityblock", "maximum", "standardized", "mahalanobis" or "edit"
        "edit" reads one column of strings or token lists.
    scale : bool
        Whether to standardise the columns first.

    Examples
    --------
    >>> words = KNearestNeighbors(metric="edit").fit(["kitten", "puppy"], ["cat", "dog"])
    >>> words.predict(["mitten", "poppy"]).tolist()
    ['cat', 'dog']
    """

    _noun = "stored row"

    def __init__(
        self,
        n_neighbors: int | str = "auto",
        weights: str = "uniform",
        metric: str = "euclidean",
        scale: bool = True,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric
        self.scale = scale

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.n_neighbors != "auto":
            check_number('n_neighbors, unless "auto",', self.n_neighbors, 1, whole=True)
        check_choice("weights", self.weights, ("uniform", "distance"))

    def _learn(self, rows: Array, codes: Array, weights: Array) -> None:
        self._keep(rows, codes, weights)

    def _update(self, rows: Array, codes: Array, weights: Array, moved: Array) -> None:
        self._keep(*self._with_prototypes(rows, codes, weights))

    @property
    def _count(self) -> int:
        stored = len(self.prototypes_)
        if self.n_neighbors == "auto":
            return min(int(np.sqrt(stored / len(self._seen))), 5)
        return min(int(self.n_neighbors), stored)

    def _row_cells(self) -> int:
        # The search keeps to the cache by itself, and gains from long blocks.
        return (self._count + len(self.classes_) + getattr(self, "n_features_in_", 0)) // 3 + 1

    def _compile(self) -> None:
        super()._compile()
        self._search = Search(self._points, self._count)
        self._shares = self.prototype_weights_ / self.prototype_weights_.mean()

    def _scores(self, rows: Array) -> Array:
        nearest, classes = self._search.nearest(rows), len(self._seen)
        votes = self._shares[nearest]
        if self.weights == "distance":
            distances = self._search.distances(rows, nearest)
            least = distances.min(axis=1, keepdims=True)
            votes *= np.divide(least, distances, out=np.ones(votes.shape), where=distances > least)
        ballots = self.prototype_codes_[nearest] * len(rows) + np.arange(len(rows))[:, None]
        tally = np.bincount(ballots.ravel(), votes.ravel(), classes * len(rows))
        scores: Array = np.log(tally + 2 / len(self._shares))
        return scores.reshape(classes, -1).T

    def _why(self, row: Array, scores: Array) -> list[Reason]:
        nearest = np.sort(self._search.nearest(batch_of(row)))
        distances = self._search.distances(batch_of(row), nearest)[0]
        order = np.argsort(distances, kind="stable")
        text = "the neighbours that voted, with distances"
        return [self._listing(text, nearest[0, order], distances[order])]
