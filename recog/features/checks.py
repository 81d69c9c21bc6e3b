"""Checks of the options and output sizes of string and signal features."""

from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import LimitError, RecogError, check_number

MAX_COLUMNS = 200_000
MAX_BYTES = 4_000_000_000


def check_window(start: object, stop: object) -> None:
    """Refuse the ends of a slice unless they are whole numbers or None."""
    for name, given in (("start", start), ("stop", stop)):
        if isinstance(given, bool) or not isinstance(given, int | np.integer | None):
            raise RecogError(f"{name} must be a whole number, not {given!r}.")


def check_symbols(parameter: str, given: object) -> None:
    """Refuse an option that is not text or a list, or that is empty."""
    if not isinstance(given, str | list | tuple) or not given:
        raise RecogError(f"{parameter} must be text or a list, and not empty, not {given!r}.")


def check_size(owner: str, rows: int, columns: int, itemsize: int) -> None:
    """Refuse an output that is too wide, or too large to hold."""
    if columns > MAX_COLUMNS:
        raise LimitError(f"{owner} would make {columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    if rows * columns * itemsize > MAX_BYTES:
        raise LimitError(
            f"{owner} would make {rows:,} rows of {columns:,} columns, over the limit of "
            f"{MAX_BYTES / 1e9:g} GB. Pass fewer rows at a time."
        )


def rising_numbers(parameter: str, given: object, low: float = -np.inf) -> Array:
    """Return one number or several as an array, unless they are out of order or under `low`."""
    numbers: list[Any] = list(given) if isinstance(given, list | tuple | np.ndarray) else [given]
    for number in numbers:
        check_number(parameter, number, low)
    if not numbers or (np.diff(numbers) <= 0).any():
        raise RecogError(f"{parameter} must be numbers in rising order, not {given!r}.")
    return np.array(numbers, dtype=np.float64)
