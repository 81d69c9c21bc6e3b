"""Writing a .fis file, in MATLAB's own words wherever they suffice."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from recog.conditions.model import And, Condition, Hedge, Input, Is, Or, Term, tests_in
from recog.conditions.printing import condition_text, number_text
from recog.fuzzy.formats.exporting import (
    Portable,
    as_trapezoid,
    infix,
    linear_numbers,
    numbers_text,
    span_of,
    spelled,
    unclamped,
)
from recog.fuzzy.formats.vocabulary import FIS, FUZZYLITE_FIS_SHAPES, MATLAB_SHAPES, refusal
from recog.fuzzy.model import OUTLINE_DEFUZZIFIERS, Block, Expression, Output, Rule, RuleSet

#: The hedges in the hundredths of a term's number. Any other code is a power, in tenths.
OCTAVE_CODES: dict[int, tuple[Hedge, ...]] = {
    0: (), 5: ("somewhat",), 20: ("very",), 30: ("extremely",), 40: ("very", "very"),
}  # fmt: skip
FUZZYLITE_CODES = {**OCTAVE_CODES, 1: ("seldom",), 30: ("indeed",)}

#: The feet of an open shoulder. Finite ones suit every tool and version.
_FAR = (-2e30, -1e30, 1e30, 2e30)


def write(model: RuleSet) -> str:
    """Spell a rule base as a .fis file."""
    portable = Portable(model, "FIS", lambda name: " ".join(name.replace("'", " ").split()))
    model = portable.model
    block = _only_block(model)
    fuzzylite = _needs_fuzzylite(model)
    codes = FUZZYLITE_CODES if fuzzylite else OCTAVE_CODES
    rows = [_row(part, model, codes) for rule in block.rules for part in _flat(rule, model, block)]
    sections = {"System": list(_system(model, block, len(rows), "6.0" if fuzzylite else "2.0"))}
    for index, declared in enumerate(model.inputs, 1):
        sections[f"Input{index}"] = list(_variable(unclamped(declared, model, "FIS"), model.inputs))
    for index, output in enumerate(model.outputs, 1):
        sections[f"Output{index}"] = list(_variable(output, model.inputs))
    paragraphs = [
        "\n".join([f"[{title}]", *lines]) for title, lines in {**sections, "Rules": rows}.items()
    ]
    notes = portable.notes + [
        f'"{output.name}" no longer has a value where no rule fires.'
        for output in model.outputs
        if output.default is not None or output.no_rule != "default"
    ]
    return "".join(f"% {note}\n" for note in notes) + "\n\n".join(paragraphs) + "\n"


def _needs_fuzzylite(model: RuleSet) -> bool:
    """Whether the file must be marked as fuzzylite's, for it to be read in that tool's meaning."""
    tests = (test for condition in model.conditions for test in tests_in(condition))
    return (
        any({"indeed", "seldom"} & set(test.hedges) for test in tests if isinstance(test, Is))
        or any(one.hedges for rule in model.rules for one in rule.conclusions)
        or any(output.defuzzifier == "middle_of_first_maximum" for output in model.outputs)
    )


def _only_block(model: RuleSet) -> Block:
    outlined = {one.name for one in model.outputs if one.defuzzifier in OUTLINE_DEFUZZIFIERS}
    implications = {
        block.implication
        for block in model.blocks
        if any(one.output in outlined for rule in block.rules for one in rule.conclusions)
    }
    if len({block.norms for block in model.blocks}) > 1 or len(implications) > 1:
        raise refusal("blocks with different operators", "FIS")
    first = model.blocks[0] if model.blocks else Block(())
    return Block(tuple(model.rules), first.norms, min(implications, default="product"))


def _system(model: RuleSet, block: Block, rules: int, version: str) -> Iterator[str]:
    methods = {(one.defuzzifier, _aggregation(one, model)) for one in model.outputs}
    if len(methods) != 1:
        raise refusal(
            "outputs with different methods of inference"
            if methods
            else "a system without outputs",
            "FIS",
        )
    ((defuzzifier, aggregation),) = methods
    kind = "mamdani" if defuzzifier in OUTLINE_DEFUZZIFIERS else "sugeno"
    yield "Name='rules'"
    yield f"Type='{'tsukamoto' if defuzzifier == 'tsukamoto' else kind}'"
    yield f"Version={version}"
    yield f"NumInputs={len(model.inputs)}"
    yield f"NumOutputs={len(model.outputs)}"
    yield f"NumRules={rules}"
    yield f"AndMethod='{FIS.t_norms.written(block.norms.conjunction)}'"
    yield f"OrMethod='{FIS.s_norms.written(block.norms.disjunction)}'"
    yield f"ImpMethod='{FIS.t_norms.written(block.implication)}'"
    yield f"AggMethod='{FIS.aggregations.written(aggregation)}'"
    yield f"DefuzzMethod='{FIS.defuzzifiers.written(defuzzifier)}'"


def _aggregation(output: Output, model: RuleSet) -> str:
    if output.defuzzifier in OUTLINE_DEFUZZIFIERS:
        return output.aggregation
    conclusions = (one for rule in model.rules for one in rule.conclusions)
    uses = Counter(one.term for one in conclusions if one.output == output.name)
    if output.aggregation != "sum" and max(uses.values(), default=0) > 1:
        raise refusal(f"a Sugeno output with aggregation = {output.aggregation}", "FIS")
    return "sum"


def _variable(variable: Input | Output, inputs: Sequence[Input]) -> Iterator[str]:
    if variable.outside == "clamp":
        raise refusal(f'the clamping of "{variable.name}"', "FIS")
    yield f"Name='{variable.name}'"
    yield f"Range=[{numbers_text(span_of(variable))}]"
    yield f"NumMFs={len(variable.terms)}"
    for index, term in enumerate(variable.terms, 1):
        kind, parameters = (
            _formula(term, inputs) if isinstance(term, Expression) else _shape(term, variable)
        )
        yield f"MF{index}='{term.name}':'{kind}',[{parameters}]"


def _formula(term: Expression, inputs: Sequence[Input]) -> tuple[str, str]:
    if isinstance(term.formula, float):
        return "constant", number_text(term.formula)
    numbers = linear_numbers(term, inputs)
    return ("linear", numbers_text(numbers)) if numbers else ("function", infix(term.formula))


def _shape(term: Term, variable: Input | Output) -> tuple[str, str]:
    if getattr(variable, "defuzzifier", "") == "tsukamoto":
        found = spelled(term, {**MATLAB_SHAPES, **FUZZYLITE_FIS_SHAPES})
    else:
        if term.shape != "triangle" or not all(map(math.isfinite, term.parameters)):
            term = _closed(as_trapezoid(term))
        found = spelled(term, {**FUZZYLITE_FIS_SHAPES, **MATLAB_SHAPES})
    assert found
    return found[0], numbers_text(found[1])


def _closed(term: Term) -> Term:
    if term.shape != "trapezoid":
        return term
    a, b, c, d = term.parameters
    corners = (*(_FAR[:2] if a == -math.inf else (a, b)), *(_FAR[2:] if d == math.inf else (c, d)))
    return replace(term, parameters=corners)


def _flat(rule: Rule, model: RuleSet, block: Block) -> Iterator[Rule]:
    """Yield rules that test each input once, with one connective, and together equal `rule`."""
    condition = _unnested(rule.condition)
    tests = condition.operands if isinstance(condition, And | Or) else (condition,)
    names = [test.input for test in tests if isinstance(test, Is)]
    if any(output.name in names for output in model.outputs):
        raise refusal("a rule that tests an output", "FIS")
    maxima = {block.norms.disjunction, *(output.aggregation for output in model.outputs)} == {"max"}
    outlined = all(output.defuzzifier in OUTLINE_DEFUZZIFIERS for output in model.outputs)
    if len(set(names)) == len(tests):
        yield replace(rule, condition=condition)
    elif isinstance(condition, Or) and maxima and outlined:
        for operand in tests:
            yield from _flat(replace(rule, condition=operand), model, block)
    else:
        why = "where a rule tests each input once, with one connective"
        raise refusal(f"`{condition_text(condition)}`", f"FIS, {why},")


def _unnested(condition: Any) -> Condition:
    if not isinstance(condition, And | Or):
        test: Is = condition
        return test
    operands: list[Condition] = []
    for operand in map(_unnested, condition.operands):
        operands += operand.operands if isinstance(operand, type(condition)) else [operand]
    return type(condition)(tuple(operands))


def _row(rule: Rule, model: RuleSet, codes: Mapping[int, tuple[Hedge, ...]]) -> str:
    assert rule.condition
    used: dict[Any, Any] = {test.input: test for test in tests_in(rule.condition)}
    for conclusion in rule.conclusions:
        if used.setdefault(conclusion.output, conclusion) is not conclusion:
            raise refusal(f'two conclusions about "{conclusion.output}" in one rule', "FIS")
    sides = [
        " ".join(_cell(used.get(variable.name), variable, codes) for variable in variables)
        for variables in (model.inputs, model.outputs)
    ]
    connective = 2 if isinstance(rule.condition, Or) else 1
    return f"{sides[0]}, {sides[1]} ({number_text(rule.weight)}) : {connective}"


def _cell(use: Any, variable: Input | Output, codes: Mapping[int, tuple[Hedge, ...]]) -> str:
    if use is None:
        return "0"
    negated = use.hedges[:1] == ("not",)
    hedges = use.hedges[negated:]
    for code in (*codes, *range(100)):
        if codes.get(code, (code / 10,)) == hedges:
            index = [term.name for term in variable.terms].index(use.term) + 1
            return f"{'-' * negated}{index}{f'.{code:02}' if code else ''}"
    raise refusal(f'the hedges before "{use.term}"', "FIS")
