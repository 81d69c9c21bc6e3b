"""The arithmetic of Sugeno terms: its model, grammar, values and text."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from lark import Token

from recog.conditions.model import Placed
from recog.conditions.parsing import Builder, number, place
from recog.conditions.printing import name_text, number_text


@dataclass(frozen=True)
class Variable(Placed):
    """An input, or an output that is declared earlier."""

    name: str


@dataclass(frozen=True)
class Call(Placed):
    """A function or operator. "+" takes any number of arguments, and "-" takes one."""

    function: str
    arguments: tuple["Formula", ...]


Formula: TypeAlias = float | Variable | Call

FUNCTIONS: dict[str, np.ufunc] = {
    "abs": np.abs, "sqrt": np.sqrt, "exp": np.exp, "log": np.log, "log10": np.log10,
    "sin": np.sin, "cos": np.cos, "tan": np.tan, "asin": np.arcsin, "acos": np.arccos,
    "atan": np.arctan, "atan2": np.arctan2, "sinh": np.sinh, "cosh": np.cosh, "tanh": np.tanh,
    "floor": np.floor, "ceil": np.ceil, "min": np.minimum, "max": np.maximum, "pow": np.power,
}  # fmt: skip
OPERATORS: dict[str, np.ufunc] = {
    "+": np.add, "-": np.negative, "*": np.multiply, "/": np.divide, "^": np.power,
}  # fmt: skip
_SYNONYMS = {"fabs": "abs", "ln": "log"}
_PRECEDENCE = {"+": 1, "*": 2, "/": 2, "-": 3, "^": 4}

#: Defines `formula`. It needs `name`, NAME and NUMBER from the condition language.
GRAMMAR = """
?formula: product ("+" product | subtracted)*
subtracted: "-" product
?product: signed | product (TIMES | OVER) signed
?signed: power | "-" signed -> subtracted
?power: atom ["^" signed]
?atom: NUMBER | name -> variable | NAME "(" formula ("," formula)* ")" -> call
    | "(" formula ")" -> group
TIMES: "*"
OVER: "/"
"""


class FormulaBuilder(Builder):
    """Turns the rules of `GRAMMAR` into formulas."""

    def _call(self, function: str, *arguments: Formula, token: Token | None = None) -> Formula:
        call = Call(function, arguments, at=place(token) if token else (0, 0))
        return self.nested(call, arguments)

    def formula(self, *summands: Formula) -> Formula:
        return self._call("+", *summands)

    def subtracted(self, operand: Formula) -> Formula:
        return -operand if isinstance(operand, float) else self._call("-", operand)

    def product(self, left: Formula, sign: Token, right: Formula) -> Formula:
        return self._call(str(sign), left, right)

    def power(self, base: Token | Formula, exponent: Formula | None) -> Formula:
        value = number(base) if isinstance(base, Token) else base
        if exponent is None:
            return value
        if isinstance(base, Token) and number(base) < 0:  # -2^2 is -(2^2).
            return self._call("-", self._call("^", -number(base), exponent))
        return self._call("^", value, exponent)

    def variable(self, name: Token) -> Formula:
        if (name.type, name) == ("NAME", "nan"):
            return math.nan
        return Variable(str(name), at=place(name))

    def call(self, name: Token, *arguments: Formula) -> Formula:
        return self._call(_SYNONYMS.get(name.lower(), name.lower()), *arguments, token=name)

    def group(self, inner: Formula) -> Formula:
        return inner


def parts_of(formula: Formula) -> Iterator[Formula]:
    """Yield a formula and everything inside it."""
    yield formula
    if isinstance(formula, Call):
        for argument in formula.arguments:
            yield from parts_of(argument)


def variables_of(formula: Formula) -> list[Variable]:
    """Return the variables that a formula reads."""
    return [part for part in parts_of(formula) if isinstance(part, Variable)]


def evaluate(formula: Formula, values: Mapping[str, Any]) -> Any:
    """Return the value of a formula: an array, or a number if it reads no variable."""
    if isinstance(formula, Variable):
        return values[formula.name]
    if not isinstance(formula, Call):
        return formula
    function = OPERATORS.get(formula.function) or FUNCTIONS[formula.function]
    arguments = [evaluate(argument, values) for argument in formula.arguments]
    return function(*arguments) if function.nin == 1 else reduce(function, arguments)


def linear(coefficients: Mapping[str, float], constant: float) -> Formula:
    """Return the formula of a weighted sum of variables plus a constant."""
    summands: list[Formula] = [
        Call("*", (factor, Variable(name))) for name, factor in coefficients.items() if factor
    ]
    return Call("+", (*summands, constant)) if summands else constant


def coefficients_of(formula: Formula) -> dict[str | None, float] | None:
    """Return the factor of each variable, with the constant under None, if a formula is linear."""
    if isinstance(formula, Variable):
        return {formula.name: 1.0}
    if not isinstance(formula, Call):
        return {None: formula} if math.isfinite(formula) else None
    parts = [part for one in formula.arguments if (part := coefficients_of(one)) is not None]
    if len(parts) < len(formula.arguments):
        return None
    if formula.function == "+":
        total: dict[str | None, float] = {}
        for part in parts:
            total |= {name: total.get(name, 0.0) + factor for name, factor in part.items()}
        return total
    if formula.function == "-":
        return {name: -factor for name, factor in parts[0].items()}
    if formula.function == "*":
        for scale, other in (parts, parts[::-1]):
            if list(scale) == [None]:
                return {name: scale[None] * factor for name, factor in other.items()}
    return None


def formula_text(formula: Formula, precedence: int = 0) -> str:
    """Spell a formula, in brackets if it binds less tightly than `precedence`."""
    if isinstance(formula, Variable):
        return name_text(formula.name)
    if not isinstance(formula, Call):
        return (
            f"({number_text(formula)})" if formula < 0 and precedence > 3 else number_text(formula)
        )
    function, arguments = formula.function, formula.arguments
    if function not in _PRECEDENCE:
        return f"{function}({', '.join(map(formula_text, arguments))})"
    own = _PRECEDENCE[function]
    if function == "+":
        first, *others = (formula_text(argument, 2) for argument in arguments)
        text = first + "".join(f" - {one[1:]}" if one[0] == "-" else f" + {one}" for one in others)
    elif function == "-":
        text = f"-{formula_text(arguments[0], 4)}"
    else:
        left = formula_text(arguments[0], own + (function == "^"))
        text = f"{left} {function} {formula_text(arguments[1], own + 1)}"
    return f"({text})" if own < precedence else text
