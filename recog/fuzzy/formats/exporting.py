"""A rule base restated in what other tools have: numeric outputs, terms and plain names."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from recog.conditions.model import (
    And,
    Compare,
    Condition,
    Input,
    Is,
    Norms,
    Not,
    OneOf,
    Or,
    Term,
    tests_in,
)
from recog.conditions.operators import DUAL_NORMS
from recog.conditions.printing import condition_text, number_text
from recog.conditions.shapes import SHAPES, landmarks, membership
from recog.core.errors import RecogError
from recog.fuzzy.formats.polylines import from_points
from recog.fuzzy.formats.vocabulary import FUZZYLITE_SHAPES, Spelling, fuzzylite_hedges, refusal
from recog.fuzzy.formulas import FUNCTIONS, Call, Formula, Variable, coefficients_of, formula_text
from recog.fuzzy.inference.knots import corners, lines
from recog.fuzzy.model import Block, Conclusion, Expression, Output, Rule, RuleSet

#: The output whose terms stand for the classes.
CLASS_OUTPUT = "class"

#: fuzzylite takes the names of its functions for keywords, even in a rule.
_KEYWORDS = frozenset(FUNCTIONS).union(
    "accu act and any default enabled end_ruleblock extremely function if inf is lock method nan "  # noqa: SIM905
    "not or range rule seldom somewhat term then very with "
    "acosh asinh atanh eq fabs fmod ge gt le log1p lt neq round".split()
)


def identifier(name: str) -> str:
    """Return the nearest name that FLL and FCL allow."""
    if re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in _KEYWORDS:
        return name
    plain = "_".join(re.findall(r"\w+", name))
    return f"_{plain}" if not plain or plain[0].isdigit() or plain.lower() in _KEYWORDS else plain


class Portable:
    """A model with the same answers, in which every test is `input is term`.

    Inputs take the names of their columns. Classes become the terms of one more output, whose
    value is the number of the winning class. `not` moves down to single tests.

    Attributes
    ----------
    model : the restated model
    notes : what a reader of the new file should know
    """

    def __init__(
        self, model: RuleSet, format: str, spell: Callable[[str], str] = identifier
    ) -> None:
        self._format, self._spell, self._original = format, spell, model
        self.notes: list[str] = []
        self._inputs = {declared.name: declared for declared in model.inputs}
        outputs = [*model.outputs, *self._class_output()]
        for test in (test for condition in model.conditions for test in tests_in(condition)):
            if not isinstance(test, Is):
                self._inputs.setdefault(test.input, Input(test.input))
        columns = {name: one.column or name for name, one in self._inputs.items()}
        formulas = (getattr(term, "formula", 0.0) for one in outputs for term in one.terms)
        if any(coefficients_of(formula) is None for formula in formulas):
            # In fuzzylite's functions, x is taken. Columns match whatever their underscores.
            columns = {name: "_x" if text == "x" else text for name, text in columns.items()}
        self._names = self._spelled(columns | {output.name: output.name for output in outputs})
        blocks = tuple(map(self._block, model.blocks))
        inputs = tuple(self._variable(one, column=None) for one in self._inputs.values())
        self.model = RuleSet(inputs, blocks, tuple(map(self._variable, outputs)))
        if any(one.range and one.outside == "unknown" for one in inputs):
            self.notes.append("An input beyond its range is no longer unknown, but used as it is.")

    def _class_output(self) -> list[Output]:
        names = [one.term for one in self._original.classes if one.output is None]
        if not names:
            return []
        if self._original.aggregation != "max":
            raise refusal(f"classes with aggregation = {self._original.aggregation}", self._format)
        if any(output.name == CLASS_OUTPUT for output in self._original.outputs):
            raise refusal(f'classes beside an output called "{CLASS_OUTPUT}"', self._format)
        terms = [Term(name, "triangle", (at - 0.5, at, at + 0.5)) for at, name in enumerate(names)]
        self.notes.append(f'The output "{CLASS_OUTPUT}" is the number of the best class, from 0.')
        return [Output(CLASS_OUTPUT, tuple(terms), (-0.5, len(names) - 0.5), "mean_of_maximum")]

    def _spelled(self, wanted: Mapping[str, str]) -> dict[str, str]:
        """Return the format's spelling of each wanted name, and see that they stay distinct."""
        spelled = {name: self._spell(text) for name, text in wanted.items()}
        owners: dict[str, str] = {}
        for name, text in spelled.items():
            if owners.setdefault(text, name) != name:
                raise RecogError(
                    f'In {self._format}, "{owners[text]}" and "{name}" would both be "{text}".'
                )
            if text != wanted[name]:
                self.notes.append(f"{wanted[name]!r} is now {text!r}.")
        return spelled

    def _variable(self, variable: Any, **changes: Any) -> Any:
        names = self._spelled({term.name: term.name for term in variable.terms})
        terms = [
            Expression(names[term.name], self._formula(term.formula))
            if isinstance(term, Expression)
            else replace(term, name=names[term.name])
            for term in variable.terms
        ]
        return replace(variable, name=self._names[variable.name], terms=tuple(terms), **changes)

    def _formula(self, formula: Formula) -> Formula:
        if isinstance(formula, Call):
            return Call(formula.function, tuple(map(self._formula, formula.arguments)))
        return Variable(self._names[formula.name]) if isinstance(formula, Variable) else formula

    def _block(self, block: Block) -> Block:
        rules = []
        for rule in block.rules:
            condition = self._condition(rule.condition or self._no_other(rule, block), block.norms)
            conclusions = tuple(
                Conclusion(
                    self._spell(one.term), self._names[one.output or CLASS_OUTPUT], one.hedges
                )
                for one in rule.conclusions
            )
            # Apart, hedged conclusions cannot reach each other as they do in fuzzylite.
            apart = any(one.hedges for one in conclusions)
            groups = [(one,) for one in conclusions] if apart else [conclusions]
            rules += [Rule(condition, group, rule.weight) for group in groups]
        return replace(block, rules=tuple(rules), name=block.name and identifier(block.name))

    def _no_other(self, rule: Rule, block: Block) -> Condition:
        """Spell out `otherwise`."""
        targets = {one.output for one in rule.conclusions}
        others = [
            other.condition
            for other in block.rules
            if other.condition and any(one.output in targets for one in other.conclusions)
        ]
        if len(self._original.blocks) > 1 or block.norms.disjunction != "max" or not others:
            raise refusal('this "otherwise"', self._format)
        return Not(Or(tuple(others)))

    def _condition(self, condition: Condition, norms: Norms, negated: bool = False) -> Condition:
        if isinstance(condition, Not):
            return self._condition(condition.operand, norms, not negated)
        if isinstance(condition, OneOf) and not isinstance(condition.values[0], str):
            tests = (Compare(condition.input, "==", float(one)) for one in set(condition.values))
            return self._condition(Or(tuple(tests)), Norms(), negated)
        if isinstance(condition, Compare):
            return self._condition(self._as_term(condition), norms, negated)
        if isinstance(condition, Is):
            hedges = ("not",) * negated + condition.hedges
            hedges = hedges[2:] if hedges[:2] == ("not", "not") else hedges
            return Is(self._names[condition.input], self._spell(condition.term), hedges)
        if not isinstance(condition, And | Or) or not condition.operands:
            raise refusal(f"`{condition_text(condition) or 'always'}`", self._format)
        if negated and DUAL_NORMS[norms.conjunction] != norms.disjunction:
            both = f"{norms.conjunction} and {norms.disjunction}"
            raise refusal(f'"not" before a bracket, under the operators {both}', self._format)
        operands = tuple(self._condition(one, norms, negated) for one in condition.operands)
        kind = And if isinstance(condition, And) != negated else Or
        return operands[0] if len(operands) == 1 else kind(operands)

    def _as_term(self, test: Compare) -> Is:
        """Add a crisp term that says what a comparison says. It includes its ends."""
        value, operator = test.value, {"<": ">=", ">": "<=", "!=": "=="}.get(test.operator)
        word, ends = {
            "<=": ("at_most", (-math.inf, value)),
            ">=": ("at_least", (value, math.inf)),
            "==": ("exactly", (value, value)),
        }[operator or test.operator]
        declared = self._inputs[test.input]
        name = identifier(f"{word}_{number_text(value).replace('-', 'minus_')}")
        term = Term(name, "rectangle", ends)
        if term not in declared.terms:
            self._inputs[test.input] = replace(declared, terms=(*declared.terms, term))
        return Is(test.input, name, ("not",) if operator else ())


