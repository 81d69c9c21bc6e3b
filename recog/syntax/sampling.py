"""Random strings of a class, drawn by the grammar's weights."""

import itertools
import math
import random
from bisect import bisect
from typing import Any

from recog.core.errors import RecogError
from recog.syntax.compiled import Compiled
from recog.syntax.derivations import derive
from recog.syntax.measures import distances
from recog.syntax.rows import Rows

#: A draw is given up once it is this much longer than the class's shortest string.
SPARE_LENGTH = 1000
DRAWS_PER_STRING = 200
MAX_SAMPLED_LENGTH = 1_000_000


class Sampler:
    """Expands a class from the top down."""

    def __init__(self, compiled: Compiled, column: int) -> None:
        self._compiled, self._column = compiled, column
        grammar, alphabet = compiled.grammar, compiled.alphabet
        self._root = grammar.roots[column]
        #: For each symbol, its outcomes and their running weights. A leaf's outcomes are text.
        self._choices: dict[int, tuple[list[Any], list[float]]] = {}
        for symbol in grammar.under([self._root]):
            weighted: list[tuple[Any, float]]
            if symbol in grammar.leaves:
                chances = grammar.leaves[symbol].items()
                weighted = [(text, p) for code, p in chances for text in alphabet.members(code)]
            elif grammar.symbols[symbol].kind == "ignored":
                weighted = [((), 1.0)]
            else:
                weighted = [(way.body[::-1], way.weight) for way in grammar.of[symbol]]
            running = itertools.accumulate(weight + 1e-300 for _, weight in weighted)
            self._choices[symbol] = ([outcome for outcome, _ in weighted], list(running))

    def draws(self, count: int, longest: float | None, generator: random.Random) -> list[Any]:
        """Return the rows, among `count` draws, that are short enough and meet the conditions."""
        return self._allowed(self._unchecked(count, longest, generator))

    def sample(self, count: int, longest: float | None, generator: random.Random) -> list[Any]:
        """Return `count` rows. If chance seldom meets the conditions, draws are repaired."""
        rows: list[Any] = []
        for attempt in range(DRAWS_PER_STRING):
            rows += self.draws(max(count - len(rows), 20 if attempt else 0), longest, generator)
            if len(rows) >= count:
                return rows[:count]
        compiled = self._compiled
        for row in self._unchecked(count - len(rows), longest, generator) or [
            compiled.alphabet.row([])
        ]:
            repaired = derive(compiled, row, [self._column], math.inf)
            if repaired and len(repaired.symbols) <= (math.inf if longest is None else longest):
                rows.append(compiled.alphabet.row(repaired.symbols))
        if not rows:
            limit = "" if longest is None else f" of up to {longest} symbols"
            raise RecogError(f'Found no string{limit} in "{compiled.labels[self._column]}".')
        return (rows + generator.choices(rows, k=count))[:count]

    def _unchecked(self, count: int, longest: float | None, generator: random.Random) -> list[Any]:
        shortest = self._compiled.grammar.shortest[self._root]
        longest = min(shortest, MAX_SAMPLED_LENGTH) + SPARE_LENGTH if longest is None else longest
        if shortest > longest:
            return []
        drawn = (self._draw(longest, generator) for _ in range(count))
        return [self._compiled.alphabet.row(symbols) for symbols in drawn if symbols is not None]

    def _draw(self, longest: float, generator: random.Random) -> list[str] | None:
        symbols: list[str] = []
        pending = [self._root]
        for _ in range(int(20 * longest) + 1000):
            outcomes, running = self._choices[pending.pop()]
            outcome = outcomes[
                bisect(running, generator.random() * running[-1], 0, len(running) - 1)
            ]
            if isinstance(outcome, str):
                symbols.append(outcome)
            else:
                pending += outcome
            if len(symbols) > longest or len(pending) > 2 * longest + 1000:
                break
            if not pending:
                return symbols
        return None

    def _allowed(self, rows: list[Any]) -> list[Any]:
        compiled = self._compiled
        if self._column not in compiled.conditioned:
            return rows
        engine = compiled.built(distances, 0)
        units, _ = Rows(rows, compiled.tokens).run(engine, compiled.alphabet)
        return list(itertools.compress(rows, units[:, self._column] == 0))
