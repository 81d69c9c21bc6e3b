"""The part of the grammar that .rules and .tree files share, and its way into the plain model."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeAlias, TypeVar

from lark import Token, Tree

from recog.conditions.language import MAX_NESTING, MAX_PROBLEMS, Language, too_deep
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
    Place,
    Placed,
    Term,
)
from recog.conditions.operators import S_NORMS, T_NORMS
from recog.core.errors import Problem, Source, SourceError, suggest
from recog.core.garbage import collector_paused

Node = TypeVar("Node")

NAME = r"[^\W\d][\w\u0300-\u1dff]*+(?:\.[\w\u0300-\u1dff]++)*+"
NUMBER = r"[-+\u2212]?(?:(?:\d++(?:\.(?!\.)\d*+)?|\.\d++)(?:[eE][-+]?\d++)?(?!\w)|inf\b)"
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'|[\u201c-\u201e][^\u201c\u201d"\n]*+[\u201c\u201d"]|[\u2018\u2019][^\u2019\n]*+\u2019"""  # noqa: E501
_BREAK = r"\n(?:\s|#[^\n]*+)*+"
# A statement goes on where the next line starts with a connective, a bracket, `name =` or
# the rest of a list of numbers.
_GOES_ON = (
    rf"(?i:and|or|then|with)\b|[(){{}}]|(?:{NAME}|{_STRING})[ \t]*+=(?!=)|{NUMBER}[ \t]*+[,)]"
)

#: Defines `input`, `setting`, `condition`, `name` and `label`, and ends a statement with `_NL`.
GRAMMAR = rf"""
input: "input" name ["from" name] [range] [options] (":" (term ","?)*)?
range: NUMBER ".." NUMBER
options: "(" option ("," option)* ")"
?setting: "set" option
option: NAME "=" (NAME | NUMBER)
term: name "=" NAME "(" NUMBER ("," NUMBER)* ")" ["with" NUMBER]

?condition: conjunction ("or" conjunction)*
?conjunction: _negation ("and" _negation)*
_negation: negation | test | "(" condition ")"
negation: "not" _negation
test: name "is" hedge* name                            -> is_term
    | name "is" hedge* "missing"                       -> is_missing
    | name OPERATOR (NUMBER | STRING)                  -> comparison
    | name [NOT] "in" "{{" _value ("," _value)* "}}"   -> one_of
_value: NUMBER | STRING
!hedge: NOT | "very" | "somewhat" | "extremely" | "indeed" | "seldom" | POWER NUMBER ")"
name: NAME | STRING
label: NAME | STRING | NUMBER

NOT: "not"
POWER.2: /(?i:power)\(/
OPERATOR: /[<>=!]=|[<>\u2264\u2265\u2260]/
NAME: /{NAME}/
NUMBER: /{NUMBER}/
STRING: /{_STRING}/
_NL: /{_BREAK}/
GOES_ON.3: /{_BREAK}(?={_GOES_ON})/
%ignore GOES_ON
%ignore /[^\S\n]+|#[^\n]*/
"""

#: Words that a name must be quoted to be, in either kind of file.
RESERVED = frozenset(
    "always and block extremely from goto if in indeed inf input is missing nan node not on "  # noqa: SIM905
    "or otherwise output seldom set somewhat then use very with".split()
)

_HINTS = {
    r"(?i)^\S*\.(rules|tree|fcl|fll|fis)\0?$": "This takes a file's text. recog.load reads a path.",
    r"[<>]=?\s*\0[^\W\d]": "Compare with a number. For two columns, make one of their difference.",
    r"\0=(?!=)\s*[\"'\d.-]": "Equality is written ==.",
    r"\0=[<>]": "Write <= or >=.",
    r"\0(&|\|)": 'Write "and" and "or" as words.',
    r"[=!]=\s*\0\w|\{[^}]*\0\w": "Put a category in quotes.",
    r"\0[\"'\u201c\u2018][^\"'\u201d\u2019]*$": "The closing quote is missing.",
    r"(?i)\bis\s+(not\s+)?\0[-\d]": "Compare with a number by ==, < or >.",
    r"\d\s*\0%": "Write a share as a number from 0 to 1.",
    r"\0(//|%)": "A comment starts with #.",
    r"(?i)\b(and|or|then|with)\s*\0$": "To break a line, break it before that word.",
    r"\0[-\d.]+\s*[<>=]|(?i:\b(and|or))\s*\0[<>=]": "Each comparison starts with a name.",
    r"\d\0,\d": "The decimal mark is a point.",
    r"(?i)\0else\b|^\s*else\b(?!\s*:)": 'Write "otherwise", on a line of its own.',
    r"(?i)\b(if|and|or|input|then)\s+(\w+ *\0[\w(-]|\0\d)": (
        "Put a name in quotes if it has spaces, punctuation or a leading digit."
    ),
}
_OPERATORS = {"\u2264": "<=", "\u2265": ">=", "\u2260": "!="}

