"""Histograms of oriented gradients."""

from functools import cache

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import check_number
from recog.core.extractor import Extractor
from recog.core.table import Table
from recog.features.images.contrast import check_contrast, contrast
from recog.features.images.stacks import image_column, stacks


class HOG(Extractor):
    """How much edge runs in each direction in each cell of a grid (Dalal and Triggs 2005).

    The grid is stretched over the image, so images of any size give the same columns. Each
    gradient is shared between the two nearest directions and the four nearest cells. The values
    are the square roots of shares, which suits linear learners and distances. An image of one
    level gives NaN, on which learners abstain.

    Parameters
    ----------
    cells : int
        The grid has this many rows and columns.
    orientations : int
    signed : bool
        Tell an edge into the object from an edge out of it.
    block : int
        0 takes shares of the whole image. Otherwise every square of `block` by `block` cells is
        normalised by itself, which suits photographs with uneven contrast.
    background : "auto", "dark" or "light"

    Examples
    --------
    >>> import numpy as np
    >>> square = np.pad(np.ones((8, 8)), 4)
    >>> HOG(cells=1, orientations=4).transform([square]).round(2)
    array([[0.5, 0.5, 0.5, 0.5]])
    """

    def __init__(
        self,
        cells: int = 5,
        orientations: int = 12,
        signed: bool = True,
        block: int = 0,
        background: str = "auto",
    ) -> None:
        self.cells = cells
        self.orientations = orientations
        self.signed = signed
        self.block = block
        self.background = background

    def _check_parameters(self) -> None:
        check_number("cells", self.cells, 1, 32, whole=True)
        check_number("orientations", self.orientations, 2, 36, whole=True)
        check_number("block", self.block, 0, min(self.cells, 4), whole=True)
        check_contrast(self.background)

    def output_names(self) -> list[str]:
        """Return names such as `r0c2_90`: the cell's row and column, and the angle in degrees."""
        self._check_parameters()
        return list(_names(self.cells, self.orientations, bool(self.signed), self.block))

    def extract(self, X: Data) -> Table:
        """Describe each image: an array or a file."""
        names, column = self.output_names(), image_column(X)
        features = np.empty((len(column), len(names)))
        for rows, images in stacks(column):
            histograms = self._histograms(contrast(images, self.background, 0, 0))
            side = self.block or self.cells
            blocks = np.lib.stride_tricks.sliding_window_view(histograms, (side, side), (1, 2))
            shares = blocks / np.maximum(blocks.sum(axis=(3, 4, 5), keepdims=True), 1e-9)
            features[rows] = np.sqrt(shares).transpose(0, 1, 2, 4, 5, 3).reshape(len(rows), -1)
        features[~features.any(axis=1)] = np.nan
        return Table.of_matrix(features, names)

    def _histograms(self, images: Array) -> Array:
        """Return (n, cells, cells, orientations) sums of the gradient's size."""
        count, height, width = images.shape
        padded = np.pad(images, ((0, 0), (1, 1), (1, 1)), mode="edge")
        down, across = _cell_weights(self.cells, height), _cell_weights(self.cells, width)
        histograms = np.zeros((count, self.cells, self.cells * self.orientations), np.float32)
        step = max(1, 2**18 // width)
        for top in range(0, height, step):
            votes = self._votes(padded[:, top : top + step + 2])
            by_row = (across @ votes).reshape(count, votes.shape[1], -1)
            histograms += down[:, top : top + step] @ by_row
        return histograms.reshape(count, self.cells, self.cells, -1)

    def _votes(self, padded: Array) -> Array:
        """Return (n, height, width, orientations): each pixel's gradient, shared by direction."""
        east = padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2]
        north = padded[:, :-2, 1:-1] - padded[:, 2:, 1:-1]
        votes = np.zeros((*east.shape, self.orientations), dtype=np.float32)
        edges = np.flatnonzero((east != 0) | (north != 0))
        east, north = east.take(edges), north.take(edges)
        size = np.sqrt(east * east + north * north)
        place = np.arctan2(north, east) * (self.orientations / np.pi / (2 if self.signed else 1))
        below = np.floor(place)
        upper = size * (place - below)
        # Indexing a short table from its end wraps round, faster than a remainder would.
        wrapped, lower = np.tile(np.arange(self.orientations), 2), below.astype(np.intp)
        edges *= self.orientations
        votes.ravel()[edges + wrapped[lower]] = size - upper
        votes.ravel()[edges + wrapped[lower + 1]] = upper
        return votes


def _cell_weights(cells: int, pixels: int) -> Array:
    """Return (cells, pixels) triangular weights, centred on each cell."""
    places = (np.arange(pixels) + 0.5) * cells / pixels - 0.5
    weights: Array = np.maximum(1 - abs(places - np.arange(cells)[:, None]), 0)
    return weights.astype(np.float32)


@cache
def _names(cells: int, orientations: int, signed: bool, block: int) -> tuple[str, ...]:
    side = block or cells
    angles = [round(k * (360 if signed else 180) / orientations) for k in range(orientations)]
    return tuple(
        f"{f'b{number}' if block else ''}r{top + row}c{left + column}_{angle}"
        for number, (top, left) in enumerate(np.ndindex(cells - side + 1, cells - side + 1))
        for row, column in np.ndindex(side, side)
        for angle in angles
    )
