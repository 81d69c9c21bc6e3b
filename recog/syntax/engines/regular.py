"""Edit distance to regular classes: min-plus over an NFA, or the DFA of its cost vectors."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from recog.core.arrays import Array, in_blocks
from recog.syntax.costs import Costs
from recog.syntax.engines.determinising import explore, product, subsets
from recog.syntax.engines.dfa import Dfa
from recog.syntax.engines.nfa import Inflow, Nfa, endings, side_by_side
from recog.syntax.graph import components

#: Nanoseconds that may go into making a DFA: at first, and once there is work to pay for it.
FIRST_BUDGET, MAX_BUDGET = 6e7, 3e9
STEP_OVERHEAD = 20_000
SWEPT_ROWS = 600
#: Beyond this many edits, the cost vectors are too many to try numbering.
MOST_EDITS_IN_DFA = 40


class CostVectors:
    """Keeps, for each node of an NFA, the least cost of reaching it (Wagner, 1974).

    When `searching`, a match may begin anywhere, and the end of a row starts the search afresh.

    Attributes
    ----------
    misses : (leaves, codes + 1) the cost of reading each code at each leaf
    leaf, insert : (arcs,) each arc's leaf, and (arcs, 1) the cost of passing it without reading
    delete : (nodes, 1) the cost of reading without moving
    final : the nodes at which a row may end
    """

    def __init__(self, nfa: Nfa, costs: Costs, searching: bool = False) -> None:
        self.costs, self._searching, self._n_codes = costs, searching, nfa.n_codes
        self.nfa = nfa
        self.inflow = inflow = Inflow(nfa, costs.ring)
        far, dtype = costs.far, costs.ring.dtype
        exact = np.array([leaf.exact for leaf in nfa.leaves], bool)
        self.misses = np.empty((len(nfa.leaves), nfa.n_codes + 1), dtype)
        for index, leaf in enumerate(nfa.leaves):
            self.misses[index] = costs.misses(leaf.chances, leaf.exact, nfa.n_codes)
        self.leaf = nfa.leaf[inflow.arcs]
        self.insert = np.where(exact[self.leaf], far, costs.insert).astype(dtype)[:, None]
        self.delete = np.where(nfa.loose[inflow.nodes], costs.delete, far).astype(dtype)[:, None]
        self.final = np.flatnonzero(nfa.final[inflow.nodes])
        initial = np.where(nfa.initial[inflow.nodes], 0, far).astype(dtype)[:, None]
        #: (nodes, 1) the costs before the first symbol.
        self.start = self._with_insertions(initial)
        passes = 1.5 + min(costs.most(costs.insert), 3)
        #: About how many nanoseconds one symbol of one row takes.
        self.effort = (len(self.leaf) + len(initial)) * passes * dtype.itemsize / 8 + len(exact)

    def step(self, values: Array, codes: Array) -> Array:
        """Return the (nodes, rows) costs after one more symbol of each row."""
        flowing = values.take(self.inflow.source, axis=0)
        flowing += self.misses.take(codes, axis=1).take(self.leaf, axis=0)
        reached = self.inflow.gather(flowing)
        if self.costs.delete < self.costs.far:
            np.minimum(reached, values + self.delete, out=reached)
        np.minimum(reached, np.full_like(reached[:1], self.costs.far), out=reached)
        reached = self._with_insertions(reached)
        if self._searching:
            np.minimum(reached, self.start, out=reached)
            reached[:, codes == self._n_codes] = self.start
        return reached

    def _with_insertions(self, values: Array) -> Array:
        rounds = self.costs.most(self.costs.insert)
        if rounds > 1 and values.shape[1] >= SWEPT_ROWS:
            return self._swept(values)
        for _ in range(rounds):
            flowing = values.take(self.inflow.source, axis=0)
            flowing += self.insert
            onward = self.inflow.gather(flowing)
            if not (onward < values).any():
                break
            np.minimum(values, onward, out=values)
        return values

    def _swept(self, values: Array) -> Array:
        """Insert node by node: more calls than a round over all arcs, but one pass does it all."""
        order, has_cycle = self._sweep
        rows, price = list(values), np.full_like(values[0], self.costs.insert)
        onward = np.empty_like(price)
        while True:
            before = values.copy() if has_cycle else None
            for node, targets in order:
                np.add(rows[node], price, onward)
                for target in targets:
                    np.minimum(rows[target], onward, out=rows[target])
            if before is None or np.array_equal(before, values):
                return values

    @cached_property
    def _sweep(self) -> tuple[list[tuple[int, set[int]]], bool]:
        """Each node with those that an insertion leads to, upstream first; whether they cycle."""
        onward: dict[int, set[int]] = {node: set() for node in range(len(self.delete))}
        arcs = np.array([self.inflow.source, self.inflow.target])
        usable = (self.insert[:, 0] < self.costs.far) & (arcs[0] != arcs[1])
        for source, target in arcs[:, usable].T.tolist():
            onward[source].add(target)
        groups = list(components(onward, onward.__getitem__))[::-1]
        order = [(node, onward[node]) for group in groups for node in group if onward[node]]
        return order, len(groups) < len(onward)

    def output(self, values: Array) -> Array:
        """Return the (rows, classes) costs of ending here."""
        return np.asarray(values[self.final].min(axis=0, initial=self.costs.far)[:, None])

    def hopeful(self, values: Array, cost: int) -> Array:
        """Whether each row may yet end at no more than `cost`."""
        return np.asarray(values.min(axis=0) <= cost)

    @property
    def lanes(self) -> int:
        """How many rows to step together, so that the arrays stay in cache."""
        return max(16, 700_000 // ((len(self.leaf) + 1) * self.start.itemsize))

    def __call__(self, codes: Array, lengths: Array) -> Array:
        """Return the (rows, classes) costs of a padded block."""
        rows = np.arange(len(codes))
        return in_blocks(lambda some: self._run(codes[some], lengths[some]), rows, self.lanes)

    def _run(self, codes: Array, lengths: Array) -> Array:
        values = self.start.repeat(len(codes), axis=1)
        costs = self.output(values)
        ends = endings(lengths)
        for length, column in enumerate(np.ascontiguousarray(codes[:, : max(ends)].T), 1):
            values = self.step(values, column)
            if length in ends:
                costs[ends[length]] = self.output(values[:, ends[length]])
        return costs

    def determinised(self, budget: float) -> Dfa | None:
        """Return the DFA whose states are these vectors, if that takes under `budget` ns."""
        if self.costs.exact:
            return subsets(self.nfa, self._searching, self.costs.ring, budget)
        if self.costs.most(self.costs.cheapest) > MOST_EDITS_IN_DFA:
            return None
        effort = self.effort + 2 * self.start.nbytes
        dfa = explore(self.start[:, 0], self.step, self.output, self._n_codes, effort, budget)
        if dfa and self._searching:
            dfa.table[:, -1] = 0
        return dfa


class _SideBySide(CostVectors):
    """Steps several classes at once, which saves array calls when rows are few."""

    def __init__(self, classes: Sequence[CostVectors]) -> None:
        super().__init__(side_by_side([each.nfa for each in classes]), classes[0].costs)
        ends = np.cumsum([len(each.start) for each in classes])
        self._owners = ends.searchsorted(self.inflow.nodes[self.final], side="right")
        self._count = len(classes)

    def output(self, values: Array) -> Array:
        costs = np.full((self._count, values.shape[1]), self.costs.far, values.dtype)
        np.minimum.at(costs, self._owners, values[self.final])
        return costs.T


class Regular:
    """Measures regular classes by the fastest means that the work so far has paid for.

    A DFA costs time to make, and may be too large. So the effort spent on trying to make one grows
    with the time spent without it. The answers are the same either way.
    """

    def __init__(self, classes: Sequence[CostVectors]) -> None:
        #: For each class, its DFA once there is one.
        self.machines: list[CostVectors | Dfa] = list(classes)
        self._classes = classes
        self._joint: Dfa | None = None
        self._spent, self._tried = 2 * FIRST_BUDGET, 0.0

    def __call__(self, codes: Array, lengths: Array) -> Array:
        """Return the (rows, classes) costs of a padded block."""
        if self._joint is None:
            self.expect(*codes.shape)
        if self._joint is not None:
            return self._joint(codes, lengths)
        slow = sum(isinstance(machine, CostVectors) for machine in self.machines)
        if (
            slow > 1
            and len(codes) * sum(each.effort for each in self._classes) < slow * STEP_OVERHEAD / 4
        ):
            return self._side_by_side(codes, lengths)
        return np.hstack([machine(codes, lengths) for machine in self.machines])

    @cached_property
    def _side_by_side(self) -> CostVectors:
        return _SideBySide(self._classes)

    def expect(self, rows: int, width: int) -> None:
        """Take note of coming work, and make DFAs if it is now worth trying."""
        for machine in self.machines:
            if isinstance(machine, CostVectors):
                self._spent += width * (STEP_OVERHEAD + rows * machine.effort)
            else:
                self._spent += width * rows
        if self._spent > 8 * self._tried:
            self.determinise(min(self._spent / 2, MAX_BUDGET))

    def determinise(self, budget: float) -> Dfa | None:
        """Make what DFAs fit in `budget` ns. Return the one for all classes, if any."""
        if budget > self._tried and self._joint is None:
            self._tried = budget
            machines = self.machines = [self._improved(each, budget) for each in self.machines]
            automata = [machine for machine in machines if isinstance(machine, Dfa)]
            if automata and len(automata) == len(machines):
                self._joint = product(automata, budget)
        return self._joint

    def _improved(self, machine: CostVectors | Dfa, budget: float) -> CostVectors | Dfa:
        if isinstance(machine, CostVectors) and (
            dfa := machine.determinised(budget / len(self.machines))
        ):
            return replace(dfa, room=dfa.room // len(self.machines))
        return machine
