"""Writing FCL. Neither fuzzylite nor jFuzzyLogic reads the other's, so there are two dialects."""

import math
from collections.abc import Iterator
from dataclasses import replace

from recog.conditions.model import Input, Is, Term, tests_in
from recog.conditions.printing import number_text
from recog.core.errors import check_choice
from recog.fuzzy.formats.exporting import (
    Portable,
    as_trapezoid,
    fuzzylite_term,
    infix,
    numbers_text,
    rule_words,
    spelled,
    unclamped,
)
from recog.fuzzy.formats.vocabulary import FCL, JFUZZYLOGIC_SHAPES, refusal
from recog.fuzzy.model import OUTLINE_DEFUZZIFIERS, Block, Expression, Output, RuleSet

DIALECTS = ("fuzzylite", "jfuzzylogic")

_JFUZZYLOGIC = "jFuzzyLogic's FCL"
_JFUZZYLOGIC_NAMES = {
    "min": "MIN", "product": "PROD", "bounded_difference": "BDIF", "max": "MAX", "probor": "ASUM",
    "bounded_sum": "BSUM", "sum": "SUM",
}  # fmt: skip


def write(model: RuleSet, dialect: str = "fuzzylite") -> str:
    """Spell a rule base as an .fcl file."""
    check_choice("dialect", dialect, DIALECTS)
    portable = Portable(model, "FCL")
    writer = _Fuzzylite if dialect == "fuzzylite" else _JFuzzyLogic
    paragraphs = [_part_text(*part) for part in writer(portable.model).parts()]
    notes = "".join(f"// {note}\n" for note in portable.notes)
    return notes + "\n\n".join(["FUNCTION_BLOCK rules", *paragraphs, "END_FUNCTION_BLOCK"]) + "\n"


def _part_text(kind: str, name: str, lines: list[str]) -> str:
    end = "END_VAR" if kind.startswith("VAR") else f"END_{kind}"
    return "\n".join([f"{kind} {name}".rstrip(), *(f"    {line}" for line in lines), end])


class _Fuzzylite:
    def __init__(self, model: RuleSet) -> None:
        self.model = model

    def parts(self) -> Iterator[tuple[str, str, list[str]]]:
        """Yield the kind, the name and the lines of each part."""
        model = self.model
        yield "VAR_INPUT", "", [f"{one.name} : REAL;" for one in model.inputs]
        yield "VAR_OUTPUT", "", [f"{one.name} : REAL;" for one in model.outputs]
        for declared in model.inputs:
            yield "FUZZIFY", declared.name, self._variable(unclamped(declared, model, "FCL"))
        for output in model.outputs:
            yield "DEFUZZIFY", output.name, [*self._variable(output), *self.method(output)]
        for index, block in enumerate(model.blocks, 1):
            rules = [f"RULE {at} : {text}" for at, text in enumerate(self.rules(block), 1)]
            yield "RULEBLOCK", block.name or f"block{index}", [*self.operators(block), *rules]

    def _variable(self, variable: Input | Output) -> list[str]:
        lines = [f"TERM {term.name} := {self.term(term)};" for term in variable.terms]
        if variable.range and math.isfinite(variable.range[1] - variable.range[0]):
            lines.append(f"RANGE := ({' .. '.join(map(number_text, variable.range))});")
        return [*lines, *(self.lock(variable) if variable.outside == "clamp" else ())]

    def lock(self, variable: Input | Output) -> list[str]:
        return ["LOCK : RANGE;"]

    def term(self, term: Term | Expression) -> str:
        return fuzzylite_term(term, self.model.inputs).removeprefix("Constant ")

    def method(self, output: Output) -> Iterator[str]:
        yield f"METHOD : {FCL.defuzzifiers.written(output.defuzzifier)};"
        if output.aggregation != "sum":
            yield f"ACCU : {FCL.aggregations.written(output.aggregation)};"
        elif output.defuzzifier in OUTLINE_DEFUZZIFIERS:
            yield "ACCU : UnboundedSum;"
        default = number_text(math.nan if output.default is None else output.default)
        yield f"DEFAULT := {default}{' | NC' if output.no_rule == 'previous' else ''};"

    def operators(self, block: Block) -> Iterator[str]:
        yield f"AND : {FCL.t_norms.written(block.norms.conjunction)};"
        yield f"OR : {FCL.s_norms.written(block.norms.disjunction)};"
        yield f"ACT : {FCL.t_norms.written(block.implication)};"

    def rules(self, block: Block) -> list[str]:
        return [rule_words(rule, "FCL") for rule in block.rules]


