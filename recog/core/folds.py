"""Folds for cross-validation that share out each class and keep each group whole."""

from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.core.cells import FileColumn, as_strings
from recog.core.errors import RecogError


def group_codes(groups: Any, n_rows: int) -> Array:
    """Number the groups from 0. Without groups, each row is its own."""
    if groups is None:
        return np.arange(n_rows)
    if isinstance(groups, str):
        raise RecogError(
            f'groups is the values themselves, not their column: pass data["{groups}"].'
        )
    cells = groups if isinstance(groups, FileColumn) else np.asarray(groups)
    if len(cells) != n_rows:
        raise RecogError(f"X has {n_rows} rows, but groups has {len(cells)}.")
    if not isinstance(cells, np.ndarray) or cells.dtype == object:
        cells = np.array(as_strings(cells))
    return np.unique(cells, return_inverse=True)[1]


def assign_folds(codes: Array, groups: Array, count: int, seed: int | None) -> Array:
    """Return each row's fold, from 0 to `count` - 1.

    Groups are shuffled, ordered by the rarest class in them, and dealt out like cards. Unlike
    scikit-learn's splitters, this accepts unlabelled rows and classes with fewer rows than folds.

    >>> assign_folds(np.array([0, 0, 1, 1]), np.arange(4), 2, seed=0).reshape(2, 2).sum(axis=1)
    array([1, 1])
    """
    groups = np.unique(groups, return_inverse=True)[1]
    sizes = np.append(np.bincount(codes[codes >= 0]), len(codes) + 1)  # Unlabelled rows go last.
    rarity = np.argsort(np.argsort(sizes))[codes]
    rarest = np.full(groups.max() + 1, len(sizes))
    np.minimum.at(rarest, groups, rarity)
    order = np.lexsort((np.random.default_rng(seed).random(len(rarest)), rarest))
    folds: Array = (np.argsort(order) % count)[groups]
    return folds
