"""The arithmetic of `//! where`: conditions on the lengths of a rule's parts."""

import ast
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from recog.core.errors import RecogError

MAX_CONDITION_LENGTH = 1000
MAX_CONDITION_DEPTH = 100

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.And: operator.and_,
    ast.Or: operator.or_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_EXTREMES: dict[str, Callable[..., Any]] = {"min": np.minimum, "max": np.maximum}
_ADVICE = (
    "A condition compares lengths, as in len(a) == 2 * len(b) + 1. "
    "It may use + - * / %, abs, min, max, and, or, not."
)


@dataclass(frozen=True, eq=False)
class Condition:
    """A test of the lengths of the parts called `names`.

    >>> Condition.parse("len(a) + 1 == len(b) < 9").holds({"a": 2, "b": 3})
    np.True_
    """

    text: str
    names: tuple[str, ...]
    tree: ast.expr

    @classmethod
    def parse(cls, text: str) -> "Condition":
        """Read what follows `where`."""
        names: dict[str, int] = {}

        def numbered(found: re.Match[str]) -> str:
            return f" part{names.setdefault(found[1], len(names))} "

        formula = re.sub(r"(?i)\blen\s*\(\s*(\w+)\s*\)", numbered, text).lower().strip()
        formula = re.sub(r"(?<![=!<>])=(?!=)", "==", formula)
        if len(text) > MAX_CONDITION_LENGTH:
            raise RecogError(f"A condition may have up to {MAX_CONDITION_LENGTH} characters.")
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(formula, mode="eval").body
                _truth(tree, {f"part{index}": 1.0 for index in names.values()}, 0)
        except (SyntaxError, ValueError, KeyError, TypeError, OverflowError, MemoryError):
            raise RecogError(f"Cannot read this condition. {_ADVICE}") from None
        return cls(text, tuple(names), tree)

    def holds(self, lengths: Mapping[str, Any]) -> Any:
        """Test one length for each name, or an array of them."""
        parts = {f"part{index}": np.float64(lengths[name]) for index, name in enumerate(self.names)}
        with np.errstate(all="ignore"):
            return _truth(self.tree, parts, 0)


def _truth(node: ast.expr, parts: Mapping[str, Any], depth: int) -> Any:
    match node:
        case ast.BoolOp(op, values):
            return reduce(_OPERATORS[type(op)], (_truth(v, parts, depth + 1) for v in values))
        case ast.UnaryOp(ast.Not(), operand) if depth < MAX_CONDITION_DEPTH:
            return np.logical_not(_truth(operand, parts, depth + 1))
        case ast.Compare(left, ops, others):
            # Rounded, so that 0.1 * len(a) == 3 holds for a length of 30.
            sides = [np.rint(_number(side, parts, depth) * 1e9) for side in (left, *others)]
            tests = (_OPERATORS[type(op)](*sides[at : at + 2]) for at, op in enumerate(ops))
            return reduce(operator.and_, tests)
    raise ValueError(node)


def _number(node: ast.expr, parts: Mapping[str, Any], depth: int) -> Any:
    if depth > MAX_CONDITION_DEPTH:
        raise ValueError(node)
    match node:
        case ast.Constant(int(value) | float(value)):
            return float(value)
        case ast.Name(name):
            return parts[name]
        case ast.UnaryOp(ast.USub(), operand):
            return -_number(operand, parts, depth + 1)
        case ast.BinOp(left, op, right):
            sides = (_number(side, parts, depth + 1) for side in (left, right))
            return _OPERATORS[type(op)](*sides)
        case ast.Call(ast.Name(name), arguments, []) if (name == "abs") == (len(arguments) == 1):
            values = [_number(argument, parts, depth + 1) for argument in arguments]
            return abs(values[0]) if name == "abs" else reduce(_EXTREMES[name], values)
    raise ValueError(node)
