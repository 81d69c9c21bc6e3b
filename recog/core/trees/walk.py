"""Batches of rows down crisp trees, level by level."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recog.core.arrays import Array
from recog.core.trees.arrays import LEAF, MISSING, Trees
from recog.core.trees.crown import Crown, Tests
from recog.core.trees.shortcut import Shortcut

#: The rows in a block, and the trees that such a block walks together.
BLOCK_ROWS, BLOCK_TREES = 8192, 8
#: A single tree takes more rows at a time where this many cells hold them.
BLOCK_CELLS = 300_000
#: From this many rows, skipping the tops of the trees repays its fixed cost.
MANY_ROWS = 1024
#: The walkers that have arrived are dropped once this share or less is still on its way.
DROP_SHARE = 0.7


class _Block(NamedTuple):
    """Rows, and the same in one dimension: `rows[r, c]` is `cells[offsets[r] + c * stride]`."""

    rows: Array
    cells: Array
    offsets: Array
    stride: int
    may_have_gaps: bool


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
        self._outcome = trees.outcome[target].astype(np.intp)
        self._roots = self._edge_to[trees.roots, None]

    @cached_property
    def _shortcut(self) -> tuple[Shortcut, Array]:
        shortcut = Shortcut(self._trees)
        return shortcut, self._edge_to[shortcut.exits]

    @cached_property
    def _crowns(self) -> tuple[Tests, list[tuple[Crown, Array, Array]]]:
        """The tests, and for each few trees their crown, its exits' edges and their roots'."""
        trees, tests, crowns = self._trees, Tests(self._trees), []
        for start in range(0, len(trees.roots), BLOCK_TREES):
            few = slice(start, start + BLOCK_TREES)
            crown = Crown(trees, trees.roots[few], tests)
            crowns.append((crown, self._edge_to[crown.exits.ravel()], self._roots[few]))
        return tests, crowns

    def outcomes(self, rows: Array) -> Iterator[tuple[slice, Array]]:
        """Yield slices of the rows, each with its (some trees, rows) outcomes."""
        size = BLOCK_ROWS
        if len(self._roots) == 1:
            size = min(max(size, BLOCK_CELLS // rows.shape[1]), 3 * size)
        for start, block in zip(range(0, len(rows), size), _blocks(rows, size), strict=True):
            for edges in self._starts(block):
                found = self._outcome.take(self._walk(edges, block), None, None, "clip")
                yield slice(start, start + size), found.reshape(edges.shape)

    def _starts(self, block: _Block) -> Iterator[Array]:
        """Yield, for a few trees at a time, the (trees, rows) edges where the walk begins."""
        rows, count = block.rows, len(block.rows)
        if count < MANY_ROWS:
            size = BLOCK_ROWS * BLOCK_TREES // count
            for start in range(0, len(self._roots), size):
                yield self._roots[start : start + size].repeat(count, axis=1)
            return
        # The tops of the trees know two sides only, so rows with gaps begin at the roots.
        gaps = np.isnan(rows).any(axis=1).nonzero()[0] if block.may_have_gaps else slice(0)
        if len(self._roots) == 1:
            shortcut, exits = self._shortcut
            edges = exits.take(shortcut.taken(rows), None, None, "clip")
            edges[gaps] = self._roots[0]
            yield edges[None]
            return
        tests, crowns = self._crowns
        passed = tests.passed(rows)
        for crown, exits, roots in crowns:
            edges = exits.take(crown.taken(passed, count), None, None, "clip")
            edges[:, gaps] = roots
            yield edges

    def _walk(self, starts: Array, block: _Block) -> Array:
        """Return the edge at which each of the (trees, rows) walkers arrives, flattened.

        "clip" never clips here. It only spares `take` its slower check of bounds.
        """
        edges, dropped = starts.ravel(), []
        offsets = block.offsets if len(starts) == 1 else np.tile(block.offsets, len(starts))
        while True:
            sample = self._onward.take(edges[:: len(edges) // 128 + 1])
            if np.count_nonzero(sample) <= (DROP_SHARE * len(sample) if len(edges) > 256 else 0):
                if not len(kept := self._onward.take(edges, None, None, "clip").nonzero()[0]):
                    break
                dropped.append((edges, kept))
                edges = edges.take(kept, None, None, "clip")
                offsets = offsets.take(kept, None, None, "clip")
            places = self._column.take(edges, None, None, "clip")
            if block.stride != 1:
                places *= block.stride
            places += offsets
            values = block.cells.take(places, None, None, "clip")
            ahead = self._low.take(edges, None, places, "clip")
            ahead += values > self._threshold.take(edges, None, None, "clip")
            if block.may_have_gaps and len(gaps := np.isnan(values).nonzero()[0]):
                ahead[gaps] = self._missing[edges[gaps]]
            edges = ahead
        for earlier, kept in reversed(dropped):
            earlier[kept] = edges
            edges = earlier
        return edges


def _blocks(rows: Array, size: int) -> Iterator[_Block]:
    count, width = rows.shape
    if rows.flags.f_contiguous and not rows.flags.c_contiguous:
        cells = rows.T.ravel()
        gaps = may_have_gaps(cells)
        for start in range(0, count, size):
            offsets = np.arange(start, min(start + size, count))
            yield _Block(rows[start : start + size], cells, offsets, count, gaps)
        return
    offsets = np.arange(0, min(size, count) * width, width)
    for start in range(0, count, size):
        part = np.ascontiguousarray(rows[start : start + size])
        yield _Block(part, part.ravel(), offsets[: len(part)], 1, may_have_gaps(part))


def may_have_gaps(cells: Array) -> bool:
    """Look for NaN by a dot product, which is also the fastest way to pull cells into cache."""
    return cells.dtype.kind == "f" and bool(np.isnan(np.vdot(cells, cells)))
