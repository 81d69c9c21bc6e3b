"""The level of the background and of the objects in each image, from its histogram."""

import numpy as np

from recog.core.arrays import Array
from recog.features.images.reading import border

#: Splitting pure noise puts the two means 2.65 deviations apart. Real objects lie further out.
LEAST_SEPARATION = 3.2
_TAIL_DEVIATIONS = 8
_LEVELS = 256


def two_levels(levels: Array, background: str) -> tuple[Array, Array]:
    """Rescale images in place; also return how many deviations lie between their two levels."""
    low, high = levels.min(axis=(1, 2)), levels.max(axis=(1, 2))
    # Blurring leaves rounding errors on a flat image, which must not be taken for contrast.
    span = np.maximum(high - low, 1e-3)
    dark, light, separation = _otsu(_histograms(levels, low, span))
    dark, light = low + span * dark, low + span * light
    if background == "auto":
        inverse = (border(levels) > ((dark + light) / 2)[:, None]).mean(axis=1) > 0.5
    else:
        inverse = np.full(len(levels), background == "light")
    ground, rise = np.where(inverse, light, dark), np.where(inverse, dark - light, light - dark)
    levels -= ground.astype(np.float32)[:, None, None]
    levels /= np.where(separation > 0, rise, np.inf).astype(np.float32)[:, None, None]
    return levels, separation


def _histograms(levels: Array, low: Array, span: Array) -> Array:
    flat = levels.reshape(len(levels), -1)
    counts = np.zeros(len(flat) * _LEVELS)
    offsets, scale = np.arange(len(flat))[:, None] * _LEVELS, (_LEVELS - 1) / span[:, None]
    for start in range(0, flat.shape[1], 2**16):
        bins = ((flat[:, start : start + 2**16] - low[:, None]) * scale + 0.5).astype(np.intp)
        counts += np.bincount((bins + offsets).ravel(), minlength=len(counts))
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
    vague = np.flatnonzero(split_at(best)[2] < LEAST_SEPARATION)
    in_tail = between[vague] * (
        (values - mean[vague, None]) ** 2 > _TAIL_DEVIATIONS**2 * variance[vague, None]
    )
    best[vague] = np.where(in_tail.any(axis=1), in_tail.argmax(axis=1), best[vague])
    return split_at(best)
