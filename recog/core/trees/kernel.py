"""Sending rows down crisp trees: one row in plain Python, and batches level by level."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from recog.core.arrays import Array
from recog.core.trees.arrays import LEAF, MISSING, Trees
from recog.core.trees.crown import Crown, Tests

#: Pairs of a row and a tree that walk together, and the fewest rows in a block of a large batch.
BLOCK_PAIRS, BLOCK_ROWS = 32768, 4096
#: Up to this many rows in one tree, plain Python is faster than NumPy.
FEW_ROWS = 40
#: From this many rows, the crowns repay their fixed cost.
CROWN_ROWS = 1024
#: The walk drops the pairs that have arrived once this share or less is still on its way.
DROP_SHARE = 0.7

_COLUMN_BITS = np.int64(30)
_COLUMN_MASK = np.int64(2**30 - 1)


class TreeKernel:
    """`Trees` compiled for prediction. Rows are (n, d) numbers of any type, NaN where missing.

    A walker stands on an *edge*, numbered `3 * parent + side`, whose entries describe the node that
    it leads to. A step is then three look-ups, and lands on the next edge by addition.
    """

    def __init__(self, trees: Trees) -> None:
        self.trees = trees
        target = np.concatenate([trees.children.ravel(), trees.roots]).astype(np.int64)
        column = trees.column[target]
        self._onward = column != LEAF
        self._threshold = trees.threshold[target]
        self._link = (3 * target) << _COLUMN_BITS | np.maximum(column, 0)
        self._root, self._leaf_outcome = int(trees.roots[0]), trees.outcome.astype(np.intp)
        self._outcome = self._leaf_outcome[target]
        self._root_edges = np.arange(trees.children.size, len(target))
        self._pure = trees.outcome.max() < trees.values.shape[1] and np.array_equal(
            trees.values, np.eye(trees.values.shape[1])
        )

        edge_to = np.zeros(len(trees.column), dtype=np.intp)
        edge_to[target] = np.arange(len(target))
        self._tests = Tests(trees)
        size = BLOCK_PAIRS // BLOCK_ROWS
        self._crowns = []
        for start in range(0, len(trees.roots) if self._tests.count else 0, size):
            crown = Crown(trees, trees.roots[start : start + size], self._tests)
            roots = self._root_edges[start : start + size, None]
            self._crowns.append((crown, edge_to[crown.exits].ravel(), roots))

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
            path.append(
                node := low if value <= threshold else high if value > threshold else missing
            )
            column, threshold, low, high, missing = nodes[node]
        return path

    def outcomes(self, rows: Array) -> Array:
        """Return the (n,) outcome of each row in the only tree."""
        if len(rows) == 1:
            leaf = self.path(rows[0].tolist())[-1]
            return self._leaf_outcome[leaf : leaf + 1]
        if len(rows) <= FEW_ROWS:
            return self._leaf_outcome.take([self.path(row)[-1] for row in rows.tolist()])
        outcomes = np.empty(len(rows), dtype=np.intp)
        for block, edges in self._arrivals(rows):
            self._outcome.take(edges[0], None, outcomes[block], "clip")
        return outcomes

    def mean_values(self, rows: Array) -> Array:
        """Return the (n, k) mean, over the trees, of the values of each row's leaves."""
        values = self.trees.values
        total = np.zeros((len(rows), values.shape[1]))
        for block, edges in self._arrivals(rows):
            outcomes, part = self._outcome.take(edges, mode="clip"), total[block]
            if self._pure:
                outcomes += np.arange(0, part.size, part.shape[1])
                part += np.bincount(outcomes.ravel(), minlength=part.size).reshape(part.shape)
            else:
                part += values.take(outcomes, 0).sum(axis=0)
        total /= len(self._root_edges)
        return total

    def _arrivals(self, rows: Array) -> Iterator[tuple[slice, Array]]:
        """Yield blocks of rows, each with the (some trees, rows) edges that end its walks."""
        size = max(BLOCK_ROWS, BLOCK_PAIRS // len(self._root_edges))
        for start in range(0, len(rows), size):
            block = slice(start, start + size)
            cells, offsets, stride = _flat(rows, block)
            for edges in self._starts(rows[block]):
                if len(edges.ravel()) > len(offsets):
                    offsets = np.tile(offsets, len(edges))
                ends = self._walk(edges.ravel(), cells, offsets[: edges.size], stride)
                yield block, ends.reshape(edges.shape)

    def _starts(self, rows: Array) -> Iterator[Array]:
        """Yield, for a few trees at a time, the (trees, rows) edges where the walk begins."""
        if len(rows) < CROWN_ROWS or not self._crowns:
            size = BLOCK_PAIRS // len(rows)
            for start in range(0, len(self._root_edges), size):
                yield self._root_edges[start : start + size, None].repeat(len(rows), axis=1)
            return
        passed, gaps = self._tests.passed(rows)
        for crown, exit_edges, roots in self._crowns:
            edges = exit_edges.take(crown.taken(passed, len(rows)), mode="clip")
            edges[:, gaps] = roots  # A crown knows two sides only.
            yield edges

    def _walk(self, edges: Array, cells: Array, offsets: Array, stride: int) -> Array:
        """Advance each walker to a leaf. Its row's column c is `cells[offset + c * stride]`."""
        dropped = []
        while moving := np.count_nonzero(onward := self._onward.take(edges, None, None, "clip")):
            if 256 < len(edges) >= moving / DROP_SHARE:
                kept = onward.nonzero()[0]
                dropped.append((edges, kept))
                edges, offsets = edges.take(kept), offsets.take(kept)
            for _ in range(2):  # Looking for arrivals costs a third of a step.
                threshold = self._threshold.take(edges, None, None, "clip")
                edges = self._link.take(edges, None, None, "clip")
                places = edges & _COLUMN_MASK
                if stride != 1:
                    places *= stride
                places += offsets
                values = cells.take(places, None, None, "clip")
                edges >>= _COLUMN_BITS
                edges += values > threshold
                if (top := values[values.argmax()]) != top:
                    edges[np.isnan(values).nonzero()] += MISSING
        for earlier, kept in reversed(dropped):
            earlier[kept] = edges
            edges = earlier
        return edges


def _flat(rows: Array, block: slice) -> tuple[Array, Array, int]:
    """Return a block's cells in one dimension, where each row starts, and a column's stride."""
    if rows.flags.f_contiguous and len(rows) > 1:
        return rows.T.ravel(), np.arange(*block.indices(len(rows))), len(rows)
    cells = rows[block].ravel()
    return cells, np.arange(0, len(cells), rows.shape[1]), 1
