"""Steps that make a cleaner image of each image, for the features that follow."""

from abc import abstractmethod
from typing import Any

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import check_choice, check_number
from recog.core.extractor import Extractor
from recog.core.table import Table
from recog.features.images.contrast import MAX_SMOOTHING, check_contrast, contrast
from recog.features.images.filters import check_pixels, smoothed
from recog.features.images.regions import Regions, framed
from recog.features.images.shapes import central_moments, extent
from recog.features.images.stacks import image_column, stacks

#: Pixels fainter than this share of the contrast do not count towards an object's place or slant.
_FAINT = 0.25


class _ImageStep(Extractor):
    @abstractmethod
    def _apply(self, images: Array) -> Array:
        """Map one (n, height, width) stack to another."""

    def output_names(self) -> list[str]:
        """Return the one column's name, `image`."""
        return ["image"]

    def extract(self, X: Data) -> Table:
        """Make a new image of each image: an array or a file."""
        self._check_parameters()
        (name,), column = self.output_names(), image_column(X)
        cells = np.empty(len(column), dtype=object)
        for rows, images in stacks(column):
            cells[rows] = np.fromiter(self._apply(images), dtype=object, count=len(rows))
        return Table.of({name: cells})


class DenoiseImage(_ImageStep):
    """Smooth each image, keeping its units.

    Parameters
    ----------
    method : "gaussian", "median" or "lee"
        The median removes salt and pepper. Lee's filter (1980) removes the speckle of radar and
        ultrasound, which grows with the brightness, and keeps edges.
    radius : float
        The Gaussian's deviation, or the distance from a window's centre to its side, in pixels.

    Examples
    --------
    >>> import numpy as np
    >>> speck = np.pad([[255]], 2)
    >>> float(DenoiseImage("median").extract([speck])["image"][0].max())
    0.0
    """

    def __init__(self, method: str = "gaussian", radius: float = 1) -> None:
        self.method = method
        self.radius = radius

    def _check_parameters(self) -> None:
        check_choice("method", self.method, ("gaussian", "median", "lee"))
        most = 5 if self.method == "median" else MAX_SMOOTHING
        check_number("radius", self.radius, 0, most, above=True, whole=self.method != "gaussian")

    def _apply(self, images: Array) -> Array:
        from scipy import ndimage

        check_pixels(images)
        images = images.astype(np.result_type(images.dtype, np.float32))
        if self.method == "gaussian":
            return smoothed(images, self.radius)
        window = (1, 2 * self.radius + 1, 2 * self.radius + 1)
        if self.method == "median":
            return np.asarray(ndimage.median_filter(images, window))
        mean = ndimage.uniform_filter(images, window)
        variation = ndimage.uniform_filter(images**2, window) / np.maximum(mean**2, 1e-30) - 1
        speckle = np.maximum(np.median(variation, axis=(1, 2), keepdims=True), 1e-6)
        kept = 1 - speckle / np.maximum(variation, speckle)
        return np.asarray(mean + kept * (images - mean))


class ThresholdImage(_ImageStep):
    """Make a mask of each image, True on its objects.

    Parameters
    ----------
    threshold : float
        Where to cut, from the background's level (0) to the objects' (1). 0.5 is Otsu's threshold.
    background : "auto", "dark" or "light"
        "auto" takes the level that most of the border has.
    denoise : "auto" or float
        The deviation of a Gaussian blur, in pixels. "auto" blurs only a speckled image, and only
        until the specks are gone.
    flatten : int
        Remove uneven lighting, given a width in pixels that no stroke or object reaches. 0 is off.

    Examples
    --------
    >>> ThresholdImage().extract([[[250, 240, 250], [245, 30, 255]]])["image"][0]
    array([[False, False, False],
           [False,  True, False]])
    """

    def __init__(
        self,
        threshold: float = 0.5,
        background: str = "auto",
        denoise: Any = "auto",
        flatten: int = 0,
    ) -> None:
        self.threshold = threshold
        self.background = background
        self.denoise = denoise
        self.flatten = flatten

    def _check_parameters(self) -> None:
        check_contrast(self.background, self.denoise, self.flatten, self.threshold)

    def _apply(self, images: Array) -> Array:
        return contrast(images, self.background, self.denoise, self.flatten) > self.threshold


