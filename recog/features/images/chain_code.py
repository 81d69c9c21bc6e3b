"""Outlines as strings of directions, for grammars."""

from itertools import pairwise
from typing import Any

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import check_choice, check_number
from recog.core.extractor import Extractor
from recog.core.table import Table
from recog.features.images.contrast import check_contrast, masks_in
from recog.features.images.outlines import Outlines
from recog.features.images.regions import Regions, framed
from recog.features.images.stacks import image_column

MAX_CHAIN_LENGTH = 10_000


class ChainCode(Extractor):
    """The Freeman code of the outline of each image's largest object, walked anticlockwise.

    With eight directions, 0 is east, 2 north, 4 west and 6 south. A blank image gives "".

    Parameters
    ----------
    length : int, optional
        Resample to this many equal steps, which makes the code independent of size.
    directions : 4 or 8
        With 4, 0 is east, 1 north, 2 west and 3 south.
    differential : bool
        Give turns, not directions: 0 is straight on, 1 the least turn left, and so on.
    start : "top", "top_left", "farthest" or "least"
        Begin at the leftmost pixel of the top row; at the point that lies farthest up and left,
        which is steadier for writing; at the point farthest from the outline's middle, which turns
        with the shape; or wherever makes the code sort first.
    threshold, background, denoise
        As in `ThresholdImage`.

    Examples
    --------
    >>> import numpy as np
    >>> box = np.pad(np.ones((3, 4)), 1)
    >>> ChainCode().extract([box]).strings("chain")
    ['6600022444']
    >>> ChainCode(differential=True, start="least").extract([box, box.T]).strings("chain")
    ['0020200202', '0020200202']
    """

    def __init__(
        self,
        length: int | None = None,
        directions: int = 8,
        differential: bool = False,
        start: str = "top",
        threshold: float = 0.5,
        background: str = "auto",
        denoise: Any = "auto",
    ) -> None:
        self.length = length
        self.directions = directions
        self.differential = differential
        self.start = start
        self.threshold = threshold
        self.background = background
        self.denoise = denoise

    def _check_parameters(self) -> None:
        if self.length is not None:
            check_number("length", self.length, 3, MAX_CHAIN_LENGTH, whole=True)
        check_choice("directions", self.directions, (4, 8))
        check_choice("start", self.start, ("top", "top_left", "farthest", "least"))
        check_contrast(self.background, self.denoise, threshold=self.threshold)

    def output_names(self) -> list[str]:
        """Return the one column's name, `chain`."""
        return ["chain"]

    def extract(self, X: Data) -> Table:
        """Trace each image: an array or a file."""
        self._check_parameters()
        (name,), column = self.output_names(), image_column(X)
        chains = np.full(len(column), "", dtype=object)
        for rows, masks in masks_in(column, self.threshold, self.background, self.denoise):
            chains[rows] = self._chains(Outlines.of(Regions.of(framed(masks))))
        return Table.of({name: chains.tolist()})

    def _chains(self, outlines: Outlines) -> list[str]:
        if self.start == "farthest":
            outlines = outlines.from_highest(outlines.distances_from_middle())
        elif self.start == "top_left":
            outlines = outlines.from_highest(outlines.points.imag - outlines.points.real)
        if self.length:
            outlines = outlines.at_equal_steps(self.length)
        elif self.directions == 4:
            outlines = outlines.without_diagonals()
        steps, starts = outlines.steps()
        # The nudge settles a step that lies exactly between two directions, whatever the rounding.
        codes = np.rint(np.angle(steps) * (self.directions / (2 * np.pi)) + 1e-6).astype(np.int8)
        if self.differential:
            codes = codes - codes[_previous(starts)]
        text = (codes % int(self.directions) + ord("0")).tobytes().decode()
        chains = [text[start:stop] for start, stop in pairwise(starts.tolist())]
        return list(map(_least_rotation, chains)) if self.start == "least" else chains


def _previous(starts: Array) -> Array:
    """Return the place before each place, within the closed paths that begin at `starts`."""
    previous = np.arange(starts[-1]) - 1
    walked = np.diff(starts) > 0
    previous[starts[:-1][walked]] = starts[1:][walked] - 1
    return previous


def _least_rotation(chain: str) -> str:
    """Return the rotation that sorts first, in linear time, by racing two candidate starts."""
    doubled, best, rival, matched = chain * 2, 0, 1, 0
    while rival < len(chain) and matched < len(chain):
        ours, theirs = doubled[best + matched], doubled[rival + matched]
        if ours == theirs:
            matched += 1
        elif ours < theirs:
            rival, matched = rival + matched + 1, 0
        else:
            best = max(best + matched + 1, rival)
            rival, matched = best + 1, 0
    return doubled[best : best + len(chain)]
