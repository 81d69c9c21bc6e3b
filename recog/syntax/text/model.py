"""A grammar as it is written: rules over expressions, with their places in the file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from recog.core.errors import Location, Source
from recog.syntax.text.conditions import Condition

#: Sorted, disjoint spans of code points. Each excludes its end.
Ranges: TypeAlias = tuple[tuple[int, int], ...]


@dataclass(frozen=True, slots=True)
class Characters:
    """Any one character of a set."""

    ranges: Ranges


@dataclass(frozen=True, slots=True)
class Literal:
    """Quoted text: its characters in turn, or one token."""

    text: str
    any_case: bool = False


@dataclass(frozen=True, slots=True)
class Pattern:
    """A regular expression or a range: its characters in turn, or one token."""

    regex: str
    flags: str
    line: int = field(compare=False)
    column: int = field(compare=False)


@dataclass(frozen=True, slots=True)
class Reference:
    """The name of a rule, a terminal or a template's parameter."""

    name: str
    arguments: tuple["Expression", ...] = ()
    line: int = field(default=0, compare=False)
    column: int = field(default=0, compare=False)


@dataclass(frozen=True, slots=True)
class Repeat:
    """From `least` to `most` of an item. `bracketed` is `[item]`, which leaves None in a tree."""

    item: "Expression"
    least: int
    most: int | None
    bracketed: bool = False


@dataclass(slots=True, eq=False)
class Alternative:
    """Items in sequence. `line` and `offset` locate the colon or bar that opens it."""

    items: tuple["Expression", ...]
    alias: str | None = None
    line: int = 0
    offset: int = 0
    weight: float | None = None
    conditions: tuple[Condition, ...] = ()


@dataclass(frozen=True, slots=True)
class Choice:
    """Any one of several alternatives."""

    alternatives: tuple[Alternative, ...]


Expression: TypeAlias = Characters | Literal | Pattern | Reference | Repeat | Choice


@dataclass(slots=True, eq=False)
class Rule:
    """A rule, a template or, if its name is in capitals, a terminal."""

    name: str
    alternatives: tuple[Alternative, ...]
    source: Source
    line: int
    column: int = 1
    parameters: tuple[str, ...] = ()
    modifiers: str = ""
    exact: bool = False
    label: str | None = None
    #: Whether it comes with Lark, as `common.NUMBER` does.
    standard: bool = False

    @property
    def location(self) -> Location:
        return Location(self.source.name, self.line)


@dataclass(frozen=True, eq=False)
class Syntax:
    """A whole grammar, its imports resolved.

    Attributes
    ----------
    classes : for each class, in sorted order, its alternatives of `start`
    ignored : what `%ignore` allows between terminals
    options : the file-level annotations
    """

    source: Source
    rules: Mapping[str, Rule]
    classes: Mapping[str, tuple[Alternative, ...]]
    ignored: tuple[Choice, ...]
    options: Mapping[str, Any]
    weighted: bool

    def class_rule(self, label: str) -> Rule:
        """Return the rule that defines a class."""
        start = self.rules["start"]
        if not lists_classes(start):
            return start
        return self.rules[part_name(self.classes[label][0].items[0]) or "start"]


def is_terminal(name: str) -> bool:
    """Whether a name, perhaps prefixed by the module that it came from, is in capitals."""
    return name.rstrip("_0123456789").rpartition("__")[2].isupper()


def lists_classes(start: Rule) -> bool:
    """Whether each alternative of `start` is the name of one other rule."""
    for alternative in start.alternatives:
        match alternative.items:
            case [Reference(name, ())] if not is_terminal(name) and name != "start":
                continue
        return False
    return True


def part_name(item: Expression) -> str | None:
    """Return the name that `len` knows an item by: that of a rule, perhaps repeated."""
    match item:
        case Reference(name) | Repeat(Reference(name)):
            return name
        case Repeat(Choice([Alternative([Reference(name)])])):
            return name
    return None


def shares(alternatives: tuple[Alternative, ...]) -> list[float]:
    """Return probabilities that sum to 1. Alternatives without `p=` share what is left."""
    given = [each.weight for each in alternatives if each.weight is not None]
    unweighted = len(alternatives) - len(given)
    rest = (1 - sum(given)) / unweighted if unweighted else 0
    weights = [rest if each.weight is None else each.weight for each in alternatives]
    total = sum(weights)
    return [weight / total if total else 1 / len(weights) for weight in weights]


def mentions(alternatives: tuple[Alternative, ...]) -> Iterator[Reference | Pattern]:
    """Yield every name and regular expression within some alternatives."""
    pending = [item for alternative in alternatives for item in alternative.items]
    for item in pending:
        if isinstance(item, Literal):
            continue
        if isinstance(item, Reference):
            pending += item.arguments
            yield item
        elif isinstance(item, Pattern):
            yield item
        elif isinstance(item, Repeat):
            pending.append(item.item)
        elif isinstance(item, Choice):
            pending += [inner for each in item.alternatives for inner in each.items]
