"""The training rows of a rule learner: which columns are categories, and how many rows to keep."""

import numpy as np

from recog.conditions.reader import category
from recog.core.arrays import Array
from recog.core.errors import DataTypeError, RecogError
from recog.core.estimator import check_finite
from recog.core.table import Table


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


def thinned(codes: Array, weights: Array, most: int, seed: int | None) -> tuple[Array, Array]:
    """Choose at most about `most` rows, sparing small classes. Return them with their weights.

    Each class keeps its share of the weight. A weight counts as that many rows, but no row counts
    for less than one on average.
    """
    rows = np.arange(len(codes))
    if len(codes) > most:
        sizes = np.bincount(codes)
        quotas = np.minimum(sizes, np.ceil(most * (sizes / len(codes) + 1 / len(sizes)) / 2))
        order = np.lexsort([np.random.default_rng(seed).random(len(codes)), codes])
        rank = rows - (sizes.cumsum() - sizes)[codes[order]]
        rows = np.sort(order[rank < quotas[codes[order]]])
        weights = weights[rows] * (sizes / quotas)[codes[rows]] * len(rows) / len(codes)
    return rows, weights / min(weights.mean(), 1)
