"""Classifiers that give a row to the class of the nearest of a few prototypes."""

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import check_number
from recog.core.progress import track
from recog.statistical.calibration import sample, sharpness
from recog.statistical.codebook import medoids
from recog.statistical.distances import VectorPoints
from recog.statistical.moments import shuffled_batches
from recog.statistical.prototypes import OnlinePrototypeLearner
from recog.statistical.strings import StringPrototypeLearner

#: How many random directions describe the spread of rows about their prototypes.
_SKETCH_ROWS = 32
_CALIBRATION_ROWS = 500
#: The larger this is, the nearer to a border a row must lie to move prototypes.
_STEEPNESS = 5


class NearestPrototype(OnlinePrototypeLearner):
    """Log probabilities that fall with the squared distance to each class's nearest prototype.

    The prototypes are kept in the order of their classes.

    Attributes
    ----------
    sharpness_ : the factor on squared distances, fitted to the labels
    spread_ : (32, d) random vectors with the covariance of rows about their prototypes
    """

    spread_: Array

    def _compile(self) -> None:
        super()._compile()
        edges = np.searchsorted(self.prototype_codes_, np.arange(len(self._seen) + 1)).tolist()
        self._groups = list(map(slice, edges, edges[1:]))

    def _nearness(self, rows: Array) -> Array:
        closeness = self._points.closeness(rows)
        if closeness.shape[1] == len(self._groups):
            return closeness
        if len(rows) < 32:
            return np.maximum.reduceat(closeness, [group.start for group in self._groups], axis=1)
        return np.array([closeness[:, group].max(axis=1) for group in self._groups]).T

    def _scores(self, rows: Array) -> Array:
        scores = self._nearness(rows)
        scores *= self.sharpness_
        return scores

    def _calibrate(self, rows: Array, codes: Array, weights: Array) -> None:
        """Fit the sharpness to these rows, and to stand-ins for any that were seen before them."""
        self._compile()
        share = weights.sum() / self.class_weights_.sum()
        some = sample(len(rows), _CALIBRATION_ROWS)
        rows, codes, weights = rows[some], codes[some], weights[some] / weights[some].sum()
        if self.metric != "edit":
            earlier = vars(self).get("spread_")
            random = np.random.default_rng(int(self.class_weights_.sum()))
            self.spread_ = self._sketch(rows, codes, weights * share, random)
            if earlier is not None:
                self.spread_ += np.sqrt(max(1 - share, 0)) * earlier
                chances = self.prototype_weights_ / self.prototype_weights_.sum()
                near = random.choice(len(chances), _CALIBRATION_ROWS, p=chances)
                like = self.prototypes_[near] + earlier[np.arange(len(near)) % _SKETCH_ROWS]
                rows = np.concatenate([rows, like])
                codes = np.concatenate([codes, self.prototype_codes_[near]])
                weights = np.append(weights * share, np.full(len(near), (1 - share) / len(near)))
        scores = self._nearness(rows)
        self.sharpness_ = sharpness(scores, codes, weights, self.class_weights_[self._seen])

    def _sketch(
        self, rows: Array, codes: Array, shares: Array, random: np.random.Generator
    ) -> Array:
        own = self.prototype_codes_ == codes[:, None]
        nearest = np.where(own, self._points.closeness(rows), -np.inf).argmax(axis=1)
        mixture = random.standard_normal((_SKETCH_ROWS, len(rows))) * np.sqrt(shares)
        sketch: Array = mixture @ (rows - self.prototypes_[nearest])
        return sketch


class NearestMean(NearestPrototype, StringPrototypeLearner):
    """The minimum-distance classifier: a row belongs to the class with the nearest mean.

    Parameters
    ----------
    n_means : int
        How many means each class has. Give more than one to classes with several modes.
    metric : "euclidean", "cityblock", "maximum", "standardized", "mahalanobis" or "edit"
        With "edit", rows are strings, and a mean is the string nearest to all the others.
    scale : bool
        Whether to standardise the columns first.

    Examples
    --------
    >>> rows, labels = [[0], [1], [5], [6], [10], [11]], ["out", "out", "in", "in", "out", "out"]
    >>> NearestMean(n_means=2).fit(rows, labels).predict([[-1], [5.2], [12]]).tolist()
    ['out', 'in', 'out']
    """

    _noun = "mean"

    def __init__(self, n_means: int = 1, metric: str = "euclidean", scale: bool = True) -> None:
        self.n_means = n_means
        self.metric = metric
        self.scale = scale

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("n_means", self.n_means, 1, whole=True)

    def _codebook(self, rows: Array, weights: Array, size: int) -> tuple[Array, Array]:
        if self.metric == "edit":
            return medoids(rows, weights, size)
        return super()._codebook(rows, weights, size)

    def _learn(self, rows: Array, codes: Array, weights: Array) -> None:
        self._keep(*self._codebooks(rows, codes, weights, np.full(len(self._seen), self.n_means)))
        self._calibrate(rows, codes, weights)

    def _update(self, rows: Array, codes: Array, weights: Array, moved: Array) -> None:
        # Each mean stands in for its rows, which is exact for one mean a class.
        pooled = self._with_prototypes(rows, codes, weights)
        self._keep(*self._codebooks(*pooled, np.full(len(self._seen), self.n_means)))
        self._calibrate(rows, codes, weights)


