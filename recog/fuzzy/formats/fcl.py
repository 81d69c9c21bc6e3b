"""Reading the Fuzzy Control Language of IEC 61131-7, as jFuzzyLogic and fuzzylite write it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lark import Token

from recog.conditions.language import Language
from recog.conditions.model import Input, Is, Norms, Term, tests_in
from recog.conditions.operators import DUAL_NORMS
from recog.conditions.parsing import number, place
from recog.conditions.shapes import landmarks, shape_fault
from recog.core.errors import Source, suggest
from recog.fuzzy.formats.fcl_writing import write as write
from recog.fuzzy.formats.importing import (
    RULES_GRAMMAR,
    Importer,
    WrittenTerm,
    bounded,
    by_its_terms,
)
from recog.fuzzy.formats.vocabulary import FCL, FUZZYLITE_SHAPES, JFUZZYLOGIC_SHAPES, Spelling
from recog.fuzzy.formulas import Call, Formula
from recog.fuzzy.model import (
    OUTLINE_DEFUZZIFIERS,
    Block,
    Expression,
    Output,
    Rule,
    RuleSet,
    usual_aggregation,
)

_LANGUAGE = Language(
    r"""
    start: (FUNCTION_BLOCK WORD? part* "END_FUNCTION_BLOCK")+
    !part: ("VAR_INPUT" | "VAR_OUTPUT") declaration* "END_VAR"
        | "FUZZIFY" WORD _described* "END_FUZZIFY"
        | "DEFUZZIFY" WORD _described* "END_DEFUZZIFY"
        | "RULEBLOCK" WORD? (operator | numbered)* "END_RULEBLOCK"
    declaration: WORD ("," WORD)* ":" WORD ";" [range]
    _described: "TERM" (points | constant | term | function) ";" | range | entry
    points: WORD ":=" ("(" NUMBER "," NUMBER ")" ","?)+
    constant: WORD ":=" NUMBER
    term: WORD ":=" WORD NUMBER*
    function: WORD ":=" FUNCTION formula
    range: RANGE ":=" "(" NUMBER ".." NUMBER ")" ";"
    entry: WORD (":" | ":=") (NUMBER | WORD) ("|" WORD)* ";"
    !operator: ("AND" | "OR" | "ACT" | "ACCU") ":" WORD ";"
    numbered: "RULE" WORD ":" rule [SEMICOLON]
    FUNCTION_BLOCK: "FUNCTION_BLOCK"
    FUNCTION: "FUNCTION"
    RANGE: "RANGE"
    SEMICOLON: ";"
    COMMENT.3: /\/\/[^\n]*|#[^\n]*|\/\*[\s\S]*?\*\/|\(\*[\s\S]*?\*\)/
    %ignore COMMENT
    %ignore /\s+/
    """
    + RULES_GRAMMAR.replace('"and"', '"AND"').replace('"or"', '"OR"')
)

_SHAPES = FUZZYLITE_SHAPES, JFUZZYLOGIC_SHAPES, {"singleton": Spelling("Singleton")}
_INPUT_KEYS = ("RANGE", "LOCK", "ENABLED")
_OUTPUT_KEYS = (*_INPUT_KEYS, "METHOD", "ACCU", "DEFAULT")


@dataclass(frozen=True)
class _Part:
    kind: str
    name: Token | None
    items: Sequence[Any]

    @property
    def entries(self) -> list[tuple[Token, Any]]:
        return [item for item in self.items if isinstance(item, tuple)]

    def only(self, kind: type) -> list[Any]:
        return [item for item in self.items if isinstance(item, kind)]


class _Reader(Importer):
    #: Whether any rule ends in a semicolon, as the standard has it and fuzzylite does not.
    punctuated = False

    def part(self, word: Token, *items: Any) -> _Part:
        name = items[0] if isinstance(items[0], Token) and items[0].type == "WORD" else None
        return _Part(word.upper(), name, [item for item in items if not isinstance(item, Token)])

    def declaration(self, *words: Any) -> list[tuple[Token, Any]]:
        *names, _, limits = words
        return [(name, limits) for name in names]

    def points(self, name: Token, *numbers: Token) -> WrittenTerm:
        return self.term(name, numbers[0].update(value="Discrete"), *numbers)

    def constant(self, name: Token, value: Token) -> WrittenTerm:
        return self.term(name, value.update(value="Singleton"), value)

    def term(self, name: Token, kind: Token, *numbers: Token) -> WrittenTerm:  # type: ignore[override]
        return WrittenTerm(name, kind, list(map(number, numbers)))

    def function(self, name: Token, kind: Token, formula: Formula) -> WrittenTerm:
        return WrittenTerm(name, kind, formula=formula)

    def range(self, key: Token, *ends: Token) -> Any:
        return key, bounded(*map(number, ends))

    def entry(self, key: Token, *values: Token) -> tuple[Token, Sequence[Token]]:
        return key, values

    def operator(self, key: Token, _: Token, value: Token, __: Token) -> tuple[Token, Token]:
        return key, value

    def numbered(self, _: Token, rule: Rule, semicolon: Token | None) -> Rule:
        self.punctuated |= semicolon is not None
        return rule

    def call(self, name: Token, *arguments: Formula) -> Formula:
        # The meaning of "log" waits until the dialect is known.
        call = super().call(name, *arguments)
        return (
            replace(call, function="LOG")
            if isinstance(call, Call) and name.lower() == "log"
            else call
        )


class _Assembly:
    """Puts the parts of a function block together, in the meaning of its dialect."""

    def __init__(self, reader: _Reader, parts: Sequence[_Part]) -> None:
        self._reader, self._parts = reader, parts
        keys = [key.upper() for part in self._of("DEFUZZIFY") for key, _ in part.entries]
        self._fuzzylite = "ACCU" in keys or not reader.punctuated
        self._accumulations: dict[str | None, Token] = {}

    def _of(self, kind: str) -> list[_Part]:
        return [part for part in self._parts if part.kind == kind]

    def model(self) -> RuleSet:
        blocks = [self._block(part) for part in self._of("RULEBLOCK")]
        inputs = [self._input(*found) for found in self._variables("VAR_INPUT", "FUZZIFY")]
        names = [one.name for one in inputs]
        outputs = [
            self._output(*found, names) for found in self._variables("VAR_OUTPUT", "DEFUZZIFY")
        ]
        model = RuleSet(tuple(inputs), tuple(one for one in blocks if one.rules), tuple(outputs))
        if self._fuzzylite:
            return model
        for test in (test for condition in model.conditions for test in tests_in(condition)):
            if isinstance(test, Is) and any(test.input == output.name for output in outputs):
                self._reader.complain(
                    "Testing an output is supported in fuzzylite's FCL only.", test.at
                )
        return _with_equal_terms_merged(model)

    def _variables(self, declaring: str, describing: str) -> list[tuple[Token, _Part]]:
        """Return each variable's name and description, in the order of the declarations."""
        declared = [pair for part in self._of(declaring) for item in part.items for pair in item]
        names = dict(declared)
        described: dict[Any, _Part] = {}
        for part in self._of(describing):
            assert part.name
            if described.setdefault(part.name, part) is not part:
                self._reader.complain(f'"{part.name}" is described twice.', place(part.name))
            elif part.name not in names:
                hint = suggest(part.name, names)
                self._reader.complain(
                    f'"{part.name}" is not in {declaring}.{hint}', place(part.name)
                )
        found = []
        for name, limits in declared:
            part = described.get(name, _Part(describing, name, []))
            given = any(key.upper() == "RANGE" for key, _ in part.entries)
            found.append(
                (name, part if given or not limits else replace(part, items=[*part.items, limits]))
            )
        return found

    def _properties(self, part: _Part, keys: Sequence[str]) -> tuple[dict[str, Any], set[str]]:
        """Return a variable's entries, and what it locks."""
        found = self._reader.keyed(part.entries, keys)
        locks = found.get("LOCK", ())
        for word in locks:
            if word.upper() not in ("RANGE", "PREVIOUS"):
                self._reader.unsupported("lock", word, ["RANGE", "PREVIOUS"])
        for word in found.get("ENABLED", ()):
            if word.upper() != "TRUE":
                self._reader.complain("A disabled variable is not supported.", place(word))
        return found, {word.upper() for word in locks}

    def _input(self, name: Token, part: _Part) -> Input:
        found, locks = self._properties(part, _INPUT_KEYS)
        terms = tuple(self._reader.input_term(term, *_SHAPES) for term in part.only(WrittenTerm))
        outside = "clamp" if "RANGE" in locks else "keep"
        return Input(str(name), terms, None, found.get("RANGE"), outside, at=place(name))

    def _output(self, name: Token, part: _Part, inputs: Sequence[str]) -> Output:
        reader = self._reader
        found, locks = self._properties(part, _OUTPUT_KEYS)
        terms = [self._output_term(term, inputs) for term in part.only(WrittenTerm)]
        method = reader.named(
            found.get("METHOD", [None])[0], FCL.defuzzifiers, "method", "centroid"
        )
        if method == "middle_of_first_maximum" and not self._fuzzylite:
            method = "mean_of_maximum"
        span = found.get("RANGE")
        if span is None and method in OUTLINE_DEFUZZIFIERS:
            span = _universe(terms)
            if span and span[0] == span[1]:  # An outline without width is that one value.
                terms, span = [Expression(term.name, span[0], at=term.at) for term in terms], None
        if all(isinstance(term, Expression) for term in terms) and method == "centroid":
            method = "weighted_average"
        accumulation = found.get("ACCU", [self._accumulations.get(name)])[0]
        usual = usual_aggregation(method) if self._fuzzylite else "sum"
        default, holds = self._default(found.get("DEFAULT", ()))
        output = Output(
            str(name),
            tuple(terms),
            span,
            method,
            reader.named(accumulation, FCL.aggregations, "accumulation", usual),
            default,
            "previous" if holds or "PREVIOUS" in locks else "default",
            "clamp" if "RANGE" in locks else "keep",
            at=place(name),
        )
        return by_its_terms(output)

    def _output_term(self, written: WrittenTerm, inputs: Sequence[str]) -> Term | Expression:
        if written.kind == "Singleton":
            written = replace(written, kind=written.kind.update(value="Constant"))
        if written.formula is not None:
            written = replace(written, formula=self._with_logarithms(written.formula))
        return self._reader.output_term(written, inputs, *_SHAPES)

    def _with_logarithms(self, formula: Formula) -> Formula:
        if not isinstance(formula, Call):
            return formula
        function = {"LOG": "log" if self._fuzzylite else "log10"}.get(formula.function)
        arguments = tuple(map(self._with_logarithms, formula.arguments))
        return Call(function or formula.function, arguments, at=formula.at)

    def _default(self, words: Sequence[Token]) -> tuple[float | None, bool]:
        """Return the default, and whether the output is to stay unchanged ("NC") instead."""
        default = math.nan
        for word in words:
            if word.type == "NUMBER":
                default = number(word)
            elif word.upper() != "NC":
                self._reader.unsupported("default", word)
        return None if math.isnan(default) else default, any(word.upper() == "NC" for word in words)

    def _block(self, part: _Part) -> Block:
        reader, rules = self._reader, part.only(Rule)
        found = reader.keyed(part.entries, ("AND", "OR", "ACT", "ACCU"))
        # The standard pairs the operators by De Morgan's law, so that one implies the other.
        disjunction = reader.named(found.get("OR"), FCL.s_norms, "operator", "")
        dual = next((both for both, either in DUAL_NORMS.items() if either == disjunction), "min")
        conjunction = reader.named(found.get("AND"), FCL.t_norms, "operator", dual)
        if word := found.get("ACCU"):
            for output in {one.output for rule in rules for one in rule.conclusions}:
                if self._accumulations.setdefault(output, word).upper() != word.upper():
                    reader.complain(
                        f'Two kinds of ACCU for "{output}" are not supported.', place(word)
                    )
        return Block(
            tuple(rules),
            Norms(conjunction, disjunction or DUAL_NORMS[conjunction]),
            reader.named(found.get("ACT"), FCL.t_norms, "activation", "min"),
            str(part.name or ""),
        )


