"""The plain model as text that reads back as the same model."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from recog.conditions.model import (
    And,
    Compare,
    Condition,
    Hedge,
    Input,
    Is,
    Missing,
    Norms,
    Not,
    OneOf,
    Or,
    Term,
)
from recog.conditions.parsing import NAME, RESERVED

_LINE_WIDTH = 100


def number_text(value: float) -> str:
    """Spell a number in the fewest digits that read back exactly."""
    return repr(float(value) + 0.0).removesuffix(".0")


def string_text(text: str) -> str:
    """Put text in quotes."""
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"}
    return '"' + text.translate(str.maketrans(escapes)) + '"'


def name_text(name: str) -> str:
    """Spell the name of an input, a term or a class, in quotes only where it needs them."""
    bare = re.fullmatch(NAME, name) and unicodedata.is_normalized("NFC", name)
    first = re.split(r"\W", name, maxsplit=1)[0]
    return name if bare and first.casefold() not in RESERVED else string_text(name)


def term_text(term: Term) -> str:
    """Spell `short = below(2, 3)`."""
    height = "" if term.height == 1 else f" with {number_text(term.height)}"
    numbers = ", ".join(map(number_text, term.parameters))
    return f"{name_text(term.name)} = {term.shape}({numbers}){height}"


def input_text(declared: Input) -> str:
    """Spell the declaration of an input."""
    head = f"input {name_text(declared.name)}"
    if declared.column not in (None, declared.name):
        head += f" from {string_text(declared.column or '')}"
    options = {} if declared.outside == "unknown" else {"outside": declared.outside}
    return declaration_text(head, declared.range, options, list(map(term_text, declared.terms)))


def declaration_text(
    head: str, range: tuple[float, float] | None, options: Mapping[str, str], terms: Sequence[str]
) -> str:
    """Lay out a declaration on one line if it fits, and otherwise with a line for each term."""
    if range:
        head += f" {number_text(range[0])}..{number_text(range[1])}"
    if options:
        head += f" ({', '.join(f'{name} = {value}' for name, value in options.items())})"
    line = f"{head}: {', '.join(terms)}" if terms else head
    return line if len(line) <= _LINE_WIDTH or not terms else "\n    ".join([f"{head}:", *terms])


def norms_text(norms: Norms) -> list[str]:
    """Return the `set` lines for norms that are not the defaults."""
    chosen = (("and", norms.conjunction, "min"), ("or", norms.disjunction, "max"))
    return [f"set {word} = {value}" for word, value, default in chosen if value != default]


def hedged_text(hedges: Sequence[Hedge], term: str) -> str:
    """Spell `not very short`."""
    words = [word if isinstance(word, str) else f"power({number_text(word)})" for word in hedges]
    return " ".join([*words, name_text(term)])


def condition_text(condition: Condition) -> str:
    """Spell a condition.

    >>> condition_text(And((Is("length", "short", ("not",)), Compare("petal width", "<", 1.7))))
    'length is not short and "petal width" < 1.7'
    """
    match condition:
        case Is(name, term, hedges):
            return f"{name_text(name)} is {hedged_text(hedges, term)}"
        case Compare(name, operator, value):
            return f"{name_text(name)} {operator} {number_text(value)}"
        case Missing(name):
            return f"{name_text(name)} is missing"
        case Not(Missing(name)):
            return f"{name_text(name)} is not missing"
        case OneOf():
            return _one_of_text(condition, "==", "in")
        case Not(OneOf() as test):
            return _one_of_text(test, "!=", "not in")
        case Not(operand):
            return f"not {_bracketed(operand, (And, Or))}"
        case And(operands):
            return " and ".join(_bracketed(operand, (And, Or)) for operand in operands)
        case Or(operands):
            return " or ".join(_bracketed(operand, (Or,)) for operand in operands)


def _bracketed(condition: Condition, kinds: tuple[type, ...]) -> str:
    text = condition_text(condition)
    return f"({text})" if isinstance(condition, kinds) else text


def _one_of_text(test: OneOf, equals: str, within: str) -> str:
    values = [string_text(one) if isinstance(one, str) else number_text(one) for one in test.values]
    if len(values) == 1 and isinstance(test.values[0], str):
        return f"{name_text(test.input)} {equals} {values[0]}"
    return f"{name_text(test.input)} {within} {{{', '.join(values)}}}"
