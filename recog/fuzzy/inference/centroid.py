"""The centroid of clipped terms, from tables made once instead of an outline for each row.

At one point, rank the terms by height. Between the j-th height and the next lies a layer, which
the outline fills as far as the strongest of the j highest terms reaches. So the area and the
moment are sums, over the few sets of terms that are ever highest together, of a function of one
number: the greatest strength in the set. For straight terms that function is piecewise cubic.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from recog.conditions.model import Term
from recog.conditions.operators import AGGREGATORS, T_NORMS
from recog.conditions.shapes import membership
from recog.core.arrays import Array
from recog.fuzzy.inference import knots
from recog.fuzzy.inference.knots import Span

#: For a set of terms: the pieces where it bounds a layer, the term that does, and +1 for the
#: layer's top or -1 for its bottom.
_Layers: TypeAlias = dict[tuple[int, ...], tuple[Array, Array, Array]]

_TABLE_DENSITY = 64
#: Cells of one pass: few enough to stay in cache.
_PASS_CELLS = 2**15


def _layers(heights: Array, stacked: bool) -> _Layers:
    """Find the layers in (terms, pieces) heights. Stacked terms are added, so each is alone."""
    if stacked:
        own = ((term, np.flatnonzero(row)) for term, row in enumerate(heights))
        return {(term,): (at, np.full(len(at), term), np.ones(len(at))) for term, at in own}
    ranking = np.where(heights > 0, heights, -1).argsort(axis=0, kind="stable")[::-1]
    ranking = np.where(np.take_along_axis(heights, ranking, 0) > 0, ranking, -1)
    changes = np.flatnonzero((np.diff(ranking) != 0).any(axis=0)) + 1
    found = defaultdict(list)
    for pieces in np.split(np.arange(heights.shape[1]), changes):
        order = [term for term in ranking[:, pieces[0]].tolist() if term >= 0]
        for count in range(1, len(order) + 1):
            for term, sign in zip(order[count - 1 : count + 1], (1, -1), strict=False):
                sides = np.broadcast_arrays(pieces, term, sign)
                found[tuple(sorted(order[:count]))].append(sides)
    return {members: tuple(np.concatenate(sides, axis=1)) for members, sides in found.items()}


def _distinct(concluded: Sequence[Term]) -> tuple[list[Term], list[int]]:
    """Return the terms without repeats, and the position there of each concluded one."""
    positions = {term: index for index, term in enumerate(dict.fromkeys(concluded))}
    return list(positions), [positions[term] for term in concluded]


def _strength_sets(members: tuple[int, ...], positions: Sequence[int]) -> list[tuple[int, ...]]:
    """Turn a set of terms into sets of strengths. Only a stacked term has several strengths."""
    if len(members) > 1:
        return [members]
    return [(index,) for index, position in enumerate(positions) if position == members[0]]


def _strongest(strengths: Array, members: tuple[int, ...]) -> Array:
    level: Array = strengths[members[0]]
    for member in members[1:]:
        level = np.maximum(level, strengths[member])
    return level


class ExactCentroid:
    """The centroid of straight terms, clipped and then joined by max, or added if `stacked`."""

    def __init__(self, concluded: Sequence[Term], span: Span, stacked: bool) -> None:
        self._span = span
        terms, positions = _distinct(concluded)
        cuts = knots.corners(terms, span) if stacked else knots.straight_knots(terms, span)
        left, right = knots.lines(terms, cuts)
        shares = (cuts - span[0]) / (span[1] - span[0])
        sets, bands = [], [np.empty((8, 0))]
        for members, (piece, term, sign) in _layers(left + right, stacked).items():
            sides = shares[piece], shares[piece + 1], left[term, piece], right[term, piece]
            own = _bands(*sides, sign)
            for strengths in _strength_sets(members, positions):
                bands.append(own)
                sets += [strengths] * own.shape[1]
        table = np.concatenate(bands, axis=1)
        self._floors, self._ceilings = table[:2, :, None]
        self._coefficients = table[2:].reshape(2, -1)
        # Short sets repeat their last member, so that all can be gathered together.
        width = max(map(len, sets), default=1)
        padded = [members + members[-1:] * (width - len(members)) for members in sets]
        self._members = list(np.array(padded, dtype=np.intp).reshape(-1, width).T)

    def __call__(self, strengths: Array, _: Mapping[str, Array]) -> Array:
        return _by_passes(self._integrals, strengths, len(self._floors), self._span)

    def _integrals(self, strengths: Array) -> Array:
        powers = np.empty((3, len(self._floors), strengths.shape[1]))
        depth, square, cube = powers
        strengths.take(self._members[0], axis=0, out=depth, mode="clip")
        for members in self._members[1:]:
            np.maximum(depth, strengths.take(members, axis=0, out=square, mode="clip"), out=depth)
        depth.clip(self._floors, self._ceilings, out=depth)
        depth -= self._floors
        np.multiply(depth, depth, out=square)
        np.multiply(square, depth, out=cube)
        integrals: Array = self._coefficients @ powers.reshape(-1, strengths.shape[1])
        return integrals


def _bands(x0: Array, x1: Array, y0: Array, y1: Array, sign: Array) -> Array:
    """Cut the signed area under some lines into level bands, at the heights of their ends.

    Returns (8, bands): the floor and ceiling, then the coefficients of z, z^2 and z^3 in the area
    and in the moment of the band when it is filled to a depth of z.
    """
    levels = np.unique([0, *y0, *y1])
    floor, ceiling = levels[:-1, None], levels[1:, None]
    above = np.minimum(y0, y1) >= ceiling
    crossing = ~above & (np.maximum(y0, y1) >= ceiling)
    # A crossing line is cut at `cut + run * z`, and covers the stretch from there to its high end.
    run = np.where(crossing, (x1 - x0) / (y1 - y0), 0.0)
    cut = np.where(crossing, x0 + (floor - y0) * run, np.where(y1 >= y0, x0, x1))
    end = np.where(y1 >= y0, x1, x0)
    weight = sign * np.where(y1 >= y0, 1, -1) * (above | crossing)
    area = end - cut, -run / 2, 0 * run
    moment = (end - cut) * (end + cut) / 2, -cut * run / 2, -run * run / 6
    sums = [(weight * coefficient).sum(axis=1) for coefficient in (*area, *moment)]
    return np.array([levels[:-1], levels[1:], *sums])


class TabledCentroid:
    """The same for curved terms. A fine quadrature is summed ahead, in order of height."""

    def __init__(self, concluded: Sequence[Term], span: Span, stacked: bool) -> None:
        self._span = span
        terms, positions = _distinct(concluded)
        heights, weights = _quadrature(terms, span)
        self._tables = []
        for members, (node, term, sign) in _layers(heights, stacked).items():
            order = np.argsort(heights[term, node])
            levels = np.append(0.0, heights[term, node][order])
            signed = np.append(0.0, (sign * weights[node])[order])
            higher = np.append(np.cumsum(signed[::-1])[-2::-1], 0)
            integrals = np.cumsum(signed * levels) + higher * levels
            self._tables += [(one, levels, integrals) for one in _strength_sets(members, positions)]

    def __call__(self, strengths: Array, _: Mapping[str, Array]) -> Array:
        total = np.zeros(strengths.shape[1], dtype=np.complex128)
        for members, levels, integrals in self._tables:
            total += np.interp(_strongest(strengths, members), levels, integrals)
        return _position(total.real, total.imag, self._span)


class ScaledCentroid:
    """The centroid of terms that are scaled and then added, which is linear in the strengths."""

    def __init__(self, concluded: Sequence[Term], span: Span) -> None:
        terms, positions = _distinct(concluded)
        heights, weights = _quadrature(terms, span)
        self._span = span
        self._integrals = np.array([heights @ weights.real, heights @ weights.imag])[:, positions]

    def __call__(self, strengths: Array, _: Mapping[str, Array]) -> Array:
        area, moment = self._integrals @ strengths
        return _position(area, moment, self._span)


class SampledCentroid:
    """The centroid under any smooth operators, by one quadrature for all rows."""

    def __init__(
        self, concluded: Sequence[Term], span: Span, implication: str, aggregation: str
    ) -> None:
        self._span, self._operators = span, (T_NORMS[implication], AGGREGATORS[aggregation])
        # Scaling keeps a term's shape. The other implications make steps, which take more nodes.
        terms, positions = _distinct(concluded)
        fineness = (8, False) if implication == "product" else (32, True)
        heights, weights = _quadrature(terms, span, *fineness)
        self._weights = np.array([weights.real, weights.imag])
        present = [np.flatnonzero(row) for row in heights]
        self._terms = [
            (index, slice(at[0], at[-1] + 1), heights[term, at[0] : at[-1] + 1, None])
            for index, term in enumerate(positions)
            if len(at := present[term])
        ]

    def __call__(self, strengths: Array, _: Mapping[str, Array]) -> Array:
        return _by_passes(self._integrals, strengths, self._weights.shape[1], self._span)

    def _integrals(self, strengths: Array) -> Array:
        implied, joined = self._operators
        outline = np.zeros((self._weights.shape[1], strengths.shape[1]))
        for index, nodes, heights in self._terms:
            joined(outline[nodes], implied(heights, strengths[index]), out=outline[nodes])
        integrals: Array = self._weights @ outline
        return integrals


def _by_passes(
    integrals: Callable[[Array], Array], strengths: Array, width: int, span: Span
) -> Array:
    step = max(64, _PASS_CELLS // max(width, 1))
    parts = [integrals(strengths[:, at : at + step]) for at in range(0, strengths.shape[1], step)]
    area, moment = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
    return _position(area, moment, span)


def _quadrature(
    terms: Sequence[Term], span: Span, density: int = _TABLE_DENSITY, graded: bool = True
) -> tuple[Array, Array]:
    """Return (terms, nodes) heights, and each node's weight in the area plus i times the moment.

    Complex weights let one interpolation serve both integrals.
    """
    cuts = knots.fine_knots(terms, span, density, graded)
    nodes = knots.gauss_points(cuts).T.ravel()
    size = span[1] - span[0]
    weights = np.repeat(np.diff(cuts) / size, 2) * (1 + 1j * (nodes - span[0]) / size)
    return np.array([membership(term, nodes) for term in terms]), weights


def _position(area: Array, moment: Array, span: Span) -> Array:
    position: Array = moment / area
    position *= span[1] - span[0]
    position += span[0]
    return position
