"""Deterministic context-free classes: an LALR(1) table, stepped over a whole block of rows."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recog.core.arrays import Array
from recog.syntax.engines.dfa import FEW_ROWS
from recog.syntax.productions import Production, Productions

#: A larger table is not built: its class goes to the chart.
MAX_ITEMS_VISITED = 1_000_000
MAX_TABLE_ENTRIES = 4_000_000
MAX_INLINED = 200

_REJECT, _ACCEPT, _START = range(3)
_BURST = 16

#: A production's head and body, and how much of the body has been read.
_Item = tuple[int, tuple[int, ...], int]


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

    def __call__(self, codes: Array, lengths: Array) -> Array:
        """Return whether each row of a padded block is accepted."""
        if len(codes) < 4 * FEW_ROWS:
            return np.array([self._walk(row.tolist()) for row in codes], bool)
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
    def _moves(self) -> tuple[list[tuple[int, int, int]], list[int]]:
        tables = (self.pops.tolist(), self.columns.tolist(), self.advances.tolist())
        return list(zip(*tables, strict=True)), self.goto.tolist()

    def _walk(self, codes: list[int]) -> bool:
        moves, goto = self._moves
        stack = [state := (going := _START * self.width)]
        for code in (*codes, self.end):
            advanced = 0
            while not advanced:
                pops, column, advanced = moves[state + code]
                if pops:
                    del stack[-pops:]
                stack.append(state := goto[stack[-1] + column])
                if state < going:
                    return state == _ACCEPT * self.width
        return False


def build_stack_machine(grammar: Productions, root: int) -> StackMachine | None:
    """Return the machine of a class, or None if one symbol of lookahead cannot decide each move."""
    table = _Table(_inlined(grammar, root), root)
    return table.machine() if table.build() else None


def _inlined(grammar: Productions, root: int) -> Productions:
    """Write out the symbols that have few productions, which saves moves and puts off decisions."""
    symbols = [symbol for symbol in grammar.under([root]) if symbol not in grammar.leaves]
    bodies = {symbol: [production.body for production in grammar.of[symbol]] for symbol in symbols}
    users: dict[int, set[int]] = {symbol: set() for symbol in symbols}

    def register(user: int) -> None:
        for child in {child for body in bodies[user] for child in body}.intersection(users):
            users[child].add(user)

    for symbol in symbols:
        register(symbol)
    for symbol in reversed(symbols):
        ways = bodies[symbol]
        if symbol in users[symbol] or len(ways) > MAX_INLINED:
            continue
        longest = max(map(len, ways), default=0)
        for user in sorted(users[symbol]):
            counts = [min(body.count(symbol), 64) for body in bodies[user]]
            if max(sum(len(ways) ** n for n in counts), longest * max(counts)) <= MAX_INLINED:
                bodies[user] = list(dict.fromkeys(_substituted(bodies[user], symbol, ways)))
                register(user)
    of = [
        [Production(body) for body in bodies.get(symbol, ())] for symbol in range(len(grammar.of))
    ]
    return replace(grammar, of=of, roots=[root])


def _substituted(
    bodies: list[tuple[int, ...]], symbol: int, ways: list[tuple[int, ...]]
) -> Iterator[tuple[int, ...]]:
    for body in bodies:
        for parts in itertools.product(*(ways if one == symbol else [(one,)] for one in body)):
            yield tuple(itertools.chain.from_iterable(parts))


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

    def machine(self) -> StackMachine:
        """Return the tables."""
        pops, advances, goto = np.zeros((3, len(self._kernels), self._width), np.intp)
        columns = np.tile(np.arange(self._width), (len(self._kernels), 1))
        goto[_ACCEPT] = _ACCEPT
        for state, edges in self._edges.items():
            for column, target in edges.items():
                goto[state, column], advances[state, column] = target, 1
                # A shift that can only be followed by one reduction does both in one move.
                (head, body, dot), *others = self._kernels[target]
                if not others and dot == len(body) and column < self._end:
                    pops[state, column], columns[state, column] = dot - 1, self._column[head]
            for (head, body, _), ahead in self._reductions[state]:
                codes = [code for code in range(self._end + 1) if ahead >> code & 1]
                if head < 0:
                    goto[state, codes] = _ACCEPT
                else:
                    pops[state, codes], columns[state, codes] = len(body), self._column[head]
        offsets = goto.ravel() * self._width
        return StackMachine(
            pops.ravel(), columns.ravel(), advances.ravel(), offsets, self._width, self._end
        )
