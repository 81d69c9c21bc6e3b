"""Spotting classes inside long rows, exactly or within an edit distance."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from recog.core.arrays import Array
from recog.core.errors import LimitError
from recog.syntax.compiled import Compiled
from recog.syntax.constraints import Conditions
from recog.syntax.engines.chart import Chart
from recog.syntax.engines.scanning import Scanner
from recog.syntax.measures import chart_of
from recog.syntax.rows import Encoded, Rows, padded
from recog.syntax.scoring import Scorer
from recog.syntax.semirings import MATCH

#: From starts, the limits that their matches must not pass, and a cost, to the longest ends.
Extend: TypeAlias = Callable[[Array, Array, int], Array]


class Match(NamedTuple):
    """A class found at `text[start:end]`."""

    label: Any
    start: int
    end: int
    distance: float


def find(scorer: Scorer, rows: Rows, max_length: int | None) -> dict[str, Array]:
    """Return the columns row, label (as the number of a root), start, end and distance."""
    compiled = scorer.compiled(rows.tokens)
    found, miscased = [np.zeros((5, 0), np.intp)], False
    for first, encoded in rows.encoded(compiled.alphabet):
        miscased |= encoded.miscased
        for column in range(len(compiled.labels)):
            row, start, end, cost = _find_class(compiled, column, encoded, max_length)
            found.append(np.array([row + first, np.full(len(row), column), start, end, cost]))
    table = np.hstack(found)
    row, label, start, end, cost = table[:, np.lexsort(table[[1, 3, 2, 0]])]
    distance = compiled.costs(compiled.options.max_edits).values(cost)
    if miscased and scorer.options.ignore_case is None:
        folded = find(scorer.folded, rows, max_length)
        counts = [np.bincount(each, minlength=len(rows.cells)) for each in (folded["row"], row)]
        scorer.complain_of_case(rows, np.flatnonzero(counts[0] > counts[1]), strict=False)
    return {"row": row, "label": label, "start": start, "end": end, "distance": distance}


def texts(rows: Rows, found: dict[str, Array]) -> Array:
    """Return the text of each match. Tokens are joined by spaces."""
    indices, starts, ends = (found[name].tolist() for name in ("row", "start", "end"))
    symbols = {index: rows.symbols(index) for index in set(indices)}
    parts = [symbols[i][start:end] for i, start, end in zip(indices, starts, ends, strict=True)]
    return np.array(list(map(" ".join, parts)) if rows.tokens else parts, dtype=object)


def _find_class(
    compiled: Compiled, column: int, encoded: Encoded, max_length: int | None
) -> tuple[Array, Array, Array, Array]:
    """Search some rows as one text, in which the code for the end of a row parts them."""
    codes, lengths, _ = encoded
    if len(lengths) > 1:
        codes = np.insert(codes, lengths.cumsum()[:-1], compiled.alphabet.size)
    row_ends = (lengths + 1).cumsum() - 1
    longest = min(max_length or len(codes), int(lengths.max()))
    extend: Extend
    if not longest:
        return (np.zeros(0, np.intp),) * 4
    if scanner := compiled.built(_scanner, column):
        starts, costs = scanner.starts(codes)
        extend = partial(scanner.ends, codes)
    else:
        starts, costs, extend = _charted(compiled, column, codes, row_ends, longest)
    limits = np.minimum(row_ends[row_ends.searchsorted(starts)], starts + longest)
    start, end, cost = _apart(starts, costs, limits, extend)
    row = row_ends.searchsorted(start)
    offset = (row_ends - lengths)[row]
    return row, start - offset, end - offset, cost


def _scanner(compiled: Compiled, column: int) -> Scanner | None:
    nfa = None if column in compiled.conditioned else compiled.nfa(column)
    return Scanner(nfa, compiled.costs(compiled.options.max_edits)) if nfa else None


def _apart(starts: Array, costs: Array, limits: Array, extend: Extend) -> Array:
    """Return (3, matches) starts, ends and costs that do not overlap, the cheapest chosen first."""
    chosen = np.zeros((3, 0), np.intp)
    for cost in np.unique(costs).tolist():
        own, bounds = starts[costs == cost], limits[costs == cost]
        following = chosen[1].searchsorted(own, side="right")
        bounds = np.minimum(bounds, np.append(chosen[0], np.iinfo(np.intp).max)[following])
        spans = list(_leftmost(own[own < bounds], bounds[own < bounds], cost, extend))
        chosen = np.hstack([chosen, np.array(spans, np.intp).reshape(-1, 3).T])
        chosen = chosen[:, chosen[0].argsort()]
    return chosen


def _leftmost(
    starts: Array, limits: Array, cost: int, extend: Extend
) -> Iterator[tuple[int, int, int]]:
    """Yield matches from left to right. Batches stay small while most starts are passed over."""
    done, count = 0, 1
    while done < len(starts):
        batch = starts[done : done + count]
        places, ends = batch.tolist(), extend(batch, limits[done : done + count], cost).tolist()
        index = used = 0
        while index < len(places):
            start, end, used = places[index], ends[index], used + 1
            if end > start:
                yield start, end, cost
            index = bisect_left(places, end, index + 1)
        done = max(done + count, int(starts.searchsorted(end)))
        count = min(8 * used, 65536)


def _charted(
    compiled: Compiled, column: int, codes: Array, row_ends: Array, longest: int
) -> tuple[Array, Array, Extend]:
    """Return the starts and costs of a context-free class's matches, and how to extend them."""
    chart = compiled.built(chart_of, column, compiled.options.max_edits)
    longest = int(min(longest, chart.widest))
    size = min(len(codes), max(3 * longest, 256))
    if not chart.fits(size, longest):
        raise LimitError(
            f'"{compiled.labels[column]}" needs the chart parser, which cannot look for matches of '
            f"up to {longest:,} symbols. Give a smaller max_length, such as 200."
        )
    parts = [np.zeros((3, 0), np.intp)]
    for spans in _spans(chart, codes, size, longest):
        spans = spans[:, spans[1] <= row_ends[row_ends.searchsorted(spans[0])]]
        if column in compiled.conditioned and spans.size:
            spans = _meeting_conditions(compiled, column, codes, spans)
        spans = spans[:, np.lexsort(spans[[1, 2, 0]])]
        parts.append(spans[:, spans[2] == spans[2][spans[0].searchsorted(spans[0])]])
    starts, ends, costs = np.hstack(parts)
    keys = starts * (longest + 1) + ends - starts

    def extend(some: Array, limits: Array, _: int) -> Array:
        last = keys.searchsorted(some * (longest + 1) + np.minimum(limits - some, longest), "right")
        return np.where((last > 0) & (starts[last - 1] == some), ends[last - 1], some)

    distinct, firsts = np.unique(starts, return_index=True)
    return distinct, costs[firsts], extend