def span_of(variable: Input | Output) -> tuple[float, float]:
    """Return the declared range, or else one that holds the landmarks of every term."""
    if variable.range and math.isfinite(variable.range[1] - variable.range[0]):
        return variable.range
    marks = [mark for term in variable.terms if isinstance(term, Term) for mark in landmarks(term)]
    marks += [
        one for term in variable.terms if isinstance(one := getattr(term, "formula", 0), float)
    ]
    low, high = min(marks, default=0.0), max(marks, default=1.0)
    margin = (high - low) / 2 or abs(low) / 2 or 1.0
    return low - margin, high + margin


def unclamped(declared: Input, model: RuleSet, format: str) -> Input:
    """Put an input's clamping into its terms, which then stay level beyond the range."""
    if declared.outside != "clamp" or not declared.range:
        return declared
    span = declared.range
    if declared.name in model.formula_variables or not all(
        SHAPES[term.shape].straight for term in declared.terms
    ):
        raise refusal(f'the clamping of "{declared.name}"', format)
    terms = []
    for term in declared.terms:
        knots = corners([term], span)
        left, right = lines([term], knots)
        first, last = membership(term, span)
        heights = [first, *np.column_stack([left[0], right[0]]).ravel(), last]
        terms.append(from_points(term.name, np.repeat(knots, 2), np.array(heights)))
    return replace(declared, terms=tuple(terms), outside="keep")


