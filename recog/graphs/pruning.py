"""Cutting a grown tree back, and making its thresholds fit to be read."""

import math
from functools import partial

import numpy as np

from recog.core.arrays import Array
from recog.core.trees.arrays import LEAF, MISSING, Trees
from recog.graphs.from_trees import rounded

#: A leaf's error rate is taken so high that its count of errors, or less, has this probability.
#: C4.5 takes 0.25; cross-validation on the training rows of nine data sets favoured this.
CONFIDENCE = 0.01


def pessimistic_cuts(trees: Trees, counts: Array) -> Array:
    """Return (nodes,) where a leaf is expected to err no more than the subtree that it replaces.

    `counts` are (nodes, k) training weights. This is the error-based pruning of C4.5 (Quinlan,
    1993), without the raising of subtrees.
    """
    from scipy.special import betaincinv

    # The quantile is slow, and most nodes are alike in their two counts.
    pairs, kind = np.unique(counts.sum(axis=1) + 1j * counts.max(axis=1), return_inverse=True)
    total, right = pairs.real, pairs.imag
    errors = (total * betaincinv(total - right + 1, right, 1 - CONFIDENCE))[kind].tolist()
    cuts = trees.column == LEAF
    forks = np.flatnonzero(~cuts)[::-1]
    for node, (low, high, _) in zip(forks.tolist(), trees.children[forks].tolist(), strict=True):
        below = errors[low] + errors[high]
        cuts[node] = errors[node] <= below
        errors[node] = min(errors[node], below)
    leaves: Array = cuts
    return leaves


def cut_back(trees: Trees, leaf: Array, shares: Array, had_gaps: Array) -> Trees:
    """Return one tree that ends at the nodes in `leaf`, with their (nodes, k) `shares`, rounded.

    A gap in a column that never had one leads to a last node, which supports no class.
    """
    reached = [True] + [False] * (len(leaf) - 1)
    forks = np.flatnonzero(~leaf)
    for node, (low, high, _) in zip(forks.tolist(), trees.children[forks].tolist(), strict=True):
        reached[low] = reached[high] = reached[node]
    kept = np.flatnonzero(reached)
    count, leaf = len(kept), np.append(leaf[kept], True)
    column = np.where(leaf, LEAF, np.append(trees.column[kept], np.int32(LEAF))).astype(np.int32)
    children = (np.cumsum(reached) - 1)[trees.children[np.append(kept, 0)]].astype(np.int32)
    children[~had_gaps[column], MISSING] = count
    children[leaf] = np.flatnonzero(leaf)[:, None]
    values = np.vstack([shares[kept[leaf[:-1]]], np.zeros(shares.shape[1])])
    for mixed in np.flatnonzero(np.count_nonzero(values, axis=1) > 1):
        values[mixed] = rounded(values[mixed])
    threshold, traffic = np.pad(trees.threshold[kept], (0, 1)), np.pad(trees.traffic[kept], (0, 1))
    outcome = np.maximum(leaf.cumsum() - 1, 0)
    return Trees(column, threshold, children, traffic, outcome, values, trees.roots)


def tidied(trees: Trees, rows: Array, steps: Array) -> Trees:
    """Return the tree with short thresholds, each on the same side of every training value.

    Where a column's values lie on a grid of `steps`, its thresholds lie between the grid's points.
    """
    threshold = trees.threshold.copy()
    movable = (trees.column != LEAF) & np.isfinite(threshold)
    for column in np.unique(trees.column[movable]).tolist():
        nodes, step = np.flatnonzero(movable & (trees.column == column)), steps.item(column)
        distinct, which = np.unique(threshold[nodes], return_inverse=True)
        values = np.sort(rows[:, column])
        places = values.searchsorted(distinct, "right")
        around = values.take([places - 1, places], mode="clip").tolist()
        short = list(map(partial(_tidy, step), distinct.tolist(), *around))
        threshold[nodes] = np.take(short, which)
    return trees._replace(threshold=threshold)


def _tidy(step: float, threshold: float, low: float, high: float) -> float:
    if not 0 < step < high - low + step < math.inf:
        return threshold
    point = min(low + ((threshold - low) // step + 0.5) * step, high - step / 2)
    slack = max(step / 20, min(point - low, high - point) / 100)
    coarsest = -math.floor(math.log10(slack)) - 2
    for digits in range(coarsest, coarsest + 3):
        if abs((short := round(point, digits)) - point) <= slack and low <= short < high:
            return short
    return threshold
