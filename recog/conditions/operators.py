"""T-norms, s-norms and hedges. Each is called like a ufunc, with an optional `out`.

The norms are those of Klement, Mesiar and Pap, *Triangular Norms* (2000).
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from recog.core.arrays import Array

Operator: TypeAlias = Callable[..., Array]


def _written_to_out(formula: Operator, *operands: Any, out: Array | None = None) -> Array:
    if out is None:
        return formula(*operands)
    out[...] = formula(*operands)
    return out


def _ufuncs(**formulas: Operator) -> dict[str, Operator]:
    return {name: partial(_written_to_out, formula) for name, formula in formulas.items()}


_TINY = np.finfo(np.float64).tiny


def _lukasiewicz(a: Array, b: Array) -> Any:
    return np.maximum(a + b - 1, 0)


def _einstein_product(a: Array, b: Array) -> Any:
    return a * b / (1 + (1 - a) * (1 - b))


def _hamacher_product(a: Array, b: Array) -> Any:
    return a * b / np.maximum(a + b - a * b, _TINY)


def _drastic_product(a: Array, b: Array) -> Array:
    return np.where(np.maximum(a, b) == 1, np.minimum(a, b), 0.0)


def _nilpotent_min(a: Array, b: Array) -> Array:
    return np.where(a + b > 1, np.minimum(a, b), 0.0)


def _probor(a: Array, b: Array, out: Array | None = None) -> Array:
    total: Array = np.add(a, b * (1 - a), out=out)
    return total


def _bounded_sum(a: Array, b: Array) -> Any:
    return np.minimum(a + b, 1)


def _einstein_sum(a: Array, b: Array) -> Any:
    return (a + b) / (1 + a * b)


def _hamacher_sum(a: Array, b: Array) -> Array:
    either = a * (1 - b) + b * (1 - a)
    return np.where(a * b == 1, 1.0, either / np.maximum(either + (1 - a) * (1 - b), _TINY))


def _drastic_sum(a: Array, b: Array) -> Array:
    return np.where(np.minimum(a, b) == 0, np.maximum(a, b), 1.0)


def _nilpotent_max(a: Array, b: Array) -> Array:
    return np.where(a + b < 1, np.maximum(a, b), 1.0)


def _cube(a: Array) -> Any:
    return a * a * a


def intensified(a: Array) -> Any:
    """Zadeh's contrast intensification: degrees move away from one half."""
    return np.where(a <= 0.5, 2 * a * a, 1 - 2 * (1 - a) ** 2)


def diffused(a: Array) -> Array:
    """The inverse of `intensified`."""
    return np.where(a <= 0.5, np.sqrt(a / 2), 1 - np.sqrt(np.abs(1 - a) / 2))


T_NORMS: dict[str, Operator] = {
    "min": np.minimum,
    "product": np.multiply,
    **_ufuncs(
        bounded_difference=_lukasiewicz,
        einstein_product=_einstein_product,
        hamacher_product=_hamacher_product,
        drastic_product=_drastic_product,
        nilpotent_min=_nilpotent_min,
    ),
}

#: Each is the De Morgan dual of the t-norm at the same position.
S_NORMS: dict[str, Operator] = {
    "max": np.maximum,
    "probor": _probor,
    **_ufuncs(
        bounded_sum=_bounded_sum,
        einstein_sum=_einstein_sum,
        hamacher_sum=_hamacher_sum,
        drastic_sum=_drastic_sum,
        nilpotent_max=_nilpotent_max,
    ),
}

DUAL_NORMS = dict(zip(T_NORMS, S_NORMS, strict=True))

#: What may join the conclusions of several rules.
AGGREGATORS: dict[str, Operator] = {**S_NORMS, "sum": np.add}

HEDGES: dict[str, Operator] = {
    "very": np.square,
    "somewhat": np.sqrt,
    **_ufuncs(extremely=_cube, indeed=intensified, seldom=diffused),
}
