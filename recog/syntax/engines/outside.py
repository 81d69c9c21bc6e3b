"""How often each production is expected to be used: the chart, run backwards."""

from collections import defaultdict
from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.syntax.engines.cells import Cells
from recog.syntax.engines.chart import Chart
from recog.syntax.productions import Productions
from recog.syntax.semirings import LOG_TOTAL, SAFE_LOG, TOTAL


def expected_counts(
    grammar: Productions, root: int, codes: Array, lengths: Array, counts: defaultdict[Any, float]
) -> float:
    """Add each alternative's expected uses to `counts`, and return the rows' log probability."""
    plain = Chart(grammar, [root], TOTAL)
    #: How much the log probability rises with each symbol's value for the empty span.
    emptied: defaultdict[int, float] = defaultdict(float)
    total = 0.0
    if plain.empty[root] and (n_empty := int((lengths == 0).sum())):
        emptied[root], total = n_empty / plain.empty[root], n_empty * np.log(plain.empty[root])
    with np.errstate(divide="ignore", under="ignore"):
        for rows in plain.batches(lengths):
            block = (codes[rows, : lengths[rows].max()], lengths[rows])
            sweep = _Sweep(plain, *block)
            if sweep.logs.min() < SAFE_LOG / 2:
                sweep = _Sweep(Chart(grammar, [root], LOG_TOTAL), *block)
            sweep.count(plain, counts, emptied)
            total += sweep.logs[sweep.logs > -np.inf].sum()
    for head, child, value in reversed(plain.steps):
        emptied[child] = value * emptied[head] + (emptied[child] if head != child else 0)
    for head, way, weight in plain.ways:
        counts[way.alternative] += (
            emptied[head] * weight * np.prod([plain.empty[c] for c in way.body])
        )
    return float(total)


class _Sweep:
    """The inside chart of some rows, and their outside chart divided by each row's probability."""

    def __init__(self, chart: Chart, codes: Array, lengths: Array) -> None:
        self._chart, self._size = chart, codes.shape[1]
        self._inside = chart.fill(codes.T)
        self._outside = chart.blank(self._size, len(codes), self._size)
        root = chart.grammar.roots[0]
        whole = (lengths - self._inside[root].least, 0, np.arange(len(codes)))
        values = self._inside[root].values[whole]
        self.logs = np.log(values) if chart.ring is TOTAL else values
        seeds = np.where(self.logs > -np.inf, -self.logs, -np.inf)
        self._seeds = (root, whole, seeds)

    def count(
        self, plain: Chart, counts: defaultdict[Any, float], emptied: defaultdict[int, float]
    ) -> None:
        """Count the uses of productions over spans that are not empty."""
        chart, outside = self._chart, self._outside
        root, whole, seeds = self._seeds
        outside[root].values[whole] = np.exp(seeds) if chart.ring is TOTAL else seeds
        steps = [(outside[child], outside[head], value) for head, child, value in chart.steps[::-1]]
        pairs = [(head, way, value) for head, way, value in chart.ways if len(way.body) == 2]
        for length in range(self._size, 0, -1):
            chart.close(steps, length)
            for head, way, value in pairs:
                if length in outside[head]:
                    above = chart.ring.times(outside[head][length], value)
                    counts[way.alternative] += self._descend(above, way.body, length)
        for head, way, weight in plain.ways:
            for place, child in enumerate(way.body):
                other = way.body[1 - place] if len(way.body) == 2 else None
                if other is None or plain.empty[other]:
                    used = weight * self._overlap(outside[head], self._inside[child])
                    counts[way.alternative] += used if other is None else used * plain.empty[other]
                    if other is not None:
                        emptied[other] += used

    def _descend(self, above: Array, body: tuple[int, ...], length: int) -> float:
        """Pass outside values to both parts of spans of one length, and return their count."""
        ring, (left, right) = self._chart.ring, body
        inner = self._inside[left].split(self._inside[right], length)
        outer = self._outside[left].split(self._outside[right], length)
        if not (inner and outer):
            return 0.0
        for cells, sibling in zip(outer, inner[::-1], strict=True):
            ring.plus(cells, ring.times(sibling, above), out=cells)
        return self._sum(ring.times(ring.dot(*inner), above))

    def _overlap(self, outside: Cells, inside: Cells) -> float:
        least, most = max(outside.least, inside.least), min(outside.most, inside.most)
        if least > most:
            return 0.0
        both = (
            each.values[least - each.least : most - each.least + 1] for each in (outside, inside)
        )
        return self._sum(self._chart.ring.times(*both))

    def _sum(self, values: Array) -> float:
        return float((values if self._chart.ring is TOTAL else np.exp(values)).sum())
