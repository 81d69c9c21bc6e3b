"""One symbol's part of a chart, laid out so that all the splits of a span length are two views."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from recog.core.arrays import Array
from recog.syntax.semirings import Semiring


class Cells:
    """The values of one symbol, for spans of `least` to `most` symbols."""

    def __init__(self, least: int, most: int, size: int, lanes: int, ring: Semiring) -> None:
        self.least, self.most, self._size = least, most, size
        shape = (max(most - least + 1, 0), size + 1, lanes)
        self.values = (
            np.full(shape, ring.zero, ring.dtype) if ring.zero else np.zeros(shape, ring.dtype)
        )
        # The same cells by where they end, so that all right-hand parts of a span are one slice.
        by_length, by_start, by_lane = self.values.strides
        self._by_end = as_strided(self.values, shape, (by_length - by_start, by_start, by_lane))

    def __contains__(self, length: int) -> bool:
        return self.least <= length <= self.most

    def __getitem__(self, length: int) -> Array:
        """Return the (starts, lanes) values of all spans of one length."""
        return self.values[length - self.least, : self._size - length + 1]

    def at(self, start: int, length: int, blank: Any) -> Any:
        """Return the first row's value for one span, or `blank` if it cannot be covered."""
        return self.values.item(length - self.least, start, 0) if length in self else blank

    def split(self, right: "Cells", length: int) -> tuple[Array, Array] | None:
        """Return the (splits, starts, lanes) values of both parts of all spans of one length."""
        first = max(self.least, length - right.most)
        last = min(self.most, length - right.least)
        if first > last:
            return None
        lefts = self.values[first - self.least : last - self.least + 1, : self._size - length + 1]
        top = length - right.least
        rights = right._by_end[top - last : top - first + 1, top : self._size - right.least + 1]
        return lefts, rights[::-1]
