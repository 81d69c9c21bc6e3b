"""Covariance matrices that can be inverted, however few the rows.

The automatic amount of shrinkage is the oracle approximating one of Chen, Wiesel, Eldar and Hero,
which needs only the covariance and the number of rows, and so suits merged statistics.
"""

from typing import Any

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
#: With this many rows a column, automatic shrinkage stops.
_PLENTY = 10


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
    covariance, kept, added = _pooled(moments, gain, shrinkage)
    return kept * covariance + added


def _pooled(moments: Moments, gain: Array, shrinkage: float | str) -> tuple[Array, float, Array]:
    """Return the plain pooled covariance, the share of it to keep, and the matrix to add."""
    rows = moments.evidence.sum()
    freedom = rows - len(moments.weights)
    covariance = _scaled(moments.scatter.sum(axis=0), gain)
    covariance *= _unbiased(moments.weights.sum(), rows, freedom)
    level = np.trace(covariance) / max(len(covariance), 1)
    if level < 1e-12:  # With no spread within classes, that of all the rows is the only scale.
        return covariance, 0.0, np.eye(len(covariance))
    return covariance, *_shrinkage(covariance, level, freedom, shrinkage)


def class_covariances(moments: Moments, gain: Array, shrinkage: float | str) -> Array:
    """Return each class's covariance in scaled units.

    All are shrunk as the pooled one is, so that a direction in which no class varies favours none.
    With "auto", each is then drawn towards the pooled one.
    """
    pooled, kept, added = _pooled(moments, gain, shrinkage)
    pooled = kept * pooled + added
    root = np.linalg.cholesky(pooled)
    whiten = np.linalg.inv(root)
    shrunk = []
    for code, rows in enumerate(moments.evidence):
        own = _scaled(moments.scatter[code], gain)
        own *= _unbiased(moments.weights[code], rows, rows - 1)
        own = kept * own + added if np.trace(own) > 1e-12 else pooled
        if shrinkage == "auto":
            white = whiten @ own @ whiten.T
            level = _believed(np.trace(white) / max(len(white), 1), 1.0, rows - 1)
            share, extra = _shrinkage(white, level, rows - 1, shrinkage)
            own = share * own + root @ extra @ root.T
        # A class far wider than the pool needs a ridge in proportion, to outweigh rounding.
        shrunk.append(own + np.diag(np.diagonal(own)) * _RIDGE / 1000)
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
    return np.tril(np.linalg.inv(root)), 2 * float(np.log(np.diagonal(root)).sum())


def widened(matrix: Array, gain: Array) -> Array:
    """Make a matrix over the scaled columns that have a gain act on all the raw columns."""
    wide = np.zeros((*matrix.shape[:-1], len(gain)))
    wide[..., gain > 0] = matrix * gain[gain > 0]
    return wide


def caution(moments: Moments, width: int) -> float:
    """Return what to divide log densities by, since a few rows in many dimensions mislead."""
    rows = moments.evidence
    return float(1 + np.sqrt(width) / rows.mean() * _scarcity(rows.sum() - len(rows), width))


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


def _shrinkage(
    covariance: Array, level: Any, freedom: float, shrinkage: float | str
) -> tuple[float, Array]:
    """Return the share to keep and the matrix to add, to approach `level` times the identity."""
    width = len(covariance)
    if shrinkage != "auto":
        amount, floor = max(float(shrinkage), _RIDGE), 0.0
    else:
        squares, total = float(np.vdot(covariance, covariance)), float(np.trace(covariance)) ** 2
        unevenness = (freedom + 1) * (squares - total / max(width, 1))
        oracle = (squares + total) / unevenness if unevenness > squares + total else 1.0
        # With plenty of rows the estimate stands, but for directions in which it has no spread.
        amount, floor = oracle * _scarcity(freedom, width), max(oracle / 8, _RIDGE)
    if amount >= floor:
        return 1 - amount, amount * level * np.eye(width)
    values, axes = np.linalg.eigh(covariance)
    lift = np.maximum(amount * level, floor * level - (1 - amount) * values)
    return 1 - amount, (axes * lift) @ axes.T


def _scarcity(freedom: float, width: int) -> float:
    """Fall from 1, with no rows, to 0 with plenty for each column."""
    return max(0.0, 1 - (freedom / (_PLENTY * max(width, 1))) ** 2)
