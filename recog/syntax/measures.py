"""Distances and probabilities of blocks of rows. The engine for each class is chosen here."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from recog.core.arrays import Array, in_blocks
from recog.core.errors import LimitError
from recog.syntax.compiled import Compiled
from recog.syntax.constraints import Conditions
from recog.syntax.engines.chart import Chart
from recog.syntax.engines.earley import IMPOSSIBLE, Earley
from recog.syntax.engines.forward import Forward
from recog.syntax.engines.nfa import build_nfa, endings
from recog.syntax.engines.regular import CostVectors, Regular
from recog.syntax.engines.stack import OneDerivation
from recog.syntax.rows import CHUNK_SYMBOLS, Engine
from recog.syntax.semirings import BEST, LOG_TOTAL, MATCH, SAFE_LOG, TOTAL

MAX_CYCLIC_LENGTH = 5000


class Distances:
    """Gives (rows, classes) edit costs, in the units of `costs`, up to a reach."""

    def __init__(self, compiled: Compiled, reach: float) -> None:
        self._compiled, self.costs = compiled, compiled.costs(reach)
        automata = {column: compiled.nfa(column) for column in range(len(compiled.labels))}
        self.regular_columns = [column for column, nfa in automata.items() if nfa]
        self.regular = Regular([CostVectors(nfa, self.costs) for nfa in automata.values() if nfa])
        self._others = [column for column, nfa in automata.items() if not nfa]

    def __call__(self, codes: Array, lengths: Array) -> Array:
        units = self.unconditioned(codes, lengths)
        for column in self._compiled.conditioned:
            conditions = self._compiled.built(Conditions, column, self.costs.reach)
            conditions.enforce(units[:, column], codes, lengths)
        return units

    def unconditioned(self, codes: Array, lengths: Array) -> Array:
        """Return the costs without regard to length conditions."""
        if not self._others:
            return self.regular(codes, lengths)
        units = np.empty((len(codes), len(self._compiled.labels)), self.costs.ring.dtype)
        if self.regular_columns:
            units[:, self.regular_columns] = self.regular(codes, lengths)
        for column in self._others:
            units[:, column] = self._context_free(column, codes, lengths)
        return units

    def _context_free(self, column: int, codes: Array, lengths: Array) -> Array:
        """Match exactly first, since that is many times cheaper than counting edits."""
        compiled, costs = self._compiled, self.costs
        machine = compiled.stack_machine(column)
        matched = (machine or compiled.built(chart_of, column, 0))(codes, lengths).ravel()
        units = np.where(matched, 0, costs.far)
        if costs.exact or matched.all():
            return units
        chart = compiled.built(chart_of, column, costs.reach)
        # A deterministic class leaves the search few choices, so it can take longer rows.
        searched = ~matched & (lengths > chart.longest_row) & bool(machine)
        for row in np.flatnonzero(searched):
            own = codes[row, : lengths[row]].tolist()
            if found := compiled.earley.nearest([own], chart.grammar.roots, costs, costs.cheapest):
                units[row] = found[1][0]
        rows = np.flatnonzero(~matched & ~searched)
        units[rows] = chart(codes[rows], lengths[rows])[:, 0]
        return units


def chart_of(compiled: Compiled, column: int, reach: float) -> Chart:
    """Return the chart for a class's edit costs, or for its matches if no edit is in reach."""
    costs, roots = compiled.costs(reach), [compiled.grammar.roots[column]]
    if costs.exact:
        return Chart(compiled.grammar, roots, MATCH)
    return Chart(compiled.grammar, roots, costs.ring, costs)


