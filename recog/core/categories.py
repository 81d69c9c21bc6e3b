"""Telling a column of categories from a column of numbers, for learners that take both."""

import unicodedata

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import DataTypeError, RecogError
from recog.core.estimator import check_finite
from recog.core.table import Table


def category(text: str) -> str:
    """Return the spelling under which a category is compared."""
    return unicodedata.normalize("NFC", text.strip())


def column_values(table: Table, name: str) -> Array:
    """Return a column as floats with NaN, or as objects that are categories with ""."""
    try:
        numbers = table.numbers(name)
    except DataTypeError:
        raise
    except RecogError:
        cells = table.strings(name)
        spelled = {cell: category(cell) for cell in set(cells)}
        if sum(map(_is_number, spelled)) > max(0.9 * len(spelled), 10):
            raise
        return np.array([spelled[cell] for cell in cells], dtype=object)
    check_finite(numbers[:, None], [name], allow_missing=True)
    return numbers


def _is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True
