"""A grammar as plain productions over numbered symbols: the form that every engine starts from."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from recog.syntax.graph import components, reachable
from recog.syntax.semirings import Semiring, least_cost
from recog.syntax.text.model import Alternative, Rule

MAX_ROUNDS = 20_000


class Symbol(NamedTuple):
    """What a numbered symbol stands for. A "part" is a group or a repeat, which trees skip."""

    kind: Literal["rule", "terminal", "text", "part", "ignored"]
    exact: bool
    rule: Rule | None = None
    #: For `[...]`, how many children it stands for when absent. A tree has None for each.
    blanks: int = 0
    #: Whether it is a token in a tree. Quoted text is not, unless its rule begins with "!".
    kept: bool = False


class Production(NamedTuple):
    """One way to derive a symbol. Under a condition, `parts` names each symbol of the body."""

    body: tuple[int, ...]
    weight: float = 1.0
    alternative: Alternative | None = None
    parts: tuple[str | None, ...] | None = None

    def allows(self, lengths: Sequence[Any]) -> Any:
        """Whether its conditions hold, given a length, or an array of them, for each symbol."""
        assert self.alternative and self.parts is not None
        named: dict[str | None, Any] = {}
        for name, length in zip(self.parts, lengths, strict=True):
            named[name] = named.get(name, 0) + length
        allowed = True
        for condition in self.alternative.conditions:
            # The one name that is not a part's is the rule's own.
            allowed &= condition.holds({n: named.get(n, sum(lengths)) for n in condition.names})
        return allowed


@dataclass(frozen=True, eq=False)
class Productions:
    """A weighted context-free grammar.

    Attributes
    ----------
    symbols, of : for each symbol, what it stands for and its productions
    leaves : for each symbol that reads one input symbol, the chance of each code that it takes
    roots : a symbol for each class
    n_codes : the size of the alphabet; this number is also the code for the end of a row
    """

    symbols: Sequence[Symbol]
    of: Sequence[Sequence[Production]]
    leaves: dict[int, dict[int, float]]
    roots: Sequence[int]
    n_codes: int

    def children(self, symbol: int) -> Iterable[int]:
        """Return the symbols in a symbol's productions. A leaf has none."""
        if symbol in self.leaves:
            return ()
        return [child for production in self.of[symbol] for child in production.body]

    def under(self, roots: Iterable[int]) -> list[int]:
        """Return some symbols and all that they derive."""
        return reachable(roots, self.children)

    @cached_property
    def groups(self) -> list[list[int]]:
        """The sets of mutually recursive symbols, each after those that it uses."""
        return list(components(self.roots, self.children))

    def solve(self, ring: Semiring, leaf_value: Callable[[int], Any]) -> dict[int, Any]:
        """Return the sum over each symbol's derivations, given the values of the leaves."""
        values: dict[int, Any] = {}

        def update(symbol: int) -> bool:
            total = ring.zero
            for production in self.of[symbol]:
                value = ring.weigh(production.weight)
                for child in production.body:
                    value = ring.multiply(value, values[child])
                total = ring.add(total, value)
            values[symbol], before = total, values[symbol]
            return bool(total != before)

        for group in self.groups:
            if group[0] in self.leaves:
                values[group[0]] = leaf_value(group[0])
                continue
            values.update(dict.fromkeys(group, ring.zero))
            for _ in range(MAX_ROUNDS):
                if not sum(map(update, reversed(group))):
                    break
        return values

    @cached_property
    def shortest(self) -> dict[int, float]:
        """The length of each symbol's shortest string; infinite if it has none."""
        return self.solve(least_cost(math.inf), lambda leaf: 1 if self.leaves[leaf] else math.inf)

    @cached_property
    def longest(self) -> dict[int, float]:
        """A bound on the length of each symbol's strings; infinite if it is recursive."""
        longest: dict[int, float] = {}
        for group in self.groups:
            longest.update(dict.fromkeys(group, math.inf))
            if group[0] in self.leaves:
                longest[group[0]] = 1
            elif len(group) == 1:
                sums = (sum(map(longest.__getitem__, each.body)) for each in self.of[group[0]])
                longest[group[0]] = min(max(sums, default=0), 1e18) or 0
        return {symbol: math.inf if most >= 1e18 else most for symbol, most in longest.items()}

    @cached_property
    def first(self) -> dict[int, int]:
        """The codes that each symbol's strings can begin with, as bits."""
        first = {leaf: sum(1 << code for code in codes) for leaf, codes in self.leaves.items()}

        def update(symbol: int) -> bool:
            before = first[symbol]
            for production in self.of[symbol]:
                for child in production.body:
                    first[symbol] |= first[child]
                    if self.shortest[child]:
                        break
            return first[symbol] != before

        for group in self.groups:
            if group[0] not in self.leaves:
                first.update(dict.fromkeys(group, 0))
                while sum(map(update, reversed(group))):
                    continue
        return first

    def conditioned(self, root: int) -> bool:
        """Whether a length condition applies anywhere under `root`."""
        return any(self.has_condition(symbol) for symbol in self.under([root]))

    def has_condition(self, symbol: int) -> bool:
        """Whether one of a symbol's own productions has a length condition."""
        return symbol not in self.leaves and any(p.parts is not None for p in self.of[symbol])

    def simplified(self) -> "Productions":
        """Make a leaf of each symbol that only chooses one input symbol, and drop dead ends."""
        leaves = dict(self.leaves)
        for symbol, *others in self.groups:
            if not others and symbol not in leaves and symbol not in self.roots:
                chances = self._as_leaf(symbol, leaves)
                if chances:
                    leaves[symbol] = chances
        return replace(self, leaves=leaves).trimmed()

    def trimmed(self) -> "Productions":
        """Drop the productions that derive no string."""
        dead = {symbol for symbol, length in self.shortest.items() if length == math.inf}
        if not dead:
            return self
        return replace(self, of=[[p for p in ways if dead.isdisjoint(p.body)] for ways in self.of])

    def _as_leaf(self, symbol: int, leaves: dict[int, dict[int, float]]) -> dict[int, float]:
        chances: dict[int, float] = {}
        _, exact, *_ = self.symbols[symbol]
        for body, weight, _, parts in self.of[symbol]:
            if len(body) != 1 or body[0] not in leaves or parts is not None:
                return {}
            if self.symbols[body[0]].exact != exact or self.symbols[symbol].kind == "ignored":
                return {}
            for code, chance in leaves[body[0]].items():
                if code in chances:  # Two derivations, which the best and the total count apart.
                    return {}
                chances[code] = weight * chance
        return chances


