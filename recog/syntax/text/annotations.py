"""The comments that start with `//!`: options of the file, and notes on its rules."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from recog.core.errors import Problem, RecogError, Source, SourceError, suggest
from recog.core.labels import label_name
from recog.syntax.text.conditions import Condition
from recog.syntax.text.model import Alternative, Rule, part_name
from recog.syntax.text.options import (
    OPTION_NAMES,
    read_number,
    read_option,
    read_word,
    write_option,
)
from recog.syntax.text.words import COMMENT, REGEX, STRING

RULE_NOTES = ("class", "exact", "p", "where")

#: Finds comments. It steps over literals, because they may hold slashes.
COMMENTS = re.compile(rf"{STRING}|{REGEX}|({COMMENT})")
_NOTE = re.compile(
    rf"(?://!|;)\s*([\w-]*)\s*[=:]?\s*((?:[^\"\u201c/;#]+|{STRING}|/(?!/)|[\"\u201c])*)"
)


class Note(NamedTuple):
    """One annotation. `start` and `end` are offsets in the file's text."""

    name: str
    value: str
    line: int
    start: int
    end: int


def find_notes(text: str) -> Iterator[Note]:
    """Yield the annotations. One comment may hold several, each after `//!` or a semicolon."""
    line, counted = 1, 0
    for comment in COMMENTS.finditer(text):
        start, end = comment.span(1)
        if start >= 0 and text.startswith("//!", start):
            line, counted = line + text.count("\n", counted, start), start
            while start < end and (note := _NOTE.match(text, start, end)):
                name, value = note.groups()
                if name or value:
                    yield Note(name.lower(), value.rstrip(), line, start, note.end())
                start = note.end()


def annotate(source: Source, rules: Sequence[Rule]) -> dict[str, Any]:
    """Apply a file's notes to its rules, and return its options."""
    annotator = _Annotator(source, rules)
    problems = []
    for note in find_notes(source.text):
        try:
            annotator.apply(note)
        except RecogError as error:
            marked = source.text[note.start : note.end]
            indent = len(marked) - len(marked.lstrip("/!; \t"))
            column = note.start - source.text.rfind("\n", 0, note.start) + indent
            problems.append(source.problem(str(error), note.line, column))
            if len(problems) >= 20:
                break
    problems += [problem for rule in rules for problem in _weight_problems(rule)]
    if problems:
        raise SourceError(problems)
    return annotator.options


class _Annotator:
    def __init__(self, source: Source, rules: Sequence[Rule]) -> None:
        self.options: dict[str, Any] = {}
        self._texts = source.text.split("\n")
        self._rules = [rule for rule in rules for each in rule.alternatives if each.line]
        self._alternatives = [each for rule in rules for each in rule.alternatives if each.line]
        self._lines = [each.line for each in self._alternatives]

    def apply(self, note: Note) -> None:
        if note.name in OPTION_NAMES:
            self._refuse_beside_a_rule(note)
            self._set_option(note.name, read_option(note.name, note.value))
            return
        if note.name not in RULE_NOTES:
            hint = suggest(note.name, (*RULE_NOTES, *OPTION_NAMES))
            raise RecogError(f'There is no annotation "{note.name}".{hint}')
        rule, alternatives = self._on_line(note)
        if note.name == "p":
            _set_weight(alternatives, read_number(note.value))
        elif note.name == "where":
            _add_condition(rule, alternatives, Condition.parse(note.value))
        elif note.name == "class":
            rule.label = label_name(read_word(note.value))
            if not rule.label:
                raise RecogError('Name the class: //! class "EI"')
        elif note.value:
            raise RecogError('"exact" takes no value. Put ";" before another annotation.')
        else:
            rule.exact = True

    def _refuse_beside_a_rule(self, note: Note) -> None:
        """An option of the whole file must not look like one of a single class."""
        at = bisect_left(self._lines, note.line)
        if self._lines[at : at + 1] == [note.line] and (name := self._rules[at].name) != "start":
            raise RecogError(
                f'{note.name} applies to the whole grammar, not only to "{name}". Put it on a '
                "line of its own."
            )

    def _set_option(self, name: str, value: Any) -> None:
        if name == "pair_costs":
            value = self.options.get(name, ()) + value
        elif name in self.options:
            raise RecogError(f"{name} is set twice.")
        self.options[name] = value

    def _on_line(self, note: Note) -> tuple[Rule, list[Alternative]]:
        end = bisect_right(self._lines, note.line)
        if not end or self._lines[end - 1] != note.line:
            code = self._texts[note.line - 1].lstrip()
            if not end or code.startswith(("//", "%")):
                raise RecogError(f'Put "{note.name}" at the end of the line of its rule.')
        start = bisect_left(self._lines, self._lines[end - 1], 0, end)
        return self._rules[start], self._alternatives[start:end]