class LVQ(NearestPrototype):
    """Learning vector quantisation: prototypes that are moved to where they decide best.

    They start as a codebook of each class. Each row then attracts the nearest prototype of its
    own class and repels the nearest of any other, by the generalised rule of Sato and Yamada.

    Parameters
    ----------
    n_prototypes : "auto", or int
        How many each class has. "auto" is the square root of the class's size, and at most 64.
    learning_rate : float
        The first step, as a share of the way to a row. It falls to 0.
    max_iter : int
        The number of passes over the rows.
    metric : "euclidean", "cityblock", "maximum", "standardized" or "mahalanobis"
    scale : bool
        Whether to standardise the columns first.
    random_state : int or None
        Seeds the order of the rows.

    Examples
    --------
    >>> model = LVQ(n_prototypes=1).fit([[0], [1], [5], [6]], ["a", "a", "b", "b"])
    >>> model.prototype_labels.tolist(), model.predict([[2]]).tolist()
    (['a', 'b'], ['a'])
    """

    def __init__(
        self,
        n_prototypes: int | str = "auto",
        learning_rate: float = 0.1,
        max_iter: int = 15,
        metric: str = "euclidean",
        scale: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.metric = metric
        self.scale = scale
        self.random_state = random_state

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.n_prototypes != "auto":
            check_number('n_prototypes, unless "auto",', self.n_prototypes, 1, whole=True)
        check_number("learning_rate", self.learning_rate, 0, 1)
        check_number("max_iter", self.max_iter, 1, whole=True)

    def _quotas(self) -> Array:
        if self.n_prototypes != "auto":
            return np.full(len(self._seen), self.n_prototypes)
        quotas: Array = np.clip(np.sqrt(self.class_weights_[self._seen]), 1, 64).astype(np.intp)
        return quotas

    def _learn(self, rows: Array, codes: Array, weights: Array) -> None:
        self._keep(*self._codebooks(rows, codes, weights, self._quotas()))
        self._train(rows, codes, weights, self.max_iter)

    def _update(self, rows: Array, codes: Array, weights: Array, moved: Array) -> None:
        lacking = self._quotas() - np.bincount(self.prototype_codes_, minlength=len(self._seen))
        if (open_ := lacking[codes] > 0).any():
            added = self._codebooks(rows[open_], codes[open_], weights[open_], lacking)
            points, owners, totals = self._with_prototypes(*added)
            order = np.argsort(owners, kind="stable")
            self._keep(points[order], owners[order], totals[order])
        share = weights.sum() / self.class_weights_.sum()
        self._train(rows, codes, weights, max(round(self.max_iter * share), 1))

    def _train(self, rows: Array, codes: Array, weights: Array, passes: int) -> None:
        metric, random = self._metric(), np.random.default_rng(self.random_state)
        self.prototypes_ = self.prototypes_.copy()
        for done in track(range(passes if len(self._seen) > 1 else 0), "Moving prototypes"):
            rates = weights * (self.learning_rate * (1 - done / passes) / weights.mean())
            for batch in shuffled_batches(len(rows), random):
                block = rows[batch]
                squares = VectorPoints(self.prototypes_, metric).squares(block)
                pulls = _pulls(squares, self.prototype_codes_ == codes[batch, None], rates[batch])
                steps = pulls.T @ (block - metric.center)
                steps -= pulls.sum(axis=0)[:, None] * (self.prototypes_ - metric.center)
                # However many rows pull on a prototype, it never overshoots them.
                self.prototypes_ += steps / np.maximum(np.abs(pulls).sum(axis=0), 1)[:, None]
        self.n_iter_ = passes
        self._calibrate(rows, codes, weights)


def _pulls(squares: Array, own: Array, rates: Array) -> Array:
    """Return the (n, m) shares of the way that each prototype moves towards each row."""
    index = np.arange(len(squares))
    friend = np.where(own, squares, np.inf).argmin(axis=1)
    foe = np.where(own, np.inf, squares).argmin(axis=1)
    near, far = np.maximum(squares[index, friend], 0), np.maximum(squares[index, foe], 0)
    lean = near / (near + far + 1e-300)
    # Only rows near the border count: the slope of a sigmoid of the relative distance.
    rates = rates * (1 - np.tanh(_STEEPNESS * (2 * lean - 1)) ** 2) * 2
    pulls = np.zeros(squares.shape)
    pulls[index, friend], pulls[index, foe] = rates * (1 - lean), -rates * lean
    return pulls