def _spans(chart: Chart, codes: Array, size: int, longest: int) -> Iterator[Array]:
    """Yield the (3, spans) starts, ends and costs of all matches, from overlapping windows."""
    ring, step = chart.ring, size if size == len(codes) else size - longest
    text = np.pad(codes, (0, size), constant_values=chart.grammar.n_codes)
    windows = sliding_window_view(text, size)[: len(codes) : step]
    lanes = chart.lanes(size, longest)
    for first in range(0, len(windows), lanes):
        block = windows[first : first + lanes]
        cells = chart.fill(block.T, longest)[chart.grammar.roots[0]]
        values = chart.unpacked(cells.values[:, :step])[..., : len(block)]
        height, place, lane = np.nonzero(values != ring.zero)
        starts = (first + lane) * step + place
        costs = np.zeros(len(starts)) if ring is MATCH else values[height, place, lane]
        spans = np.array([starts, starts + height + cells.least, costs], np.intp)
        yield spans[:, spans[1] <= len(codes)]


def _meeting_conditions(compiled: Compiled, column: int, codes: Array, spans: Array) -> Array:
    conditions = compiled.built(Conditions, column, reach := compiled.options.max_edits)
    text = np.pad(codes, (0, int((spans[1] - spans[0]).max()) + 3))
    for first in range(0, spans.shape[1], 8192):
        starts, ends, costs = spans[:, first : first + 8192]
        block = padded(text, starts, ends - starts, compiled.alphabet.size)
        conditions.enforce(costs, block, ends - starts)
    return np.asarray(spans[:, spans[2] < compiled.costs(reach).far])