def _set_weight(alternatives: list[Alternative], weight: float) -> None:
    if len(alternatives) > 1 or alternatives[0].weight is not None:
        raise RecogError("p= weighs one alternative. Put each on a line of its own.")
    if not math.isfinite(weight) or weight > 1e100:
        raise RecogError("p must be a finite number.")
    alternatives[0].weight = weight


def _add_condition(rule: Rule, alternatives: list[Alternative], condition: Condition) -> None:
    if len(alternatives) > 1:
        raise RecogError('"where" restricts one alternative. Put each on a line of its own.')
    parts = [name for item in alternatives[0].items if (name := part_name(item))]
    for name in condition.names:
        if parts.count(name) > 1:
            raise RecogError(f'"{name}" stands here twice. Give each part a rule of its own.')
        if name not in parts and name != rule.name:
            hint = suggest(name, [*parts, rule.name])
            raise RecogError(f'"{name}" is not a part of this alternative.{hint}')
    alternatives[0].conditions += (condition,)


def _weight_problems(rule: Rule) -> Iterator[Problem]:
    given = [each.weight for each in rule.alternatives if each.weight is not None]
    if given and len(given) < len(rule.alternatives) and sum(given) > 1 - 1e-12:
        message = (
            f'The weights of "{rule.name}" add up to {sum(given):g}, which leaves nothing for its '
            "alternatives without p=. Give each one a weight."
        )
        yield rule.source.problem(message, rule.line, rule.column)
    elif len(given) == len(rule.alternatives) and not any(given):
        yield rule.source.problem(f'All weights of "{rule.name}" are 0.', rule.line, rule.column)


def with_options(text: str, options: Mapping[str, Any]) -> str:
    """Return a file's text with some options set, in place of what it says of them."""
    changes = [
        (note.start, note.end, "//!" if text.startswith(";", note.end) else "")
        for note in (find_notes(text) if options else ())
        if note.name in options
    ]
    lines = [write_option(name, value) + "\n" for name, value in options.items()]
    return "".join(lines) + _changed(text, changes)


def with_notes(text: str, rules: Mapping[Rule, Sequence[str]]) -> str:
    """Return a file's text with a note on each of the first alternatives of some rules.

    A new weight replaces the old one. Alternatives that share a line are parted.
    """
    weights = {note.line: note for note in find_notes(text) if note.name == "p"}
    comments = {found.end(): found.start() for found in COMMENTS.finditer(text) if found[1]}
    ends = [found.start() for found in re.finditer(r"\n|\Z", text)]
    changes = []
    for rule, notes in rules.items():
        for index, note in enumerate(notes):
            own, *later = rule.alternatives[index : index + 2]
            line = own.line
            while text[ends[line - 1] - 1] == "\\" and ends[line - 1] not in comments:
                line += 1
            if later and later[0].line <= line:
                changes.append((later[0].offset, later[0].offset, f"  //! {note}\n   "))
            elif note.startswith("p=") and (old := weights.get(line)):
                opening = ";" if text[old.start] == ";" else "//!"
                changes.append((old.start, old.end, f"{opening} {note} "))
            elif (end := ends[line - 1]) in comments:
                changes.append((comments[end], comments[end], f"//! {note}  "))
            else:
                changes.append((end, end, f"  //! {note}"))
    return _changed(text, changes)


def _changed(text: str, changes: list[tuple[int, int, str]]) -> str:
    pieces, done = [], 0
    for start, end, replacement in sorted(changes):
        pieces += [text[done:start], replacement]
        done = end
    return "".join(pieces) + text[done:]
