"""Mistakes in a rule base that no grammar can see, whatever its language."""

import math
from collections.abc import Collection, Iterator

from recog.conditions.model import Is, Term, tests_in
from recog.conditions.shapes import SHAPES
from recog.conditions.validation import (
    Finding,
    declaration_mistakes,
    hedge_mistakes,
    mistakes,
    repeated,
)
from recog.core.errors import LimitError, quoted, suggest
from recog.fuzzy.formulas import FUNCTIONS, OPERATORS, Call, Variable, parts_of
from recog.fuzzy.model import OUTLINE_DEFUZZIFIERS, Conclusion, Expression, Output, Rule, RuleSet

#: The shapes that only rise or only fall, so that a degree gives back one value.
MONOTONE = ("above", "below", "s_curve", "z_curve", "sigmoid", "concave")
#: The terms of one Mamdani output, and the distinct values in their lists of points.
MAX_OUTPUT_TERMS = 200
MAX_OUTPUT_POINTS = 50_000


def rule_set_mistakes(model: RuleSet) -> Iterator[Finding]:
    """Yield every mistake, with its place."""
    if not (model.inputs or model.outputs or model.rules):
        yield 'There is no rule. A rule reads "if CONDITION then CLASS".', (0, 0)
    concluded = {output.name: [term.name for term in output.terms] for output in model.outputs}
    yield from mistakes(model.inputs, model.conditions, concluded)
    known = dict.fromkeys(declared.name for declared in model.inputs)
    yield from repeated(model.outputs, "The output")
    for output in model.outputs:
        if any(output.name == declared.name for declared in model.inputs):
            yield f'"{output.name}" is both an input and an output.', output.at
        yield from _output_mistakes(output, known)
        known[output.name] = None
    terms = {name: dict.fromkeys(names) for name, names in concluded.items()}
    for rule in model.rules:
        yield from _weight_mistakes(rule, model)
        for conclusion in rule.conclusions:
            yield from _conclusion_mistakes(conclusion, terms)
    yield from _order_mistakes(model.rules)


def _output_mistakes(output: Output, known: Collection[str]) -> Iterator[Finding]:
    yield from declaration_mistakes(output.terms, output.range, output.at)
    by_outline = output.defuzzifier in OUTLINE_DEFUZZIFIERS
    if by_outline and not (output.range and output.range[1] - output.range[0] < math.inf):
        example = f'"output {output.name} 0..10"'
        yield f"The {output.defuzzifier} needs a finite range, as in {example}.", output.at
    if by_outline:
        _check_size(output)
    for term in output.terms:
        if isinstance(term, Expression):
            yield from _formula_mistakes(term, known)
        if fault := _misfit(term, output.defuzzifier):
            yield f'The defuzzifier {output.defuzzifier} cannot use "{term.name}": {fault}', term.at


def _check_size(output: Output) -> None:
    shaped = (term for term in output.terms if isinstance(term, Term))
    points = {x for term in shaped for x in term.parameters[::2]}
    if len(output.terms) > MAX_OUTPUT_TERMS or len(points) > MAX_OUTPUT_POINTS:
        raise LimitError(
            f'The output "{output.name}" is over the limit of {MAX_OUTPUT_TERMS} terms '
            f"or of {MAX_OUTPUT_POINTS:,} points."
        )


def _misfit(term: Term | Expression, defuzzifier: str) -> str | None:
    if isinstance(term, Term) and term.shape not in SHAPES:
        return None
    shaped = isinstance(term, Term) and term.shape != "singleton"
    if defuzzifier == "tsukamoto":
        monotone = isinstance(term, Term) and term.shape in MONOTONE
        return None if monotone else f"it needs one of the shapes {quoted(MONOTONE)}."
    if defuzzifier in OUTLINE_DEFUZZIFIERS:
        return (
            None if shaped else "it needs a shape with some width. Numbers need weighted_average."
        )
    return None if isinstance(term, Expression) else "it needs a number or a formula, not a shape."


def _formula_mistakes(term: Expression, known: Collection[str]) -> Iterator[Finding]:
    for part in parts_of(term.formula):
        if isinstance(part, Variable) and part.name not in known:
            hint = suggest(part.name, known)
            yield f'"{part.name}" is not a declared input or earlier output.{hint}', part.at
        elif isinstance(part, Call) and part.function not in OPERATORS:
            if part.function in SHAPES:
                yield f"{part.function} takes plain numbers, and stands alone.", part.at
            elif part.function not in FUNCTIONS:
                hint = suggest(part.function, [*SHAPES, *FUNCTIONS])
                yield f'There is no shape or function "{part.function}".{hint}', part.at
            elif len(part.arguments) != (count := FUNCTIONS[part.function].nin):
                yield f"{part.function} takes {count} values, not {len(part.arguments)}.", part.at


def _weight_mistakes(rule: Rule, model: RuleSet) -> Iterator[Finding]:
    adds = model.aggregation == "sum" and all(one.output is None for one in rule.conclusions)
    if not 0 <= rule.weight <= (1e100 if adds else 1):
        allowed = "finite and not negative" if adds else "from 0 to 1"
        yield (
            f"A weight must be {allowed}, not {rule.weight:g}.",
            rule.end if rule.end[0] else rule.at,
        )


def _conclusion_mistakes(
    conclusion: Conclusion, terms: dict[str, dict[str, None]]
) -> Iterator[Finding]:
    name, term = conclusion.output, conclusion.term
    if name is None:
        for owner in (owner for owner in terms if term in terms[owner] or term == owner):
            meant = f"{owner} is {'...' if term == owner else term}"
            yield f'"{term}" would be a class. Did you mean "{meant}"?', conclusion.at
    elif name not in terms:
        hint = suggest(name, terms) or f' Declare it, or name a class alone: "then {term}".'
        yield f'There is no output "{name}".{hint}', conclusion.at
    elif term not in terms[name]:
        yield f'"{name}" has no term "{term}".{suggest(term, terms[name])}', conclusion.term_at
    if "not" in conclusion.hedges:
        yield 'A conclusion with "not" is not supported.', conclusion.at
    yield from hedge_mistakes(conclusion.hedges, conclusion.at)


def _order_mistakes(rules: list[Rule]) -> Iterator[Finding]:
    """A chained rule must follow all that conclude its terms; an `otherwise` is the last word."""
    last: dict[tuple[str | None, str], float] = {}
    fallbacks: dict[str | None, Rule] = {}
    for index, rule in enumerate(rules):
        for one in rule.conclusions:
            position = math.inf if rule.condition is None else index
            last[one.output, one.term] = max(position, last.get((one.output, one.term), 0))
            if rule.condition is None and fallbacks.setdefault(one.output, rule) is not rule:
                line = fallbacks[one.output].at[0]
                yield f'There is already an "otherwise", on line {line}.', rule.at
    for index, rule in enumerate(rules):
        for test in tests_in(rule.condition) if rule.condition else ():
            if isinstance(test, Is) and last.get((test.input, test.term), -1) >= index:
                yield (
                    f'"{test.input} is {test.term}" is tested before all its rules have run. '
                    "Move this rule below them.",
                    test.at,
                )
