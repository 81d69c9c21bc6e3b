"""Splitting a scene into its objects."""

from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import LimitError, check_number
from recog.core.extractor import Segmenter
from recog.core.table import Table
from recog.features.images.contrast import check_contrast, contrast
from recog.features.images.faint import raise_faint
from recog.features.images.reading import MAX_IMAGE_PIXELS, border, read_image

MAX_OBJECTS = 200_000
#: Nested or diagonal objects have boxes that overlap, and each box is copied.
MAX_BOXED_PIXELS = 2 * MAX_IMAGE_PIXELS

_MARGIN = 2


class SceneObjects(Segmenter):
    """Finds the separate objects in an image, from the top down.

    Each object is a row, with the columns:

    - `mask`: booleans, True on the object, with a margin of two pixels;
    - `image`: the same box, light on dark from 0 to 255, without any neighbour;
    - `x`, `y`: the centroid in the scene;
    - `top`, `left`, `bottom`, `right`: the object lies in `scene[top:bottom, left:right]`.

    Parameters
    ----------
    min_area, max_area : int
        Objects with fewer or more pixels are left out.
    gap : int
        Pieces with at most this many pixels between them are one object.
    keep_border : bool
        Keep objects that touch the scene's edge, and so may be cut off.
    threshold, background, denoise, flatten
        As in `ThresholdImage`.
    faint : float
        An object with sharp edges that stands alone, far above the noise, is found down to this
        share of the contrast, whatever the threshold. 1 turns that off.

    Examples
    --------
    >>> import numpy as np
    >>> scene = np.zeros((40, 60))
    >>> scene[5:15, 10:20] = scene[20:35, 40:45] = 200
    >>> objects = SceneObjects().split(scene)
    >>> objects.numbers("x"), objects.numbers("top")
    (array([14.5, 42. ]), array([ 5., 20.]))
    """

    def __init__(
        self,
        min_area: int = 20,
        max_area: int | None = None,
        gap: int = 0,
        keep_border: bool = True,
        threshold: float = 0.5,
        background: str = "auto",
        denoise: Any = "auto",
        flatten: int = 0,
        faint: float = 0.1,
    ) -> None:
        self.min_area = min_area
        self.max_area = max_area
        self.gap = gap
        self.keep_border = keep_border
        self.threshold = threshold
        self.background = background
        self.denoise = denoise
        self.flatten = flatten
        self.faint = faint

    def split(self, raw: Any) -> Table:
        """Return a row for each object in `raw`: an image file or an array."""
        from scipy import ndimage

        self._check_parameters()
        levels = contrast(read_image(raw)[None], self.background, self.denoise, self.flatten)[0]
        raise_faint(levels, self.faint, self.min_area)
        labels = self._labels(levels > self.threshold)
        boxes = ndimage.find_objects(labels)
        sides = np.array([(y.start, x.start, y.stop, x.stop) for y, x in boxes]).reshape(-1, 4)
        if (sides[:, 2:] - sides[:, :2]).prod(axis=1).sum() > MAX_BOXED_PIXELS:
            raise LimitError(
                f"The boxes round the scene's objects are over the limit of {MAX_BOXED_PIXELS:,} "
                "pixels in all. Set max_area, or split the scene."
            )
        masks, images = np.empty((2, len(boxes)), dtype=object)
        centres = np.empty((2, len(boxes)))
        for index, box in enumerate(boxes):
            mask = labels[box] == index + 1
            masks[index], images[index] = _cut_out(mask, levels[box])
            centres[:, index] = _centroid(mask)
        y, x = centres + sides.T[:2]
        places = dict(zip(("top", "left", "bottom", "right"), sides.T, strict=True))
        return Table.of({"image": images, "mask": masks, "x": x, "y": y} | places)

    def _check_parameters(self) -> None:
        check_number("min_area", self.min_area)
        if self.max_area is not None:
            check_number("max_area", self.max_area, self.min_area)
        check_number("gap", self.gap, 0, 1000, whole=True)
        check_number("faint", self.faint, 0, 1, above=True)
        check_contrast(self.background, self.denoise, self.flatten, self.threshold)

    def _labels(self, mask: Array) -> Array:
        """Number the objects that are wanted from 1, and give all other pixels 0."""
        from scipy import ndimage

        joined = ndimage.maximum_filter(mask, self.gap + 1) if self.gap else mask
        labels, count = ndimage.label(joined, np.ones((3, 3)))
        labels *= mask
        found = labels[mask]
        areas = np.bincount(found, minlength=count + 1)
        wanted = (areas >= max(self.min_area, 1)) & (areas <= (self.max_area or mask.size))
        if not self.keep_border:
            wanted[border(labels)] = False
        if wanted.sum() > MAX_OBJECTS:
            raise LimitError(
                f"The scene has {wanted.sum():,} objects, over the limit of {MAX_OBJECTS:,}. "
                "Raise min_area or denoise, or split the scene."
            )
        labels[mask] = (wanted.cumsum() * wanted)[found]
        return np.asarray(labels)


def _cut_out(mask: Array, levels: Array) -> tuple[Array, Array]:
    """Return an object's mask and image within a margin, given both within its box."""
    shape = len(mask) + 2 * _MARGIN, mask.shape[1] + 2 * _MARGIN
    inner = np.s_[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    wide, image = np.zeros(shape, dtype=bool), np.zeros(shape, dtype=np.float32)
    wide[inner], image[inner] = mask, 255 * levels.clip(0, 1)
    # The pixels beside the mask stay, as they hold the soft part of its edge.
    image[1:-1, 1:-1] *= (
        wide[1:-1, 1:-1] | wide[:-2, 1:-1] | wide[2:, 1:-1] | wide[1:-1, :-2] | wide[1:-1, 2:]
    )
    return wide, image


def _centroid(mask: Array) -> tuple[float, float]:
    by_row, by_column = mask.sum(axis=1), mask.sum(axis=0)
    area = by_row.sum()
    return by_row @ np.arange(len(by_row)) / area, by_column @ np.arange(len(by_column)) / area
