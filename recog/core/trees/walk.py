"""Batches of rows down crisp trees, level by level."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from recog.core.arrays import Array
from recog.core.trees.arrays import LEAF, MISSING, Trees
from recog.core.trees.crown import Crown, Tests

#: Pairs of a row and a tree that walk together, and the fewest rows in a block of a large batch.
BLOCK_PAIRS, BLOCK_ROWS = 65536, 8192
SINGLE = 16384
#: From this many rows, the crowns repay their fixed cost.
CROWN_ROWS = 1024
#: The walk drops the pairs that have arrived once this share or less is still on its way.
DROP_SHARE = 0.75

_COLUMN_BITS = np.int64(30)
_COLUMN_MASK = np.int64(2**30 - 1)


class Walk:
    """Finds the outcomes of (n, d) rows of any numeric type, NaN where missing.

    A walker stands on an *edge*, whose entries describe the node that it leads to. A fork's two
    edges are neighbours, so a step is three look-ups and an addition. An edge to a leaf leads back
    to itself, and has NaN as its threshold.
    """

    def __init__(self, trees: Trees) -> None:
        self._trees, forks = trees, trees.column != LEAF
        target = trees.children[forks, :MISSING].ravel()
        entered = np.zeros(len(forks), dtype=bool)
        entered[target] = True
        target = np.concatenate([target, np.flatnonzero(~entered)])
        edges, onward = np.arange(len(target)), forks[target]
        self._edge_to = np.empty(len(forks), dtype=np.intp)
        self._edge_to[target] = edges
        low_edge = 2 * forks.cumsum()[target] - 2
        self._link = np.where(onward, low_edge, edges) << _COLUMN_BITS
        self._link |= np.maximum(trees.column[target], 0)
        self._threshold = np.where(onward, trees.threshold[target], np.nan)
        self._missing = self._edge_to[trees.children[target, MISSING]]
        self._outcome = trees.outcome[target].astype(np.intp)
        self._roots = self._edge_to[trees.roots, None]

    @cached_property
    def _crowns(self) -> tuple[Tests, list[tuple[Crown, Array, Array]]]:
        """The tests, and for each few trees their crown, its exits' edges and their roots'."""
        trees, size = self._trees, BLOCK_PAIRS // BLOCK_ROWS
        tests, crowns = Tests(trees), []
        for start in range(0, len(trees.roots) if tests.count else 0, size):
            crown = Crown(trees, trees.roots[start : start + size], tests)
            crowns.append((crown, self._edge_to[crown.exits.ravel()], self._roots[start:][:size]))
        return tests, crowns

    def outcomes(self, rows: Array) -> Iterator[tuple[slice, Array]]:
        """Yield blocks of rows, each with their (some trees, rows) outcomes."""
        size = max(BLOCK_ROWS, SINGLE // len(self._roots))
        for start in range(0, len(rows), size):
            block = slice(start, start + size)
            cells, offsets, stride = _flat(rows, block)
            for edges in self._starts(rows[block]):
                if edges.size > len(offsets):
                    offsets = np.tile(offsets, len(edges))
                ends = self._walk(edges.ravel(), cells, offsets[: edges.size], stride)
                yield block, self._outcome.take(ends, None, None, "clip").reshape(edges.shape)

    def _starts(self, rows: Array) -> Iterator[Array]:
        """Yield, for a few trees at a time, the (trees, rows) edges where the walk begins."""
        if len(rows) < CROWN_ROWS or not self._crowns[1]:
            size = BLOCK_PAIRS // len(rows)
            for start in range(0, len(self._roots), size):
                yield self._roots[start : start + size].repeat(len(rows), axis=1)
            return
        tests, crowns = self._crowns
        passed, gaps = tests.passed(rows)
        for crown, exit_edges, roots in crowns:
            edges = exit_edges.take(crown.taken(passed, len(rows)), None, None, "clip")
            edges[:, gaps] = roots  # A crown knows two sides only.
            yield edges

    def _walk(self, edges: Array, cells: Array, offsets: Array, stride: int) -> Array:
        """Advance each walker to a leaf. Its row's column c is `cells[offset + c * stride]`."""
        dropped = []
        while True:
            # "clip" never clips here. It only spares `take` its slower check of bounds.
            threshold = self._threshold.take(edges, None, None, "clip")
            onward = threshold == threshold
            if not (moving := np.count_nonzero(onward)):
                break
            if 256 < len(edges) >= moving / DROP_SHARE:
                kept = onward.nonzero()[0]
                dropped.append((edges, kept))
                edges, offsets = (
                    edges.take(kept, None, None, "clip"),
                    offsets.take(kept, None, None, "clip"),
                )
                threshold = threshold.take(kept, None, None, "clip")
            ahead = self._link.take(edges, None, None, "clip")
            places = ahead & _COLUMN_MASK
            if stride != 1:
                places *= stride
            places += offsets
            values = cells.take(places, None, None, "clip")
            ahead >>= _COLUMN_BITS
            ahead += values > threshold
            if (top := values[values.argmax()]) != top:
                gaps = np.isnan(values).nonzero()
                ahead[gaps] = self._missing[edges[gaps]]
            edges = ahead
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
