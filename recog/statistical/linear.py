"""Linear discriminant functions: a weight vector for each class."""

import numpy as np

from recog.core.arrays import Array, softmax
from recog.core.errors import check_choice, check_number
from recog.statistical import covariance as estimates
from recog.statistical.calibration import sample, sharpness
from recog.statistical.discriminants import LinearScores
from recog.statistical.linear_training import Design, logistic, perceptron
from recog.statistical.moments import Form, Moments, placed
from recog.statistical.online import OnlineLearner

#: Up to this many columns, their correlations are kept, for quick and on-the-fly training.
_CORRELATED_COLUMNS = 128
#: With C="auto", the variance that a class's score is expected to have over the rows.
_SCORE_VARIANCE = 10.0
#: How many generated rows stand for the earlier ones in `partial_fit`.
_REHEARSED_ROWS = 2000


class Linear(OnlineLearner):
    """Score each class by a weighted sum of the columns.

    Parameters
    ----------
    method : "logistic", "fisher" or "perceptron"
        Multinomial logistic regression, Fisher's linear discriminant, or error correction.
    C : "auto", or a number above 0
        The inverse strength of the logistic penalty, as in scikit-learn. "auto" is 10 divided by
        the number of columns (unscaled, by their total variance): wide tables are penalised more.
    shrinkage : "auto", or a number from 0 to 1
        For "fisher", as in `GaussianBayes`.
    scale : bool
        Whether to standardise the columns first. The weights are in the user's units either way.
    max_iter : int
        The most iterations, or passes of the perceptron.
    random_state : int or None
        Seeds the perceptron's order of rows, and `partial_fit`.

    Attributes
    ----------
    coef_ : (k, d) a weight vector for each class, also when there are two
    intercept_ : (k,); the probabilities are the softmax of `X @ coef_.T + intercept_`

    Examples
    --------
    >>> rows = {"width": [1, 2, 6, 7], "height": [5, 4, 5, 4]}
    >>> model = Linear().fit(rows, ["narrow", "narrow", "wide", "wide"])
    >>> model.predict({"width": [6.5], "height": [4]}).tolist()
    ['wide']
    >>> model.weights()["wide"]["width"] > 0
    True
    """

    def __init__(
        self,
        method: str = "logistic",
        C: float | str = "auto",
        shrinkage: float | str = "auto",
        scale: bool = True,
        max_iter: int = 300,
        random_state: int | None = 0,
    ) -> None:
        self.method = method
        self.C = C
        self.shrinkage = shrinkage
        self.scale = scale
        self.max_iter = max_iter
        self.random_state = random_state

    def weights(self) -> dict[str, dict[str, float]]:
        """Return `coef_` by class and column name."""
        self._check_fitted()
        return {
            self._label(code): dict(zip(self._column_names(), vector, strict=True))
            for code, vector in enumerate(self.coef_.tolist())
        }

    def _check_parameters(self) -> None:
        check_choice("method", self.method, ("logistic", "fisher", "perceptron"))
        if self.C != "auto":
            check_number('C, unless "auto",', self.C, above=True)
        estimates.check_shrinkage(self.shrinkage)
        check_number("max_iter", self.max_iter, 1, whole=True)

    @property
    def _form(self) -> Form:
        narrow = self.n_features_in_ <= _CORRELATED_COLUMNS
        return "pooled" if narrow or self.method == "fisher" else "diagonal"

    def _locations(self) -> list[Array]:
        return [self.moments_["means"]]

    def _learn(self, rows: Array, codes: Array, weights: Array) -> None:
        if self.method == "fisher":
            estimates.check_matrices(1, rows.shape[1], 'Use method="logistic", or PCA.')
        count = len(self._seen)
        self.moments_ = vars(Moments.of(rows, codes, weights, count, self._form))
        self.coef_, self.intercept_ = np.zeros((count, rows.shape[1])), np.zeros(count)
        self._train(rows, _targets(codes, weights, count))

    def _update(self, rows: Array, codes: Array, weights: Array, moved: Array) -> None:
        """Train on the new rows, and on rows like the earlier ones, labelled as the model would.

        So old classes are not forgotten, whatever the order, and no row has to be kept.
        """
        count, earlier = len(self._seen), Moments(**self.moments_)
        batch = Moments.of(rows, codes, weights, count, self._form)
        self.moments_ = vars(earlier.spread_over(moved, count, self._form) + batch)
        targets = _targets(codes, weights, count)
        if self.method != "fisher":
            random = np.random.default_rng([self.random_state or 0, earlier.sizes.sum()])
            like, worth = _rows_like(earlier, random)
            beliefs = placed(softmax(self._scores(like)).T * worth, moved, count)
            rows, targets = np.concatenate([rows, like]), np.hstack([targets, beliefs])
        self.coef_ = placed(self.coef_, moved, count)
        self.intercept_ = placed(self.intercept_, moved, count)
        self._train(rows, targets)

    def _train(self, rows: Array, targets: Array) -> None:
        """Move the weights on from where they are, given (k, n) weighted targets."""
        moments, columns = Moments(**self.moments_), self._columns
        center, gain = columns.mean, columns.gain(self.scale or self.method == "fisher")
        slopes = np.divide(self.coef_, gain, out=0 * self.coef_, where=gain > 0)
        start = np.column_stack([slopes, self.intercept_ + self.coef_ @ center])
        if self.method == "fisher":
            vectors, self.n_iter_ = _fisher(moments, center, gain, self.shrinkage), 1
        elif self.method == "logistic":
            size = np.count_nonzero(gain) if self.scale else float(columns.variance.sum())
            penalty = (size or 1) / _SCORE_VARIANCE if self.C == "auto" else 1 / float(self.C)
            # Two vectors share what scikit-learn's single one for two classes holds.
            penalty *= 2 if len(targets) == 2 and self.C != "auto" else 1
            covariance = _covariance(moments, center, gain) if self._form == "pooled" else None
            vectors, self.n_iter_ = logistic(
                Design(rows, center, gain), targets, start, penalty, covariance, self.max_iter
            )
        else:
            vectors = self._correct((rows - center) * gain, targets, start)
        self.coef_ = vectors[:, :-1] * gain
        self.intercept_ = vectors[:, -1] - self.coef_ @ center

    def _correct(self, scaled: Array, targets: Array, start: Array) -> Array:
        codes, weights = targets.argmax(axis=0), targets.sum(axis=0)
        vectors, self.n_iter_ = perceptron(
            scaled, codes, weights, start, self.max_iter, self.random_state
        )
        some = sample(len(scaled))
        scores = scaled[some] @ vectors[:, :-1].T + vectors[:, -1]
        return vectors * sharpness(scores, codes[some], weights[some], self.moments_["weights"])

    def _compile(self) -> None:
        super()._compile()
        self._discriminant = LinearScores(self.coef_, self.intercept_)

    def _scores(self, rows: Array) -> Array:
        return self._discriminant(rows)

    def _effects(self, row: Array, odds: float, best: int, rival: int) -> Array:
        effects: Array = (self.coef_[best] - self.coef_[rival]) * (row - self.columns_["mean"])
        return effects


