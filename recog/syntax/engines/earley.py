"""The best derivation of one row: Earley's parser, cheapest item first (Knuth, 1977).

It serves every kind of class, and it alone knows length conditions: items carry the lengths of
the repaired string's parts.
"""

import heapq
import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from recog.core.errors import LimitError
from recog.syntax.costs import Costs, Read
from recog.syntax.productions import Production, Productions

#: The items that one search may try, beyond `ITEMS_PER_SYMBOL` for each symbol of the row.
MAX_ITEMS = 600_000
ITEMS_PER_SYMBOL = 20
MAX_PARSED_LENGTH = 200_000

GOAL = -1
#: The loss of a choice whose probability is 0.
IMPOSSIBLE = 1e9


@dataclass(slots=True, eq=False)
class Dot:
    """A place in a production.

    Attributes
    ----------
    symbol, onward : what comes next, and the place after it; `onward` is None at the end
    viable : the codes that can come next, as bits
    loose : whether a stray symbol may be deleted here
    measured : whether a condition needs the length of what the head derives
    """

    head: int
    production: Production
    symbol: int
    onward: "Dot | None"
    viable: int
    loose: bool
    measured: bool


#: Cost, minus log probability, minus the end, a serial number, dot, start, lengths of the parts,
#: the item before, and what came between them: a finished item or a Read. Tuples order the heap.
Item: TypeAlias = tuple[int, float, int, int, Dot, int, tuple[int, ...], Any, Any]


