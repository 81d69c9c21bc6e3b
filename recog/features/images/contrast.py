"""Telling objects from background, whatever an image's units, polarity, lighting and noise."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import RecogError, check_choice, check_number
from recog.core.table import Table
from recog.features.images.reading import border
from recog.features.images.regions import Regions, framed
from recog.features.images.stacks import Stack, regrouped, size_class, stacks

MAX_SMOOTHING = 50

_LEVELS = 256
_SMOOTHING_STEPS = (0.7, 1.0, 1.4, 2.0, 2.8, 4.0)
_FEWEST_SPECKS = 6
#: In a large image, specks are counted in evenly spaced bands of rows with this many pixels in all.
_SAMPLED_PIXELS, _BAND_ROWS = 2**21, 64
#: Splitting pure noise puts the two means 2.65 deviations apart. Real objects lie further out.
_LEAST_SEPARATION = 3.2
_TAIL_DEVIATIONS = 8


def masks_in(column: Table, threshold: float, background: str, denoise: Any) -> Iterator[Stack]:
    """Yield the masks of a column of images, leaving out the rows that show nothing."""
    cut = (
        (rows, contrast(images, background, denoise, 0) > threshold)
        for rows, images in stacks(column)
    )
    for rows, masks in regrouped(cut, size_class):
        if (shown := masks.any(axis=(1, 2))).any():
            yield rows[shown], masks[shown]


def check_contrast(
    background: str, denoise: Any = 0, flatten: int = 0, threshold: float = 0.5
) -> None:
    """Refuse options that cannot be used."""
    check_choice("background", background, ("auto", "dark", "light"))
    if denoise != "auto":
        check_number('denoise (unless it is "auto")', denoise, 0, MAX_SMOOTHING)
    check_number("flatten", flatten, 0, 10_000, whole=True)
    check_number("threshold (a share of the contrast)", threshold, 0, 1, above=True)


def contrast(images: Array, background: str, denoise: Any, flatten: int) -> Array:
    """Rescale (n, height, width) images so that background is about 0 and objects are about 1.

    The two levels are the means of Otsu's classes, so his threshold lies at 0.5. An image of one
    level, or of noise alone, comes out as 0. In an array of booleans, True is always the object.
    """
    is_mask = images.dtype == bool
    levels = unit_range(images) if not is_mask else images.astype(np.float32)
    if is_mask:
        background = "dark"
    elif flatten:
        levels, background = _flattened(levels, background, flatten), "dark"
    else:
        _remove_tilt(levels)
    if denoise and denoise != "auto":
        return _two_levels(unit_range(smoothed(levels, denoise)), background)[0]
    result = levels.copy() if is_mask else _two_levels(levels, background)[0]
    if not denoise:
        return result
    noisy = np.flatnonzero(_speckled(result > 0.5, 0))
    for sigma in _SMOOTHING_STEPS:
        if not len(noisy):
            break
        cleaner, separation = _two_levels(unit_range(smoothed(levels[noisy], sigma)), background)
        clear = separation > _LEAST_SEPARATION
        result[noisy] = cleaner * clear[:, None, None]
        clear[clear] = ~_speckled(cleaner[clear] > 0.5, sigma)
        noisy = noisy[~clear]
    return result


def smoothed(images: Array, sigma: float) -> Array:
    """Blur each image with a Gaussian."""
    from scipy import ndimage

    blurred: Array = ndimage.gaussian_filter(images, (0, sigma, sigma), truncate=3)
    return blurred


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
    low = images.min(axis=(1, 2), keepdims=True).astype(exact)
    span = images.max(axis=(1, 2), keepdims=True) - low
    levels = images - low
    levels /= np.where(span > 0, span, 1)
    stretched: Array = levels.astype(np.float32, copy=False)
    return stretched


def _two_levels(levels: Array, background: str) -> tuple[Array, Array]:
    """Return the rescaled images, and how many deviations lie between each one's two levels."""
    dark, light, separation = _otsu(_histograms(levels))
    if background == "auto":
        inverse = (border(levels) > ((dark + light) / 2)[:, None]).mean(axis=1) > 0.5
    else:
        inverse = np.full(len(levels), background == "light")
    ground, span = np.where(inverse, light, dark), np.where(inverse, dark - light, light - dark)
    rescaled = levels - ground.astype(np.float32)[:, None, None]
    rescaled /= np.where(separation > 0, span, np.inf).astype(np.float32)[:, None, None]
    return rescaled, separation


def _histograms(levels: Array) -> Array:
    flat = levels.reshape(len(levels), -1)
    counts = np.zeros(len(flat) * _LEVELS)
    offsets = np.arange(len(flat))[:, None] * _LEVELS
    for start in range(0, flat.shape[1], 2**16):
        bins = (flat[:, start : start + 2**16] * (_LEVELS - 1) + 0.5).astype(np.intp) + offsets
        counts += np.bincount(bins.ravel(), minlength=len(counts))
    return counts.reshape(len(flat), -1)


def _otsu(counts: Array) -> tuple[Array, Array, Array]:
    """Split each histogram where its classes differ most (Otsu 1979).

    Return the classes' means, and the deviations between them. A few objects in much noise weigh
    too little to draw the split, so where it falls in the noise, it moves out to any far tail.
    """
    values, rows = np.linspace(0, 1, _LEVELS), np.arange(len(counts))
    below, mass = counts.cumsum(axis=1), (counts * values).cumsum(axis=1)
    total = below[0, -1]
    mean = mass[:, -1] / total
    variance = np.maximum(counts @ values**2 / total - mean**2, 0)
    pairs = below * (total - below)
    between = (mean[:, None] * below - mass) ** 2 / np.maximum(pairs, 1) * (pairs > 0)

    def split_at(bins: Array) -> tuple[Array, Array, Array]:
        at = rows, bins
        dark = mass[at] / np.maximum(below[at], 1)
        light = (mass[:, -1] - mass[at]) / np.maximum(total - below[at], 1)
        within = np.sqrt(np.maximum(variance - between[at], 1e-12))
        return dark, light, (pairs[at] > 0) * (light - dark) / within

    best = between.argmax(axis=1)
    vague = np.flatnonzero(split_at(best)[2] < _LEAST_SEPARATION)
    in_tail = between[vague] * (
        (values - mean[vague, None]) ** 2 > _TAIL_DEVIATIONS**2 * variance[vague, None]
    )
    best[vague] = np.where(in_tail.any(axis=1), in_tail.argmax(axis=1), best[vague])
    return split_at(best)


def _speckled(masks: Array, sigma: float) -> Array:
    """Whether most of a mask's pieces and holes are specks, at this much smoothing."""
    specks, others = np.zeros((2, len(masks)))
    if (share := masks.shape[1] * masks.shape[2] // _SAMPLED_PIXELS) > 1:
        masks = masks[:, np.arange(masks.shape[1]) // _BAND_ROWS % share == 0]
    if len(masks):
        frames = framed(masks)
        for regions in (Regions.of(frames), Regions.holes_in(frames)):
            small = regions.areas <= 3 * (1 + sigma) ** 2
            specks += regions.total(small)
            others += regions.total(~small)
    speckled: Array = (specks >= _FEWEST_SPECKS) & (specks > others)
    return speckled


def _remove_tilt(levels: Array) -> None:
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
    for index, (down, across) in zip(tilted, slopes[tilted], strict=True):
        levels[index] -= down * y[:, :1]
        levels[index] -= across * x[:1]
        levels[index] = unit_range(levels[index, None])


def _flattened(levels: Array, background: str, width: int) -> Array:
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
    return unit_range(ndimage.white_tophat(levels, window))