def numbers_text(numbers: Iterable[float]) -> str:
    """Spell numbers with spaces between them."""
    return " ".join(map(number_text, numbers))


def spelled(term: Term, table: Mapping[str, Spelling]) -> tuple[str, list[float]] | None:
    """Return a tool's name for a term's shape and its numbers, if the tool has that shape."""
    if term.shape not in table:
        return None
    name, order = table[term.shape]
    numbers = [term.parameters[index] for index in order or range(len(term.parameters))]
    return name, numbers if term.height == 1 else [*numbers, term.height]


def as_trapezoid(term: Term) -> Term:
    """Restate a straight shape by four corners, of which the outer ones may be infinite."""
    a, b, inf = term.parameters[0], term.parameters[-1], math.inf
    corners = {
        "below": (-inf, -inf, a, b),
        "above": (a, b, inf, inf),
        "rectangle": (a, a, b, b),
        "singleton": (a, a, a, a),
        "triangle": (*term.parameters[:2], *term.parameters[1:]),
    }.get(term.shape)
    return replace(term, shape="trapezoid", parameters=corners) if corners else term


def linear_numbers(term: Expression, inputs: Sequence[Input]) -> list[float] | None:
    """Return the factor of each input and then the constant, if that is all a formula has."""
    factors, names = coefficients_of(term.formula), [*(one.name for one in inputs), None]
    if factors is None or not factors.keys() <= set(names):
        return None
    return [factors.get(name, 0.0) for name in names]


def fuzzylite_term(term: Term | Expression, inputs: Sequence[Input]) -> str:
    """Spell a term's shape or formula as fuzzylite does."""
    if isinstance(term, Expression):
        if isinstance(term.formula, float):
            return f"Constant {number_text(term.formula)}"
        if numbers := linear_numbers(term, inputs):
            return f"Linear {numbers_text(numbers)}"
        return f"Function {infix(term.formula)}"
    if term.shape == "singleton":
        term = replace(term, shape="rectangle", parameters=term.parameters * 2)
    elif term.shape in ("above", "below") and term.parameters[0] == term.parameters[1]:
        ends = as_trapezoid(term).parameters[::3]
        term = replace(term, shape="rectangle", parameters=ends)
    name, numbers = spelled(term, FUZZYLITE_SHAPES) or ("", [])
    return f"{name} {numbers_text(numbers)}"


def infix(formula: Formula, functions: Mapping[str, str] | None = None) -> str:
    """Spell a formula with no minus sign before a single operand, which fuzzylite cannot read."""

    def restated(part: Formula) -> Formula:
        if not isinstance(part, Call):
            return Call("+", (0.0, part)) if isinstance(part, float) and part < 0 else part
        function = (functions or {}).get(part.function, part.function)
        call = Call(function, tuple(map(restated, part.arguments)))
        return Call("+", (0.0, call)) if function == "-" else call

    return formula_text(restated(formula))


def rule_words(
    rule: Rule, format: str, joiner: str = " and ", case: Callable[[str], str] = str
) -> str:
    """Spell a portable rule as FLL and FCL do. `case` is applied to the keywords."""

    def proposition(name: str | None, one: Is | Conclusion) -> str:
        words = ["is", *fuzzylite_hedges(one.hedges, format)]
        return f"{name} {case(' '.join(words))} {one.term}"

    def words(condition: Any, inner: bool = False) -> str:
        if isinstance(condition, Is):
            return proposition(condition.input, condition)
        connective = case(" and " if isinstance(condition, And) else " or ")
        text = connective.join(words(operand, True) for operand in condition.operands)
        return f"({text})" if inner else text

    conclusions = case(joiner).join(proposition(one.output, one) for one in rule.conclusions)
    weight = "" if rule.weight == 1 else f" {case('with')} {number_text(rule.weight)}"
    return f"{case('if')} {words(rule.condition)} {case('then')} {conclusions}{weight}"
