"""Telling objects from background, whatever an image's units, polarity, lighting and noise."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import check_choice, check_number
from recog.core.table import Table
from recog.features.images.filters import flattened, remove_tilt, smoothed, unit_range
from recog.features.images.otsu import LEAST_SEPARATION, two_levels
from recog.features.images.regions import Regions, framed
from recog.features.images.stacks import Stack, regrouped, size_class, stacks

MAX_SMOOTHING = 50

_SMOOTHING_STEPS = (0.7, 1.0, 1.4, 2.0, 2.8, 4.0)
_FEWEST_SPECKS = 6
#: In a large image, specks are counted in evenly spaced bands of rows with this many pixels in all.
_SAMPLED_PIXELS, _BAND_ROWS = 2**21, 64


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
    levels = images.astype(np.float32) if is_mask else unit_range(images)
    if is_mask:
        background = "dark"
    elif flatten:
        levels, background = flattened(levels, background, flatten), "dark"
    else:
        remove_tilt(levels)
    if denoise and denoise != "auto":
        return two_levels(smoothed(levels, denoise), background)[0]
    result = levels.copy() if is_mask else two_levels(levels.copy(), background)[0]
    if not denoise:
        return result
    noisy = np.flatnonzero(_speckled(result > 0.5, 0))
    for sigma in _SMOOTHING_STEPS:
        if not len(noisy):
            break
        cleaner, separation = two_levels(smoothed(levels[noisy], sigma), background)
        clear = separation > LEAST_SEPARATION
        result[noisy] = cleaner * clear[:, None, None]
        clear[clear] = ~_speckled(cleaner[clear] > 0.5, sigma)
        noisy = noisy[~clear]
    return result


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
