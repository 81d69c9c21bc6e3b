"""Objects that are plain to see, but too faint for a threshold that stronger ones have set."""

import numpy as np

from recog.core.arrays import Array

#: A region with a pixel at this share of the contrast needs no help.
_STRONG = 0.75
_NOISE_DEVIATIONS = 6
#: The width of the band round a region that must be background, which tells it from a shadow.
_BAND = 2


def raise_faint(levels: Array, least: float, min_area: float) -> None:
    """Bring faint objects to the level 1, in place, in a (height, width) result of `contrast`.

    Such an object has sharp edges and stands alone. It may be darker or lighter than the
    background, by `least` of the contrast and by far more than the noise.
    """
    from scipy import ndimage

    sample = levels[:: len(levels) // 256 + 1, :: levels.shape[1] // 256 + 1]
    if not len(background := sample[sample < 0.5]):
        return
    ground = np.median(background)
    deviation = 1.4826 * np.median(abs(background - ground))
    if (least := max(least, _NOISE_DEVIATIONS * deviation)) >= 0.5:
        return
    marked = (levels > ground + least) | (levels < ground - least)
    labels, count = ndimage.label(marked, np.ones((3, 3)))
    found = labels[marked]
    faint = np.bincount(found, minlength=count + 1) >= max(min_area, 1)
    faint[found[levels[marked] >= _STRONG]] = False
    if not faint.any():
        return
    boxes = ndimage.find_objects(labels)
    for number in np.flatnonzero(faint):
        box = tuple(slice(max(s.start - _BAND, 0), s.stop + _BAND) for s in boxes[number - 1])
        own, heights = labels[box] == number, levels[box] - ground
        band = ndimage.maximum_filter(own, 2 * _BAND + 1) & ~own
        if band.any() and abs(heights[band]).mean() < least / 2:
            levels[box][own] = abs(heights[own]) / np.median(abs(heights[own]))