class Earley:
    """A grammar's productions, prepared for searching. Unless `weighted`, weights are ignored."""

    def __init__(self, grammar: Productions, weighted: bool) -> None:
        self.grammar, self.end, self._weighted = grammar, 1 << grammar.n_codes, weighted
        symbols = [s for s in grammar.under(grammar.roots) if s not in grammar.leaves]
        conditioned = filter(grammar.has_condition, symbols)
        self._measured = set(grammar.under(c for s in conditioned for c in grammar.children(s)))
        self._follow = self._follow_sets(symbols)
        self._starts: dict[int, list[tuple[Dot, float]]] = {}

    def _follow_sets(self, symbols: list[int]) -> dict[int, int]:
        grammar = self.grammar
        follow = dict.fromkeys(symbols, 0) | dict.fromkeys(grammar.roots, self.end)
        pending = dict.fromkeys(reversed(symbols))
        while pending:
            head, _ = pending.popitem()
            for production in grammar.of[head]:
                ahead = follow[head]
                for child in reversed(production.body):
                    if ahead & ~follow.get(child, -1):
                        follow[child] |= ahead
                        pending[child] = None
                    ahead = grammar.first[child] | (0 if grammar.shortest[child] else ahead)
        return follow

    def starts(self, symbol: int) -> list[tuple[Dot, float]]:
        """Return the start of each production of a symbol, with minus its log probability."""
        if symbol not in self._starts:
            exact = self.grammar.symbols[symbol].exact
            self._starts[symbol] = [
                (self.dots(symbol, production, exact), self.loss(production.weight))
                for production in self.grammar.of[symbol]
            ]
        return self._starts[symbol]

    def dots(self, head: int, production: Production, exact: bool) -> Dot:
        """Return the first place in a production, from which the others are reached."""
        grammar, ahead = self.grammar, self._follow.get(head, self.end)
        measured = head in self._measured and grammar.symbols[head].kind != "ignored"
        dot = Dot(head, production, -1, None, ahead, head == GOAL and not exact, measured)
        for child in reversed(production.body):
            ahead = grammar.first[child] | (0 if grammar.shortest[child] else ahead)
            loose = not exact and (child in grammar.leaves or grammar.symbols[child].exact)
            dot = Dot(head, production, child, dot, ahead, loose, measured)
        return dot

    def nearest(
        self,
        rows: Sequence[Sequence[int]],
        roots: Sequence[int],
        costs: Costs,
        bound: int = 0,
        allowance: int = MAX_ITEMS,
    ) -> tuple[int, Item] | None:
        """Return which of some rows has the best derivation within reach, and that derivation.

        The search starts with `bound` on the cost, and raises it: a low bound prunes the most.
        """
        allowance += ITEMS_PER_SYMBOL * sum(map(len, rows))
        while True:
            found, pruned = [], False
            for index, codes in enumerate(rows):
                search = Search(self, codes, costs, bound, allowance)
                if item := search.run(roots):
                    found.append((index, item))
                allowance, pruned = search.allowance, pruned or search.pruned
            if found or not pruned:
                return min(found, key=lambda each: each[1][:2], default=None)
            bound = min(max(bound + costs.cheapest, bound * 3 // 2), costs.far - 1)

    def obstacle(self, codes: Sequence[int], roots: Sequence[int], costs: Costs) -> tuple[int, int]:
        """Return where exact parsing of a row stops, and the codes that could stand there."""
        allowance = MAX_ITEMS + ITEMS_PER_SYMBOL * len(codes)
        (first := Search(self, codes, costs, 0, allowance)).run(roots)
        (second := Search(self, codes, costs, 0, allowance, first.furthest)).run(roots)
        return first.furthest, second.expected

    def loss(self, probability: float) -> float:
        """Return minus the log of a probability, kept finite so that it can be subtracted."""
        if not self._weighted:
            return 0.0
        return -math.log(probability) if probability > 0 else IMPOSSIBLE


class Search:
    """One search of one row, for derivations that cost at most `bound`.

    Attributes
    ----------
    allowance : how many more items it may try
    pruned : whether a higher bound might find more
    furthest : the most symbols that any item has read
    expected : the codes that could stand at `blind`, a place at which there is no looking ahead
    """

    def __init__(
        self, parser: Earley, codes: Sequence[int], costs: Costs, bound: int, allowance: int,
        blind: int = -1,
    ) -> None:  # fmt: skip
        if len(codes) > MAX_PARSED_LENGTH:
            raise LimitError(f"A row to be parsed may have up to {MAX_PARSED_LENGTH:,} symbols.")
        self.pruned, self.furthest, self.expected = False, 0, 0
        self._parser, self._codes, self._costs, self._bound = parser, codes, costs, bound
        self._blind, self.allowance = blind, allowance
        self._bits = [1 << code for code in codes] + [parser.end]
        if blind >= 0:
            self._bits[blind] = -1
        self._agenda: list[Item] = []
        self._serial = itertools.count()
        self._best: dict[Any, tuple[int, float]] = {}
        #: For a symbol at a place: the items that wait for it, and its derivations from there.
        self._calls: dict[tuple[int, int], tuple[list[Item], dict[tuple[int, int], Item]]] = {}
        self._reads: dict[tuple[int, int], list[tuple[Read, int, float]]] = {}

    def run(self, roots: Iterable[int]) -> Item | None:
        """Return the finished item of the best derivation from any root."""
        grammar, size = self._parser.grammar, len(self._codes)
        for root in roots:
            dot = self._parser.dots(GOAL, Production((root,)), grammar.symbols[root].exact)
            self._push(0, 0.0, 0, dot, 0, (), None, None)
        while self._agenda:
            item = heapq.heappop(self._agenda)
            cost, loss, place, _, dot, start, lengths, _, _ = item
            if self._best[dot, start, -place, lengths] != (cost, loss):
                continue
            if dot.symbol in grammar.leaves:
                self._scan(item)
            elif dot.onward:
                self._predict(item)
            elif dot.head != GOAL:
                self._complete(item)
            elif -place == size:
                return item
            elif -place == self._blind:
                self.expected |= self._parser.end
            if dot.loose and -place < size:
                self._delete(item)
            if self.allowance < 0:
                raise LimitError(
                    f"Parsing a row of {size:,} symbols is over the limit of {MAX_ITEMS:,} steps: "
                    "it is far from the grammar, or has very many derivations."
                )
        return None

    def _push(
        self, cost: int, loss: float, place: int, dot: Dot, start: int,
        lengths: tuple[int, ...], before: Item | None, between: Any,
    ) -> None:  # fmt: skip
        self.allowance -= 1
        least = cost
        if not dot.viable & self._bits[place]:
            self.furthest = max(self.furthest, place)
            rest = (len(self._codes) - place) * self._costs.delete
            least += rest if dot.viable == self._parser.end else self._costs.cheapest
        if least > self._bound:
            self.pruned |= least < self._costs.far
            return
        key = (dot, start, place, lengths)
        best = self._best.get(key)
        if best is None or cost < best[0] or (cost == best[0] and loss < best[1] - 1e-11):
            self._best[key] = (cost, loss)
            item = (cost, loss, -place, next(self._serial), dot, start, lengths, before, between)
            heapq.heappush(self._agenda, item)

    def _advance(self, item: Item, cost: int, loss: float, end: int, size: int, by: Any) -> None:
        """Move an item's dot over something that ends at `end` and derives `size` symbols."""
        dot, lengths = item[4], item[6]
        if dot.production.parts is not None:
            lengths += (size,)
        elif dot.measured:
            lengths = (sum(lengths) + size,)
        assert dot.onward
        self._push(item[0] + cost, item[1] + loss, end, dot.onward, item[5], lengths, item, by)

    def _delete(self, item: Item) -> None:
        cost, loss, place, _, dot, start, lengths, _, _ = item
        price = self._costs.delete
        if price < self._costs.far:
            read = Read("delete", self._codes[-place], price)
            self._push(cost + price, loss, 1 - place, dot, start, lengths, item, read)

    def _scan(self, item: Item) -> None:
        leaf, place = item[4].symbol, -item[2]
        code = self._codes[place] if place < len(self._codes) else -1
        if place == self._blind:
            self.expected |= self._parser.grammar.first[leaf]
        if (leaf, code) not in self._reads:
            self._reads[leaf, code] = list(self._ways_to_read(leaf, code))
        for read, taken, loss in self._reads[leaf, code]:
            self._advance(item, read.cost, loss, place + taken, 1, read)

    def _ways_to_read(self, leaf: int, code: int) -> Iterable[tuple[Read, int, float]]:
        """Yield each way past a leaf, with the symbols that it takes and its loss."""
        grammar, costs = self._parser.grammar, self._costs
        chances = grammar.leaves[leaf]
        editable = not (grammar.symbols[leaf].exact or costs.exact)
        if code in chances or (editable and code >= 0):
            read = costs.read(chances, code)
            yield read, 1, self._parser.loss(chances[read.code])
        if editable:
            read = costs.read(chances, None)
            yield read, 0, self._parser.loss(chances[read.code])

    def _predict(self, item: Item) -> None:
        cost, loss, place, _, dot, _, _, _, _ = item
        call = self._calls.get((dot.symbol, -place))
        if call is None:
            self._calls[dot.symbol, -place] = ([item], {})
            self._begin(dot.symbol, cost, loss, -place)
            return
        waiting, finished = call
        waiting.append(item)
        # Items count their cost from the start of the row, by way of the first caller.
        for (end, size), done in finished.items():
            self._advance(item, done[0] - waiting[0][0], done[1] - waiting[0][1], end, size, done)

    def _begin(self, symbol: int, cost: int, loss: float, place: int) -> None:
        starts = self._parser.starts(symbol)
        if cost + self._costs.cheapest > self._bound:
            # `_push` would drop the others too, but learned rules have dozens of them.
            bit, self.furthest = self._bits[place], max(self.furthest, place)
            starts = [start for start in starts if start[0].viable & bit]
            self.pruned |= cost + self._costs.cheapest < self._costs.far
        for first, own in starts:
            self._push(cost, loss + own, place, first, place, (), None, None)

    def _complete(self, done: Item) -> None:
        cost, loss, place, _, dot, start, lengths, _, _ = done
        waiting, finished = self._calls[dot.head, start]
        size = sum(lengths) if dot.measured else 0
        if (-place, size) in finished:
            return
        if dot.production.parts is not None:
            self.allowance -= 10  # Testing a condition takes as long as so many items.
            if not _meets(dot, lengths):
                return
        finished[-place, size] = done
        cost, loss = cost - waiting[0][0], loss - waiting[0][1]
        for item in waiting:
            self._advance(item, cost, loss, -place, size, done)


@lru_cache(maxsize=65536)
def _meets(dot: Dot, lengths: tuple[int, ...]) -> bool:
    return bool(dot.production.allows(lengths))