class _JFuzzyLogic(_Fuzzylite):
    def lock(self, variable: Input | Output) -> list[str]:
        raise refusal(f'the clamping of "{variable.name}"', _JFUZZYLOGIC)

    def term(self, term: Term | Expression) -> str:
        if isinstance(term, Expression):
            if isinstance(term.formula, float):
                return number_text(term.formula)
            return f"FUNCTION {infix(term.formula, {'log': 'ln', 'log10': 'log'})}"
        term = as_trapezoid(term)
        if term.shape == "trapezoid":
            corners = zip(term.parameters, (0.0, 1.0, 1.0, 0.0), strict=True)
            pairs = list(dict.fromkeys(pair for pair in corners if math.isfinite(pair[0])))
            flat = [one for pair in pairs or [(0.0, 1.0)] for one in pair]
            term = replace(term, shape="points", parameters=tuple(flat))
        if term.shape == "points":
            points = zip(term.parameters[::2], term.parameters[1::2], strict=True)
            return " ".join(
                f"({number_text(x)}, {number_text(y * term.height)})" for x, y in points
            )
        if term.height != 1 or not (found := spelled(term, JFUZZYLOGIC_SHAPES)):
            raise refusal(f'the {term.shape} term "{term.name}"', _JFUZZYLOGIC)
        return f"{found[0]} {numbers_text(found[1])}"

    def method(self, output: Output) -> Iterator[str]:
        if output.defuzzifier in ("tsukamoto", "weighted_sum"):
            raise refusal(f"the defuzzifier {output.defuzzifier}", _JFUZZYLOGIC)
        formulas = any(not isinstance(getattr(one, "formula", 0.0), float) for one in output.terms)
        yield f"METHOD : {'COGF' if formulas else FCL.defuzzifiers.written(output.defuzzifier)};"
        if output.no_rule == "previous" and output.default is not None:
            raise refusal("both a default and no_rule = previous", _JFUZZYLOGIC)
        if output.no_rule == "previous" or output.default is not None:
            yield f"DEFAULT := {'NC' if output.default is None else number_text(output.default)};"

    def operators(self, block: Block) -> Iterator[str]:
        concluded = {one.output for rule in block.rules for one in rule.conclusions}
        kinds = {one.aggregation for one in self.model.outputs if one.name in concluded}
        if len(kinds) > 1:
            raise refusal("outputs with different aggregations in one block", _JFUZZYLOGIC)
        chosen = (block.norms.conjunction, block.norms.disjunction, block.implication, *kinds)
        for key, name in zip(("AND", "OR", "ACT", "ACCU"), chosen, strict=True):
            if name not in _JFUZZYLOGIC_NAMES:
                raise refusal(f"the operator {name}", _JFUZZYLOGIC)
            word = "PROBOR" if (key, name) == ("ACCU", "probor") else _JFUZZYLOGIC_NAMES[name]
            yield f"{key} : {word};"

    def rules(self, block: Block) -> list[str]:
        outputs = {output.name for output in self.model.outputs}
        for rule in block.rules:
            assert rule.condition
            tests = [test for test in tests_in(rule.condition) if isinstance(test, Is)]
            if any(test.input in outputs for test in tests):
                raise refusal("a rule that tests an output", _JFUZZYLOGIC)
            hedges = {test.hedges for test in tests} | {one.hedges for one in rule.conclusions}
            if hedges - {(), ("not",)}:
                raise refusal("a hedge", _JFUZZYLOGIC)
        return [f"{rule_words(rule, 'FCL', ', ', str.upper)};" for rule in block.rules]
