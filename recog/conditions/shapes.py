"""Membership functions. Their parameters broadcast, so that many terms are computed at once."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from recog.conditions.model import Term
from recog.conditions.operators import intensified
from recog.core.arrays import Array
from recog.core.errors import suggest

#: A function of the values, and its further arguments.
Kernel: TypeAlias = tuple[Callable[..., Array], tuple[Any, ...]]


def _ramp(x: Array, foot: Array, slope: Array) -> Array:
    degree = x - foot
    degree *= slope
    return degree.clip(0.0, 1.0, out=degree)


def _trapezoid(x: Array, left: Array, rise: Array, right: Array, fall: Array) -> Array:
    degree, falling = x - left, x - right
    degree *= rise
    falling *= fall
    np.minimum(degree, falling, out=degree)
    return degree.clip(0.0, 1.0, out=degree)


def _edge(foot: float, top: float, direction: int) -> tuple[float, float]:
    """Return the foot and slope of a line that is exactly 0 at `foot` and reaches 1 at `top`."""
    if math.isinf(foot):
        return foot, float(direction)
    if abs(top - foot) < 1e-300:
        foot = top - direction * max(math.ulp(top), 1e-300)
    slope = 1 / (top - foot)
    return foot, slope if slope * (top - foot) >= 1 else math.nextafter(slope, 2 * slope)


def _straight(a: float, b: float, c: float, d: float) -> Kernel:
    if a == -math.inf:
        return _ramp, _edge(d, c, -1)
    if d == math.inf:
        return _ramp, _edge(a, b, 1)
    return _trapezoid, (*_edge(a, b, 1), *_edge(d, c, -1))


def _points(x: Array, xs: tuple[float, ...], degrees: tuple[float, ...]) -> Array:
    degree: Array = np.interp(x, xs, degrees)
    for (x0, y0), (x1, y1) in pairwise(zip(xs, degrees, strict=True)):
        if x0 == x1:  # A vertical edge belongs to its higher side.
            degree[x == x0] = np.maximum(degree[x == x0], max(y0, y1))
    return degree


def _gaussian(x: Array, mean: Array, deviation: Array) -> Any:
    degree = x - mean
    degree *= math.sqrt(0.5) / deviation
    degree *= degree
    return np.exp(np.negative(degree, out=degree), out=degree)


def _gaussian2(x: Array, left: Array, rise: Array, right: Array, fall: Array) -> Any:
    return _gaussian(np.minimum(x, left), left, rise) * _gaussian(np.maximum(x, right), right, fall)


def _bell(x: Array, centre: Array, width: Array, slope: Array) -> Any:
    return 1 / (1 + np.abs((x - centre) / width) ** (2 * slope))


def _sigmoid(x: Array, centre: Array, slope: Array) -> Any:
    return 1 / (1 + np.exp((centre - x) * slope))


def _sigmoid_difference(x: Array, left: Array, rise: Array, right: Array, fall: Array) -> Any:
    return np.abs(_sigmoid(x, left, rise) - _sigmoid(x, right, fall))


def _sigmoid_product(x: Array, left: Array, rise: Array, right: Array, fall: Array) -> Any:
    return _sigmoid(x, left, rise) * _sigmoid(x, right, fall)


def _smooth(x: Array, foot: Array, slope: Array) -> Any:
    return intensified(_ramp(x, foot, slope))


def _pi(x: Array, left: Array, rise: Array, right: Array, fall: Array) -> Any:
    return _smooth(x, left, rise) * _smooth(x, right, fall)


def _cosine(x: Array, centre: Array, width: Array) -> Any:
    return 0.5 + 0.5 * np.cos(np.pi * np.minimum(2 * np.abs(x - centre) / width, 1))


def _spike(x: Array, centre: Array, width: Array) -> Any:
    return np.exp(-10 * np.abs(x - centre) / width)


def _concave(x: Array, half: Array, top: Array) -> Any:
    return 1 / (1 + np.maximum((top - x) / (top - half), 0))


def _at(*parameters: float) -> Sequence[float]:
    return parameters


def _around(centre: float, width: float) -> Sequence[float]:
    return centre - width, centre, centre + width


def _shoulders(centre: float, width: float, slope: float) -> Sequence[float]:
    return *_around(centre, width), *_around(centre, width * (1 + 1 / abs(slope)))[::2]


def _across(*centres_and_slopes: float) -> Sequence[float]:
    pairs = zip(centres_and_slopes[::2], centres_and_slopes[1::2], strict=True)
    return [x for centre, slope in pairs for x in _around(centre, 2 / abs(slope))]


@dataclass(frozen=True)
class Shape:
    """A kind of membership function.

    Attributes
    ----------
    parameters : their names, which also say what values they may take (see `shape_fault`)
    function : the degree, from the values and the parameters
    landmarks : from the parameters, the values at which it bends or changes fastest
    prepare : from the parameters, the kernel, for a shape that has no `function` of its own
    straight : whether it is linear between its landmarks
    """

    parameters: tuple[str, ...]
    function: Callable[..., Array] | None = None
    landmarks: Callable[..., Sequence[float]] = _at
    prepare: Callable[..., Kernel] | None = None
    straight: bool = False


def _corners(names: str, prepare: Callable[..., Kernel], straight: bool = True) -> Shape:
    return Shape(tuple(names), prepare=prepare, straight=straight)


_TWO_SLOPES = ("centre", "slope", "centre", "slope")

SHAPES = {
    "below": _corners("ab", lambda a, b: (_ramp, _edge(b, a, -1))),
    "above": _corners("ab", lambda a, b: (_ramp, _edge(a, b, 1))),
    "triangle": _corners("abc", lambda a, b, c: _straight(a, b, b, c)),
    "trapezoid": _corners("abcd", _straight),
    "rectangle": _corners("ab", lambda a, b: _straight(a, a, b, b)),
    "singleton": _corners("a", lambda a: _straight(a, a, a, a)),
    "points": Shape(
        ("x", "degree", "..."),
        landmarks=lambda *flat: flat[::2],
        prepare=lambda *flat: (_points, (flat[::2], flat[1::2])),
        straight=True,
    ),
    "s_curve": _corners("ab", lambda a, b: (_smooth, _edge(a, b, 1)), False),
    "z_curve": _corners("ab", lambda a, b: (_smooth, _edge(b, a, -1)), False),
    "pi_curve": _corners(
        "abcd", lambda a, b, c, d: (_pi, (*_edge(a, b, 1), *_edge(d, c, -1))), False
    ),
    "gaussian": Shape(("centre", "width"), _gaussian, _around),
    "gaussian2": Shape(
        ("centre", "width", "centre", "width"),
        _gaussian2,
        lambda left, rise, right, fall: (left - rise, left, right, right + fall),
    ),
    "bell": Shape(("centre", "width", "slope"), _bell, _shoulders),
    "sigmoid": Shape(("centre", "slope"), _sigmoid, _across),
    "sigmoid_difference": Shape(_TWO_SLOPES, _sigmoid_difference, _across),
    "sigmoid_product": Shape(_TWO_SLOPES, _sigmoid_product, _across),
    "cosine": Shape(("centre", "width"), _cosine, lambda at, width: _around(at, width / 2)),
    "spike": Shape(("centre", "width"), _spike, lambda at, width: _around(at, width / 4)),
    "concave": Shape(("half", "top"), _concave),
}


def kernel(term: Term) -> Kernel:
    """Return the function that computes a term at height 1, and its further arguments."""
    shape = SHAPES[term.shape]
    if shape.prepare:
        return shape.prepare(*term.parameters)
    assert shape.function
    return shape.function, term.parameters


def membership(term: Term, values: Any) -> Array:
    """Return the degree to which each value belongs to a term, and NaN for NaN.

    >>> membership(Term("short", "below", (2, 3)), [1, 2.5, 3]).tolist()
    [1.0, 0.5, 0.0]
    """
    function, arguments = kernel(term)
    with np.errstate(all="ignore"):
        degree = function(np.atleast_1d(np.asarray(values, dtype=np.float64)), *arguments)
    return degree * term.height + 0.0  # Adding zero turns -0.0 into 0.0.


def landmarks(term: Term) -> list[float]:
    """Return the finite values at which a term bends or changes fastest."""
    return [x for x in SHAPES[term.shape].landmarks(*term.parameters) if math.isfinite(x)]


def shape_fault(term: Term) -> str | None:
    """Say what is wrong with a term's shape or parameters, if anything."""
    if term.shape not in SHAPES:
        return f'There is no shape "{term.shape}".{suggest(term.shape, SHAPES)}'
    names, values = SHAPES[term.shape].parameters, term.parameters
    usage = f"{term.shape}({', '.join(names)})"
    if not 0 < term.height <= 1:
        return f"The height of a term is above 0 and at most 1, not {term.height:g}."
    if term.shape != "points" and len(values) != len(names):
        return f"{usage} takes {len(names)} numbers, not {len(values)}."
    if not all(abs(value) < 1e300 for value in _bounded_parameters(term)):
        return f"The numbers of {usage} must be finite."
    if term.shape == "points":
        return _points_fault(values)
    if names[0] == "a" and list(values) != sorted(values):
        mended = ", ".join(f"{value:g}" for value in sorted(values))
        return f"The numbers of {usage} must not decrease. Did you mean {term.shape}({mended})?"
    for name, value in zip(names, values, strict=True):
        if (name == "width" and value < 1e-300) or (name == "slope" and abs(value) < 1e-300):
            return f"The {name} in {usage} must {'be above' if name == 'width' else 'not be'} 0."
    if term.shape == "concave" and values[0] == values[1]:
        return f"The two numbers of {usage} must differ."
    return None


def _bounded_parameters(term: Term) -> Sequence[float]:
    """Leave out the infinities that open one side of a straight shape."""
    values = term.parameters
    if term.shape not in ("triangle", "trapezoid", "rectangle"):
        return values
    half = len(values) // 2
    left = [value for value in values[:half] if value != -math.inf]
    right = [value for value in values[-half:] if value != math.inf]
    return [*left, *values[half:-half], *right]


def _points_fault(values: Sequence[float]) -> str | None:
    if not values or len(values) % 2:
        return "points(x, degree, ...) takes pairs of numbers."
    if list(values[::2]) != sorted(values[::2]):
        return "The x values of points(x, degree, ...) must not decrease."
    if not all(0 <= degree <= 1 for degree in values[1::2]):
        return "The degrees of points(x, degree, ...) must be from 0 to 1."
    return None
