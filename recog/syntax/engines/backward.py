"""How often each production of a regular class is expected to be used: forward-backward."""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import LimitError
from recog.syntax.engines.nfa import Inflow, Traced, endings
from recog.syntax.semirings import LOG_TOTAL, TOTAL, closure_steps

#: The most forward values that one row may need: its symbols times the automaton's nodes.
MAX_FORWARD_CELLS = 50_000_000
#: Rows go together until they need this many.
BLOCK_CELLS = 4_000_000


class ForwardBackward:
    """Counts the uses of a class's productions, in time linear in the rows' lengths."""

    def __init__(self, traced: Traced) -> None:
        self._traced, nfa = traced, traced.nfa
        self._inflow, self._outflow = Inflow(nfa, LOG_TOTAL), Inflow(nfa.reversed(), LOG_TOTAL)
        with np.errstate(divide="ignore"):
            self._logs = np.log(nfa.chances())

    def __call__(self, codes: Array, lengths: Array, counts: defaultdict[Any, float]) -> float:
        """Add each alternative's expected uses to `counts`. Return the rows' log probability."""
        nfa = self._traced.nfa
        if lengths.max() > (most := MAX_FORWARD_CELLS // len(nfa.final)):
            raise LimitError(
                f"A row has {lengths.max():,} symbols, but the limit for fitting the weights of "
                f"this grammar is {most:,}."
            )
        lanes = BLOCK_CELLS // ((lengths.max() + 1) * len(nfa.final) + 4 * len(nfa.leaf)) + 1
        uses, total = np.zeros(len(self._traced.paths)), 0.0
        for start in range(0, len(codes), lanes):
            own = lengths[start : start + lanes]
            total += self._sweep(codes[start : start + lanes, : own.max()].T, own, uses)
        self._share_out(uses, counts)
        return total

    def _read(self, column: Array) -> Array:
        """Return the (arcs, rows) values of reading one symbol of each row."""
        nfa = self._traced.nfa
        return np.asarray(self._logs.take(column, 1).take(nfa.leaf, 0) + nfa.weight[:, None])

    def _sweep(self, columns: Array, lengths: Array, uses: Array) -> float:
        """Add up the expected uses of each arc, and then of each node as the last."""
        nfa, inflow, outflow = self._traced.nfa, self._inflow, self._outflow
        before = np.empty((len(columns) + 1, len(nfa.final), len(lengths)))
        before[0] = nfa.initial[:, None]
        for at, column in enumerate(columns):
            flowing = self._read(column) + before[at].take(nfa.source, 0)
            before[at + 1, inflow.nodes] = inflow.gather(flowing.take(inflow.arcs, 0))
        ending = before[lengths, :, np.arange(len(lengths))].T + nfa.final[:, None]
        logs = LOG_TOTAL.total(ending)
        scales = np.where(logs > -np.inf, -logs, -np.inf)
        uses[len(nfa.leaf) :] += np.exp(ending + scales).sum(axis=1)
        after, ends = np.full(ending.shape, -np.inf), endings(lengths)
        for at in reversed(range(len(columns))):
            if at + 1 in ends:
                after[:, ends[at + 1]] = nfa.final[:, None] + scales[ends[at + 1]]
            flowing = self._read(columns[at]) + after.take(nfa.target, 0)
            uses[: len(nfa.leaf)] += np.exp(flowing + before[at].take(nfa.source, 0)).sum(axis=1)
            after[outflow.nodes] = outflow.gather(flowing.take(outflow.arcs, 0))
        return float(logs[logs > -np.inf].sum())

    def _share_out(self, uses: Array, counts: defaultdict[Any, float]) -> None:
        """Divide the uses of arcs among the productions that they skip through."""
        _, paths, skips, closures, choices = self._traced
        # For each state and each last state: the uses, per unit of the weight between the two.
        rates: defaultdict[int, dict[int, float]] = defaultdict(dict)
        for (first, last), used in zip(paths, uses.tolist(), strict=True):
            if used > 1e-100:
                rates[first][last] = math.exp(min(math.log(used) - closures[first][last], 700))
        inflows: dict[int, dict[int, float]] = {}
        for source, onward in skips.items():
            for target, weight in onward:
                flow = inflows.setdefault(target, {})
                flow[source] = flow.get(source, 0.0) + weight
        for state, other, factor in closure_steps(inflows, TOTAL):
            mine, theirs = rates[state], rates[other]
            for last in theirs.keys() & closures[state].keys():
                mine[last] = factor * theirs[last] + (0 if state == other else mine.get(last, 0))
        for source, target, way in choices:
            through = (
                rates[source].get(last, 0.0) * math.exp(log)
                for last, log in closures[target].items()
            )
            counts[way.alternative] += way.weight * sum(through)
