"""The tunable numbers of a rule base as one vector, and the way back into its text."""

import copy
import re
from dataclasses import dataclass, replace
from itertools import accumulate, cycle

import numpy as np

from recog.conditions.language import source_of
from recog.conditions.model import Input, Is, Term, tests_in
from recog.conditions.parsing import NUMBER
from recog.conditions.printing import name_text, number_text
from recog.conditions.shapes import SHAPES, shape_fault
from recog.core.arrays import Array
from recog.core.evidence import Evidence
from recog.core.table import Table
from recog.fuzzy.inference.engine import Engine
from recog.fuzzy.model import RuleSet
from recog.fuzzy.rule_base import RuleBase

_COMMENT = r"#[^\n]*+"
_SHAPE = re.compile(rf"(?:{_COMMENT}|[^)])*\)")
_WEIGHT = re.compile(rf"(?:(?:\s|{_COMMENT})*+(?i:with)\b\s*{NUMBER})?")
#: The unit of a number that changes by factors: a width, a slope or a weight.
_FACTOR = 0.0


@dataclass(frozen=True)
class Move:
    """Positions that move together, and the term that they belong to, if any."""

    positions: list[int]
    term: tuple[str, str] | None = None


class Numbers:
    """The parameters of the terms that rules test, followed by the weights of the rules.

    A place moves in standard deviations of its column; anything else by the logarithm of a factor.

    Attributes
    ----------
    written : the numbers as the author wrote them
    moves : each number alone, and each term as a whole
    """

    def __init__(self, rules: RuleBase, rows: Table, terms: bool, weights: bool) -> None:
        self._source = source_of(rules.to_text(".rules"), rules.source)
        self._rules = RuleBase(self._source.text, source=rules.source, language="rules")
        self._rows = _read_once(self._rules, rows)
        model = self._rules.model
        tests = [test for condition in model.conditions for test in tests_in(condition)]
        tested = {(test.input, test.term) for test in tests if isinstance(test, Is) and terms}
        self._terms: dict[tuple[str, str], tuple[Term, slice]] = {}
        self._written: list[float] = []
        self._units: list[float] = []
        self.moves: list[Move] = []
        for declared in model.inputs:
            for term in declared.terms:
                if (declared.name, term.name) in tested:
                    self._add_term(declared, term)
        self._first_weight = len(self._written)
        self.written = np.array([*self._written, *(rule.weight for rule in model.rules)])
        self._units += [_FACTOR] * len(model.rules)
        if weights:
            self.moves += [Move([at]) for at in range(self._first_weight, len(self.written))]

    def _add_term(self, declared: Input, term: Term) -> None:
        values = self._rows.numbers(declared.column or declared.name)
        values = values[np.isfinite(values)]
        spread = float(values.std()) if len(values) and np.ptp(values) else 0.0
        low, high = declared.range or (-np.inf, np.inf)
        key, start, places = (declared.name, term.name), len(self._written), []
        names = ("x", "degree") if term.shape == "points" else SHAPES[term.shape].parameters
        for at, (value, name) in enumerate(zip(term.parameters, cycle(names)), start):
            by_factor = name in ("width", "slope", "degree")
            self._written.append(value)
            self._units.append(_FACTOR if by_factor else spread)
            # A corner at the end of the range is a shoulder, and stays there.
            if spread and name != "degree" and (by_factor or low < value < high):
                self.moves.append(Move([at], key))
                places += [] if by_factor else [at]
        if len(places) > 1:
            self.moves.insert(0, Move(places, key))
        self._terms[key] = term, slice(start, len(self._written))

    def moved(self, values: Array, move: Move, step: float) -> Array | None:
        """Return the numbers after a step, in few digits, or None if that is not allowed."""
        moved = values.copy()
        for at in move.positions:
            value, unit = float(values[at]), self._units[at]
            if unit == _FACTOR:
                moved[at] = float(f"{value * np.exp(step):.2g}")
            else:
                moved[at] = round(
                    value + step * unit, -int(np.floor(np.log10(abs(step) * unit / 2)))
                )
        if move.term is None:
            return moved if 0.01 <= moved[move.positions[0]] <= 1 else None
        return None if shape_fault(self._term(move.term, moved)) else moved

    def distance(self, values: Array) -> float:
        """Return the sum of how far each number is from what was written."""
        total = 0.0
        for at in np.flatnonzero(values != self.written):
            now, written, unit = values[at], self.written[at], self._units[at]
            total += abs(np.log(now / written) if unit == _FACTOR else (now - written) / unit)
        return total

    def _term(self, key: tuple[str, str], values: Array) -> Term:
        term, own = self._terms[key]
        return replace(term, parameters=tuple(values[own].tolist()))

    def _model(self, values: Array) -> RuleSet:
        model, weights = self._rules.model, iter(values[self._first_weight :].tolist())
        terms = {key: self._term(key, values) for key in self._terms}
        inputs = tuple(
            replace(one, terms=tuple(terms.get((one.name, term.name), term) for term in one.terms))
            for one in model.inputs
        )
        blocks = tuple(
            replace(one, rules=tuple(replace(rule, weight=next(weights)) for rule in one.rules))
            for one in model.blocks
        )
        return replace(model, inputs=inputs, blocks=blocks)

    def evidence(self, values: Array) -> Evidence:
        """Return the evidence on the rows, were these the numbers."""
        trial = copy.copy(self._rules)
        trial._engine = Engine(self._model(values), self._source)
        return trial.evidence(self._rows)

    def rewritten(self, values: Array) -> tuple[str, list[str]]:
        """Return the text with these numbers in it, and a line that describes each change."""
        text = self._source.text
        starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        edits, changes = [], []
        for key, (term, _) in self._terms.items():
            if (tuned := self._term(key, values)) != term:
                edits.append((term.at, _SHAPE, _shape_text(tuned)))
                name = " is ".join(map(name_text, key))
                changes.append(f"{name}: {_shape_text(term)} -> {_shape_text(tuned)}")
        weights = values[self._first_weight :]
        for rule, weight in zip(self._rules.model.rules, weights, strict=True):
            if weight != rule.weight:
                before, after = number_text(rule.weight), number_text(weight)
                edits.append((rule.end, _WEIGHT, f" with {after}"))
                changes.append(f"the weight of the rule on line {rule.at[0]}: {before} -> {after}")
        for (line, column), pattern, new in sorted(edits, key=lambda edit: edit[0], reverse=True):
            start = starts[line - 1] + column - 1
            text = text[:start] + pattern.sub(new, text[start:], count=1)
        return text.rstrip("\n") + "\n", changes


def _shape_text(term: Term) -> str:
    return f"{term.shape}({', '.join(map(number_text, term.parameters))})"


def _read_once(rules: RuleBase, rows: Table) -> Table:
    """Return the columns that the rules read, already converted, since every trial reads them."""
    reader = rules._engine.reader
    rows = reader.table(rows)
    columns = {
        reader.column(name): (rows.strings if text else rows.numbers)(reader.column(name))
        for name, text in reader.channels
    }
    return Table.of(columns or {"": np.zeros(len(rows))})
