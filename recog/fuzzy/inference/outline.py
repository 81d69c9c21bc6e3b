"""Mamdani inference in general: each row's outline, cut into pieces that are straight or short."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import combinations, pairwise

import numpy as np

from recog.conditions.model import Term
from recog.conditions.operators import AGGREGATORS, T_NORMS
from recog.conditions.shapes import kernel, membership
from recog.core.arrays import Array, in_blocks
from recog.fuzzy.inference import knots
from recog.fuzzy.inference.knots import Span
from recog.fuzzy.model import Output

#: Corners grow with the square of the conclusions that overlap. Past this, they are sampled.
MAX_EXACT_OVERLAP = 12
_DENSITY = 32
_BLOCK_CELLS = 2**15
#: Heights this close to the greatest, relative to it, are the maximum too.
_TOLERANCE = 1e-9
#: The heights of a term at which an implication bends or jumps: the strength, or 1 minus it.
_BENDS = {"min": (False,), "bounded_difference": (True,), "nilpotent_min": (False, True)}


def is_exact(concluded: Sequence[tuple[Term, str]], span: Span, aggregation: str) -> bool:
    """Whether the outline is made of straight lines, with few enough corners to find them all."""
    terms = [term for term, _ in concluded]
    return (
        {implication for _, implication in concluded} in ({"min"}, {"product"})
        and aggregation in ("max", "sum", "bounded_sum")
        and knots.are_straight(terms, span)
        and knots.overlap(terms, span) <= MAX_EXACT_OVERLAP
    )


class Outline:
    """Any defuzzifier, implication and aggregation. `concluded` holds (term, implication)."""

    def __init__(self, output: Output, concluded: Sequence[tuple[Term, str]], span: Span) -> None:
        self._output, self._concluded, self._span = output, concluded, span
        self._terms = terms = list(dict.fromkeys(term for term, _ in concluded))
        self._implications = {implication for _, implication in concluded}
        self._exact = is_exact(concluded, span, output.aggregation)
        self._by_maximum = output.defuzzifier.endswith("maximum")
        if self._exact:
            self._knots = knots.straight_knots(terms, span)
        else:
            self._knots = _with_peaks(terms, knots.fine_knots(terms, span, _DENSITY))
        follows = (
            self._exact
            or self._by_maximum
            or not self._implications.isdisjoint(_BENDS.keys() - {"min"})
        )
        self._slopes = list(self._slopes_to_cut()) if follows else []
        scaled = self._exact and (self._implications, output.aggregation) == ({"product"}, "max")
        self._pairs = list(self._overlaps()) if scaled else []
        fixed = not (self._slopes or self._pairs or self._exact or self._by_maximum)
        self._fixed = self._degrees(knots.gauss_points(self._knots[None])) if fixed else None

    def _slopes_to_cut(self) -> Iterator[tuple[list[int], bool, Array, Array]]:
        """Yield each rising or falling stretch of a term, as heights and positions in that order.

        With it go the strengths at whose level the outline can bend there, and whether that level
        is 1 minus the strength.
        """
        flat = self._exact and self._output.aggregation == "max"
        edges = self._knots if self._exact else knots.fine_knots(self._terms, self._span, 128)
        points = np.repeat(edges, 2)[1:-1]
        if self._exact:
            heights = np.stack(knots.lines(self._terms, edges), axis=2).reshape(-1, len(points))
        else:
            heights = np.array([membership(term, points) for term in self._terms])
        rows = [self._terms.index(term) for term, _ in self._concluded]
        for row, own in enumerate(heights):
            for run in _monotone_runs(own):
                for mirrored in (False, True):
                    levels = [
                        index
                        for index, (_, implication) in enumerate(self._concluded)
                        if mirrored in _BENDS.get(implication, ())
                        and (rows[index] == row or (flat and heights[rows[index], run].any()))
                    ]
                    if levels:
                        yield levels, mirrored, own[run], points[run]

    def _overlaps(self) -> Iterator[tuple[int, int, Array, Array, Array]]:
        """Yield each pair of terms that share a piece, with its knots and their end heights."""
        cuts = knots.corners(self._terms, self._span)
        left, right = knots.lines([term for term, _ in self._concluded], cuts)
        for piece, present in enumerate((left + right > 0).T):
            for first, second in combinations(np.flatnonzero(present).tolist(), 2):
                ends = np.array([left[[first, second], piece], right[[first, second], piece]])
                yield first, second, cuts[piece : piece + 2], ends[:, 0], ends[:, 1]

    def __call__(self, strengths: Array, _: Mapping[str, Array]) -> Array:
        width = len(self._knots) + len(self._pairs) + sum(len(one[0]) for one in self._slopes)
        return in_blocks(self._defuzzified, strengths.T, max(8, _BLOCK_CELLS // width))

    def _defuzzified(self, strengths: Array) -> Array:
        """Return the result for (n, concluded) strengths."""
        edges = self._edges(strengths)
        aggregation, method = self._output.aggregation, self._output.defuzzifier
        if self._exact and aggregation == "bounded_sum":
            total = self._heights(strengths, self._degrees(knots.gauss_points(edges)), "sum")
            edges = _sorted([edges, knots.zero_at(edges, *knots.ends_of(total - 1))])
        if self._by_maximum:
            at_edges, between = (
                self._heights(strengths, self._degrees(points), aggregation)
                for points in (edges, (edges[:, :-1] + edges[:, 1:]) / 2)
            )
            return _of_maximum(method, edges, at_edges, between)
        points = knots.gauss_points(edges)
        heights = self._heights(strengths, self._fixed or self._degrees(points), aggregation)
        return (
            _centroid(edges, points, heights) if method == "centroid" else _bisector(edges, heights)
        )

    def _edges(self, strengths: Array) -> Array:
        """Return (n, pieces + 1) knots, or one row of them where they suit every row."""
        found = [self._knots[None]]
        for levels, mirrored, heights, positions in self._slopes:
            level = 1 - strengths[:, levels] if mirrored else strengths[:, levels]
            found.append(np.interp(level, heights, positions))
        for first, second, ends, ours, theirs in self._pairs:
            gaps = np.outer(ours, strengths[:, first]) - np.outer(theirs, strengths[:, second])
            found.append(knots.zero_at(ends, gaps[0], gaps[1])[:, None])
        return _sorted(found)

    def _degrees(self, points: Array) -> dict[str, Array]:
        degrees = {}
        for term in self._terms:
            function, arguments = kernel(term)
            degree = function(points, *arguments)
            degrees[term.name] = degree if term.height == 1 else degree * term.height
        return degrees

    def _heights(self, strengths: Array, degrees: Mapping[str, Array], aggregation: str) -> Array:
        implied = (
            T_NORMS[implication](strengths[:, index, None], degrees[term.name])
            for index, (term, implication) in enumerate(self._concluded)
        )
        return reduce(lambda total, one: AGGREGATORS[aggregation](total, one, out=total), implied)


def _with_peaks(terms: Sequence[Term], cuts: Array) -> Array:
    """Add the highest point of each term, which for some shapes is no landmark."""
    peaks = []
    for term in terms:
        top = int(membership(term, cuts).argmax())
        near = np.linspace(cuts[max(top - 1, 0)], cuts[min(top + 1, len(cuts) - 1)], 1001)
        if (heights := membership(term, near)).max() > membership(term, cuts[top]) * (
            1 + _TOLERANCE
        ):
            peaks.append(near[heights.argmax()])
    return np.union1d(cuts, peaks)


def _monotone_runs(heights: Array) -> Iterator[Array]:
    """Yield the indices of each stretch that only rises or only falls, from low to high."""
    steps = np.flatnonzero(np.diff(heights))
    rising = np.diff(heights)[steps] > 0
    turns = [0, *(np.flatnonzero(np.diff(rising)) + 1), len(steps)] if len(steps) else []
    for start, stop in pairwise(turns):
        run = np.arange(steps[start], steps[stop - 1] + 2)
        yield run if rising[start] else run[::-1]


def _sorted(parts: Sequence[Array]) -> Array:
    rows = max(map(len, parts))
    edges = np.concatenate([np.broadcast_to(part, (rows, part.shape[1])) for part in parts], axis=1)
    edges.sort(axis=1)
    return edges


def _centroid(edges: Array, points: Array, heights: Array) -> Array:
    widths, origin = np.diff(edges), edges[0, 0]
    area = np.vecdot(heights, widths).sum(axis=0)
    centroid: Array = origin + np.vecdot(heights, widths * (points - origin)).sum(axis=0) / area
    return centroid


def _bisector(edges: Array, heights: Array) -> Array:
    """Return the point that halves the area; the middle of a gap, if one lies just there."""
    areas = (heights[0] + heights[1]) * (np.diff(edges) / 2)
    reached, rows = areas.cumsum(axis=1), np.arange(len(areas))
    edges = np.broadcast_to(edges, (len(areas), edges.shape[1]))
    total = np.zeros(len(areas))
    for share in (0.5 - 1e-14, 0.5 + 1e-14):
        wanted = reached[:, -1] * share
        piece = (reached >= wanted[:, None]).argmax(axis=1)
        rest = 1 - (reached[rows, piece] - wanted) / areas[rows, piece]
        left, right = knots.ends_of(heights[:, rows, piece])
        start = 2 * left / (left + right)  # The height at the left end, where the mean is 1.
        along = 2 * rest / (start + np.sqrt(np.abs(start**2 + 4 * (1 - start) * rest)))
        along = np.where(rest <= 0, 0.0, along)
        total += edges[rows, piece] * (1 - along) + edges[rows, piece + 1] * along
    return total / 2


def _of_maximum(method: str, edges: Array, at_edges: Array, between: Array) -> Array:
    """Defuzzify by the maximum, from the heights at the knots and at the middles of the pieces."""
    # With rows along the last axis, the many short reductions become a few long ones.
    edges, at_edges, between = (
        np.ascontiguousarray(one.T) for one in (*np.broadcast_arrays(edges, at_edges), between)
    )
    greatest = np.maximum(at_edges.max(axis=0), between.max(axis=0))
    peak, flat = (heights >= greatest * (1 - _TOLERANCE) for heights in (at_edges, between))
    peak[:-1] |= flat
    peak[1:] |= flat
    widths, least = np.diff(edges, axis=0), (edges[-1, 0] - edges[0, 0]) * _TOLERANCE
    result: Array
    if method == "largest_of_maximum":
        result = np.where(peak, edges, -np.inf).max(axis=0)
    elif method == "mean_of_maximum":
        plateaus = flat * widths
        length = plateaus.sum(axis=0)
        result = (plateaus * (edges[:-1] + edges[1:])).sum(axis=0) / (2 * length)
        if (pointed := length <= least).any():
            peak[:-1] &= widths > least  # Knots that coincide count once.
            result[pointed] = ((peak * edges).sum(axis=0) / peak.sum(axis=0))[pointed]
    else:
        result = np.where(peak, edges, np.inf).min(axis=0)
        if method == "middle_of_first_maximum":
            dips = ~flat & (widths > least) & (edges[:-1] >= result)
            result = (result + np.where(dips, edges[:-1], edges[-1]).min(axis=0)) / 2
    return np.where(greatest > 0, result, np.nan)
