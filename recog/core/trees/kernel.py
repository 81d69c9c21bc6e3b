"""Prediction with crisp trees: a few rows in plain Python, and batches by `Walk`."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from recog.core.arrays import Array
from recog.core.trees.arrays import LEAF, Trees
from recog.core.trees.walk import Walk

#: Up to this many rows in one tree, plain Python is faster than NumPy.
FEW_ROWS = 40
_SUMMED_CELLS = 2**18


class TreeKernel:
    """`Trees` compiled on first use. Rows are (n, d) numbers of any type, NaN where missing."""

    def __init__(self, trees: Trees) -> None:
        self.trees = trees
        self._root, self._outcome = int(trees.roots[0]), trees.outcome.astype(np.intp)

    @cached_property
    def _walk(self) -> Walk:
        return Walk(self.trees)

    @cached_property
    def _nodes(self) -> list[tuple[int, float, int, int, int]]:
        trees = self.trees
        fields = trees.column.tolist(), trees.threshold.tolist(), *trees.children.T.tolist()
        return list(zip(*fields, strict=True))

    def path(self, row: Sequence[float]) -> list[int]:
        """Return the nodes of the only tree that one row visits, from the root to a leaf."""
        nodes, path = self._nodes, [self._root]
        column, threshold, low, high, missing = nodes[self._root]
        while column != LEAF:
            value = row[column]
            node = low if value <= threshold else high if value > threshold else missing
            path.append(node)
            column, threshold, low, high, missing = nodes[node]
        return path

    def outcomes(self, rows: Array) -> Array:
        """Return the (n,) outcome of each row in the only tree."""
        if len(rows) == 1:
            leaf = self.path(rows.tolist()[0])[-1]
            return self._outcome[leaf : leaf + 1]
        if len(rows) <= FEW_ROWS:
            return self._outcome.take([self.path(row)[-1] for row in rows.tolist()])
        return self._walk.one_tree(rows)

    def mean_values(self, rows: Array) -> Array:
        """Return the (n, k) mean of the values of each row's leaves, in trees from `freeze`."""
        values = self.trees.values
        count = values.shape[1]
        total = np.zeros((len(rows), count))
        for block, outcomes in self._walk.all_trees(rows):
            part = total[block]
            if len(values) > count:
                size = _SUMMED_CELLS // part.size + 1
                for start in range(0, len(outcomes), size):
                    part += values.take(outcomes[start : start + size], 0).sum(axis=0)
            else:  # Every leaf is pure, and its outcome is its class: count the votes.
                outcomes += np.arange(0, part.size, count)
                part += np.bincount(outcomes.ravel(), minlength=part.size).reshape(part.shape)
        total /= len(self.trees.roots)
        return total
