"""Covariance matrices that can be inverted, however few the rows.

The automatic amount of shrinkage is the oracle approximating one of Chen, Wiesel, Eldar and Hero,
which needs only the covariance and the number of rows, and so suits merged statistics.
"""

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import LimitError, check_number
from recog.statistical.moments import Moments

#: The most numbers in the covariance matrices of one model.
MAX_COVARIANCE_CELLS = 30_000_000
#: Even with no shrinkage, this much keeps doubled columns from making a matrix singular.
_RIDGE = 1e-9
#: A class's own spread is believed as much as the pooled one at this many rows.
_PRIOR_ROWS = 4


def check_shrinkage(shrinkage: float | str) -> None:
    """Refuse anything but "auto" or a share."""
    if shrinkage != "auto":
        check_number('shrinkage, unless "auto",', shrinkage, 0, 1)


def check_matrices(count: int, width: int, advice: str) -> None:
    """Refuse more covariance than fits in memory."""
    if count * width**2 > MAX_COVARIANCE_CELLS:
        raise LimitError(
            f"The covariances of {width:,} columns would hold {count * width**2:,} numbers, and "
            f"the limit is {MAX_COVARIANCE_CELLS:,}. {advice}"
        )


def pooled_covariance(moments: Moments, gain: Array, shrinkage: float | str = "auto") -> Array:
    """Return the covariance within classes, of the columns with a gain, in scaled units.

    It is shrunk towards a sphere.
    """
    freedom = moments.evidence.sum() - len(moments.weights)
    scatter = _scaled(moments.scatter.sum(axis=0), gain)
    covariance = scatter * _unbiased(moments.weights.sum(), freedom + len(moments.weights), freedom)
    level = np.trace(covariance) / max(len(covariance), 1)
    amount = _amount(covariance, freedom, shrinkage)
    # With no spread within classes, that of all the rows is the only scale there is.
    if level < 1e-12:
        amount, level = 1.0, 1.0
    shrunk: Array = (1 - amount) * covariance + amount * level * np.eye(len(covariance))
    return shrunk


def class_covariances(moments: Moments, gain: Array, shrinkage: float | str) -> Array:
    """Return each class's covariance in scaled units, shrunk towards the pooled one."""
    pooled = pooled_covariance(moments, gain, shrinkage)
    whiten = whitener(pooled)[0]
    shrunk = []
    for scatter, weight, rows in zip(
        moments.scatter, moments.weights, moments.evidence, strict=True
    ):
        own = _scaled(scatter, gain) * _unbiased(weight, rows, rows - 1)
        white = whiten @ own @ whiten.T
        amount = _amount(white, rows - 1, shrinkage) if white.any() else 1.0
        level = _believed(np.trace(white) / max(len(white), 1), 1.0, rows - 1)
        shrunk.append((1 - amount) * own + amount * level * pooled)
    return np.array(shrunk)


def class_variances(moments: Moments, gain: Array, shrinkage: float | str) -> Array:
    """Return (k, d) variances in scaled units, shrunk towards the mean of them all."""
    rows = moments.evidence[:, None]
    scatter = (moments.scatter * gain**2)[:, gain > 0]
    own = scatter * _unbiased(moments.weights[:, None], rows, rows - 1)
    level = (own * (rows - 1)).sum() / max((rows - 1).sum() * own.shape[1], 1e-12)
    level = level if level > 1e-12 else 1.0
    if shrinkage == "auto":
        return _believed(own, level, rows - 1)
    amount = np.where(own.any(axis=1, keepdims=True), max(float(shrinkage), _RIDGE), 1)
    shrunk: Array = (1 - amount) * own + amount * level
    return shrunk


def whitener(covariance: Array) -> tuple[Array, float]:
    """Return W such that W @ covariance @ W.T is the identity, and the log determinant."""
    root = np.linalg.cholesky(covariance)
    return np.linalg.inv(root), 2 * float(np.log(np.diagonal(root)).sum())


def widened(matrix: Array, gain: Array) -> Array:
    """Make a matrix over the scaled columns that have a gain act on all the raw columns."""
    wide = np.zeros((*matrix.shape[:-1], len(gain)))
    wide[..., gain > 0] = matrix * gain[gain > 0]
    return wide


def caution(moments: Moments, width: int) -> float:
    """Return what to divide log densities by, since a few rows in many dimensions mislead."""
    return float(1 + np.sqrt(width) / moments.evidence.mean())


def _scaled(scatter: Array, gain: Array) -> Array:
    used = np.flatnonzero(gain)
    scaled: Array = (scatter * gain * gain[:, None])[np.ix_(used, used)]
    return scaled


def _unbiased(weight: Array | float, rows: Array | float, freedom: Array | float) -> Array:
    """Return the factor from a weighted scatter to an unbiased covariance."""
    factor: Array = rows / (weight * np.maximum(freedom, 1))
    return factor


def _believed(own: Array, prior: float, freedom: Array) -> Array:
    blend: Array = (freedom * own + _PRIOR_ROWS * prior) / (freedom + _PRIOR_ROWS)
    return blend


def _amount(covariance: Array, freedom: float, shrinkage: float | str) -> float:
    if shrinkage != "auto":
        return max(float(shrinkage), _RIDGE)
    squares, total = float(np.vdot(covariance, covariance)), float(np.trace(covariance)) ** 2
    unevenness = (freedom + 1) * (squares - total / max(len(covariance), 1))
    return max((squares + total) / unevenness, _RIDGE) if unevenness > squares + total else 1.0
