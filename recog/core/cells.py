"""One column's cells, read as numbers or as text."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self, TypeAlias

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import DataTypeError, RecogError

Rows: TypeAlias = Array | slice

_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])


class FileColumn(ABC):
    """A column of a file. It stays text until it is asked for, and knows its place in the file."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Rows) -> Self:
        """Return the cells at `rows`: a slice or whole-number indices."""

    @abstractmethod
    def numbers(self) -> Array:
        """Return float64, NaN where empty. Any other text is an error that names its cell."""

    @abstractmethod
    def strings(self) -> list[str]:
        """Return each cell's text."""


Cells: TypeAlias = Array | Sequence[Any] | FileColumn


def take_cells(cells: Cells, rows: Rows) -> Cells:
    """Return the cells at `rows`: a slice or whole-number indices."""
    if isinstance(cells, FileColumn):
        return cells.take(rows)
    if isinstance(cells, np.ndarray):
        return cells[rows]
    return cells[rows] if isinstance(rows, slice) else [cells[row] for row in rows.tolist()]


def is_missing(cell: Any) -> bool:
    """Whether a cell is None, NaN, pandas' NA or blank text."""
    if isinstance(cell, str):
        return not cell.strip()
    if isinstance(cell, float | np.floating):
        return bool(cell != cell)
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def as_numbers(cells: Cells, name: str) -> Array:
    """Read cells as float64, with NaN for missing ones."""
    if isinstance(cells, FileColumn):
        return cells.numbers()
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "c":
        raise DataTypeError(f'Complex data not supported, in column "{name}".')
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "mM":
        # In seconds, since 1970 for dates: the stored unit differs from frame to frame.
        spans = cells - np.datetime64(0, "s") if cells.dtype.kind == "M" else cells
        seconds: Array = spans / np.timedelta64(1, "s")
        return seconds
    try:
        numbers = np.asarray(cells, dtype=np.float64)
    except (TypeError, ValueError):
        return np.array([_number(cell, name, row) for row, cell in enumerate(cells)])
    if numbers.ndim > 1:
        raise DataTypeError(f'Column "{name}" holds arrays, not numbers. Extract features first.')
    return as_written(numbers) if getattr(cells, "dtype", None) == np.float32 else numbers


def as_written(widened: Array) -> Array:
    """Give numbers that were float32 their short decimals again: 1.7, and not 1.70000005."""
    with np.errstate(all="ignore"):
        places = np.fmin(np.fmax(6 - np.floor(np.log10(np.abs(widened))), 0), 22)
        scale = _POWERS_OF_TEN.take(places.astype(np.intp))
        short = np.rint(widened * scale) / scale
    return np.where(short.astype(np.float32) == widened, short, widened)


def _number(cell: Any, name: str, row: int) -> float:
    try:
        return np.nan if is_missing(cell) else float(cell)
    except ValueError:
        raise RecogError(
            f'Column "{name}", row {row}: "{str(cell)[:40]}" is not a number.'
        ) from None
    except TypeError as error:
        raise DataTypeError(f'Column "{name}", row {row}: {error}.') from None


def as_strings(cells: Cells) -> list[str]:
    """Read cells as text, with "" for missing ones."""
    if isinstance(cells, FileColumn):
        return cells.strings()
    values = cells.tolist() if isinstance(cells, np.ndarray) else list(cells)
    if set(map(type, values)) <= {str}:
        return values
    return [cell_text(cell) for cell in values]


def cell_text(cell: Any) -> str:
    """Spell one cell. Whole numbers have no decimal point, whatever their type."""
    if isinstance(cell, str):
        return str(cell)
    if is_missing(cell):
        return ""
    if isinstance(cell, bytes):
        return cell.decode()
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return str(cell)
