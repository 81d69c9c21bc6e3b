"""The Bayes classifier for normally distributed classes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import RecogError, check_choice
from recog.core.estimator import fitted_state
from recog.core.labels import encode_labels
from recog.statistical import covariance as estimates
from recog.statistical.discriminants import DiagonalScores, LinearScores, QuadraticScores
from recog.statistical.moments import Columns, Form, Moments
from recog.statistical.normals import Priors, check_priors, checked_normals, class_priors
from recog.statistical.online import OnlineLearner

_FORMS: dict[str, Form] = {
    "full": "full",
    "pooled": "pooled",
    "diagonal": "diagonal",
    "spherical": "diagonal",
}


class GaussianBayes(OnlineLearner):
    """Model each class as a normal distribution, and apply Bayes' rule.

    Parameters
    ----------
    covariance : "full", "pooled", "diagonal" or "spherical"
        A matrix for each class (the quadratic discriminant), one for all (the linear
        discriminant), a variance for each class and column (naive Bayes), or one for each class.
    priors : "estimated", "equal", a list in the order of `classes_`, or a dict by class
        "equal" gives the maximum-likelihood classifier.
    shrinkage : "auto", or a number from 0 to 1
        How far covariances are drawn towards a simpler form. "auto" also softens the probabilities
        while rows are few. 0 gives the textbook estimates.
    scale : bool
        Whether that simpler form, and "spherical", are meant in standardised units.

    Attributes
    ----------
    means_ : (k, d)
    covariances_ : (k, d, d), (1, d, d) if pooled, or (k, d) variances; in the user's units
    priors_ : (k,)

    Examples
    --------
    >>> model = GaussianBayes().fit([[1.0], [1.2], [3.0], [3.3]], ["low", "low", "high", "high"])
    >>> model.predict([[1.4], [2.9]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        covariance: str = "full",
        priors: Priors = "estimated",
        shrinkage: float | str = "auto",
        scale: bool = True,
    ) -> None:
        self.covariance = covariance
        self.priors = priors
        self.shrinkage = shrinkage
        self.scale = scale

    @classmethod
    def from_parameters(
        cls,
        means: Any,
        covariances: Any,
        priors: Priors = "equal",
        classes: Any = None,
        columns: Sequence[str] | None = None,
    ) -> Self:
        """Make the classifier of known distributions, with no data.

        `means` is (k, d); `covariances` is (k, d, d), or (d, d) for all classes. `classes` and a
        list of `priors` follow the order of `means`.

        >>> model = GaussianBayes.from_parameters([[0], [2]], [[1]], classes=["off", "on"])
        >>> model.predict_proba([[1.0], [2.0]]).round(3)
        array([[0.5  , 0.5  ],
               [0.119, 0.881]])
        """
        means, covariances = checked_normals(means, covariances)
        count = len(means)
        labels, codes = encode_labels(np.arange(count) if classes is None else classes)
        if sorted(codes) != list(range(count)):
            raise RecogError(f"classes must name each of the {count} means once.")
        if not (priors is None or isinstance(priors, str | Mapping)):
            shares = class_priors(priors, labels, np.ones(count)).tolist()
            priors = dict(zip(labels[codes].tolist(), shares, strict=True))
        model = cls("pooled" if len(covariances) == 1 < count else "full", priors, shrinkage=0)
        model._begin_fit(means if columns is None else _named(means, columns))
        order = np.argsort(codes)
        model.classes_, model.class_weights_ = labels, np.ones(count)
        model.columns_ = vars(Columns.of(means, np.ones(count)))
        model.means_ = means[order]
        model.covariances_ = covariances if len(covariances) == 1 else covariances[order]
        model.priors_ = class_priors(priors, labels, model.class_weights_)
        model.caution_ = 1.0
        model._compile()
        return model

    def distributions(self) -> tuple[Array, Array, Array]:
        """Return the means, (k, d, d) covariances and priors, as the error bounds take them.

        Columns that were constant in training are left out.
        """
        self._check_fitted()
        covariances = self.covariances_
        if self._form == "diagonal":
            covariances = covariances[:, None] * np.eye(self.n_features_in_)
        used = np.diagonal(covariances[0]) > 0
        repeats = len(self.means_) // len(covariances)
        return (
            self.means_[:, used],
            covariances[:, used][..., used].repeat(repeats, 0),
            self.priors_,
        )

    def merge(self, *others: Self) -> Self:
        """Take in models that were fitted to other rows, as if all the rows had been seen here.

        >>> left = GaussianBayes().fit([[1.0], [2.0]], ["a", "a"])
        >>> right = GaussianBayes().fit([[3.0], [8.0]], ["a", "b"])
        >>> left.merge(right).means_.tolist()
        [[2.0], [8.0]]
        """
        for model in (self, *others):
            model._check_fitted()
            if (model._form, model._column_names()) != (self._form, self._column_names()):
                raise RecogError("Only models with the same columns and covariance can be merged.")
        with self._all_or_nothing():
            for other in others:
                moved, places = self._take_in(other)
                theirs = other._moments.filled(other._columns.blank, self._columns.mean)
                earlier = self._spread(self._moments, moved)
                self.moments_ = vars(earlier + self._spread(theirs, places))
            self._estimate()
        self._compile()
        return self

    @property
    def _form(self) -> Form:
        return _FORMS[self.covariance]

    @property
    def _moments(self) -> Moments:
        if "moments_" not in fitted_state(self):
            raise RecogError("A model made from given parameters has no rows to add to. Use fit.")
        return Moments(**self.moments_)

    def _spread(self, moments: Moments, places: Array) -> Moments:
        return moments.spread_over(places, len(self._seen), self._form)

    def _check_parameters(self) -> None:
        check_choice("covariance", self.covariance, _FORMS)
        check_priors(self.priors)
        estimates.check_shrinkage(self.shrinkage)

    def _locations(self) -> list[Array]:
        return [self._moments.means]

    def _summary(self, rows: Array, codes: Array, weights: Array) -> Moments:
        if self._form != "diagonal":
            count = len(self._seen) if self._form == "full" else 1
            estimates.check_matrices(count, rows.shape[1], 'Use covariance="diagonal", or PCA.')
        return Moments.of(rows, codes, weights, len(self._seen), self._form)

    def _learn(self, rows: Array, codes: Array, weights: Array) -> None:
        self.moments_ = vars(self._summary(rows, codes, weights))
        self._estimate()

    def _update(self, rows: Array, codes: Array, weights: Array, moved: Array) -> None:
        earlier = self._spread(self._moments, moved)
        self.moments_ = vars(earlier + self._summary(rows, codes, weights))
        self._estimate()

    def _estimate(self) -> None:
        moments, gain = self._moments, self._columns.gain()
        if not self.scale and gain.any():
            gain = np.where(gain > 0, gain[gain > 0].min(), 0)
        spread = np.divide(1, gain, out=np.zeros(len(gain)), where=gain > 0)
        if self._form == "diagonal":
            variances = estimates.class_variances(moments, gain, self.shrinkage)
            if self.covariance == "spherical" and gain.any():
                variances[:] = variances.mean(axis=1, keepdims=True)
            self.covariances_ = estimates.widened(variances, spread**2)
        else:
            scaled = (
                estimates.class_covariances(moments, gain, self.shrinkage)
                if self._form == "full"
                else estimates.pooled_covariance(moments, gain, self.shrinkage)[None]
            )
            self.covariances_ = estimates.widened(estimates.widened(scaled, spread).mT, spread)
        self.means_ = moments.means
        self.priors_ = class_priors(self.priors, self.classes_[self._seen], moments.weights)
        cautious = self.shrinkage == "auto"
        self.caution_ = estimates.caution(moments, int((gain > 0).sum())) if cautious else 1.0

    def _row_cells(self) -> int:
        if self._form == "full":
            return self.n_features_in_ + len(self.means_) * min(self.n_features_in_, 64)
        return super()._row_cells()

    def _compile(self) -> None:
        super()._compile()
        self._discriminant = self._discriminant_function()

    def _discriminant_function(self) -> Callable[[Array], Array]:
        center, half = self.columns_["mean"], 0.5 / self.caution_
        with np.errstate(divide="ignore"):
            offsets = np.log(self.priors_)
        if self._form == "diagonal":
            known = self.covariances_ > 0
            variances = np.where(known, self.covariances_, 1)
            offsets -= half * np.log(variances).sum(axis=1)
            return DiagonalScores(half * known / variances, self.means_, center, offsets)
        whiten, sizes = _whiteners(self.covariances_)
        if self._form == "full":
            return QuadraticScores(whiten * half**0.5, self.means_, center, offsets - half * sizes)
        white = (self.means_ - center) @ whiten[0].T
        slopes = 2 * half * white @ whiten[0]
        return LinearScores(slopes, offsets - half * (white**2).sum(axis=1) - slopes @ center)

    def _scores(self, rows: Array) -> Array:
        return self._discriminant(rows)


def _whiteners(covariances: Array) -> tuple[Array, Array]:
    """Return a whitener and a log determinant for each matrix, ignoring columns of no variance."""
    spread = np.sqrt(np.diagonal(covariances[0]))
    gain = np.divide(1, spread, out=np.zeros(len(spread)), where=spread > 0)
    used = np.ix_(gain > 0, gain > 0)
    found = [estimates.whitener((matrix * gain * gain[:, None])[used]) for matrix in covariances]
    whiten, sizes = map(np.array, zip(*found, strict=True))
    return estimates.widened(whiten, gain), sizes


def _named(means: Array, columns: Sequence[str]) -> dict[str, Array]:
    if len(set(columns)) != means.shape[1]:
        raise RecogError(f"columns must hold {means.shape[1]} distinct names.")
    return dict(zip(columns, means.T, strict=True))
