"""Reading recordings, and columns whose cells are signals."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.cells import is_missing
from recog.core.errors import DataTypeError, RecogError
from recog.core.table import Table
from recog.features.ragged import lengths_of

#: Samples that are worked on at a time, so that the intermediate arrays stay in cache.
_BLOCK = 1 << 16

Signals = Array | list[Array]


def recording_of(raw: Data, columns: str | Sequence[str] | None) -> Array:
    """Return the chosen columns of a recording as (samples, channels), NaN where missing."""
    table = Table.of(raw)
    if columns is not None and table.named:
        table = table.select([columns] if isinstance(columns, str) else columns)
    samples = table.matrix()
    if np.isinf(samples).any():
        row, column = np.argwhere(np.isinf(samples))[0]
        raise RecogError(f'Column "{table.names[column]}", row {row}: the value is infinity.')
    return samples


def signals_of(X: Data) -> Signals:
    """Return one signal a row: as one array if they come so, or else as a list of arrays."""
    rows = X
    if not isinstance(X, list | np.ndarray):
        table = Table.of(X)
        rows = table.matrix() if len(table.names) > 1 else table.cells()
    if isinstance(rows, np.ndarray) and rows.ndim in (2, 3) and rows.dtype.kind in "biuf":
        return rows
    return [_signal(row, number) for number, row in enumerate(rows)]


def _signal(cell: Any, row: int) -> Array:
    try:
        signal = np.asarray(cell, dtype=np.float64)
        if signal.ndim in (1, 2) and all(signal.shape[1:]):
            return signal
    except (TypeError, ValueError):
        pass
    if is_missing(cell):
        return np.empty(0)
    raise DataTypeError(
        f"Row {row} is not a signal: each row must be an array of numbers, (samples,) or "
        "(samples, channels). Pass one signal as [signal], or cut a recording up with a segmenter."
    )


def by_length(signals: Signals, channels: int | None) -> Iterator[tuple[Array, Array]]:
    """Yield (rows, block): the numbers of equally long rows, and those as (m, channels, samples).

    Empty rows are left out. Infinity counts as missing.
    """
    if isinstance(signals, np.ndarray):
        groups = [np.arange(len(signals))] if signals.size else []
    else:
        lengths = lengths_of(signals)
        order = np.argsort(lengths, kind="stable")
        order = order[lengths[order] > 0]
        groups = np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1) if len(order) else []
    for group in groups:
        step = max(1, _BLOCK // signals[group[0]].size)
        for first in range(0, len(group), step):
            rows = group[first : first + step]
            yield rows, _block(signals, rows, channels)


def _block(signals: Signals, rows: Array, channels: int | None) -> Array:
    try:
        block = (
            signals[rows[0] : rows[-1] + 1]
            if isinstance(signals, np.ndarray)
            else np.array([signals[row] for row in rows.tolist()])
        )
    except ValueError:
        raise RecogError("The signals differ in their number of channels.") from None
    block = np.ascontiguousarray(np.atleast_3d(block).swapaxes(1, 2), dtype=np.float64)
    if channels not in (None, block.shape[1]):
        raise RecogError(
            f"Row {rows[0]} has {block.shape[1]} channel(s), but {channels} are expected. "
            'A signal is (samples, channels); the option "channels", where there is one, '
            "gives their number or names."
        )
    infinite = np.isinf(block)
    return np.where(infinite, np.nan, block) if infinite.any() else block


def each_signal(
    signals: Signals, channels: int | None, make: Callable[[Array], Sequence[Any]], empty: Any
) -> list[Any]:
    """Return the object that `make` gives for each row of each block, or `empty`."""
    made = [empty] * len(signals)
    for rows, block in by_length(signals, channels):
        for row, cell in zip(rows.tolist(), make(block), strict=True):
            made[row] = cell
    return made
