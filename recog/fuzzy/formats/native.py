"""recog's own language: the .rules file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lark import Token

from recog.conditions.model import And, Condition, Input, Term
from recog.conditions.operators import AGGREGATORS, T_NORMS
from recog.conditions.parsing import (
    NORM_CHOICES,
    ROLE_CHOICES,
    Choices,
    Setting,
    language,
    norms_of,
    number,
    place,
)
from recog.conditions.printing import (
    condition_text,
    declaration_text,
    hedged_text,
    input_text,
    name_text,
    norms_text,
    number_text,
    term_text,
)
from recog.core.errors import Source
from recog.fuzzy import formulas
from recog.fuzzy.formulas import Call, Formula, FormulaBuilder, formula_text
from recog.fuzzy.model import (
    DEFUZZIFIERS,
    Block,
    Conclusion,
    Expression,
    Output,
    Rule,
    RuleSet,
    usual_aggregation,
)
from recog.fuzzy.validation import rule_set_mistakes

_LANGUAGE = language(
    """
_statement: input | output | setting | block | rule
output: "output" name [range] [options] (":" (outcome ","?)+)?
outcome: name "=" formula ["with" NUMBER]
block: "block" label ":"?
rule: [label ":"] premise conclusions ["with" NUMBER]
!premise: "if" condition "then" | "otherwise" | "always"
conclusions: conclusion (("and" | ",") conclusion)*
conclusion: label ("is" hedge* name)?
"""
    + formulas.GRAMMAR
)

_BLOCK_CHOICES: Choices = {**NORM_CHOICES, "implication": T_NORMS}
_METHOD_CHOICES: Choices = {"aggregation": AGGREGATORS, "defuzzifier": DEFUZZIFIERS}
_FILE_CHOICES: Choices = {**_BLOCK_CHOICES, **_METHOD_CHOICES, **ROLE_CHOICES}
_OUTPUT_CHOICES: Choices = {
    **_METHOD_CHOICES,
    "default": float,
    "no_rule": ("default", "previous"),
    "outside": ("keep", "clamp"),
}


@dataclass(frozen=True)
class _Declared:
    """An output with its own options, before the file's settings fill in the rest."""

    output: Output
    options: Mapping[str, Any]


class _RuleBuilder(FormulaBuilder):
    def output(
        self, name: Token, range: tuple[float, float] | None, options: Any, *terms: Any
    ) -> _Declared:
        output = Output(str(name), terms, range, at=place(name))
        return _Declared(output, self.chosen(options, _OUTPUT_CHOICES))

    def outcome(self, name: Token, formula: Formula, height: Token | None) -> Term | Expression:
        if isinstance(formula, Call) and formula.function not in formulas.FUNCTIONS:
            numbers = tuple(one for one in formula.arguments if isinstance(one, float))
            if formula.function.isidentifier() and numbers == formula.arguments:
                term = Term(str(name), formula.function, numbers, number(height or "1"))
                return replace(term, at=formula.at)
        if height is not None:
            self.complain("Only a shape can have a height.", place(height))
        return Expression(str(name), formula, at=place(name))

    def block(self, name: Token) -> Block:
        return Block((), name=str(name))

    def premise(self, word: Token, *rest: Any) -> tuple[Token, Condition | None]:
        return word, rest[0] if rest else And(()) if word.lower() == "always" else None

    def conclusions(self, *conclusions: Any) -> Sequence[Any]:
        return conclusions

    def conclusion(self, first: Token, *words: Any) -> tuple[Conclusion, Token]:
        *hedges, term = words or [first]
        output = str(first) if words else None
        made = Conclusion(str(term), output, tuple(hedges), at=place(first), term_at=place(term))
        return made, term

    def rule(
        self, name: Token | None, premise: Any, conclusions: Any, weight: Token | None
    ) -> Rule:
        (word, condition), last = premise, conclusions[-1][1]
        return Rule(
            condition,
            tuple(conclusion for conclusion, _ in conclusions),
            number(weight or "1"),
            str(name or ""),
            at=place(name or word),
            end=(last.end_line, last.end_column),
        )