def _targets(codes: Array, weights: Array, count: int) -> Array:
    targets = np.zeros((count, len(codes)))
    targets[codes, np.arange(len(codes))] = weights
    return targets


def _covariance(moments: Moments, center: Array, gain: Array) -> Array:
    """Return the covariance of all the rows, in scaled units."""
    apart = moments.means - center
    scatter = moments.scatter[0] + (apart.T * moments.weights) @ apart
    covariance: Array = scatter * gain * gain[:, None] / moments.weights.sum()
    return covariance


def _fisher(moments: Moments, center: Array, gain: Array, shrinkage: float | str) -> Array:
    means = ((moments.means - center) * gain)[:, gain > 0]
    slopes = np.linalg.solve(estimates.pooled_covariance(moments, gain, shrinkage), means.T).T
    if shrinkage == "auto":
        slopes /= estimates.caution(moments, means.shape[1])
    offsets = np.log(moments.weights / moments.weights.sum()) - (slopes * means).sum(axis=1) / 2
    return np.column_stack([estimates.widened(slopes, np.sign(gain)), offsets])


def _rows_like(moments: Moments, random: np.random.Generator) -> tuple[Array, Array]:
    """Draw rows from normal classes with these moments, and the weight that each stands for."""
    count, width = moments.means.shape
    each = max(_REHEARSED_ROWS // count // 2, 8)
    noise = random.standard_normal((count, each, width))
    if moments.scatter.ndim == 2:
        noise *= np.sqrt(moments.scatter / moments.weights[:, None])[:, None]
    else:
        covariance = moments.scatter[0] / moments.weights.sum()
        spread = np.sqrt(np.diagonal(covariance))
        unit = np.where(spread > 0, spread, 1)
        values, axes = np.linalg.eigh(covariance / unit / unit[:, None])
        noise = noise @ ((axes * np.sqrt(np.maximum(values, 0))) @ axes.T * spread)
    rows = moments.means[:, None] + np.concatenate([noise, -noise], axis=1)
    return rows.reshape(-1, width), np.repeat(moments.weights / (2 * each), 2 * each)
