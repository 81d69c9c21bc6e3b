"""Mistakes in declarations and conditions that the grammar cannot see."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from recog.conditions.model import Condition, Hedge, Input, Is, OneOf, Place, Term, tests_in
from recog.conditions.shapes import shape_fault
from recog.core.errors import suggest

#: A message, and the place that it is about.
Finding: TypeAlias = tuple[str, Place]


def mistakes(
    inputs: Sequence[Input],
    conditions: Iterable[Condition],
    concluded: Mapping[str, Sequence[str]] | None = None,
) -> Iterator[Finding]:
    """Yield every mistake. `concluded` holds the terms of any outputs that conditions may test."""
    yield from repeated(inputs, "The input")
    for declared in inputs:
        yield from declaration_mistakes(declared.terms, declared.range, declared.at)
    terms = {one.name: dict.fromkeys(term.name for term in one.terms) for one in inputs[::-1]}
    terms |= {name: dict.fromkeys(names) for name, names in (concluded or {}).items()}
    for condition in conditions:
        for test in tests_in(condition):
            if isinstance(test, Is):
                yield from _term_mistakes(test, terms)
            elif test.input in (concluded or ()):
                yield f'"{test.input}" is an output, so only its terms can be tested.', test.at
            elif isinstance(test, OneOf) and "" in (str(value).strip() for value in test.values):
                yield f'An empty cell is unknown. Write "{test.input} is missing".', test.at


def _term_mistakes(test: Is, terms: Mapping[str, Mapping[str, None]]) -> Iterator[Finding]:
    if test.input not in terms:
        advice = f' Declare its terms with "input", or test a category with == "{test.term}".'
        hint = suggest(test.input, terms)
        yield f'There is no input "{test.input}".{hint if "?" in hint else advice}', test.at
    elif test.term not in terms[test.input]:
        hint = suggest(test.term, terms[test.input])
        yield f'"{test.input}" has no term "{test.term}".{hint}', test.term_at
    yield from hedge_mistakes(test.hedges, test.at)


def hedge_mistakes(hedges: Iterable[Hedge], at: Place) -> Iterator[Finding]:
    """Yield a mistake if a hedge is a power that cannot be used."""
    if any(not isinstance(hedge, str) and not 0 < hedge < 1e300 for hedge in hedges):
        yield "A power must be finite and above 0.", at


def declaration_mistakes(
    terms: Sequence[Any], range: tuple[float, float] | None, at: Place
) -> Iterator[Finding]:
    """Yield the mistakes in the range and the terms of one input or output."""
    if range and not range[0] < range[1]:
        yield f"The range {range[0]:g}..{range[1]:g} must run from low to high.", at
    yield from repeated(terms, "The term")
    for term in terms:
        if isinstance(term, Term) and (fault := shape_fault(term)):
            yield fault, term.at


def repeated(declared: Iterable[Any], kind: str) -> Iterator[Finding]:
    """Yield a mistake for each declaration whose name an earlier one has."""
    lines: dict[str, int] = {}
    for one in declared:
        if one.name in lines:
            yield f'{kind} "{one.name}" is already declared, on line {lines[one.name]}.', one.at
        lines.setdefault(one.name, one.at[0])


def unused(inputs: Sequence[Input], conditions: Iterable[Condition]) -> Iterator[Finding]:
    """Yield a finding for each term that no condition tests."""
    tests = (test for condition in conditions for test in tests_in(condition))
    used = {(test.input, test.term) for test in tests if isinstance(test, Is)}
    for declared in inputs:
        for term in declared.terms:
            if (declared.name, term.name) not in used:
                yield f'The term "{term.name}" of "{declared.name}" is never used.', term.at
