"""Corrections to the brightness of (n, height, width) images: range, noise and lighting."""

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import RecogError
from recog.features.images.reading import border

_STRIP = 64


def check_pixels(images: Array) -> None:
    """Refuse pixels that are not finite."""
    if images.dtype.kind == "f" and not np.isfinite(images).all():
        raise RecogError(
            "An image holds NaN or infinity. Give those pixels the background's value."
        )


def unit_range(images: Array) -> Array:
    """Stretch each image over 0 to 1, as float32."""
    check_pixels(images)
    exact = np.result_type(images.dtype, np.float32)
    if images.itemsize > 1 and min(images.shape[1:]) >= 16:
        images = _without_hot_pixels(images.astype(exact))
    low = images.min(axis=(1, 2), keepdims=True).astype(exact)
    span = images.max(axis=(1, 2), keepdims=True) - low
    levels = images - low
    levels /= np.where(span > 0, span, 1)
    stretched: Array = levels.astype(np.float32, copy=False)
    return stretched


def _without_hot_pixels(images: Array) -> Array:
    """Cap, in place, values far beyond all that more than a few rows or columns reach."""

    def bulk(reduce: np.ufunc, end: int) -> Array:
        lines = [np.sort(reduce.reduce(images, axis=axis))[:, ::end] for axis in (1, 2)]
        extreme: Array = reduce(*(line[:, 3 + line.shape[1] // 500] for line in lines))
        return extreme[:, None, None]

    low, high = bulk(np.minimum, 1), bulk(np.maximum, -1)
    slack = np.where(high > low, 2 * (high - low), np.inf)
    return np.clip(images, low - slack, high + slack, out=images)


def smoothed(images: Array, sigma: float) -> Array:
    """Blur each image with a Gaussian, mirroring it at its sides.

    A product with a banded matrix, a strip at a time, is several times faster than SciPy's filter.
    """
    reach = int(3 * sigma + 0.5)
    offsets = np.arange(_STRIP + 2 * reach) - np.arange(_STRIP)[:, None] - reach
    band = np.exp(-0.5 * (offsets / sigma) ** 2) * (abs(offsets) <= reach)
    band = (band / band[0].sum()).astype(images.dtype)
    images = np.pad(images, ((0, 0), (reach, reach), (reach, reach)), mode="symmetric")
    for _ in range(2):
        count, height, width = images.shape
        turned = np.empty((count, width, height - 2 * reach), dtype=images.dtype)
        for top in range(0, turned.shape[2], _STRIP):
            strip = images[:, top : top + _STRIP + 2 * reach].transpose(0, 2, 1)
            weights = band[: strip.shape[2] - 2 * reach, : strip.shape[2]]
            np.matmul(strip, weights.T, out=turned[:, :, top : top + _STRIP])
        images = turned
    return images


def remove_tilt(levels: Array) -> None:
    """Subtract, in place, light that falls off to one side: a plane that fits the whole border."""
    _, height, width = levels.shape
    if min(height, width) < 8:
        return
    y, x = np.broadcast_arrays(np.linspace(-1, 1, height)[:, None], np.linspace(-1, 1, width))
    # Means over quarters of each side let neither noise nor a step pass for a slope.
    quarters = np.linspace(0, [width, width, height, height], 5, dtype=np.intp).T
    lengths = np.diff(quarters).ravel()
    means, *places = (
        np.add.reduceat(border(values), lengths.cumsum() - lengths, axis=-1) / lengths
        for values in (levels, y, x)
    )
    means -= means.mean(axis=1, keepdims=True)
    slopes = means @ np.linalg.pinv(places)
    misfit = ((means - slopes @ np.array(places)) ** 2).sum(axis=1)
    tilted = np.flatnonzero(misfit < 0.05 * (means**2).sum(axis=1) - 1e-4)
    if len(tilted):
        levels[tilted] -= slopes[tilted, 0, None, None] * y[:, :1]
        levels[tilted] -= slopes[tilted, 1, None, None] * x[:1]


def flattened(levels: Array, background: str, width: int) -> Array:
    """Subtract the lighting: whatever is left when all things narrower than `width` are removed."""
    from scipy import ndimage

    window = (1, width, width)
    if background == "auto":
        # Objects are the minority, so they skew the differences from the local mean their way.
        detail = levels - ndimage.uniform_filter(levels, window)
        inverse = (detail * detail * detail).sum(axis=(1, 2), keepdims=True) < 0
    else:
        inverse = np.array(background == "light")
    levels = np.where(inverse, 1 - levels, levels)
    return np.asarray(ndimage.white_tophat(levels, window))
