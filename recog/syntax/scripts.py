"""Repairs read from the tables of the engines for blocks, for rows far from the grammar."""

from collections.abc import Iterator, Sequence

from recog.syntax.compiled import Compiled
from recog.syntax.costs import Costs, Read
from recog.syntax.engines.chart import Chart, RowChart, Span
from recog.syntax.engines.tracing import Tracer, build_tracer
from recog.syntax.measures import chart_of


def cheapest_script(compiled: Compiled, codes: list[int], column: int, costs: Costs) -> list[Read]:
    """Return the cheapest repair of a row that is within reach of a class."""
    tracer = compiled.built(_tracer, column, costs.reach)
    if tracer and tracer.fits(len(codes)):
        return tracer.script(codes)
    return list(_ChartTrace(compiled.built(chart_of, column, costs.reach), codes, costs).script())


def _tracer(compiled: Compiled, column: int, reach: float) -> Tracer | None:
    grammar = compiled.grammar
    return build_tracer(grammar, grammar.roots[column], {}, 0, compiled.costs(reach))


class _ChartTrace:
    """Follows one row's least cost down through its chart."""

    def __init__(self, chart: Chart, codes: list[int], costs: Costs) -> None:
        self._chart, self._codes, self._costs = chart, codes, costs
        self._values = RowChart(chart, codes)

    def script(self) -> Iterator[Read]:
        """Yield the repair from left to right."""
        grammar, codes = self._chart.grammar, self._codes
        pending: list[Span | Read] = [self._values.whole]
        while pending:
            if isinstance(span := pending.pop(), Read):
                yield span
            elif not self._cost(span):
                yield from (Read("", code, 0) for code in codes[span.start :][: span.length])
            elif span.symbol in grammar.leaves:
                found = codes[span.start] if span.length else None
                yield self._costs.read(grammar.leaves[span.symbol], found)
            else:
                pending += reversed(self._simpler(span))

    def _cost(self, part: Span | Read) -> int:
        return part.cost if isinstance(part, Read) else int(self._values[part])

    def _simpler(self, span: Span) -> Sequence[Span | Read]:
        """Return parts that cost as much as a span, each of them shorter, cheaper or a leaf.

        A part that is none of these is as good as the span itself, and its ways are tried in turn.
        """
        cost, equals = self._cost(span), [span]
        for whole in equals:
            for parts in self._ways(whole):
                if sum(map(self._cost, parts)) == cost:
                    same = [
                        part
                        for part in parts
                        if isinstance(part, Span) and part[1:] == span[1:]
                        if self._cost(part) == cost
                        and part.symbol not in self._chart.grammar.leaves
                    ]
                    if not same:
                        return parts
                    equals += [part for part in same if part not in equals]
        raise AssertionError("every cost in a chart has a derivation")

    def _ways(self, span: Span) -> Iterator[Sequence[Span | Read]]:
        symbol, start, length = span
        yield from (parts for _, parts in self._values.ways(span))
        if length and self._chart.is_loose(symbol):
            first, last = (
                Read("delete", self._codes[at], self._costs.delete)
                for at in (start, start + length - 1)
            )
            yield [first, Span(symbol, start + 1, length - 1)]
            yield [Span(symbol, start, length - 1), last]
