"""Names for array types, and the walk over a batch in blocks."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

#: Rows as users bring them: an array, a list, a dict of columns, a data frame or a Table.
Data: TypeAlias = Any


def in_blocks(function: Callable[[Array], Array], rows: Array, size: int) -> Array:
    """Apply `function` to `size` rows at a time, so that its working memory stays in cache."""
    if len(rows) <= size:
        return function(rows)
    first = function(rows[:size])
    result = np.empty_like(first, shape=(len(rows), *first.shape[1:]))
    result[:size] = first
    for start in range(size, len(rows), size):
        result[start : start + size] = function(rows[start : start + size])
    return result


def first_true(mask: Array) -> Array:
    """Return the index of the first True in each column of a (k, n) mask, or k if there is none."""
    # Counting down from the first row makes a maximum do the work of the far slower argmax.
    count = len(mask)
    countdown = np.arange(count, 0, -1, dtype=np.min_scalar_type(count))[:, None]
    first: Array = count - (mask * countdown).max(axis=0).astype(np.intp)
    return first


def softmax(scores: Array) -> Array:
    """Turn (n, k) log scores into probabilities, in place.

    Column-major scores are several times faster when there are few classes.
    """
    scores -= np.maximum.reduce(scores, axis=1, keepdims=True)
    np.exp(scores, out=scores)
    scores /= np.add.reduce(scores, axis=1, keepdims=True)
    return scores