class NormalizeImage(_ImageStep):
    """Redraw each image's object at one size, centred, light on dark, from 0 to 255.

    Parameters
    ----------
    size : int
        The side of the new image.
    margin : float
        The share of the side that is left free at each end of the object's longer side.
    deskew : bool
        Shear slanted writing upright.
    background, denoise, flatten
        As in `ThresholdImage`.

    Examples
    --------
    >>> import numpy as np
    >>> page = np.full((90, 120), 255)
    >>> page[10:50, 70:90] = 0
    >>> (NormalizeImage(size=6, margin=1 / 6).extract([page])["image"][0][1:3] > 127).astype(int)
    array([[0, 0, 1, 1, 0, 0],
           [0, 0, 1, 1, 0, 0]])
    """

    def __init__(
        self,
        size: int = 32,
        margin: float = 0.1,
        deskew: bool = False,
        background: str = "auto",
        denoise: Any = "auto",
        flatten: int = 0,
    ) -> None:
        self.size = size
        self.margin = margin
        self.deskew = deskew
        self.background = background
        self.denoise = denoise
        self.flatten = flatten

    def _check_parameters(self) -> None:
        check_number("size", self.size, 4, 1024, whole=True)
        check_number("margin", self.margin, 0, 0.4)
        check_contrast(self.background, self.denoise, self.flatten)

    def _apply(self, images: Array) -> Array:
        ink = framed(contrast(images, self.background, self.denoise, self.flatten).clip(0, 1))
        pieces = Regions.of(ink > _FAINT)
        solid = pieces.pixels(pieces.at_least(0.05))
        y, _, moments = central_moments(ink * solid, 2)
        slant = np.zeros(len(ink))
        if self.deskew:
            slant = np.clip(moments[:, 1, 1] / np.maximum(moments[:, 2, 0], 1e-9), -1, 1)
        rows = solid.any(axis=2)
        (top, bottom), (first, after) = extent(rows), extent(solid)
        shift = slant[:, None] * (np.arange(rows.shape[1]) - y[:, None])
        left = (first - shift).min(axis=1, where=rows, initial=sum(ink.shape[1:]))
        right = (after - shift).max(axis=1, where=rows, initial=-ink.shape[1])
        step = np.maximum(bottom - top, right - left) / (self.size * (1 - 2 * self.margin))
        for index in np.flatnonzero(step > 1.5):
            ink[index] = _box_blurred(ink[index], step[index])
        places = (np.arange(self.size) - (self.size - 1) / 2) * step[:, None]
        source_y = ((top + bottom - 1) / 2)[:, None] + places
        row_middles = ((left + right - 1) / 2)[:, None] + slant[:, None] * (source_y - y[:, None])
        return 255 * _sampled(ink, source_y, row_middles[:, :, None] + places[:, None, :])


def _box_blurred(image: Array, width: float) -> Array:
    """Average over the pixels that one new pixel stands for, so that thin strokes survive."""
    from scipy import ndimage

    blurred: Array = ndimage.uniform_filter(image, 2 * int(width / 2 + 0.25) + 1)
    blurred[[0, -1]] = blurred[:, [0, -1]] = 0
    return blurred


def _sampled(images: Array, y: Array, x: Array) -> Array:
    """Interpolate framed images in the rows `y`, (n, size), at the places `x`, (n, size, size)."""
    count, height, width = images.shape
    y, x = y.clip(0, height - 1), x.astype(np.float32).clip(0, width - 1)
    top, left = np.minimum(y.astype(np.intp), height - 2), np.minimum(np.floor(x), width - 2)
    owners, down = np.arange(count)[:, None], (y - top).astype(np.float32)[:, :, None]
    rows = images[owners, top] * (1 - down) + images[owners, top + 1] * down
    places = left.astype(np.intp) + (np.arange(y.size) * width).reshape(*y.shape, 1)
    before = rows.take(places)
    sampled: Array = before + (rows.take(places + 1) - before) * (x - left)
    return sampled