def read(source: Source) -> RuleSet:
    """Read a .rules file."""
    builder = _RuleBuilder(source)
    statements = builder.statements(_LANGUAGE)
    sections: list[tuple[str, list[Any]]] = [("", [])]
    for statement in statements:
        if isinstance(statement, Block):
            sections.append((statement.name, []))
        else:
            sections[-1][1].append(statement)
    shared = builder.chosen(_only(Setting, sections[0][1]), _FILE_CHOICES)
    blocks = []
    for index, (name, items) in enumerate(sections):
        chosen = shared | (builder.chosen(_only(Setting, items), _BLOCK_CHOICES) if index else {})
        if rules := _only(Rule, items):
            blocks.append(Block(rules, norms_of(chosen), chosen.get("implication", "min"), name))
    model = RuleSet(
        _only(Input, statements),
        tuple(blocks),
        tuple(_completed(one, shared) for one in _only(_Declared, statements)),
        **{name: shared[name] for name in ("aggregation", "role") if name in shared},
    )
    builder.complain_of(rule_set_mistakes(model))
    builder.finish()
    return model


def _only(kind: type, statements: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(statement for statement in statements if isinstance(statement, kind))


def _completed(declared: _Declared, shared: Mapping[str, Any]) -> Output:
    options = {name: shared[name] for name in _METHOD_CHOICES if name in shared}
    options |= declared.options
    options.setdefault("defuzzifier", _usual_defuzzifier(declared.output))
    options.setdefault("aggregation", usual_aggregation(options["defuzzifier"]))
    if (default := options.get("default")) != default:
        options["default"] = None
    return replace(declared.output, **options)


def _usual_defuzzifier(output: Output) -> str:
    numbers = all(isinstance(term, Expression) for term in output.terms)
    return "weighted_average" if numbers else "centroid"


def write(model: RuleSet) -> str:
    """Spell a rule base as a .rules file."""
    settings = [] if model.aggregation == "max" else [f"set aggregation = {model.aggregation}"]
    settings += [] if model.role == "tell_apart" else [f"set role = {model.role}"]
    outputs = [_output_text(output, model.aggregation) for output in model.outputs]
    paragraphs = [settings, [*map(input_text, model.inputs), *outputs]]
    for index, block in enumerate(model.blocks, 1):
        operators = norms_text(block.norms)
        operators += (
            [] if block.implication == "min" else [f"set implication = {block.implication}"]
        )
        if len(model.blocks) == 1:
            settings += operators
            paragraphs.append(list(map(rule_text, block.rules)))
        else:
            lines = [f"    {line}" for line in [*operators, *map(rule_text, block.rules)]]
            paragraphs.append([f"block {name_text(block.name or f'block{index}')}:", *lines])
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


def _output_text(output: Output, shared_aggregation: str) -> str:
    implied = shared_aggregation != "max"
    usual = Output(
        output.name,
        (),
        defuzzifier=_usual_defuzzifier(output),
        aggregation=shared_aggregation if implied else usual_aggregation(output.defuzzifier),
    )
    options = {
        name: value if isinstance(value, str) else number_text(value)
        for name in _OUTPUT_CHOICES
        if (value := getattr(output, name)) != getattr(usual, name)
    }
    terms = [
        term_text(term)
        if isinstance(term, Term)
        else f"{name_text(term.name)} = {formula_text(term.formula)}"
        for term in output.terms
    ]
    return declaration_text(f"output {name_text(output.name)}", output.range, options, terms)


def conclusion_text(conclusion: Conclusion) -> str:
    """Spell `setosa` or `tip is cheap`."""
    term = hedged_text(conclusion.hedges, conclusion.term)
    return term if conclusion.output is None else f"{name_text(conclusion.output)} is {term}"


def rule_text(rule: Rule) -> str:
    """Spell one rule."""
    if rule.condition is None:
        premise = "otherwise"
    elif rule.condition == And(()):
        premise = "always"
    else:
        premise = f"if {condition_text(rule.condition)} then"
    name = f"{name_text(rule.name)}: " if rule.name else ""
    weight = "" if rule.weight == 1 else f" with {number_text(rule.weight)}"
    return f"{name}{premise} {' and '.join(map(conclusion_text, rule.conclusions))}{weight}"
