"""Means, covariances and priors as users give them."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import RecogError, check_choice, quoted
from recog.core.labels import match_labels

Priors: TypeAlias = str | Sequence[float] | Mapping[Any, float] | Array | None


def checked_normals(means: Any, covariances: Any) -> tuple[Array, Array]:
    """Return (k, d) means and (k or 1, d, d) covariances, or say what is wrong with them."""
    try:
        means, covariances = np.array(means, np.float64), np.array(covariances, np.float64)
    except (TypeError, ValueError):
        raise RecogError("means and covariances must be regular arrays of numbers.") from None
    if means.ndim == 1 and covariances.ndim <= 1:
        means, covariances = means[:, None], covariances.reshape(-1, 1, 1)
    if covariances.ndim == 2:
        covariances = covariances[None]
    count, width = means.shape if means.ndim == 2 else (0, 0)
    if not count * width or covariances.shape not in ((count, width, width), (1, width, width)):
        raise RecogError(
            "means must have the shape (classes, columns), and covariances (classes, columns, "
            f"columns) or (columns, columns), not {means.shape} and {covariances.shape}."
        )
    if not (np.isfinite(means).all() and np.isfinite(covariances).all()):
        raise RecogError("means and covariances must be finite.")
    for number, matrix in enumerate(covariances):
        spread = np.sqrt(np.abs(np.diagonal(matrix)))
        scaled = matrix / np.outer(spread, spread) if spread.all() else 0 * matrix
        if not np.allclose(scaled, scaled.T) or np.linalg.eigvalsh(scaled)[0] <= 1e-14:
            raise RecogError(f"Covariance {number} is not symmetric and positive definite.")
    return means, covariances


def check_priors(priors: Priors) -> None:
    """Refuse a name that stands for no priors. Numbers are checked against the classes."""
    if isinstance(priors, str):
        check_choice("priors", priors, ("estimated", "equal"))


def class_priors(priors: Priors, classes: Array, weights: Array) -> Array:
    """Return the (k,) priors that a `priors` parameter stands for."""
    check_priors(priors)
    if priors is None or isinstance(priors, str):
        return _shares(np.ones(len(classes)) if priors == "equal" else weights, len(classes))
    if isinstance(priors, Mapping):
        places = match_labels(classes, priors)
        if (places < 0).any():
            raise RecogError(f"priors has no entry for {quoted(classes[places < 0])}.")
        return _shares(np.array(list(priors.values()))[places], len(classes))
    return _shares(priors, len(classes))


def _shares(values: Any, count: int) -> Array:
    given = np.asarray(values)
    numbers = given.shape == (count,) and given.dtype.kind in "iuf"
    if not (numbers and (given >= 0).all() and 0 < given.sum() < np.inf):
        raise RecogError(
            f"priors needs a number of at least 0 for each of the {count} classes, "
            f"not {given.tolist()}."
        )
    shares: Array = given / given.sum()
    return shares
