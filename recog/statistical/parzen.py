"""Parzen windows: the density of each class as a sum of Gaussian kernels."""

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import check_number
from recog.statistical.calibration import sample, soft_targets
from recog.statistical.distances import VectorPoints, gaussian_kernel, neighbour_distance
from recog.statistical.moments import slices
from recog.statistical.normals import Priors, check_priors, class_priors
from recog.statistical.prototypes import PrototypeLearner, Voters

#: The automatic bandwidth is judged on about this many pairs of rows.
_JUDGED_PAIRS = 1 << 23
_BANDWIDTHS_TRIED = 16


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

    _noun = "stored row"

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
        check_priors(self.priors)
        if self.bandwidth != "auto":
            check_number('bandwidth, unless "auto",', self.bandwidth, 1e-100, 1e100)

    def _learn(self, rows: Array, codes: Array, weights: Array) -> None:
        self._keep(rows, codes, weights)
        self.priors_ = class_priors(self.priors, self.classes_, self.class_weights_)
        self.bandwidth_ = 1.0 if self.bandwidth == "auto" else float(self.bandwidth)
        if self.bandwidth == "auto" and len(rows) > 1:
            self._compile()
            self.bandwidth_ = self._best_bandwidth()

    def _compile(self) -> None:
        super()._compile()
        self._voters = Voters(self.prototype_codes_, self.prototype_weights_)
        points, factor = self.prototypes_[self._voters.order], -0.5 / self.bandwidth_**2
        self._kernels = VectorPoints(points, self._metric(), factor)
        with np.errstate(divide="ignore"):
            self._offsets = np.log(self.priors_ / self.class_weights_)

    def _scores(self, rows: Array) -> Array:
        exponents = self._kernels.squares(rows)
        exponents -= exponents.max(axis=1, keepdims=True)
        scores: Array = np.log(self._voters.tally(gaussian_kernel(exponents))) + self._offsets
        return scores

    def _best_bandwidth(self) -> float:
        """Minimise the leave-one-out Brier score. The kernel must have a bandwidth of 1 so far."""
        points, order = self._kernels.points, self._voters.order
        some = sample(len(points), min(max(_JUDGED_PAIRS // len(points), 200), 1000))
        parts = [some[part] for part in slices(len(some), len(points))]
        near = np.median(
            [neighbour_distance(self._kernels.distances(points[p])) for p in parts[::4]]
        )
        wide = max(np.median(self._kernels.distances(points[parts[0]])), 4 * near)
        bandwidths = np.geomspace(wide, near / 16, _BANDWIDTHS_TRIED).tolist()
        errors = np.zeros(len(bandwidths))
        for part in parts:
            exponents = self._kernels.squares(points[part])
            exponents[np.arange(len(part)), part] = -np.inf
            exponents -= exponents.max(axis=1, keepdims=True)
            widest = np.maximum(exponents / wide**2, -50).astype(np.float32)
            targets = soft_targets(self.prototype_codes_[order[part]], self.class_weights_)
            for index, bandwidth in enumerate(bandwidths):
                kernels = gaussian_kernel(widest * float(wide / bandwidth) ** 2)
                densities = self._voters.tally(kernels)
                misses = densities / densities.sum(axis=1, keepdims=True) - targets
                errors[index] += self.prototype_weights_[order[part]] @ (misses**2).sum(axis=1)
        return float(bandwidths[errors.argmin()])
