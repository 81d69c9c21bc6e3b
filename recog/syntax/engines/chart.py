"""Any context-free class: the chart of Cocke, Younger and Kasami, over any semiring.

A chart holds, for each symbol, an array of (span length, start, row). With edit costs it is the
error-correcting parser of Aho and Peterson (1972).
"""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import LimitError
from recog.syntax.costs import Costs
from recog.syntax.engines.cells import Cells
from recog.syntax.productions import Production, Productions, binarised
from recog.syntax.semirings import MATCH, Semiring, closure_steps

#: Limits for one row: the size of its chart, the bytes that filling it reads, and array calls.
MAX_CHART_BYTES = 350e6
MAX_CHART_WORK = 1e11
MAX_CHART_CALLS = 5e6
MAX_UNARY_STEPS = 200_000

#: Rows are charted together until a cell has this many bytes, or the chart has that many.
CELL_BYTES, BLOCK_BYTES = 256, 48e6


class Chart:
    """Gives the value of rows under some classes. With `costs`, the ring is theirs.

    Attributes
    ----------
    grammar : the productions, with at most two symbols in each
    empty : each symbol's value for the empty span
    ways : each production, with its head and its value
    pairs : the head, both symbols and the value of those that have two
    steps : how values pass between symbols over one span, as `closure_steps` gives them
    """

    def __init__(
        self, grammar: Productions, roots: Sequence[int], ring: Semiring, costs: Costs | None = None
    ) -> None:
        self.ring, self._costs = ring, costs
        self._deletes = costs.most(costs.delete) if costs else 0
        self.grammar = grammar = binarised(grammar, roots, self._deletes > 0)
        self.empty = grammar.solve(ring, self._inserted)
        self._symbols = grammar.under(roots)
        self._leaves = {leaf: self._read(leaf) for leaf in self._symbols if leaf in grammar.leaves}
        self.ways = [
            (symbol, production, ring.weigh(production.weight))
            for symbol in self._symbols
            if symbol not in grammar.leaves
            for production in grammar.of[symbol]
        ]
        self.pairs = [(head, *way.body, value) for head, way, value in self.ways if way.body[1:]]
        self._spans = {symbol: self._span(symbol) for symbol in self._symbols}
        self._stretching = [s for s in self._symbols if self._deletes and self.is_loose(s)]
        self.steps: list[tuple[int, int, Any]] = []
        for step in closure_steps(self._flows(), ring):
            self.steps.append(step)
            if len(self.steps) > MAX_UNARY_STEPS + len(self.ways):
                raise LimitError("The grammar has too many mutually recursive rules for the chart.")

    def is_loose(self, symbol: int) -> bool:
        """Whether a symbol may stretch over stray symbols."""
        return not (symbol in self.grammar.leaves or self.grammar.symbols[symbol].exact)

    def _inserted(self, leaf: int) -> Any:
        editable = self._costs and not self.grammar.symbols[leaf].exact
        return self._costs.insert if self._costs and editable else self.ring.zero

    def _read(self, leaf: int) -> Array:
        """Return a leaf's value for each code."""
        chances, n_codes = self.grammar.leaves[leaf], self.grammar.n_codes
        if self._costs:
            return self._costs.misses(chances, self.grammar.symbols[leaf].exact, n_codes)
        values = np.full(n_codes + 1, self.ring.zero, self.ring.dtype)
        values[list(chances)] = list(map(self.ring.weigh, chances.values()))
        return values

    def _span(self, symbol: int) -> tuple[float, float]:
        """Return the least and most symbols of a row that a symbol can cover, but never none."""
        least, most = self.grammar.shortest[symbol], self.grammar.longest[symbol]
        if self._costs and self.is_loose(symbol):
            least, most = least - self._costs.most(self._costs.insert), most + self._deletes
        return max(least, 1), most

    def _flows(self) -> dict[int, dict[int, Any]]:
        ring = self.ring
        flows: dict[int, dict[int, Any]] = {}
        for head, (body, *_), weight in self.ways:
            for place, child in enumerate(body):
                value = ring.multiply(weight, self.empty[body[1 - place]]) if body[1:] else weight
                if value != ring.zero:
                    flow = flows.setdefault(head, {})
                    flow[child] = ring.add(flow.get(child, ring.zero), value)
        return flows

    @cached_property
    def _bounds(self) -> tuple[Array, Array, Array]:
        index = {symbol: place for place, symbol in enumerate(self._spans)}
        parts = np.array([(index[b], index[c]) for _, b, c, _ in self.pairs], np.intp)
        least, most = np.array(list(self._spans.values()), float).T
        return least, most, parts.reshape(-1, 2)

    def demands(self, size: int, longest: int) -> tuple[float, float, float]:
        """Return the bytes held, bytes read and calls made, for spans up to `longest` in a row."""
        least, most, parts = self._bounds
        heights = np.maximum(np.minimum(most, longest) - least + 1, 0)
        cell = np.dtype(self.ring.dtype).itemsize * (size + 1)
        splits = heights[parts].prod(axis=1).sum() / (6 if longest == size else 2)
        scratch = longest if splits > longest else 0
        calls = longest * (len(self.pairs) + len(self.steps)) / 10 + heights.sum() * 4
        return float((heights.sum() + scratch) * cell), float(splits * cell), float(calls)

    @property
    def cubic(self) -> bool:
        """Whether some production has two parts that may both be of any length."""
        _, most, parts = self._bounds
        return bool(np.isinf(most)[parts].all(axis=1).any())

    def fits(self, size: int, longest: int) -> bool:
        """Whether one row is within the limits."""
        held, read, calls = self.demands(size, longest)
        return held <= MAX_CHART_BYTES and read <= MAX_CHART_WORK and calls <= MAX_CHART_CALLS

    @cached_property
    def longest_row(self) -> int:
        """The most symbols that a row may have."""
        return bisect_right(range(1, 10**7), False, key=lambda size: not self.fits(size, size))

    def check_length(self, size: int) -> None:
        """Refuse a row that is over the limit."""
        if size > self.longest_row:
            raise LimitError(
                f"A row has {size:,} symbols, but the limit is {self.longest_row:,} for this "
                "grammar, which needs the chart parser. Regular and deterministic classes have "
                "no limit."
            )

    def __call__(self, codes: Array, lengths: Array) -> Array:
        """Return the (rows, classes) values of a padded block."""
        roots, ring = self.grammar.roots, self.ring
        values = np.full((len(codes), len(roots)), ring.zero, ring.dtype)
        values[lengths == 0] = [self.empty[root] for root in roots]
        for rows in self.batches(lengths):
            own = lengths[rows]
            chart = self.fill(codes[rows, : own.max()].T)
            for column, cells in enumerate(chart[root] for root in roots):
                lanes = np.flatnonzero((own >= cells.least) & (own <= cells.most))
                whole = self.unpacked(cells.values[:, 0])
                values[rows[lanes], column] = whole[own[lanes] - cells.least, lanes]
        return values

    def batches(self, lengths: Array) -> Iterator[Array]:
        """Yield rows to chart together, leaving out those that no class is as long or short as."""
        spans = [self._spans[root] for root in self.grammar.roots]
        possible = np.any([(lengths >= least) & (lengths <= most) for least, most in spans], axis=0)
        rows = np.flatnonzero(possible)
        rows = rows[np.argsort(-lengths[rows], kind="stable")]
        while len(rows):
            self.check_length(size := int(lengths[rows[0]]))
            yield rows[: (count := self.lanes(size, size))]
            rows = rows[count:]

    def lanes(self, size: int, longest: int) -> int:
        """Return how many rows to chart together."""
        lanes = CELL_BYTES // np.dtype(self.ring.dtype).itemsize * max(1, 64 // size)
        lanes = max(1, min(lanes, int(BLOCK_BYTES // self.demands(size, longest)[0])))
        return lanes * 8 if self.ring is MATCH else lanes

    @property
    def widest(self) -> float:
        """The most symbols that the first class can cover."""
        return max(self._spans[self.grammar.roots[0]][1], 1)

    def unpacked(self, values: Array) -> Array:
        """Return cells with one lane for each row, where they held eight."""
        return np.unpackbits(values, axis=-1) if self.ring is MATCH else values

    def blank(self, size: int, lanes: int, longest: int) -> dict[int, Cells]:
        """Return a chart with nothing in it."""
        return {
            symbol: Cells(
                int(min(least, longest + 1)), int(min(most, longest)), size, lanes, self.ring
            )
            for symbol, (least, most) in self._spans.items()
        }

    def fill(self, codes: Array, longest: int | None = None) -> dict[int, Cells]:
        """Return the chart of (size, rows) codes, for spans of up to `longest` symbols."""
        ring, (size, rows) = self.ring, codes.shape
        longest = min(size, longest or size)
        chart = self.blank(size, math.ceil(rows / 8) if ring is MATCH else rows, longest)
        codes = np.ascontiguousarray(codes, np.intp)
        for leaf, values in self._leaves.items():
            read = values.take(codes)
            chart[leaf][1][:] = np.packbits(read, axis=1) if ring is MATCH else read
        pairs = [(chart[head], chart[b], chart[c], value) for head, b, c, value in self.pairs]
        steps = [(chart[head], chart[child], value) for head, child, value in self.steps]
        for length in range(1, longest + 1):
            for symbol in self._stretching:
                self._stretch(chart[symbol], self.empty[symbol], length)
            for head, left, right, value in pairs:
                if length in head and (parts := left.split(right, length)):
                    self.gain(head[length], ring.dot(*parts), value)
            self.close(steps, length)
        return chart

    def close(self, steps: Sequence[tuple[Cells, Cells, Any]], length: int) -> None:
        """Pass values between symbols that cover the same spans."""
        for head, child, value in steps:
            if head.least <= length <= head.most and child.least <= length <= child.most:
                if head is child:
                    self.ring.times(head[length], value, out=head[length])
                else:
                    self.gain(head[length], child[length], value)

    def gain(self, cells: Array, values: Array, factor: Any) -> None:
        """Add `values` times `factor` to some cells."""
        ring = self.ring
        ring.plus(cells, values if factor == ring.one else ring.times(values, factor), out=cells)

    def _stretch(self, cells: Cells, empty: int, length: int) -> None:
        """Let a symbol cover one more symbol at either end, by deleting it."""
        assert self._costs
        if length == 1 and 1 in cells:
            cells[1][:] = self.ring.multiply(empty, self._costs.delete)
        elif length in cells and length - 1 in cells:
            shorter = cells[length - 1]
            self.gain(cells[length], np.minimum(shorter[:-1], shorter[1:]), self._costs.delete)


class Span(NamedTuple):
    """A symbol over part of a row."""

    symbol: int
    start: int
    length: int


class RowChart:
    """The chart of one row, to be followed down from the top."""

    def __init__(self, chart: Chart, codes: Sequence[int]) -> None:
        chart.check_length(len(codes))
        self.chart, self.whole = chart, Span(chart.grammar.roots[0], 0, len(codes))
        self._cells = chart.fill(np.array(codes)[:, None]) if codes else {}

    def __getitem__(self, span: Span) -> Any:
        symbol, start, length = span
        if not length:
            return self.chart.empty[symbol]
        return self._cells[symbol].at(start, length, self.chart.ring.zero)

    def ways(self, span: Span) -> Iterator[tuple[Production, list[Span]]]:
        """Yield each production of a span's symbol, with each division of the span among it."""
        symbol, start, length = span
        for way in self.chart.grammar.of[symbol]:
            if len(way.body) == 2:
                left, right = way.body
                for cut in range(length + 1):
                    yield way, [Span(left, start, cut), Span(right, start + cut, length - cut)]
            elif way.body or not length:
                yield way, [Span(child, start, length) for child in way.body]
