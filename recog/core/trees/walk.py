"""Batches of rows down crisp trees, level by level."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from recog.core.arrays import Array
from recog.core.trees.arrays import LEAF, MISSING, Trees
from recog.core.trees.crown import Crown, Tests
from recog.core.trees.shortcut import Shortcut

#: The rows in a block, and the trees that such a block walks together.
BLOCK_ROWS, BLOCK_TREES = 8192, 8
#: A single tree takes more rows at a time where this many cells hold them.
BLOCK_CELLS = 300_000
#: Very wide rows go in smaller blocks, of this many cells, since a block may have to be copied.
MOST_CELLS = 2**23
#: From this many rows, skipping the tops of the trees repays its fixed cost.
MANY_ROWS = 1024
#: The walkers that have arrived are dropped once this share or less is still on its way.
DROP_SHARE = 0.7


class _Block(NamedTuple):
    """Rows, and the same in one dimension: `rows[r, c]` is `cells[offset of r + c * stride]`."""

    rows: Array
    cells: Array
    stride: int
    may_have_gaps: bool

    @classmethod
    def of(cls, rows: Array) -> Self:
        by_column = rows.strides[0] < rows.strides[1] and len(rows) > 1
        rows = np.asarray(rows, order="F" if by_column else "C")
        cells = rows.ravel("K")
        # A dot product finds NaN, and is also the fastest way to pull the cells into cache.
        gaps = rows.dtype.kind == "f" and math.isnan(np.vdot(cells, cells))
        return cls(rows, cells, len(rows) if by_column else 1, gaps)

    def offsets(self, times: int) -> Array:
        """Return where each row starts, `times` over."""
        step = self.rows.shape[1] if self.stride == 1 else 1
        offsets = np.arange(0, len(self.rows) * step, step)
        return offsets if times == 1 else np.tile(offsets, times)

    def with_gaps(self) -> Array | slice:
        """Select the rows that begin at the roots, since the tops of trees know two sides only."""
        return np.flatnonzero(np.isnan(self.rows).any(axis=1)) if self.may_have_gaps else slice(0)


def _blocks(rows: Array, size: int) -> Iterator[tuple[slice, _Block]]:
    size = min(size, MOST_CELLS // rows.shape[1] + 1)
    for start in range(0, len(rows), size):
        yield slice(start, start + size), _Block.of(rows[start : start + size])


class Walk:
    """Finds the outcomes of (n, d) rows of any numeric type, NaN where missing.

    A walker stands on an *edge*, whose entries describe the node that it leads to. A fork's two
    edges are neighbours, so a comparison's answer is added to the first. An edge to a leaf leads
    back to itself.
    """

    def __init__(self, trees: Trees) -> None:
        self._trees, forks = trees, trees.column != LEAF
        target = trees.children[forks, :MISSING].ravel()
        entered = np.zeros(len(forks), dtype=bool)
        entered[target] = True
        target = np.concatenate([target, np.flatnonzero(~entered)])
        edges = np.arange(len(target))
        self._edge_to = np.empty(len(forks), dtype=np.intp)
        self._edge_to[target] = edges
        self._onward = forks[target]
        self._column = np.maximum(trees.column[target], 0).astype(np.intp)
        self._threshold = np.where(self._onward, trees.threshold[target], np.inf)
        self._low = np.where(self._onward, 2 * forks.cumsum()[target] - 2, edges)
        self._missing = self._edge_to[trees.children[target, MISSING]]
        self._outcome = np.where(self._onward, -1, trees.outcome[target]).astype(np.intp)
        self._roots = self._edge_to[trees.roots, None]
        self._shortcut: Shortcut | None = None

    @cached_property
    def _crowns(self) -> tuple[Tests, list[tuple[Crown, Array, Array]]]:
        """The tests, and for each few trees their crown, its exits' edges and their roots'."""
        trees, tests, crowns = self._trees, Tests(self._trees), []
        for start in range(0, len(trees.roots), BLOCK_TREES):
            few = slice(start, start + BLOCK_TREES)
            crown = Crown(trees, trees.roots[few], tests)
            crowns.append((crown, self._edge_to[crown.exits.ravel()], self._roots[few]))
        return tests, crowns

    def one_tree(self, rows: Array) -> Array:
        """Return the (n,) outcomes in the only tree."""
        size = min(max(BLOCK_ROWS, BLOCK_CELLS // rows.shape[1]), 3 * BLOCK_ROWS)
        outcomes = np.empty(len(rows), dtype=np.intp)
        for part, block in _blocks(rows, size):
            outcomes[part] = self._walk(self._past_shortcut(block), block)
        return outcomes

    def _past_shortcut(self, block: _Block) -> Array:
        rows = block.rows
        if len(rows) < MANY_ROWS:
            return self._roots.repeat(len(rows))
        # The first large batch shows which tests are busy. Answers do not depend on it.
        self._shortcut = shortcut = self._shortcut or Shortcut(self._trees, rows)
        edges = self._edge_to.take(shortcut.exits).take(shortcut.taken(rows))
        edges[block.with_gaps()] = self._roots[0]
        return edges

    def all_trees(self, rows: Array) -> Iterator[tuple[slice, Array]]:
        """Yield slices of the rows, each with its (some trees, rows) outcomes."""
        for part, block in _blocks(rows, BLOCK_ROWS):
            for edges in self._past_crowns(block):
                yield part, self._walk(edges.ravel(), block).reshape(edges.shape)

    def _past_crowns(self, block: _Block) -> Iterator[Array]:
        """Yield, for a few trees at a time, the (trees, rows) edges where the walk begins."""
        if (count := len(block.rows)) < MANY_ROWS:
            size = BLOCK_ROWS * BLOCK_TREES // count
            for start in range(0, len(self._roots), size):
                yield self._roots[start : start + size].repeat(count, axis=1)
            return
        tests, crowns = self._crowns
        passed, gaps = tests.passed(block.rows), block.with_gaps()
        for crown, exits, roots in crowns:
            edges = exits.take(crown.taken(passed, count))
            edges[:, gaps] = roots
            yield edges

    def _walk(self, edges: Array, block: _Block) -> Array:
        """Return the outcomes of walkers, of which there is a block's worth for each tree."""
        offsets, dropped = block.offsets(len(edges) // len(block.rows)), []
        while True:
            # A sample tells, almost free, whether it is time to look for the arrivals.
            sample = self._onward.take(edges[:: len(edges) // 128 + 1])
            if np.count_nonzero(sample) <= (DROP_SHARE * len(sample) if len(edges) > 256 else 0):
                outcomes = self._outcome.take(edges)
                if not len(kept := (outcomes < 0).nonzero()[0]):
                    break
                dropped.append((outcomes, kept))
                edges, offsets = edges.take(kept), offsets.take(kept)
            places = self._column.take(edges)
            if block.stride != 1:
                places *= block.stride
            places += offsets
            values = block.cells.take(places)
            ahead = self._low.take(edges)
            ahead += values > self._threshold.take(edges)
            if block.may_have_gaps and len(gaps := np.isnan(values).nonzero()[0]):
                ahead[gaps] = self._missing[edges[gaps]]
            edges = ahead
        for earlier, kept in reversed(dropped):
            earlier[kept] = outcomes
            outcomes = earlier
        return outcomes
