"""A sample that stands in for a large table of labelled rows."""

import numpy as np

from recog.core.arrays import Array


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
