"""Running a regular class along one long text, cut into lanes that are stepped together."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from recog.core.arrays import Array
from recog.syntax.costs import Costs
from recog.syntax.engines.dfa import FEW_ROWS, Dfa
from recog.syntax.engines.nfa import Nfa
from recog.syntax.engines.regular import CostVectors, Regular

#: Lanes are not a power of two long, since their starts would then compete for the cache.
LANE, SHORT_LANE, LANES = 252, 28, 2048
#: A lane's first state is guessed from this many symbols before it, and then checked.
RUN_UP = 24


class Scanner:
    """Finds where matches start, by reading backwards, and then how far each extends."""

    def __init__(self, nfa: Nfa, costs: Costs) -> None:
        self._far, self._end = costs.far, nfa.n_codes
        backward = CostVectors(nfa.reversed(), costs, searching=True)
        self._backward = Regular([backward])
        self._scan: _Scan | _DfaScan = _Scan(backward, costs.far)
        self._forward = Regular([CostVectors(nfa, costs)])

    def starts(self, codes: Array) -> tuple[Array, Array]:
        """Return each place at which a match within reach starts, and the least cost there."""
        lane = LANE if len(codes) > 20 * LANE else SHORT_LANE
        self._backward.expect(len(codes) // lane + 1, 2 * lane)
        machine = self._backward.machines[0]
        if isinstance(machine, Dfa) and isinstance(self._scan, _Scan):
            self._scan = _DfaScan(machine, self._far)
        scan = self._scan
        state, places, costs = scan.start, [], []
        size = lane * min(LANES, scan.lanes)
        for stop in range(len(codes), 0, -size):
            piece = codes[max(stop - size, 0) : stop]
            block = np.full(-(-len(piece) // lane) * lane, self._end, codes.dtype)
            block[: len(piece)] = piece[::-1]
            state, found, cost = scan(block.reshape(-1, lane), state)
            places.append(stop - 1 - found[found < len(piece)])
            costs.append(cost[found < len(piece)])
        order = np.argsort(starts := np.concatenate(places))
        return starts[order], np.concatenate(costs)[order]

    def ends(self, codes: Array, starts: Array, limits: Array, cost: int) -> Array:
        """Return the end of the longest match at `cost` from each start; the start if none."""
        self._forward.expect(len(starts), 20)
        machine = self._forward.machines[0]
        is_dfa = isinstance(machine, Dfa)
        ends, rows, places = starts.copy(), np.arange(len(starts)), starts.copy()
        states = machine.start.repeat(len(starts), axis=-1)
        while len(rows) >= (FEW_ROWS if is_dfa else 1):
            states = machine.step(states, codes[places])
            places += 1
            matched = machine.output(states)[:, 0] <= cost
            ends[rows[matched]] = places[matched]
            going = machine.hopeful(states, cost) & (places < limits[rows])
            rows, places, states = rows[going], places[going], states[..., going]
        if isinstance(machine, Dfa):
            for row, place, state in zip(rows, places.tolist(), states.tolist(), strict=True):
                if length := machine.longest(state, codes[place : limits[row]], cost):
                    ends[row] = place + length
        return ends


def _settled(run: Callable[[Array, Array | slice], Array], entries: Array, first: Array) -> Array:
    """Run all lanes, then again those whose guessed entry was wrong. Return the last state."""
    entries[..., :1] = first
    exits = run(entries, slice(None))
    while True:
        wrong = np.atleast_2d(entries[..., 1:] != exits[..., :-1]).any(axis=0)
        if not len(lanes := np.flatnonzero(wrong) + 1):
            return exits[..., -1:]
        entries[..., lanes] = exits[..., lanes - 1]
        exits[..., lanes] = run(entries[..., lanes], lanes)


class _Scan:
    """Gives the last state of a (lanes, width) block, and the places and costs of its matches."""

    def __init__(self, machine: CostVectors, far: int) -> None:
        self._machine, self._far = machine, far
        self.start, self.lanes = machine.start, machine.lanes

    def __call__(self, block: Array, first: Array) -> tuple[Array, Array, Array]:
        machine = self._machine
        costs = np.empty(block.shape, machine.start.dtype)

        def run(values: Array, lanes: Array | slice) -> Array:
            for place, column in enumerate(block[lanes].T):
                values = machine.step(values, column)
                costs[lanes, place] = machine.output(values)[:, 0]
            return values

        guess = machine.start.repeat(len(block), axis=1)
        for column in block[:, -2 * RUN_UP :].T if len(block) > 1 else ():
            guess = machine.step(guess, column)
        last = _settled(run, np.roll(guess, 1, axis=1), first)
        places = np.flatnonzero(costs < self._far)
        return last, places, costs.ravel()[places]


class _DfaScan:
    """The same for a DFA. It takes long strides, and retraces only those that pass a match."""

    lanes = LANES

    def __init__(self, dfa: Dfa, far: int) -> None:
        self._dfa, self._far, self.start = dfa, far, dfa.start

    @cached_property
    def _passes_match(self) -> Array:
        table = self._dfa.table
        passes = (self._dfa.outputs[:, 0] < self._far)[table]
        for _ in range(self._dfa.stride // 2):
            passes = (passes[:, :, None] | passes[table]).reshape(len(table), -1)
            table = table[table].reshape(len(table), -1)
        return np.asarray(passes.ravel())

    def __call__(self, block: Array, first: Array) -> tuple[Array, Array, Array]:
        dfa, stride = self._dfa, self._dfa.stride
        trail = np.empty((block.shape[1] // stride, len(block)), np.intp)

        def run(states: Array, lanes: Array | slice) -> Array:
            own = trail[:, lanes]
            states = dfa.advance(states, block[lanes], stride, own)
            if not isinstance(lanes, slice):
                trail[:, lanes] = own
            return states

        guess = dfa.advance(np.zeros(len(block), np.intp), block[:, -RUN_UP:], stride)
        last = _settled(run, np.roll(guess, 1), first)
        steps, lanes = np.divmod(np.flatnonzero(self._passes_match.take(trail)), len(block))
        states = trail[steps, lanes] // dfa.table.shape[1] ** stride
        places = lanes * block.shape[1] + steps * stride + np.arange(stride)[:, None]
        costs = np.empty(places.shape, dfa.outputs.dtype)
        for offset, codes in enumerate(block.take(places)):
            states = dfa.step(states, codes)
            costs[offset] = dfa.output(states)[:, 0]
        return last, places[costs < self._far], costs[costs < self._far]
