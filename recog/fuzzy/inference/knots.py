"""Where to cut an output's range, so that its terms are simple on every piece."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from recog.conditions.model import Term
from recog.conditions.shapes import SHAPES, landmarks, membership
from recog.core.arrays import Array

#: Straight terms with more corners than this, all together, are integrated like curves.
MAX_CORNERS = 400
#: So are those of which more than this overlap at one point.
MAX_OVERLAP = 32
#: Landmarks that fine knots follow, and the knots that those landmarks share between them.
_MOST_MARKS, _KNOT_BUDGET = 2000, 20_000

#: The two Gauss-Legendre points, as shares of a piece. They integrate a cubic exactly.
GAUSS = 0.5 + np.array([-0.5, 0.5]) / np.sqrt(3)

Span = tuple[float, float]


def corners(terms: Sequence[Term], span: Span) -> Array:
    """Return the ends of the range, and the landmarks of the terms within it."""
    marks = [*span, *(mark for term in set(terms) for mark in landmarks(term))]
    return np.unique(np.clip(marks, *span))


def are_straight(terms: Sequence[Term], span: Span) -> bool:
    """Whether the terms are made of few enough straight lines to be integrated exactly."""
    straight = all(SHAPES[term.shape].straight for term in terms)
    few = len(corners(terms, span)) <= MAX_CORNERS
    return straight and few and overlap(list(set(terms)), span) <= MAX_OVERLAP


def overlap(terms: Sequence[Term], span: Span) -> int:
    """Return the most terms that are above zero at one point."""
    points = gauss_points(corners(terms, span))
    return int(np.max(sum(membership(term, points) > 0 for term in terms)))


def gauss_points(knots: Array) -> Array:
    """Return (2, ..., pieces): the Gauss points of the pieces between knots."""
    points: Array = knots[..., :-1] + np.multiply.outer(GAUSS, np.diff(knots))
    return points


def ends_of(inner: Array) -> tuple[Array, Array]:
    """Extend lines from their heights at the Gauss points to the ends of their pieces.

    Unlike the heights at the knots themselves, these are right beside a vertical edge too.
    """
    middle, half_rise = (inner[0] + inner[1]) / 2, (inner[1] - inner[0]) * (np.sqrt(3) / 2)
    return middle - half_rise, middle + half_rise


def lines(terms: Sequence[Term], knots: Array) -> tuple[Array, Array]:
    """Return the (terms, pieces) heights of straight terms at the left and right of each piece."""
    # Measured from the first knot, so that a range far from zero loses no digits.
    points = gauss_points(knots - knots[0])
    inner = np.stack([membership(_moved(term, -knots[0]), points) for term in terms], axis=1)
    left, right = ends_of(inner)
    return left.round(13).clip(0, 1), right.round(13).clip(0, 1)


def _moved(term: Term, shift: float) -> Term:
    values = np.array(term.parameters, dtype=np.float64)
    values[:: 2 if term.shape == "points" else 1] += shift
    return Term(term.name, term.shape, tuple(values.tolist()), term.height)


def zero_at(knots: Array, left: Array, right: Array) -> Array:
    """Return where each line passes through zero, or else the left end of its piece."""
    share = np.where(left * right < 0, left / (left - right), 0.0)
    where: Array = knots[..., :-1] + share * np.diff(knots)
    return where


def straight_knots(terms: Sequence[Term], span: Span) -> Array:
    """Return knots between which straight terms neither bend nor cross."""
    knots = corners(terms, span)
    left, right = lines(terms, knots)
    found = [knots]
    for piece, present in enumerate((left + right > 0).T):
        pairs = np.array(list(combinations(np.flatnonzero(present), 2)), dtype=np.intp)
        first, second = pairs.reshape(-1, 2).T
        gaps = (heights[first, piece] - heights[second, piece] for heights in (left, right))
        found.append(zero_at(knots[piece : piece + 2], *gaps))
    return np.unique(np.concatenate(found))


def fine_knots(terms: Sequence[Term], span: Span, density: int, graded: bool = True) -> Array:
    """Return knots that follow curves: about `density` from each landmark to the next.

    They thin out in the tails. If `graded`, they crowd at the landmarks, where a term that is
    clipped very low turns into a step.
    """
    marks, scales = [*span], [span[1] - span[0]] * 2
    for term in terms:
        own = np.unique(landmarks(term))
        gaps = np.diff(own, prepend=-np.inf, append=np.inf)
        # A long list of points is fine enough as it is.
        if len(own) <= min(MAX_CORNERS // 8, _MOST_MARKS // len(terms)):
            marks += own.tolist()
            scales += np.minimum(np.minimum(gaps[:-1], gaps[1:]), scales[0]).tolist()
    at, scale = np.array(marks), np.array(scales)
    density = min(density, _KNOT_BUDGET // len(marks))
    least = max((span[1] - span[0]) * 1e-9, 4 * np.spacing(np.abs(span).max()))
    knots = [span[0]]
    while knots[-1] < span[1]:
        distance = np.abs(at - knots[-1])
        steps = np.minimum(scale + distance / 4, scale / 32 + 8 * distance if graded else np.inf)
        knots.append(knots[-1] + max(min(steps.min(), scale[0] / 6) / density, least))
    return np.union1d(np.clip(knots, *span), corners(terms, span))
