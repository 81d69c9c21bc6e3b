"""How a member's knowledge stands against labelled rows. The dispatcher and the audit share it."""

import numpy as np

from recog.core.arrays import Array

#: Relabelling must gain this many rows' worth of support before classes count as swapped.
SWAP_ROWS = 2.0


def support_by_class(probabilities: Array, codes: Array) -> Array:
    """Return (k, k) sums: how much probability the rows of each true class give to each class."""
    totals = np.zeros((probabilities.shape[1],) * 2)
    np.add.at(totals, codes, probabilities)
    return totals


def is_uninformative(totals: Array) -> bool:
    """Whether the member speaks, yet scores the true class no better than the average class."""
    seen = totals.sum(axis=1) > 0
    shares = totals[seen] / totals[seen].sum(axis=1, keepdims=True)
    chance = 1 / len(totals)
    speaks = not np.allclose(shares, chance)
    return speaks and bool(shares[:, seen].diagonal().mean() <= chance)


def swapped_classes(totals: Array) -> list[list[int]]:
    """Return cycles of classes: the rows of each are mostly taken for the next."""
    from scipy.optimize import linear_sum_assignment

    taken_for = linear_sum_assignment(totals, maximize=True)[1]
    gains = totals[np.arange(len(totals)), taken_for] - totals.diagonal()
    cycles = []
    for first in range(len(totals)):
        cycle = [first]
        while taken_for[cycle[-1]] != first:
            cycle.append(int(taken_for[cycle[-1]]))
        if first == min(cycle) and gains[cycle].sum() > SWAP_ROWS:
            cycles.append(cycle)
    return cycles
