"""Inputs, terms and conditions as plain frozen data."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

#: A line and a column, counted from 1. Zeros mark what was not read from a file.
Place: TypeAlias = tuple[int, int]

#: "not", a name in `operators.HEDGES`, or a number, which is a power.
Hedge: TypeAlias = str | float


@dataclass(frozen=True)
class Placed:
    """Something written in a file. Its place plays no part in comparisons."""

    at: Place = field(default=(0, 0), compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Term(Placed):
    """A named fuzzy set, such as `short = below(2, 3)`. `shape` is a key of `shapes.SHAPES`."""

    name: str
    shape: str
    parameters: tuple[float, ...]
    height: float = 1.0


@dataclass(frozen=True)
class Input(Placed):
    """A declared input.

    Attributes
    ----------
    column : the column that it reads, where that is not `name`
    outside : what becomes of a value beyond `range`: "unknown", "clamp" or "keep"
    """

    name: str
    terms: tuple[Term, ...] = ()
    column: str | None = None
    range: tuple[float, float] | None = None
    outside: str = "unknown"


@dataclass(frozen=True)
class Norms:
    """The meanings of `and` and `or`: keys of `operators.T_NORMS` and `operators.S_NORMS`."""

    conjunction: str = "min"
    disjunction: str = "max"


@dataclass(frozen=True)
class Is(Placed):
    """`length is not very short`. Hedges are in written order, so the last applies first."""

    input: str
    term: str
    hedges: tuple[Hedge, ...] = ()
    term_at: Place = field(default=(0, 0), compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Compare(Placed):
    """`width <= 1.7`, where `operator` is one of <, <=, >, >=, == and !=."""

    input: str
    operator: str
    value: float


@dataclass(frozen=True)
class OneOf(Placed):
    """`colour == "red"` or `colour in {"red", "pink"}`. The values are all text or all numbers."""

    input: str
    values: tuple[str, ...] | tuple[float, ...]


@dataclass(frozen=True)
class Missing(Placed):
    """`width is missing`: the one test that holds for an unknown value."""

    input: str


@dataclass(frozen=True)
class Not:
    """The opposite of a condition."""

    operand: "Condition"


@dataclass(frozen=True)
class And:
    """All of the operands. With none, it always holds."""

    operands: tuple["Condition", ...]


@dataclass(frozen=True)
class Or:
    """Any of the operands."""

    operands: tuple["Condition", ...]


Test: TypeAlias = Is | Compare | OneOf | Missing
Condition: TypeAlias = Test | Not | And | Or


def tests_in(condition: Condition) -> Iterator[Test]:
    """Yield the single tests of a condition, in written order."""
    if isinstance(condition, Not):
        yield from tests_in(condition.operand)
    elif isinstance(condition, And | Or):
        for operand in condition.operands:
            yield from tests_in(operand)
    else:
        yield condition
