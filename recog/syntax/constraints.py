"""Length conditions, applied to rows that have been measured without them."""

from dataclasses import replace

import numpy as np

from recog.core.arrays import Array
from recog.syntax.compiled import Compiled
from recog.syntax.engines.tracing import Tracer, build_tracer
from recog.syntax.productions import Production, Productions, Symbol

#: Fewer rows than this are searched one by one, which is then faster than tracing them.
FEW_ROWS = 6


class Conditions:
    """The conditions of one class.

    Most rows are settled in a block, by the lengths along their cheapest path. The search, which
    is always right but takes a row at a time, gets those for which another path might do.
    """

    def __init__(self, compiled: Compiled, column: int, reach: float) -> None:
        self._compiled, self._costs = compiled, compiled.costs(reach)
        self._root = compiled.grammar.roots[column]
        self._tracer: Tracer | None = None
        if (symbol := _only_conditioned(compiled.grammar, self._root)) is not None:
            (self._production,) = compiled.grammar.of[symbol]
            grammar, tags = _with_tagged_parts(compiled.grammar, symbol)
            self._tracer = build_tracer(grammar, self._root, tags, len(tags), self._costs)

    def enforce(self, units: Array, codes: Array, lengths: Array) -> None:
        """Raise a block's costs, in place, to those of derivations that meet the conditions."""
        far = self._costs.far
        rows = np.flatnonzero(units < far)
        if self._tracer and len(rows) >= FEW_ROWS and self._tracer.fits(codes.shape[1]):
            tied, *parts = self._tracer(codes[rows], lengths[rows]).T
            failed = ~np.broadcast_to(self._production.allows(parts), len(rows))
            units[rows[failed & (tied == 0)]] += 1
            rows = rows[failed & (units[rows] < far)]
        known: dict[bytes, int] = {}
        for row in rows:
            own = codes[row, : lengths[row]]
            if (key := own.tobytes()) not in known:
                search = self._compiled.earley.nearest
                found = search([own.tolist()], [self._root], self._costs, int(units[row]))
                known[key] = found[1][0] if found else far
            units[row] = known[key]


def _only_conditioned(grammar: Productions, root: int) -> int | None:
    """Return the one symbol with a condition, if every derivation uses it exactly once."""

    def holders(symbol: int) -> list[int]:
        return [child for child in grammar.children(symbol) if grammar.conditioned(child)]

    symbol = root
    while len(grammar.of[symbol]) == 1:
        inner = holders(symbol)
        if grammar.has_condition(symbol):
            return None if inner else symbol
        if len(inner) != 1:
            break
        symbol = inner[0]
    return None


def _with_tagged_parts(grammar: Productions, symbol: int) -> tuple[Productions, dict[int, int]]:
    """Give each symbol of a production's body a new symbol around it, tagged with its place."""
    body = grammar.of[symbol][0].body
    tags = {len(grammar.of) + place: place for place in range(len(body))}
    of = [*grammar.of, *([Production((child,))] for child in body)]
    of[symbol] = [Production(tuple(tags))]
    symbols = [*grammar.symbols, *[Symbol("part", grammar.symbols[symbol].exact)] * len(body)]
    return replace(grammar, symbols=symbols, of=of), tags
