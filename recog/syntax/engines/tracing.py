"""The lengths of the parts of a regular class: cheapest paths, traced back for a block at once."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from recog.core.arrays import Array, in_blocks
from recog.syntax.costs import Costs, Read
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
        target = vectors.inflow.target
        n_leaves = max(len(nfa.leaves), 1)
        # A move's kind is a row of `_prices`: a leaf read, a leaf inserted, a deletion, or no move.
        deletion, no_move = 2 * n_leaves, 2 * n_leaves + 1
        self._prices = np.full((no_move + 1, nfa.n_codes + 1), costs.far, costs.ring.dtype)
        self._prices[: len(nfa.leaves)], self._prices[deletion] = vectors.misses, costs.delete
        self._prices[n_leaves + vectors.leaf] = vectors.insert
        deleting, inserting = (
            nodes[vectors.delete[:, 0] < costs.far],
            vectors.insert[:, 0] < costs.far,
        )
        moves: list[Any] = [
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
        self._start = int(np.argmin(vectors.inflow.nodes))
        self._costs, self._leaves = costs, nfa.leaves

    def fits(self, width: int) -> bool:
        """Whether rows this long can be traced."""
        return (width + 2) * self._vectors.start.nbytes <= MAX_ROW_BYTES

    def __call__(self, codes: Array, lengths: Array) -> Array:
        held = (codes.shape[1] + 2) * self._vectors.start.nbytes + 8 * len(self._covers)
        lanes = max(1, min(BLOCK_BYTES // held, 100_000 // self._sources.shape[1]))
        rows = np.arange(len(codes))
        return in_blocks(lambda some: self._count(codes[some], lengths[some]), rows, lanes)

    def _history(self, codes: Array) -> Array:
        """Return (2 + width, nodes, rows) costs. The first layer, before the start, is all far."""
        start = self._vectors.start
        history = np.empty((codes.shape[1] + 2, len(start), len(codes)), start.dtype)
        history[0], history[1] = self._costs.far, start
        for layer, column in enumerate(np.ascontiguousarray(codes.T), 1):
            history[layer + 1] = self._vectors.step(history[layer], column)
        return history

    def _count(self, codes: Array, lengths: Array) -> Array:
        tied = np.zeros(len(codes), bool)
        uses = np.zeros((len(codes), len(self._covers)), np.float32)
        for rows, kinds in self._moves(codes, lengths, tied):
            uses[rows, kinds] += 1
        return np.column_stack([tied, uses @ self._covers]).astype(np.intp)

    def script(self, codes: list[int]) -> list[Read]:
        """Return the cheapest repair of one row."""
        moves = self._moves(np.array([codes], np.intp), np.array([len(codes)]), np.zeros(1, bool))
        script, unread, costs = [], iter(codes), self._costs
        for kind in [int(kinds[0]) for _, kinds in moves][::-1]:
            action, leaf = divmod(kind, max(len(self._leaves), 1))
            if action == 2:
                script.append(Read("delete", next(unread), costs.delete))
            else:
                script.append(
                    costs.read(self._leaves[leaf].chances, None if action else next(unread))
                )
        return script

    def _moves(self, codes: Array, lengths: Array, tied: Array) -> Iterator[tuple[Array, Array]]:
        """Yield, last move first, the rows that have one and its kind. Ties are noted in `tied`."""
        history, final = self._history(codes), self._vectors.final
        _, n_nodes, count = history.shape
        text = np.pad(codes, ((0, 0), (2, 0))).T.ravel()
        rows, layers = np.arange(count), lengths + 1
        endings = history[layers, final[:, None], rows]
        nodes, costs = final[endings.argmin(axis=0)], endings.min(axis=0)
        tied |= (endings == costs).sum(axis=0) > 1
        while (going := (layers > 1) | (nodes != self._start)).any():
            if not going.all():
                rows, layers, nodes, costs = rows[going], layers[going], nodes[going], costs[going]
            sources, kinds = self._sources.take(nodes, axis=0), self._kinds.take(nodes, axis=0)
            earlier = layers[:, None] - self._reads.take(nodes, axis=0)
            before = history.take((earlier * n_nodes + sources) * count + rows[:, None])
            read = text.take(layers * count + rows)[:, None]
            prices = self._prices.take(kinds * self._prices.shape[1] + read)
            fitting = before + prices == costs[:, None]
            chosen = fitting.argmax(axis=1) + np.arange(0, fitting.size, fitting.shape[1])
            np.put(fitting, chosen, False)
            tied[rows[np.flatnonzero(fitting) // fitting.shape[1]]] = True
            yield rows, kinds.take(chosen)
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
