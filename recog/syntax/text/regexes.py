"""Regular expressions as grammar expressions over sets of characters."""

import importlib
import re
import sys
import warnings
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

import numpy as np

from recog.core.errors import LimitError, RecogError
from recog.syntax.text.model import Alternative, Characters, Choice, Expression, Ranges, Repeat

MAX_REPEAT = 100_000
MAX_NESTING = 60
CODE_POINTS = sys.maxunicode + 1

# Python's own reader of regular expressions, which Lark also relies on.
_parser: Any = importlib.import_module("re._parser")

_FLAGS = {"i": re.I, "m": re.M, "s": re.S, "x": re.X, "u": re.U, "l": re.NOFLAG}
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
_REFUSED = {
    "AT": "An anchor (^, $, \\b)",
    "ASSERT": "A lookaround",
    "ASSERT_NOT": "A lookaround",
    "FAILURE": "A lookaround",
    "GROUPREF": "A backreference",
    "GROUPREF_EXISTS": "A backreference",
    "POSSESSIVE_REPEAT": "A possessive repeat",
    "ATOMIC_GROUP": "An atomic group",
}


@lru_cache(maxsize=1024)
def regex_expression(regex: str, flags: str) -> Choice:
    """Return the expression for all the strings that a regular expression matches in full."""
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = _parser.parse(regex, sum(_FLAGS[flag] for flag in set(flags)))
    except (re.error, OverflowError, ValueError) as error:
        raise RecogError(f"Cannot read this regular expression: {error}.") from None
    except RecursionError:
        raise too_deep() from None
    return _choice([parsed], parsed.state.flags, 0)


def too_deep() -> LimitError:
    """Make the error for brackets within too many brackets."""
    return LimitError(f"Brackets may be nested up to {MAX_NESTING} deep. Name the inner parts.")


def repeat(item: Expression, least: int, most: int | None) -> Repeat:
    """Return a repeat whose counts have been checked."""
    if least < 0 or (most is not None and most < least):
        raise RecogError("A repeat needs counts of 0 or more, the smaller first.")
    if (most or least) > MAX_REPEAT:
        raise LimitError(f"A repeat may count up to {MAX_REPEAT:,}. Use + or * for any number.")
    return Repeat(item, least, most)


def character(symbol: str, any_case: bool) -> Characters:
    """Return the set of one character, or of its cases."""
    ranges = ((ord(symbol), ord(symbol) + 1),)
    return Characters(_in_any_case(ranges) if any_case else ranges)


def _choice(branches: Iterable[Any], flags: int, depth: int) -> Choice:
    if depth > MAX_NESTING:
        raise too_deep()
    return Choice(
        tuple(
            Alternative(tuple(_item(str(kind), value, flags, depth + 1) for kind, value in branch))
            for branch in branches
        )
    )


def _item(kind: str, value: Any, flags: int, depth: int) -> Expression:
    if kind in _REFUSED:
        raise RecogError(
            f"{_REFUSED[kind]} has no meaning in a grammar, where a terminal is a set of strings. "
            "Take it out, and say in the rules what may stand on either side."
        )
    if kind == "BRANCH":
        return _choice(value[1], flags, depth)
    if kind == "SUBPATTERN":
        _, added, removed, inner = value
        return _choice([inner], (flags | added) & ~removed, depth)
    if kind in ("MAX_REPEAT", "MIN_REPEAT"):
        least, most, inner = value
        bounded = most is not _parser.MAXREPEAT
        return repeat(_choice([inner], flags, depth), least, most if bounded else None)
    if kind == "ANY":
        return Characters(_complement(() if flags & re.S else ((10, 11),)))
    members = value if kind == "IN" else [("LITERAL", value)]
    ranges = _merged(span for part, given in members for span in _spans(part, given, flags))
    if flags & re.I:
        ranges = _in_any_case(ranges)
    negated = kind == "NOT_LITERAL" or str(members[0][0]) == "NEGATE"
    return Characters(_complement(ranges) if negated else ranges)


def _spans(kind: Any, value: Any, flags: int) -> Ranges:
    match str(kind):
        case "LITERAL":
            return ((value, value + 1),)
        case "RANGE":
            return ((value[0], value[1] + 1),)
        case "CATEGORY":
            ranges = _category(_CATEGORIES[str(value).rpartition("_")[2]], flags & re.A)
            return _complement(ranges) if "_NOT_" in str(value) else ranges
    return ()


def _characters(stop: int) -> str:
    return np.arange(stop, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")


@cache
def _category(escape: str, flags: int) -> Ranges:
    return tuple(run.span() for run in re.finditer(f"{escape}+", _characters(CODE_POINTS), flags))


@cache
def case_pairs() -> list[tuple[int, int]]:
    """Return, in order, each letter's code point with that of its other case."""
    letters = _characters(0x1F000)  # Nothing beyond this has a case.
    pairs = [
        (ord(letter), ord(other))
        for letter, other in zip(letters, map(str.swapcase, letters), strict=True)
        if letter != other and len(other) == 1 and letter.isascii() == other.isascii()
    ]
    return sorted({*pairs, *((other, letter) for letter, other in pairs)})


def _in_any_case(ranges: Ranges) -> Ranges:
    if ranges and ranges[-1][1] <= 128:
        letters = (chr(point) for start, end in ranges for point in range(start, end))
        others = [ord(letter.swapcase()) for letter in letters]
    else:
        pairs = case_pairs()
        others = [
            other
            for start, end in ranges
            for _, other in pairs[bisect_left(pairs, (start, 0)) : bisect_left(pairs, (end, 0))]
        ]
    return _merged([*ranges, *((other, other + 1) for other in others)])


def _merged(spans: Iterable[tuple[int, int]]) -> Ranges:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return tuple(merged)


def _complement(ranges: Ranges) -> Ranges:
    bounds = [0, *(bound for span in ranges for bound in span), CODE_POINTS]
    return tuple(span for span in zip(bounds[::2], bounds[1::2], strict=True) if span[0] < span[1])
