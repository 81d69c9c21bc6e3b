"""The FuzzyLite Language: the .fll file."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from lark import Token

from recog.conditions.language import Language
from recog.conditions.model import Input, Norms
from recog.conditions.parsing import number, place
from recog.conditions.printing import number_text
from recog.core.errors import Source
from recog.fuzzy.formats.exporting import Portable, fuzzylite_term, numbers_text, rule_words
from recog.fuzzy.formats.importing import (
    RULES_GRAMMAR,
    Importer,
    WrittenTerm,
    bounded,
    by_its_terms,
)
from recog.fuzzy.formats.vocabulary import FLL, FUZZYLITE_SHAPES
from recog.fuzzy.formulas import Formula
from recog.fuzzy.model import OUTLINE_DEFUZZIFIERS, Block, Output, Rule, RuleSet, usual_aggregation

_LANGUAGE = Language(
    r"""
    start: (_line? _NL)*
    _line: entry | term | function | "rule" ":" rule
    entry: KEY ":" [TEXT]
    term: "term" ":" WORD WORD NUMBER*
    function: "term" ":" WORD FUNCTION formula
    FUNCTION: "Function"
    KEY: /[A-Za-z][\w-]*/
    TEXT: /[^\s#]+(?:[^\S\n]+[^\s#]+)*/
    _NL: /\n/
    %ignore /[^\S\n]+|#[^\n]*/
    """
    + RULES_GRAMMAR,
    statement_end="\n",
)

_VARIABLE = ("description", "enabled", "range", "lock-range")
_SECTIONS = {
    "Engine": ("description",),
    "InputVariable": _VARIABLE,
    "OutputVariable": (*_VARIABLE, "aggregation", "defuzzifier", "default", "lock-previous"),
    "RuleBlock": (
        "description",
        "enabled",
        "conjunction",
        "disjunction",
        "implication",
        "activation",
    ),
}


class _Section:
    def __init__(self, kind: str, key: Token, name: Token | None) -> None:
        self.kind, self.at, self.name = kind, place(name or key), str(name or "")
        self.entries: list[tuple[Token, Token | None]] = []
        self.terms: list[WrittenTerm] = []
        self.rules: list[Rule] = []


class _Reader(Importer):
    def entry(self, key: Token, text: Token | None) -> tuple[Token, Token | None]:
        return key, text

    def term(self, name: Token, kind: Token, *numbers: Token) -> WrittenTerm:  # type: ignore[override]
        return WrittenTerm(name, kind, list(map(number, numbers)))

    def function(self, name: Token, kind: Token, formula: Formula) -> WrittenTerm:
        return WrittenTerm(name, kind, formula=formula)

    def sections(self) -> list[_Section]:
        kinds = {kind.lower(): kind for kind in _SECTIONS}
        sections = [_Section("Engine", Token("KEY", ""), None)]
        for line in self.statements(_LANGUAGE):
            section = sections[-1]
            if isinstance(line, tuple) and line[0].lower() in kinds:
                sections.append(_Section(kinds[line[0].lower()], *line))
            elif isinstance(line, tuple):
                section.entries.append(line)
            elif isinstance(line, Rule) and section.kind == "RuleBlock":
                section.rules.append(line)
            elif isinstance(line, WrittenTerm) and section.kind.endswith("Variable"):
                section.terms.append(line)
            elif isinstance(line, Rule):
                self.complain("A rule belongs in a RuleBlock.", line.at)
            else:
                self.complain("A term belongs in a variable.", place(line.name))
        return sections

    def properties(self, section: _Section) -> dict[str, Any]:
        found = self.keyed(section.entries, [*_SECTIONS[section.kind], *_SECTIONS])
        if section.kind.endswith("Variable") and not self._flag(found, "enabled", True):
            self.complain("A disabled variable is not supported.", place(found["enabled"]))
        return found

    def _flag(self, found: Mapping[str, Token], key: str, default: bool = False) -> bool:
        word = found.get(key)
        if word and word.lower() not in ("true", "false"):
            self.complain(f'"{key}" is true or false, not "{word}".', place(word))
        return word.lower() == "true" if word else default

    def _numbers(self, text: Token | None, *defaults: float) -> Sequence[float]:
        try:
            return (
                [float(word) for word, _ in zip(text.split(), defaults, strict=True)]
                if text
                else defaults
            )
        except ValueError:
            assert text
            self.complain(f'Expected {len(defaults)} number(s), but found "{text}".', place(text))
            return defaults

    def _limits(self, found: Mapping[str, Token]) -> dict[str, Any]:
        return {
            "range": bounded(*self._numbers(found.get("range"), -math.inf, math.inf)),
            "outside": "clamp" if self._flag(found, "lock-range") else "keep",
        }

    def input_of(self, section: _Section) -> Input:
        terms = tuple(self.input_term(term, FUZZYLITE_SHAPES) for term in section.terms)
        return Input(section.name, terms, **self._limits(self.properties(section)), at=section.at)

    def output_of(self, section: _Section, inputs: Sequence[str]) -> Output:
        found = self.properties(section)
        # A resolution may follow the method, but nothing here is sampled that coarsely.
        method = found.get("defuzzifier")
        method = method and method.update(value=method.split()[0])
        if not method or method.lower() == "none":
            self.complain(f'The output "{section.name}" has no defuzzifier.', section.at)
        defuzzifier = self.named(method, FLL.defuzzifiers, "defuzzifier", "centroid")
        usual = usual_aggregation(defuzzifier)
        (default,) = self._numbers(found.get("default"), math.nan)
        output = Output(
            section.name,
            tuple(self.output_term(term, inputs, FUZZYLITE_SHAPES) for term in section.terms),
            defuzzifier=defuzzifier,
            aggregation=self.named(
                found.get("aggregation"), FLL.aggregations, "aggregation", usual
            ),
            default=None if math.isnan(default) else default,
            no_rule="previous" if self._flag(found, "lock-previous") else "default",
            **self._limits(found),
            at=section.at,
        )
        sugeno = "takagisugeno" in (found.get("defuzzifier") or "").lower()
        return output if sugeno else by_its_terms(output)

    def block_of(self, section: _Section) -> Block:
        found = self.properties(section)
        if (activation := found.get("activation")) and activation.lower() not in (
            "general",
            "none",
        ):
            self.unsupported("activation", activation, ["General"])
        norms = Norms(
            self.named(found.get("conjunction"), FLL.t_norms, "conjunction", "min"),
            self.named(found.get("disjunction"), FLL.s_norms, "disjunction", "max"),
        )
        implication = self.named(found.get("implication"), FLL.t_norms, "implication", "min")
        rules = section.rules if self._flag(found, "enabled", True) else []
        return Block(tuple(rules), norms, implication, section.name)


def read(source: Source) -> RuleSet:
    """Read an .fll file."""
    reader = _Reader(source)
    sections: dict[str, list[_Section]] = {kind: [] for kind in _SECTIONS}
    for section in reader.sections():
        sections[section.kind].append(section)
    for section in sections["Engine"]:
        reader.properties(section)
    inputs = tuple(map(reader.input_of, sections["InputVariable"]))
    names = [one.name for one in inputs]
    outputs = tuple(reader.output_of(section, names) for section in sections["OutputVariable"])
    blocks = tuple(block for block in map(reader.block_of, sections["RuleBlock"]) if block.rules)
    return reader.checked(RuleSet(inputs, blocks, outputs))


def write(model: RuleSet) -> str:
    """Spell a rule base as an .fll file."""
    portable = Portable(model, "FLL")
    model = portable.model
    lines = [*(f"# {note}" for note in portable.notes), "Engine: rules"]
    for variable in model.variables:
        lines.append(f"{type(variable).__name__}Variable: {variable.name}")
        lines += [f"  {key}: {value}" for key, value in _properties(variable)]
        lines += [
            f"  term: {one.name} {fuzzylite_term(one, model.inputs)}" for one in variable.terms
        ]
    for block in model.blocks:
        lines += [
            f"RuleBlock: {block.name}".rstrip(),
            "  enabled: true",
            f"  conjunction: {FLL.t_norms.written(block.norms.conjunction)}",
            f"  disjunction: {FLL.s_norms.written(block.norms.disjunction)}",
            f"  implication: {FLL.t_norms.written(block.implication)}",
            "  activation: General",
            *(f"  rule: {rule_words(rule, 'FLL')}" for rule in block.rules),
        ]
    return "\n".join(lines) + "\n"


def _properties(variable: Input | Output) -> Iterator[tuple[str, str]]:
    yield "enabled", "true"
    yield "range", numbers_text(variable.range or (-math.inf, math.inf))
    yield "lock-range", str(variable.outside == "clamp").lower()
    if isinstance(variable, Output):
        by_outline = variable.defuzzifier in OUTLINE_DEFUZZIFIERS
        added = not by_outline and variable.aggregation == "sum"
        yield "aggregation", "none" if added else FLL.aggregations.written(variable.aggregation)
        method = FLL.defuzzifiers.written(variable.defuzzifier)
        yield "defuzzifier", f"{method} {1000 if by_outline else 'Automatic'}"
        yield "default", number_text(math.nan if variable.default is None else variable.default)
        yield "lock-previous", str(variable.no_rule == "previous").lower()
