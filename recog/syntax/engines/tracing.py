"""The lengths of the parts of a regular class: cheapest paths, traced back for a block at once."""

from collections.abc import Mapping

import numpy as np

from recog.core.arrays import Array, in_blocks
from recog.syntax.costs import Costs
from recog.syntax.engines.nfa import Nfa, build_nfa
from recog.syntax.engines.regular import CostVectors
from recog.syntax.productions import Productions

#: Costs are kept for every node at every symbol: so many bytes for a block, and for one row.
BLOCK_BYTES, MAX_ROW_BYTES = 16_000_000, 200_000_000
MAX_MOVES = 2_000_000


class Tracer:
    """Gives (rows, 1 + tags): whether the cheapest path has rivals, then its arcs of each tag.

    Every row must be within reach. A *move* is a way to have come to a node: by reading at an arc,
    by deleting a symbol, or by inserting one at an arc. Ties go to them in that order.
    """

    def __init__(self, nfa: Nfa, n_tags: int, costs: Costs) -> None:
        self._vectors = vectors = CostVectors(nfa, costs)
        source, nodes = vectors.inflow.source, np.arange(len(nfa.final))
        target = np.argsort(vectors.inflow.nodes)[nfa.target[vectors.inflow.arcs]]
        n_leaves = len(nfa.leaves)
        # A move's kind is a row of `_prices`: a leaf read, a leaf inserted, a deletion, or no move.
        deletion, no_move = 2 * n_leaves, 2 * n_leaves + 1
        self._prices = np.full((no_move + 1, nfa.n_codes + 1), costs.far, costs.ring.dtype)
        self._prices[:n_leaves], self._prices[deletion] = vectors.misses, costs.delete
        self._prices[n_leaves + vectors.leaf] = vectors.insert
        deleting, inserting = (
            nodes[vectors.delete[:, 0] < costs.far],
            vectors.insert[:, 0] < costs.far,
        )
        moves = [
            (target, source, vectors.leaf, np.ones_like(source)),
            (deleting, deleting, np.full_like(deleting, deletion), np.ones_like(deleting)),
            np.array([target, source, n_leaves + vectors.leaf, np.zeros_like(source)])[
                :, inserting
            ],
        ]
        self._sources, self._kinds, self._reads = _by_node(np.hstack(moves), len(nodes), no_move)
        self._covers = np.zeros((no_move + 1, n_tags), np.float32)
        for index, leaf in enumerate(nfa.leaves):
            self._covers[[index, n_leaves + index]] = [tag in leaf.tags for tag in range(n_tags)]
        self._start, self._far = int(np.argmin(vectors.inflow.nodes)), costs.far

    def fits(self, width: int) -> bool:
        """Whether rows this long can be traced."""
        return (width + 2) * self._vectors.start.nbytes <= MAX_ROW_BYTES

    def __call__(self, codes: Array, lengths: Array) -> Array:
        held = (codes.shape[1] + 2) * self._vectors.start.nbytes + 8 * len(self._covers)
        lanes = max(1, min(BLOCK_BYTES // held, 100_000 // self._sources.shape[1]))
        rows = np.arange(len(codes))
        return in_blocks(lambda some: self._trace(codes[some], lengths[some]), rows, lanes)

    def _history(self, codes: Array) -> Array:
        """Return (2 + width, nodes, rows) costs. The first layer, before the start, is all far."""
        start = self._vectors.start
        history = np.empty((codes.shape[1] + 2, len(start), len(codes)), start.dtype)
        history[0], history[1] = self._far, start
        for layer, column in enumerate(np.ascontiguousarray(codes.T), 1):
            history[layer + 1] = self._vectors.step(history[layer], column)
        return history

    def _trace(self, codes: Array, lengths: Array) -> Array:
        history, final = self._history(codes), self._vectors.final
        _, n_nodes, count = history.shape
        text = np.pad(codes, ((0, 0), (2, 0))).T.ravel()
        rows, layers = np.arange(count), lengths + 1
        endings = history[layers, final[:, None], rows]
        nodes, costs = final[endings.argmin(axis=0)], endings.min(axis=0)
        tied = (endings == costs).sum(axis=0) > 1
        uses = np.zeros((count, len(self._covers)), np.float32)
        while True:
            going = (layers > 1) | (nodes != self._start)
            if not going.all():
                rows, layers, nodes, costs = rows[going], layers[going], nodes[going], costs[going]
            if not len(rows):
                return np.column_stack([tied, uses @ self._covers]).astype(np.intp)
            sources, kinds = self._sources.take(nodes, axis=0), self._kinds.take(nodes, axis=0)
            earlier = layers[:, None] - self._reads.take(nodes, axis=0)
            before = history.take((earlier * n_nodes + sources) * count + rows[:, None])
            read = text.take(layers * count + rows)[:, None]
            fitting = (
                before + self._prices.take(kinds * self._prices.shape[1] + read) == costs[:, None]
            )
            chosen = fitting.argmax(axis=1) + np.arange(0, fitting.size, fitting.shape[1])
            np.put(fitting, chosen, False)
            tied[rows[np.flatnonzero(fitting) // fitting.shape[1]]] = True
            uses[rows, kinds.take(chosen)] += 1
            layers, nodes, costs = earlier.take(chosen), sources.take(chosen), before.take(chosen)


def _by_node(moves: Array, n_nodes: int, no_move: int) -> Array:
    """Turn (4, moves) targets, sources, kinds and symbols read into (3, nodes, most) tables."""
    target, *columns = moves[:, np.argsort(moves[0], kind="stable")]
    place = np.arange(len(target)) - target.searchsorted(target)
    tables = np.zeros((3, n_nodes, place.max(initial=0) + 1), np.intp)
    tables[1] = no_move
    tables[:, target, place] = columns
    return tables


def build_tracer(
    grammar: Productions, root: int, tags: Mapping[int, int], n_tags: int, costs: Costs
) -> Tracer | None:
    """Return the tracer of a class, or None if it is not regular or is too large."""
    nfa = build_nfa(grammar, root, tags=tags)
    if nfa and np.bincount(nfa.target, minlength=1).max() * len(nfa.final) <= MAX_MOVES:
        return Tracer(nfa, n_tags, costs)
    return None
