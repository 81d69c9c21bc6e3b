"""Rows of any lengths laid end to end, so that one NumPy call works on all of them."""

from collections.abc import Collection, Sized
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array


def lengths_of(rows: Collection[Sized]) -> Array:
    """Return the (n,) length of each row."""
    return np.fromiter(map(len, rows), dtype=np.intp, count=len(rows))


@dataclass(frozen=True, eq=False)
class Ragged:
    """Rows of symbols, samples or frames.

    Attributes
    ----------
    values : (total, ...) the items of all rows, in order
    lengths : (n,) the number of items in each row
    """

    values: Array
    lengths: Array

    @classmethod
    def of_grid(cls, grid: Array) -> Self:
        """Wrap an (n, length, ...) array."""
        count, length, *rest = grid.shape
        return cls(grid.reshape(count * length, *rest), np.full(count, length))

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def starts(self) -> Array:
        """The (n,) place in `values` where each row begins."""
        starts: Array = self.lengths.cumsum() - self.lengths
        return starts

    @cached_property
    def grid(self) -> Array | None:
        """The values as (n, length, ...), if all rows are equally long."""
        if not len(self) or (self.lengths != self.lengths[0]).any():
            return None
        return self.values.reshape(len(self), self.lengths[0], *self.values.shape[1:])

    def holding(self, values: Array) -> "Ragged":
        """Return rows of the same lengths with other items."""
        return Ragged(values, self.lengths)

    def spread(self, per_row: Array) -> Array:
        """Repeat each row's entry once for each of its items."""
        return per_row.repeat(self.lengths, axis=0)

    def positions(self) -> Array:
        """Return each item's place in its row."""
        places: Array = np.arange(len(self.values)) - self.spread(self.starts)
        return places

    def window(self, start: int | None, stop: int | None) -> "Ragged":
        """Return `row[start:stop]` of each row."""
        if not start and stop is None:
            return self
        if self.grid is not None:
            return Ragged.of_grid(self.grid[:, start:stop])
        first = self._clipped(start or 0)
        last = self.lengths if stop is None else self._clipped(stop)
        return self.spans(self.starts + first, np.maximum(last - first, 0))

    def _clipped(self, index: int) -> Array:
        index = max(-len(self.values), min(index, len(self.values)))
        places: Array = np.clip(index + self.lengths * (index < 0), 0, self.lengths)
        return places

    def spans(self, starts: Array, lengths: Array) -> "Ragged":
        """Return a row for each stretch of `values`."""
        shift = (starts - (lengths.cumsum() - lengths)).repeat(lengths)
        return Ragged(self.values.take(np.arange(len(shift)) + shift, axis=0), lengths)

    def where(self, kept: Array) -> "Ragged":
        """Return the rows with only the items where the flat mask `kept` holds."""
        return Ragged(self.values.compress(kept), self.holding(kept).count())

    def part(self, first: int, last: int) -> "Ragged":
        """Return the rows from `first` up to `last`."""
        lengths, start = self.lengths[first:last], self.starts[first]
        return Ragged(self.values[start : start + lengths.sum()], lengths)

    def runs(self) -> tuple["Ragged", "Ragged"]:
        """Return the item and the length of each run of equal items."""
        begins = np.ones(len(self.values), dtype=bool)
        np.not_equal(self.values[1:], self.values[:-1], out=begins[1:])
        begins[self.starts[self.lengths > 0]] = True
        places = np.flatnonzero(begins)
        heads = Ragged(self.values.take(places), self.holding(begins).count())
        return heads, heads.holding(np.diff(places, append=len(begins)))

    def count(self) -> Array:
        """Return the number of true items in each row."""
        narrow = np.min_scalar_type(self.lengths.max(initial=0))
        return self.holding(self.values.view(np.uint8)).reduce(np.add, 0, narrow).astype(np.intp)

    def reduce(self, operation: np.ufunc, empty: float, dtype: Any = None) -> Array:
        """Fold each row with a ufunc. A row without items gives `empty`."""
        filled = self.lengths > 0
        if filled.all():
            return operation.reduceat(self.values, self.starts, dtype=dtype)
        folded = operation.reduceat(self.values, self.starts[filled], dtype=dtype)
        result = np.full((len(self), *folded.shape[1:]), empty, dtype=folded.dtype)
        result[filled] = folded
        return result

    def padded(self, length: int, fill: float) -> Array:
        """Return (n, length, ...): each row cut short, or filled up at its end."""
        if self.grid is not None and self.grid.shape[1] >= length:
            return self.grid[:, :length]
        heads = self.window(0, length)
        grid = np.full((len(self), length, *self.values.shape[1:]), fill, self.values.dtype)
        grid[np.arange(length) < heads.lengths[:, None]] = heads.values
        return grid

    def cut(self, whole: Any) -> list[Any]:
        """Cut a string, list or array with one entry for each item into these rows."""
        spans = zip(self.starts.tolist(), (self.starts + self.lengths).tolist(), strict=True)
        return [whole[start:stop] for start, stop in spans]