def binarised(grammar: Productions, roots: Sequence[int], deleting: bool) -> Productions:
    """Return an equivalent grammar with at most two symbols in each production."""
    symbols, of = list(grammar.symbols), list(grammar.of)
    known: dict[tuple[tuple[int, ...], bool], int] = {}

    def part(body: tuple[int, ...], exact: bool) -> int:
        if (body, exact) not in known:
            known[body, exact] = len(symbols)
            symbols.append(Symbol("part", exact))
            of.append([Production(body)])
        return known[body, exact]

    def pair(left: int, right: int, exact: bool) -> tuple[int, ...]:
        # A stray symbol between two parts needs one of them that can stretch over it.
        rigid = all(one in grammar.leaves or symbols[one].exact for one in (left, right))
        return (left, part((right,), False) if deleting and rigid and not exact else right)

    def shortened(body: tuple[int, ...], exact: bool) -> tuple[int, ...]:
        if len(body) < 2:
            return body
        rest = body[-1]
        for child in body[-2:0:-1]:
            rest = part(pair(child, rest, exact), exact)
        return pair(body[0], rest, exact)

    for symbol in grammar.under(roots):
        if symbol not in grammar.leaves:
            exact = symbols[symbol].exact
            of[symbol] = [way._replace(body=shortened(way.body, exact)) for way in of[symbol]]
    return replace(grammar, symbols=symbols, of=of, roots=roots)
