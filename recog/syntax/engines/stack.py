"""Deterministic context-free classes: an LALR(1) table, stepped over a whole block of rows."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Collection, Container, Iterator, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from recog.core.arrays import Array
from recog.syntax.engines.dfa import FEW_ROWS
from recog.syntax.productions import Production, Productions
from recog.syntax.text.model import Alternative

#: A larger table is not built: its class goes to the chart.
MAX_ITEMS_VISITED = 600_000
MAX_TABLE_ENTRIES = 2_000_000
MAX_INLINED = 200

_REJECT, _ACCEPT, _START = range(3)
_BURST = 16

#: A production's head and body, and how much of the body has been read.
_Item: TypeAlias = tuple[int, tuple[int, ...], int]
Report: TypeAlias = Callable[[int, Production, int, int, int], None]


@dataclass(frozen=True, eq=False)
class StackMachine:
    """Every move has one form: pop some states, push `goto[top + column]`, and perhaps advance.

    The tables are flat, and a state is held as the offset of its row. So no row of a block ever
    takes another branch than its neighbours.
    """

    pops: Array
    columns: Array
    advances: Array
    goto: Array
    width: int
    end: int
    #: For the moves that finish a reported symbol, that symbol and its production.
    reports: dict[int, tuple[int, Production]]

    def __call__(self, codes: Array, lengths: Array) -> Array:
        """Return whether each row of a padded block is accepted."""
        if len(codes) < 4 * FEW_ROWS:
            return np.array([self.parse(row.tolist()) for row in codes], bool)
        rows, count = np.arange(len(codes)), len(codes)
        text = np.pad(codes, ((0, 0), (0, 1)), constant_values=self.end).ravel()
        places, tops, pops = rows * (codes.shape[1] + 1), rows.copy(), self.pops * count
        states = np.full(count, _START * self.width)
        stack = np.resize(states, 4 * _BURST * count)
        accepted = np.zeros(count, bool)
        while len(rows):
            if tops.max() + _BURST * count >= len(stack):
                stack = np.resize(stack, 2 * len(stack))
            for _ in range(_BURST):
                states += text.take(places)
                tops -= pops.take(states)
                places += self.advances.take(states)
                states = self.goto.take(stack.take(tops) + self.columns.take(states))
                tops += count
                stack[tops] = states
            going = states >= _START * self.width
            if not going.all():
                accepted[rows[states == _ACCEPT * self.width]] = True
                rows, states, tops, places = rows[going], states[going], tops[going], places[going]
        return accepted

    @cached_property
    def _moves(self) -> tuple[list[tuple[int, int, int, Any]], list[int]]:
        tables = (self.pops.tolist(), self.columns.tolist(), self.advances.tolist())
        reports = map(self.reports.get, range(len(self.goto)))
        return list(zip(*tables, reports, strict=True)), self.goto.tolist()

    def parse(self, codes: list[int], values: Sized = (), report: Report | None = None) -> bool:
        """Return whether one row is accepted.

        `report` gets each reported symbol, its production, how many `values` there were when it
        began, and its start and end.
        """
        moves, goto = self._moves
        state = going = _START * self.width
        stack = [(state, 0, 0)]
        for place, code in enumerate((*codes, self.end)):
            advanced = 0
            while not advanced:
                pops, column, advanced, reported = moves[state + code]
                if pops:
                    _, mark, start = stack[-pops]
                    del stack[-pops:]
                else:
                    mark, start = len(values), place
                if reported and report:
                    report(reported[0], reported[1], mark, start, place + advanced)
                state = goto[stack[-1][0] + column]
                if state < going:
                    return state == _ACCEPT * self.width
                stack.append((state, mark, start))
        return False


def build_stack_machine(
    grammar: Productions, root: int, reported: Collection[int] = ()
) -> StackMachine | None:
    """Return the machine of a class, or None if one symbol of lookahead cannot decide each move."""
    # Only reductions are reported, so a leaf that must be becomes one, over a new leaf.
    of, leaves = list(grammar.of), dict(grammar.leaves)
    for leaf in grammar.leaves.keys() & reported:
        leaves[len(of)], of[leaf] = leaves.pop(leaf), [Production((len(of),))]
        of.append([])
    table = _Table(_inlined(replace(grammar, of=of, leaves=leaves), root, reported), root)
    return table.machine(reported) if table.build() else None


def _inlined(grammar: Productions, root: int, kept: Container[int]) -> Productions:
    """Write out the symbols that have few productions, which saves moves and puts off decisions."""
    symbols = [symbol for symbol in grammar.under([root]) if symbol not in grammar.leaves]
    of = list(grammar.of)
    users: dict[int, set[int]] = {symbol: set() for symbol in symbols}

    def register(user: int) -> None:
        for child in {child for way in of[user] for child in way.body if child in users}:
            users[child].add(user)

    for symbol in symbols:
        register(symbol)
    for symbol in reversed(symbols):
        bodies = [way.body for way in of[symbol]]
        if symbol in users[symbol] or symbol in kept or len(bodies) > MAX_INLINED:
            continue
        for user in sorted(users[symbol]):
            if len(of[user]) <= MAX_INLINED and _stays_small(of[user], symbol, bodies):
                of[user] = list(_substituted(of[user], symbol, bodies))
                register(user)
    return replace(grammar, of=of, roots=[root])


def _stays_small(ways: Sequence[Production], symbol: int, bodies: list[tuple[int, ...]]) -> bool:
    counts = [min(way.body.count(symbol), 64) for way in ways]
    longest = max(map(len, bodies), default=0) * max(counts, default=0)
    return bool(max(sum(len(bodies) ** count for count in counts), longest) <= MAX_INLINED)


def _substituted(
    ways: Sequence[Production], symbol: int, bodies: list[tuple[int, ...]]
) -> Iterator[Production]:
    for way in ways:
        for parts in itertools.product(
            *(bodies if one == symbol else [(one,)] for one in way.body)
        ):
            yield way._replace(body=tuple(itertools.chain.from_iterable(parts)))


class _Table:
    """Builds LR(1) states, merging those with the same items as they are found (DeRemer, 1969).

    Lookaheads are sets of codes, as bits. A column is a code, the end of a row, or a symbol.
    """

    def __init__(self, grammar: Productions, root: int) -> None:
        self._grammar, self._end = grammar, grammar.n_codes
        symbols = [symbol for symbol in grammar.under([root]) if symbol not in grammar.leaves]
        self._column = {symbol: column for column, symbol in enumerate(symbols, self._end + 1)}
        self._width = self._end + 1 + len(symbols)
        self._kernels: list[dict[_Item, int]] = [{}, {}, {(-1, (root,), 0): 1 << self._end}]
        self._numbers: dict[frozenset[_Item], int] = {}
        self._edges: dict[int, dict[int, int]] = {}
        self._reductions: dict[int, list[tuple[_Item, int]]] = {}
        self._pending = {_START: None}
        self._visited = 0

    def build(self) -> bool:
        """Find all states. Return False on a conflict, or if there are too many."""
        while self._pending:
            state, _ = self._pending.popitem()
            items = self._closure(self._kernels[state])
            self._edges[state] = {
                column: self._merge(kernel) for column, kernel in self._successors(items).items()
            }
            self._reductions[state] = [
                (i, ahead) for i, ahead in items.items() if i[2] == len(i[1])
            ]
            taken = sum(1 << column for column in self._edges[state] if column < self._end)
            for _, ahead in self._reductions[state]:
                if taken & ahead:
                    return False
                taken |= ahead
            entries = len(self._kernels) * self._width
            if self._visited > MAX_ITEMS_VISITED or entries > MAX_TABLE_ENTRIES:
                return False
        return True

    def _closure(self, kernel: dict[_Item, int]) -> dict[_Item, int]:
        grammar, items, pending = self._grammar, dict(kernel), list(kernel)
        expected: dict[int, int] = {}
        while pending:
            _, body, dot = item = pending.pop()
            self._visited += 1 + len(body) // 16
            if dot == len(body) or body[dot] in grammar.leaves:
                continue
            ahead = expected.get(symbol := body[dot], 0)
            for later in body[dot + 1 :]:
                ahead |= grammar.first[later]
                if grammar.shortest[later]:
                    break
            else:
                ahead |= items[item]
            if ahead != expected.get(symbol):
                expected[symbol] = ahead
                predicted = [(symbol, production.body, 0) for production in grammar.of[symbol]]
                items.update(dict.fromkeys(predicted, ahead))
                pending += predicted
        return items

    def _successors(self, items: dict[_Item, int]) -> dict[int, dict[_Item, int]]:
        kernels: dict[int, dict[_Item, int]] = {}
        for (head, body, dot), ahead in items.items():
            if dot < len(body):
                for column in self._grammar.leaves.get(body[dot]) or [self._column[body[dot]]]:
                    kernels.setdefault(column, {})[head, body, dot + 1] = ahead
                    self._visited += 1
        return kernels

    def _merge(self, kernel: dict[_Item, int]) -> int:
        state = self._numbers.setdefault(frozenset(kernel), len(self._kernels))
        if state == len(self._kernels):
            self._kernels.append(dict.fromkeys(kernel, 0))
        known = self._kernels[state]
        for item, ahead in kernel.items():
            if ahead & ~known[item]:
                known[item] |= ahead
                self._pending[state] = None
        return state

    def machine(self, reported: Container[int]) -> StackMachine:
        """Return the tables."""
        width, of = self._width, self._grammar.of
        pops, advances, goto = np.zeros((3, len(self._kernels) * width), np.intp)
        columns = np.tile(np.arange(width), len(self._kernels))
        ways = {(head, way.body): way for head in self._column for way in reversed(of[head])}
        reports = {}

        def reduce(entry: int, head: int, body: tuple[int, ...]) -> None:
            pops[entry], columns[entry] = len(body) - advances[entry], self._column[head]
            if head in reported:
                reports[entry] = (head, ways[head, body])

        goto[_ACCEPT * width : _START * width] = _ACCEPT
        for state, edges in self._edges.items():
            for column, target in edges.items():
                goto[state * width + column], advances[state * width + column] = target, 1
                # A shift that can only be followed by one reduction does both in one move.
                (head, body, dot), *others = self._kernels[target]
                if not others and dot == len(body) and column < self._end:
                    reduce(state * width + column, head, body)
            for (head, body, _), ahead in self._reductions[state]:
                for code in (code for code in range(self._end + 1) if ahead >> code & 1):
                    if head < 0:
                        goto[state * width + code] = _ACCEPT
                    else:
                        reduce(state * width + code, head, body)
        return StackMachine(pops, columns, advances, goto * width, width, self._end, reports)


class OneDerivation:
    """Log probabilities under a deterministic class, in which a row has one derivation or none."""

    def __init__(self, grammar: Productions, machine: StackMachine) -> None:
        self._leaves, self._machine = grammar.leaves, machine

    @classmethod
    def of(cls, grammar: Productions, root: int) -> "OneDerivation | None":
        symbols = set(grammar.under([root]))
        for ways in (grammar.of[symbol] for symbol in symbols.difference(grammar.leaves)):
            if len({way.body for way in ways}) < len(ways):  # The table would not see this tie.
                return None
        machine = build_stack_machine(grammar, root, symbols)
        return cls(grammar, machine) if machine else None

    def __call__(self, codes: Array, lengths: Array) -> Array:
        """Return the (rows, 1) log probabilities of a padded block."""
        return np.array([[self._log(row)] for row in codes.tolist()])

    def uses(self, codes: Array) -> Counter[Alternative | None]:
        """Count the alternatives in the derivations of a padded block, all of which has one."""
        counts: Counter[Alternative | None] = Counter()

        def note(symbol: int, way: Production, *_: int) -> None:
            counts[way.alternative] += 1

        for row in codes.tolist():
            self._machine.parse(row, report=note)
        return counts

    def _log(self, codes: list[int]) -> float:
        chances: list[float] = []

        def note(symbol: int, way: Production, _: int, start: int, end: int) -> None:
            leaf = self._leaves.get(symbol)
            chances.append(leaf[codes[start]] if leaf else way.weight)

        derived = self._machine.parse(codes, report=note) and all(chances)
        return math.fsum(map(math.log, chances)) if derived else -math.inf
