"""How a member's knowledge stands against labelled rows. The dispatcher and the audit share it.

Both functions take (n, k) probabilities, uniform where the member is silent, and (n,) true codes.
"""

import numpy as np

from recog.core.arrays import Array

#: To count as swapped, relabelling must gain this many rows' worth, and this share of the rows.
SWAP_ROWS, SWAP_SHARE = 2.0, 0.2
#: A member is judged once it has spoken on a few rows, and must prove itself once on enough.
FEW_ROWS, ENOUGH_ROWS = 10, 20


def is_uninformative(probabilities: Array, codes: Array) -> bool:
    """Whether the true class scores no better than the average class, or than by chance."""
    count, classes = probabilities.shape
    spoke = np.ptp(probabilities, axis=1) > 1e-9
    true = probabilities[np.arange(count), codes]
    if spoke.sum() < FEW_ROWS:
        return False
    if true[spoke].mean() <= 1 / classes:
        return True
    if spoke.sum() < ENOUGH_ROWS or len(np.unique(codes)) < 2:
        return False
    # The mean and variance of the sum over all shufflings (Hoeffding's combinatorial statistic).
    shares = np.bincount(codes, minlength=classes) / count
    centred = probabilities - probabilities.mean(axis=0)
    centred -= (centred @ shares)[:, None]
    spread = np.sqrt((centred**2 @ shares).sum() * count / (count - 1))
    return bool(centred[np.arange(count), codes].sum() <= 2 * spread + 1e-9)


def swapped_classes(probabilities: Array, codes: Array) -> list[list[int]]:
    """Return cycles of classes, in which the rows of each are mostly taken for the next."""
    from scipy.optimize import linear_sum_assignment

    classes = probabilities.shape[1]
    totals = np.zeros((classes, classes))
    np.add.at(totals, codes, probabilities)
    taken_for = linear_sum_assignment(totals, maximize=True)[1]
    gains = totals[np.arange(classes), taken_for] - totals.diagonal()
    cycles = []
    for first in range(classes):
        cycle = [first]
        while taken_for[cycle[-1]] != first:
            cycle.append(int(taken_for[cycle[-1]]))
        least = max(SWAP_ROWS, SWAP_SHARE * totals[cycle].sum())
        if first == min(cycle) and gains[cycle].min() > 0 and gains[cycle].sum() > least:
            cycles.append(cycle)
    return cycles