#: The values that each setting can take; `float` stands for any number.
Choices: TypeAlias = Mapping[str, Collection[str] | type[float]]
NORM_CHOICES: Choices = {"and": T_NORMS, "or": S_NORMS}
ROLE_CHOICES: Choices = {"role": ("tell_apart", "detect")}
INPUT_CHOICES: Choices = {"outside": ("unknown", "clamp", "keep")}


@dataclass(frozen=True)
class Setting(Placed):
    """`set and = product`, or an option in a declaration's brackets."""

    name: str
    value: str | float
    value_at: Place = (0, 0)


def language(statements: str) -> Language:
    """Make the language of a kind of file, from Lark rules that define `_statement`."""
    grammar = f"start: (_statement? _NL)*\n{statements}\n{GRAMMAR}"
    return Language(grammar, f"{_BREAK}(?!{_GOES_ON})", _HINTS)


def place(token: Token) -> Place:
    """Return where a token starts."""
    return token.line or 0, token.column or 0


def number(token: str) -> float:
    """Return the value of a NUMBER."""
    return float(token.replace("\u2212", "-"))


def unquoted(token: Token) -> Token:
    """Return what a NAME, a STRING or a NUMBER spells, at the same place."""
    if token.type != "STRING":
        return token if token.isascii() else token.update(value=unicodedata.normalize("NFC", token))
    text = token[1:-1]
    if token[0] == '"':
        escapes = {"n": "\n", "r": "\r"}
        text = re.sub(r'\\([nr"\\])', lambda found: escapes.get(found[1], found[1]), text)
    return token.update(value=text)


def norms_of(settings: Mapping[str, Any]) -> Norms:
    """Return the norms that checked settings choose."""
    return Norms(settings.get("and", "min"), settings.get("or", "max"))