def _universe(terms: Sequence[Term | Expression]) -> tuple[float, float] | None:
    """Return the range that jFuzzyLogic assumes of an output: the stretch of all its terms."""
    marks: list[float] = []
    for term in terms:
        if isinstance(term, Term) and not shape_fault(term):
            marks += _stretch(term)
    return (min(marks), max(marks)) if marks else None


def _stretch(term: Term) -> Sequence[float]:
    centre, *others = term.parameters
    if term.shape in ("gaussian", "gaussian2"):
        return centre - 4 * others[0], term.parameters[-2] + 4 * others[-1]
    if term.shape == "bell":
        reach = others[0] * 999 ** min(1 / (2 * others[1]), 50)
    elif term.shape == "sigmoid":
        reach = 9 / others[0]
    else:
        return landmarks(term)
    return centre - reach, centre + reach


def _with_equal_terms_merged(model: RuleSet) -> RuleSet:
    """jFuzzyLogic accumulates singletons by their place, whatever they are called."""
    same: dict[tuple[str | None, str], str] = {}
    for output in (output for output in model.outputs if output.aggregation != "sum"):
        first: dict[Formula, str] = {}
        for term in output.terms:
            if isinstance(term, Expression):
                same[output.name, term.name] = first.setdefault(term.formula, term.name)
    blocks = [
        replace(one, rules=tuple(_renamed(rule, same) for rule in one.rules))
        for one in model.blocks
    ]
    return replace(model, blocks=tuple(blocks))


def _renamed(rule: Rule, same: Mapping[tuple[str | None, str], str]) -> Rule:
    renamed = [
        replace(one, term=same.get((one.output, one.term), one.term)) for one in rule.conclusions
    ]
    return replace(rule, conclusions=tuple(renamed))


def read(source: Source) -> RuleSet:
    """Read an .fcl file."""
    reader = _Reader(source)
    items = reader.statements(_LANGUAGE)
    for item in items[1:]:
        if isinstance(item, Token) and item.type == "FUNCTION_BLOCK":
            reader.complain(
                "A second FUNCTION_BLOCK is not supported. Give each a file.", place(item)
            )
    reader.finish()
    return reader.checked(
        _Assembly(reader, [one for one in items if isinstance(one, _Part)]).model()
    )
