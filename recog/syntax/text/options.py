"""The options of a whole grammar, given as `//! name = value` or as keyword arguments."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from recog.core.errors import RecogError, check_number, suggest
from recog.core.labels import label_name
from recog.syntax.text.words import STRING, quote, unquote

EDIT_KINDS = ("substitute", "insert", "delete")
MIN_COST, MAX_COST = 1e-4, 1e6

_PAIR = re.compile(rf"\s*({STRING})\s*({STRING})\s*([^\s,]+)\s*(?:,|$)")
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True)
class Options:
    """Checked options. `Grammar` describes each."""

    max_edits: float = 0
    edits: tuple[str, ...] = EDIT_KINDS
    substitute_cost: float = 1
    insert_cost: float = 1
    delete_cost: float = 1
    pair_costs: tuple[tuple[str, str, float], ...] = ()
    otherwise: str | None = None
    cyclic: bool = False
    ignore_case: bool | None = None
    separator: str | None = None


OPTION_NAMES = tuple(option.name for option in fields(Options))


def checked(name: str, value: Any) -> Any:
    """Return an option's value in the form that `Options` holds, or say what is wrong with it."""
    if name == "edits":
        return _edit_kinds(value)
    if name == "pair_costs":
        return _pairs(value)
    if name == "max_edits":
        check_number(name, value)
    elif name.endswith("_cost"):
        check_number(name, value, MIN_COST, MAX_COST)
    elif name in ("cyclic", "ignore_case"):
        if value not in (True, False):
            raise RecogError(f"{name} must be true or false, not {value!r}.")
        return bool(value)
    else:
        text = label_name(value) if name == "otherwise" else value
        if not (isinstance(text, str) and text):
            raise RecogError(f"{name} needs some text, not {value!r}.")
        return text
    return float(value)


def read_option(name: str, text: str) -> Any:
    """Return the checked value of an option as a file spells it."""
    value: Any = text
    if name == "pair_costs":
        if _PAIR.sub("", text):
            raise RecogError('Write each pair with its cost: pair_costs = "0" "1" 0.5, "1" "2" 0.5')
        value = [(unquote(a), unquote(b), read_number(cost)) for a, b, cost in _PAIR.findall(text)]
    elif name == "max_edits" or name.endswith("_cost"):
        value = read_number(text)
    elif name in ("cyclic", "ignore_case"):
        value = _TRUTH.get(read_word(text).lower() or "true", text)
    elif name != "edits":
        value = read_word(text)
    return checked(name, value)


def read_word(text: str) -> str:
    """Return text, without its quotes if it has them."""
    if re.fullmatch(r"'.*'|\u2018.*\u2019", text):
        return text[1:-1]
    if re.fullmatch(STRING, text):
        return unquote(text)
    if re.search(r'[\s"]', text):
        raise RecogError('Expected one word, or text in quotes. Put ";" before another annotation.')
    return text


def read_number(text: str) -> float:
    """Return a number that is not negative."""
    above, slash, below = text.partition("/")
    try:
        number = float(above) / float(below) if slash else float(text)
    except (ValueError, ZeroDivisionError):
        number = math.nan
    if not number >= 0:
        raise RecogError(f'Expected a number of 0 or more, such as 2, 0.5 or 1/3, not "{text}".')
    return number


def write_option(name: str, value: Any) -> str:
    """Return the line that gives an option its checked value."""
    if name == "pair_costs":
        text = ", ".join(f"{quote(one)} {quote(other)} {cost!r}" for one, other, cost in value)
    elif name == "edits":
        text = ", ".join(value)
    else:
        text = quote(value) if isinstance(value, str) else repr(value).lower().removesuffix(".0")
    return f"//! {name} = {text}"


def _edit_kinds(value: Any) -> tuple[str, ...]:
    if isinstance(value, str):
        value = re.findall(r"\w+", value.lower())
    if not (isinstance(value, Iterable) and (kinds := list(value))):
        raise RecogError(f"edits must list some of {', '.join(EDIT_KINDS)}.")
    for kind in kinds:
        if kind not in EDIT_KINDS:
            raise RecogError(f'"{kind}" is not a kind of edit.{suggest(str(kind), EDIT_KINDS)}')
    return tuple(kind for kind in EDIT_KINDS if kind in kinds)


def _pairs(value: Any) -> tuple[tuple[str, str, float], ...]:
    try:
        if isinstance(value, Mapping):
            value = [(*pair, cost) for pair, cost in value.items()]
        triples = [(str(one), str(other), cost) for one, other, cost in value]
    except (TypeError, ValueError):
        raise RecogError(
            'pair_costs must list two symbols and a cost: [("0", "1", 0.5)].'
        ) from None
    return tuple((one, other, checked("pair_cost", cost)) for one, other, cost in triples)
