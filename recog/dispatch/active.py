"""Which rows are most worth labelling next."""

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.member import Member


def worth_labelling(model: Member, X: Data, count: int | None = None) -> Array:
    """Return row indices, those whose labels would teach the model most coming first.

    The least certain rows lead. They are taken in turn from each pair of classes that the model
    wavers between, so that one confusion does not use up all the labels.

    Examples
    --------
    >>> import recog
    >>> model = recog.Linear().fit([[0], [1], [9], [10]], ["low", "low", "high", "high"])
    >>> worth_labelling(model, [[0.5], [5.2], [8.0]]).tolist()
    [1, 2, 0]
    """
    probabilities = np.pad(model.predict_proba(X), ((0, 0), (0, 1)))
    pairs = np.argsort(-probabilities, axis=1)[:, :2]
    first, second = np.take_along_axis(probabilities, pairs, axis=1).T
    margins = first - second
    pair = pairs.min(axis=1) * probabilities.shape[1] + pairs.max(axis=1)
    by_pair = np.lexsort((margins, pair))
    turn = np.empty(len(pair))
    turn[by_pair] = np.arange(len(pair)) - np.searchsorted(pair[by_pair], pair[by_pair])
    # Each earlier pick from the same pair makes a row wait, but never behind a settled row.
    return np.argsort(-(1 - margins) / np.sqrt(1 + turn), kind="stable")[:count]