class Probability:
    """Gives the (rows, 1) log probabilities under one class: of the best derivation, or of all."""

    def __init__(self, compiled: Compiled, column: int, best: bool) -> None:
        self._compiled, self._column, self._best = compiled, column, best
        self._roots = [compiled.grammar.roots[column]]
        nfa = build_nfa(compiled.grammar, self._roots[0], BEST if best else LOG_TOTAL)
        #: An engine whose time is linear in the length, if the class has one.
        self.linear = (
            Forward(nfa, best) if nfa else OneDerivation.of(compiled.grammar, *self._roots)
        )

    @cached_property
    def chart(self) -> Chart:
        return Chart(self._compiled.grammar, self._roots, BEST if self._best else TOTAL)

    @cached_property
    def _log_chart(self) -> Chart:
        return Chart(self._compiled.grammar, self._roots, LOG_TOTAL)

    def __call__(self, codes: Array, lengths: Array) -> Array:
        if self._column in self._compiled.conditioned:
            return self._conditioned(codes, lengths)
        if self.linear:
            return self.linear(codes, lengths)
        if self._best:
            return self.chart(codes, lengths)
        with np.errstate(divide="ignore", under="ignore"):
            logs = np.log(self.chart(codes, lengths))
        if len(rows := self._matching(np.flatnonzero(logs < SAFE_LOG), codes, lengths)):
            logs[rows] = self._log_chart(codes[rows], lengths[rows])
        return np.asarray(logs)

    def _matching(self, rows: Array, codes: Array, lengths: Array) -> Array:
        if not len(rows):
            return rows
        units = self._compiled.built(Distances, 0)(codes[rows], lengths[rows])
        return np.asarray(rows[units[:, self._column] == 0])

    def _conditioned(self, codes: Array, lengths: Array) -> Array:
        """Return the probability of the best derivation that meets the conditions."""
        logs, exact = np.full((len(codes), 1), -np.inf), self._compiled.costs(0)
        earley = self._compiled.built(_weighing_earley)
        for row in self._matching(np.arange(len(codes)), codes, lengths):
            found = earley.nearest([codes[row, : lengths[row]].tolist()], self._roots, exact)
            if found and found[1][1] < IMPOSSIBLE:
                logs[row] = -found[1][1]
        return logs


def _weighing_earley(compiled: Compiled) -> Earley:
    return Earley(compiled.grammar, weighted=True)


def distances(compiled: Compiled, reach: float) -> Engine:
    """Return the engine for edit costs, in the units of `compiled.costs(reach)`."""
    engine = compiled.built(Distances, reach)
    return _over_rotations(engine, lambda units: units.min(axis=0), compiled)


def log_probabilities(compiled: Compiled, best: bool) -> Engine:
    """Return the engine for log probabilities. A closed contour starts anywhere, by chance."""
    classes = [compiled.built(Probability, column, best) for column in range(len(compiled.labels))]

    def engine(codes: Array, lengths: Array) -> Array:
        return np.hstack([probability(codes, lengths) for probability in classes])

    ring = BEST if best else LOG_TOTAL
    return _over_rotations(engine, lambda logs: ring.total(logs) - np.log(len(logs)), compiled)


def _over_rotations(engine: Engine, join: Callable[[Array], Array], compiled: Compiled) -> Engine:
    """If rows are closed, run an engine on all their rotations, and join these along axis 0."""

    def of_one_length(codes: Array) -> Array:
        count, size = codes.shape
        turned = sliding_window_view(np.hstack([codes, codes]), size, axis=1)[:, : max(size, 1)]
        turned = turned.transpose(1, 0, 2).reshape(count * max(size, 1), size)
        values = engine(turned, np.full(len(turned), size))
        return join(values.reshape(-1, count, values.shape[1]))

    def cyclic(codes: Array, lengths: Array) -> Array:
        check_cyclic(int(lengths.max()))
        groups = endings(lengths)
        parts = [
            in_blocks(
                of_one_length, codes[rows, :size], max(1, CHUNK_SYMBOLS // 4 // (size**2 + 1))
            )
            for size, rows in groups.items()
        ]
        return np.vstack(parts)[np.argsort(np.concatenate(list(groups.values())))]

    return cyclic if compiled.options.cyclic else engine


def check_cyclic(size: int) -> None:
    """Refuse a closed contour that has too many rotations."""
    if size > MAX_CYCLIC_LENGTH:
        raise LimitError(f"A cyclic row may have {MAX_CYCLIC_LENGTH:,} symbols, not {size:,}.")
