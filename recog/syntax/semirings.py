"""The algebras in which one algorithm answers different questions (Goodman, 1999)."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.syntax.graph import components


@dataclass(frozen=True, eq=False)
class Semiring:
    """How alternatives add up and how parts multiply, for single values and for arrays.

    Attributes
    ----------
    weigh : the value of a choice that has a given probability
    star : the sum of all powers of a value, for going round a cycle any number of times
    """

    zero: Any
    one: Any
    add: Callable[[Any, Any], Any]
    multiply: Callable[[Any, Any], Any]
    weigh: Callable[[float], Any]
    star: Callable[[Any], Any]
    dtype: Any
    plus: np.ufunc
    times: np.ufunc

    def total(self, values: Array, axis: int = 0) -> Array:
        """Add up an array along an axis."""
        if self.plus is not np.logaddexp:
            return np.asarray(self.plus.reduce(values, axis=axis))
        # Many times faster than reducing by logaddexp. The floor keeps exp off its slow path.
        top = values.max(axis=axis, keepdims=True)
        shifted = np.maximum(values - np.maximum(top, -1e300), -700)
        return np.asarray(np.log(np.exp(shifted, out=shifted).sum(axis=axis)) + top.squeeze(axis))

    def dot(self, left: Array, right: Array) -> Array:
        """Multiply two (k, n, m) arrays, and add up along the first axis."""
        if len(left) == 1:
            return np.asarray(self.times(left[0], right[0]))
        if self.plus is np.add:
            return np.asarray(np.einsum("knm,knm->nm", left, right))
        return self.total(self.times(left, right))


def _log(value: float) -> float:
    return math.log(value) if value > 0 else -math.inf


def _geometric(value: float) -> float:
    return 1 / max(1 - value, 1e-16)


def _add_logs(one: float, other: float) -> float:
    return float(np.logaddexp(one, other))


#: Whether there is a derivation. In arrays, each bit stands for one row.
MATCH = Semiring(
    False, True, operator.or_, operator.and_, lambda _: True, lambda _: True,
    np.uint8, np.bitwise_or, np.bitwise_and,
)  # fmt: skip
#: The log probability of the best derivation.
BEST = Semiring(
    -math.inf, 0.0, max, operator.add, _log, lambda _: 0.0, np.float64, np.maximum, np.add
)
#: The probability of all derivations. It is fast, but underflows.
TOTAL = Semiring(
    0.0, 1.0, operator.add, operator.mul, float, _geometric, np.float64, np.add, np.multiply
)
#: The log probability of all derivations.
LOG_TOTAL = Semiring(
    -math.inf, 0.0, _add_logs, operator.add, _log, lambda log: _log(_geometric(math.exp(log))),
    np.float64, np.logaddexp, np.add,
)  # fmt: skip

#: A total whose log is above this has lost nothing to underflow, since no term exceeds 1.
SAFE_LOG = -650.0


def least_cost(far: float) -> Semiring:
    """Return the algebra of the cheapest derivation, in which `far` stands for none."""
    dtype = np.min_scalar_type(2 * far)
    return Semiring(
        far, 0, min, lambda one, other: min(one + other, far), lambda _: 0, lambda _: 0,
        dtype, np.minimum, np.add,
    )  # fmt: skip


def closure_steps(
    flows: Mapping[int, Mapping[int, Any]], ring: Semiring
) -> Iterator[tuple[int, int, Any]]:
    """Solve `x[a] += flows[a][b] * x[b]` for all paths at once, by Gaussian elimination.

    Yields steps `(a, b, value)` to apply in order and in place: `x[a] += value * x[b]`, or
    `x[a] *= value` if `a` is `b`.
    """
    for group in components(flows, lambda node: flows.get(node, ())):
        later: dict[int, dict[int, Any]] = {}
        for node in group:
            row = dict(flows.get(node, ()))
            for earlier, onward in later.items():
                if earlier in row:
                    yield node, earlier, (value := row.pop(earlier))
                    for other, factor in onward.items():
                        through = ring.multiply(value, factor)
                        if through != ring.zero:
                            row[other] = ring.add(row.get(other, ring.zero), through)
            inside = {other: row.pop(other) for other in group if other in row}
            yield from ((node, other, value) for other, value in row.items())
            loop = ring.star(inside.pop(node)) if node in inside else ring.one
            if loop != ring.one:
                yield node, node, loop
            later[node] = {other: ring.multiply(loop, value) for other, value in inside.items()}
        for node in reversed(group):
            yield from ((node, other, value) for other, value in later[node].items())
