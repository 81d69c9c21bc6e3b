"""Terms that are given as lists of points, reduced to the shapes that a person would write."""

from dataclasses import replace

import numpy as np

from recog.conditions.model import Term
from recog.core.arrays import Array

_SHAPES: dict[tuple[float, ...], str] = {
    (1, 0): "below", (0, 1): "above", (0, 1, 0): "triangle", (0, 1, 1, 0): "trapezoid",
}  # fmt: skip
_ROUNDING_ERROR = 1e-12


def simplest(term: Term) -> Term:
    """Give a list of points the name of its shape, if it has one."""
    xs, degrees = list(term.parameters[::2]), list(term.parameters[1::2])
    if term.shape != "points" or len(xs) != len(degrees) or xs != sorted(xs):
        return term
    for end, inner in ((0, 1), (-1, -2)):
        while len(xs) > 2 and degrees[end] == degrees[inner]:
            del xs[end], degrees[end]
    shape = _SHAPES.get(tuple(degrees))
    return replace(term, shape=shape, parameters=tuple(xs)) if shape else term


def from_points(name: str, xs: Array, degrees: Array) -> Term:
    """Make a term of sampled degrees, leaving out the points that lie on a straight line."""
    degrees = np.where(np.abs(degrees - 1) < _ROUNDING_ERROR, 1.0, degrees)
    kept: list[tuple[float, float]] = []
    for x, y in dict.fromkeys(zip(xs.tolist(), degrees.tolist(), strict=True)):
        if len(kept) > 1:
            (x0, y0), (x1, y1) = kept[-2:]
            off_line = abs((y1 - y0) * (x - x0) - (y - y0) * (x1 - x0))
            if x > x0 and off_line <= _ROUNDING_ERROR * (x - x0) * max(y0, y1, y):
                kept.pop()
        kept.append((float(x), float(y)))
    return simplest(Term(name, "points", tuple(one for point in kept for one in point)))
