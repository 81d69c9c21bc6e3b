"""What `recog check` finds in a rule base without data.

Between two neighbouring landmarks of an input, each of its terms is either zero throughout or
nowhere. So the landmarks and one value from each stretch between them stand for all values.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import Any, Literal

import numpy as np

from recog.conditions.language import MAX_PROBLEMS
from recog.conditions.model import And, Compare, Condition, Is, Norms, OneOf, Or, tests_in
from recog.conditions.printing import condition_text, name_text, number_text, string_text
from recog.conditions.program import Program
from recog.conditions.shapes import landmarks
from recog.conditions.validation import Finding, unused
from recog.core.arrays import Array
from recog.core.errors import Problem
from recog.fuzzy.formats.native import conclusion_text
from recog.fuzzy.inference.engine import Engine
from recog.fuzzy.model import Rule, RuleSet

#: Combinations of values, times rules, that are tried. Beyond that they are drawn at random.
_MOST_CELLS = 8_000_000
_MOST_PROBES = 200_000


def problems(engine: Engine) -> list[Problem]:
    """Return the warnings and notes, each kind in the order of the file."""
    model, source, probes = engine.model, engine.reader.source, _Probes(engine)
    if not model.rules:
        return [source.problem("There is no rule.", severity="warning")]
    rows = probes.rows(len(model.rules) + len(probes.values))
    firing, _ = engine.firing.bounds(rows)
    found: dict[Literal["warning", "note"], list[Iterator[Finding]]] = {
        "warning": [
            _gaps(model, probes, rows, firing),
            _repeats(model),
            _dead_rules(engine, probes),
        ],
        "note": [
            _ties(engine, probes, rows, firing),
            unused(model.inputs, model.conditions),
            _never_concluded(model),
        ],
    }
    return [
        source.problem(text, *at, severity)
        for severity, kinds in found.items()
        for findings in kinds
        for text, at in islice(findings, MAX_PROBLEMS)
    ]


class _Probes:
    """For each channel, values that stand for all of its values. Middles come before landmarks."""

    def __init__(self, engine: Engine) -> None:
        self._reader = reader = engine.reader
        marks: dict[str, set[float]] = defaultdict(set)
        for name, declared in reader.inputs.items():
            marks[name].update(mark for term in declared.terms for mark in landmarks(term))
        for test in (test for one in engine.model.conditions for test in tests_in(one)):
            if isinstance(test, Compare | OneOf):
                values = (test.value,) if isinstance(test, Compare) else test.values
                marks[test.input].update(value for value in values if isinstance(value, float))
        self.values = [
            np.array([*reader.codes[name].values(), -1.0])
            if text
            else _around(marks[name], reader.inputs[name].range)
            for name, text in reader.channels
        ]

    def rows(self, width: int) -> Array:
        """Return (channels, n): every combination, or a sample where those are too many."""
        most = min(_MOST_PROBES, max(_MOST_CELLS // width, 500))
        if math.prod(map(len, self.values)) <= most:
            return _combinations(self.values)
        rng = np.random.default_rng(0)
        return np.array([rng.choice(values, most) for values in self.values])

    def example(self, rows: Array, found: Array) -> str:
        """Spell the row in a mask that has the fewest values on a landmark."""
        rows = rows[:, found]
        plain = [
            np.isin(row, own[: len(own) // 2]) for row, own in zip(rows, self.values, strict=True)
        ]
        row = rows[:, np.sum(plain, axis=0).argmax() if plain else 0]
        cells = []
        for (name, text), value in zip(self._reader.channels, row, strict=True):
            categories = [*map(string_text, self._reader.codes.get(name, ())), "anything else"]
            shown = categories[int(value)] if text else number_text(float(f"{value:.15g}"))
            cells.append(f"{name_text(name)} = {shown}")
        return ", ".join(cells)


def _around(marks: set[float], span: tuple[float, float] | None) -> Array:
    low, high = span or (-math.inf, math.inf)
    inside = sorted(
        mark for mark in {*marks, low, high} if low <= mark <= high and abs(mark) < 1e300
    )
    inside = inside or [0.0]
    step = (inside[-1] - inside[0]) / 2 or abs(inside[0]) / 2 or 1.0
    beyond = [value for value in (inside[0] - step, inside[-1] + step) if low < value < high]
    return np.array([*(a / 2 + b / 2 for a, b in pairwise(inside)), *beyond, *inside])


def _combinations(values: Sequence[Array]) -> Array:
    rows = np.zeros((0, 1))
    for own in values:
        rows = np.vstack([np.repeat(rows, len(own), axis=1), np.tile(own, rows.shape[1])])
    return rows


def _gaps(model: RuleSet, probes: _Probes, rows: Array, firing: Array) -> Iterator[Finding]:
    concluding = defaultdict(list)
    for index, rule in enumerate(model.rules):
        for conclusion in rule.conclusions:
            concluding[conclusion.output].append(index)
    places = {output.name: output.at for output in model.outputs}
    for target, rules in concluding.items():
        if (silent := firing[rules].max(axis=0) == 0).any():
            what = "no rule" if target is None else f'no rule for "{target}"'
            yield (
                f"Gap: {what} fires at {probes.example(rows, silent)}.",
                places.get(target or "", (0, 0)),
            )


def _meaning(condition: Condition | None) -> Any:
    """Return a key that does not depend on the order of operands."""
    if isinstance(condition, And | Or):
        return type(condition), frozenset(map(_meaning, condition.operands))
    return condition


def _repeats(model: RuleSet) -> Iterator[Finding]:
    """Find rules with the same condition and weight that agree, or disagree, about one target."""
    first: dict[Any, Rule] = {}
    for rule in model.rules:
        for one in rule.conclusions:
            earlier = first.setdefault((_meaning(rule.condition), rule.weight, one.output), rule)
            if earlier is rule:
                continue
            if one in earlier.conclusions:
                yield f"This rule repeats line {earlier.at[0]}.", rule.at
            else:
                theirs = next(other for other in earlier.conclusions if other.output == one.output)
                yield (
                    f"Contradiction: from the same condition, line {earlier.at[0]} concludes "
                    f"{conclusion_text(theirs)}, and this rule {conclusion_text(one)}.",
                    rule.at,
                )
            break


def _ties(engine: Engine, probes: _Probes, rows: Array, firing: Array) -> Iterator[Finding]:
    """Find values at which rules for different classes both hold in full."""
    rules = engine.model.rules
    if engine.model.aggregation == "sum":
        return
    named = [{one.term for one in rule.conclusions if one.output is None} for rule in rules]
    chosen = [index for index, names in enumerate(named) if names and firing[index].max() == 1]
    full = np.packbits(firing[chosen] == 1, axis=1)
    for position, later in enumerate(chosen):
        for earlier in (
            chosen[at] for at in np.flatnonzero((full[:position] & full[position]).any(axis=1))
        ):
            same = _meaning(rules[earlier].condition) == _meaning(rules[later].condition)
            if named[earlier].isdisjoint(named[later]) and not same:
                example = probes.example(rows, (firing[earlier] == 1) & (firing[later] == 1))
                yield (
                    f"Contradiction: this rule and line {rules[earlier].at[0]} both hold in full "
                    f"at {example}. Such a row is rejected as ambiguous.",
                    rules[later].at,
                )
                break


def _dead_rules(engine: Engine, probes: _Probes) -> Iterator[Finding]:
    concluded = {(one.output, one.term) for rule in engine.model.rules for one in rule.conclusions}
    possible: dict[Condition, bool] = {}
    for rule in engine.model.rules:
        if rule.weight == 0:
            yield "This rule never fires: its weight is 0.", rule.at
        for part in _independent_parts(rule.condition):
            if part not in possible:
                possible[part] = _can_hold(part, engine, probes, concluded)
            if not possible[part]:
                yield f"This rule never fires: `{condition_text(part)}` cannot hold.", rule.at
                break


def _independent_parts(condition: Condition | None) -> list[Condition]:
    """Group the operands of a conjunction by the inputs that they test."""
    groups = defaultdict(list)
    for operand in condition.operands if isinstance(condition, And) else filter(None, [condition]):
        groups[frozenset(test.input for test in tests_in(operand))].append(operand)
    return [group[0] if len(group) == 1 else And(tuple(group)) for group in groups.values()]


def _can_hold(part: Condition, engine: Engine, probes: _Probes, concluded: set[Any]) -> bool:
    reader, tests = engine.reader, list(tests_in(part))
    if any(test.input not in reader.inputs for test in tests):
        plain = isinstance(part, Is) and not part.hedges
        return not plain or (tests[0].input, getattr(part, "term", "")) in concluded
    channels = sorted(set(map(reader.channel, tests)))
    values = [np.append(probes.values[channel], np.nan) for channel in channels]
    if math.prod(map(len, values)) * len(probes.values) > _MOST_CELLS:
        return True
    own = _combinations(values)
    rows = np.zeros((len(probes.values), own.shape[1]))
    rows[channels] = own
    return bool(Program.of(reader, [part], Norms()).bounds(rows)[0].any())


def _never_concluded(model: RuleSet) -> Iterator[Finding]:
    used = {(one.output, one.term) for rule in model.rules for one in rule.conclusions}
    for output in model.outputs:
        for term in output.terms:
            if (output.name, term.name) not in used:
                yield f'The term "{term.name}" of "{output.name}" is never concluded.', term.at
