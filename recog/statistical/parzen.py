"""Parzen windows: the density of each class as a sum of Gaussian kernels."""

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import check_number
from recog.statistical.calibration import sample, soft_targets
from recog.statistical.distances import Points, VectorPoints, gaussian_kernel, neighbour_distance
from recog.statistical.moments import slices
from recog.statistical.normals import Priors, class_priors
from recog.statistical.prototypes import PrototypeLearner

#: The automatic bandwidth is judged on about this many pairs of rows.
_JUDGED_PAIRS = 1 << 23
#: The bandwidths tried, as multiples of the usual distance to a nearest neighbour.
_MULTIPLES = 2.0 ** np.arange(2.5, -4.1, -0.5)


class Parzen(PrototypeLearner):
    """Estimate each class's density with a Gaussian kernel on each training row.

    Parameters
    ----------
    bandwidth : "auto", or float
        The kernel's standard deviation, in the metric's units. "auto" takes the one that gives
        the best probabilities to training rows that are left out in turn.
    priors : as in `GaussianBayes`
    metric : "euclidean", "cityblock", "maximum", "standardized" or "mahalanobis"
    scale : bool
        Whether to standardise the columns first.

    Attributes
    ----------
    bandwidth_ : the bandwidth in use

    Examples
    --------
    >>> model = Parzen(bandwidth=1.0, scale=False).fit([[0.0], [2.0]], ["a", "b"])
    >>> model.predict_proba([[0.0]]).round(3)
    array([[0.881, 0.119]])
    """

    _noun = "training row"

    def __init__(
        self,
        bandwidth: float | str = "auto",
        priors: Priors = "estimated",
        metric: str = "euclidean",
        scale: bool = True,
    ) -> None:
        self.bandwidth = bandwidth
        self.priors = priors
        self.metric = metric
        self.scale = scale

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.bandwidth != "auto":
            check_number('bandwidth, unless "auto",', self.bandwidth, 1e-100, 1e100)

    def _learn(self, rows: Array, codes: Array, weights: Array) -> None:
        self._keep(rows, codes, weights)
        self.priors_ = class_priors(self.priors, self.classes_, self.class_weights_)
        self.bandwidth_ = 1.0 if self.bandwidth == "auto" else float(self.bandwidth)
        if self.bandwidth == "auto" and len(rows) > 1:
            self._compile()
            self.bandwidth_ = self._best_bandwidth()

    def _measured(self) -> Points:
        return VectorPoints(self.prototypes_, self._metric(), -0.5 / self.bandwidth_**2)

    def _compile(self) -> None:
        super()._compile()
        codes = self.prototype_codes_
        self._shares = np.zeros((len(codes), len(self.classes_)))
        self._shares[np.arange(len(codes)), codes] = (
            self.prototype_weights_ / self.class_weights_[codes]
        )
        with np.errstate(divide="ignore"):
            self._log_priors = np.log(self.priors_)

    def _scores(self, rows: Array) -> Array:
        exponents = self._points.squares(rows)
        exponents -= exponents.max(axis=1, keepdims=True)
        scores: Array = np.log(gaussian_kernel(exponents) @ self._shares) + self._log_priors
        return scores

    def _best_bandwidth(self) -> float:
        """Minimise the leave-one-out Brier score. The kernel must have a bandwidth of 1 so far."""
        points, codes, weights = self.prototypes_, self.prototype_codes_, self.prototype_weights_
        some = sample(len(points), min(max(_JUDGED_PAIRS // len(points), 200), 1000))
        parts = [some[part] for part in slices(len(some), len(points))]
        usual = [neighbour_distance(self._points.distances(points[part])) for part in parts[:200]]
        bandwidths = np.median(usual) * _MULTIPLES
        shares = (self._shares * self.class_weights_ / weights.mean()).astype(np.float32)
        errors = np.zeros(len(bandwidths))
        for part in parts:
            exponents = self._points.squares(points[part])
            exponents[np.arange(len(part)), part] = -np.inf
            exponents -= exponents.max(axis=1, keepdims=True)
            targets = soft_targets(codes[part], self.class_weights_)
            widest = np.maximum(exponents / bandwidths[0] ** 2, -50).astype(np.float32)
            for index, multiple in enumerate(_MULTIPLES.tolist()):
                densities = gaussian_kernel(widest * (_MULTIPLES.item(0) / multiple) ** 2) @ shares
                misses = densities / densities.sum(axis=1, keepdims=True) - targets
                errors[index] += weights[part] @ (misses**2).sum(axis=1)
        return float(bandwidths[errors.argmin()])