class Builder:
    """Turns the shared rules into the plain model, and gathers problems on the way.

    A subclass adds a method for each rule of its own, which takes the rule's children.
    `name` and `label` give Tokens, which are
    text with a place; `input` gives an Input, `setting` a Setting and `condition` a Condition.
    """

    def __init__(self, source: Source) -> None:
        self.source = source
        self.problems: list[Problem] = []
        self._depths: dict[int, int] = {}

    @collector_paused()
    def statements(self, language: Language) -> list[Any]:
        """Parse the source, and return what each statement is turned into."""
        pending = language.parse(self.source).children[::-1]
        # Each statement's tree is let go as soon as it is built.
        return [self._built(pending.pop()) for _ in range(len(pending))]

    def _built(self, root: Any) -> Any:
        """Call the method of each rule in a tree, children first, at any depth."""
        path: list[tuple[Any, Any, list[Any]]] = [(None, iter([root]), [])]
        while True:
            tree, children, built = path[-1]
            for child in children:
                if type(child) is Tree:
                    path.append((child, iter(child.children), []))
                    break
                built.append(child)
            else:
                if tree is None:
                    return built[0]
                path.pop()
                path[-1][2].append(getattr(self, tree.data)(*built))

    def complain(self, message: str, at: Place = (0, 0)) -> None:
        """Note a mistake, and read on."""
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append(self.source.problem(message, *at))

    def complain_of(self, findings: Iterable[tuple[str, Place]]) -> None:
        """Note mistakes, as many as will be shown."""
        for finding in islice(findings, MAX_PROBLEMS):
            self.complain(*finding)

    def finish(self) -> None:
        """Raise a SourceError with every mistake noted, in the order of the file."""
        if self.problems:
            by_line = sorted(self.problems, key=lambda found: getattr(found.location, "line", 0))
            raise SourceError(dict.fromkeys(by_line))

    def chosen(self, settings: Sequence[Setting] | None, choices: Choices) -> dict[str, Any]:
        """Return the value of each sound setting, and complain of the others."""
        values: dict[str, Any] = {}
        for setting in settings or ():
            name, value, allowed = setting.name, setting.value, choices.get(setting.name)
            if allowed is None:
                self.complain(f'"{name}" cannot be set here.{suggest(name, choices)}', setting.at)
            elif name in values:
                self.complain(f'"{name}" is set twice.', setting.at)
            elif isinstance(value, float) if isinstance(allowed, type) else value in allowed:
                values[name] = value
            else:
                hint = (
                    " Give a number." if isinstance(allowed, type) else suggest(str(value), allowed)
                )
                self.complain(f'"{name}" cannot be "{value}".{hint}', setting.value_at)
        return values

    def name(self, token: Token) -> Token:
        return unquoted(token)

    def label(self, token: Token) -> Token:
        if not (label := unquoted(token)).strip():
            self.complain("The name of a class cannot be empty.", place(token))
        return label

    def input(
        self,
        name: Token,
        column: Token | None,
        range: tuple[float, float] | None,
        options: Sequence[Setting] | None,
        *terms: Term,
    ) -> Input:
        outside = self.chosen(options, INPUT_CHOICES).get("outside", "unknown")
        read = None if column is None else str(column)
        return Input(str(name), terms, read, range, outside, at=place(name))

    def range(self, low: Token, high: Token) -> tuple[float, float]:
        return number(low), number(high)

    def options(self, *options: Setting) -> Sequence[Setting]:
        return options

    def option(self, name: Token, value: Token) -> Setting:
        numeric = value.type == "NUMBER" or value.lower() in ("nan", "inf")
        given = number(value) if numeric else value.lower()
        return Setting(name.lower(), given, place(value), at=place(name))

    def term(self, name: Token, shape: Token, *numbers: Any) -> Term:
        *parameters, height = numbers
        values = tuple(map(number, parameters))
        return Term(str(name), shape.lower(), values, number(height or "1"), at=place(shape))

    def condition(self, *operands: Condition) -> Condition:
        return self.nested(Or(operands), operands)

    def conjunction(self, *operands: Condition) -> Condition:
        return self.nested(And(operands), operands)

    def negation(self, operand: Condition) -> Condition:
        return self.nested(Not(operand), [operand])

    def nested(self, node: Node, children: Sequence[Any]) -> Node:
        """Return `node`, unless it lies deeper above its leaves than the limit allows."""
        depth = 1 + max((self._depths.get(id(child), 0) for child in children), default=0)
        if depth > MAX_NESTING:
            raise too_deep(self.source)
        self._depths[id(node)] = depth
        return node

    def hedge(self, word: Token, power: Token | None = None, _: Token | None = None) -> Hedge:
        return word.lower() if power is None else number(power)

    def is_term(self, name: Token, *words: Any) -> Condition:
        *hedges, term = words
        return Is(str(name), str(term), tuple(hedges), at=place(name), term_at=place(term))

    def is_missing(self, name: Token, *hedges: Hedge) -> Condition:
        if hedges not in ((), ("not",)):
            self.complain('Only "not" can stand before "missing".', place(name))
        test = Missing(str(name), at=place(name))
        return Not(test) if hedges else test

    def comparison(self, name: Token, sign: Token, value: Token) -> Condition:
        operator = _OPERATORS.get(sign, str(sign))
        if value.type == "NUMBER":
            return Compare(str(name), operator, number(value), at=place(name))
        if operator not in ("==", "!="):
            self.complain(f"{operator} compares with a number, not with text.", place(value))
        return self.one_of(name, operator == "!=", value)

    def one_of(self, name: Token, negated: Any, *values: Token) -> Condition:
        if all(value.type == "NUMBER" for value in values):
            test = OneOf(str(name), tuple(map(number, values)), at=place(name))
        else:
            test = OneOf(str(name), tuple(str(unquoted(value)) for value in values), at=place(name))
        return Not(test) if negated else test
