"""Reading the .fis files of MATLAB, with the additions of Octave's toolkit and of fuzzylite."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from lark import Token

from recog.conditions.language import Language
from recog.conditions.model import And, Condition, Hedge, Input, Is, Norms, Or, Place
from recog.conditions.parsing import number, place
from recog.core.errors import Source
from recog.fuzzy.formats.fis_writing import FUZZYLITE_CODES, OCTAVE_CODES
from recog.fuzzy.formats.fis_writing import write as write
from recog.fuzzy.formats.importing import (
    NUMBERS_GRAMMAR,
    Importer,
    WrittenTerm,
    always,
    bounded,
    by_its_terms,
    carried_over,
)
from recog.fuzzy.formats.vocabulary import FIS, FUZZYLITE_FIS_SHAPES, MATLAB_SHAPES
from recog.fuzzy.formulas import Formula
from recog.fuzzy.model import (
    OUTLINE_DEFUZZIFIERS,
    Block,
    Conclusion,
    Expression,
    Output,
    Rule,
    RuleSet,
)

_LANGUAGE = Language(
    r"""
    start: (_line? _NL)*
    _line: "[" NAME "]" | entry | term | function | row
    entry: NAME "=" (STRING | NUMBER | numbers)
    term: NAME "=" STRING ":" STRING "," numbers
    function: NAME "=" STRING ":" FUNCTION "," "[" formula "]"
    numbers: "[" (NUMBER ","?)* "]"
    row: NUMBER+ ("," NUMBER*)? "(" NUMBER ")" ":" NUMBER
    FUNCTION.2: "'function'"
    STRING: /'[^\n]*?'(?=[ \t]*(?:[:,%#\n]))/
    _NL: /\n/
    %ignore /[^\S\n]+|[%#][^\n]*/
    """
    + NUMBERS_GRAMMAR,
    statement_end="\n",
)

_SHAPES = MATLAB_SHAPES, FUZZYLITE_FIS_SHAPES
_SYSTEM_KEYS = (
    "Name", "Type", "Version", "NumInputs", "NumOutputs", "NumRules", "AndMethod", "OrMethod",
    "ImpMethod", "AggMethod", "DefuzzMethod", "DisableStructuralChecks",
)  # fmt: skip
#: fuzzylite writes its own version number, which is above any of the format's.
_FUZZYLITE_VERSION = 4
_ANY = 99


@dataclass
class _Section:
    title: Token
    entries: list[tuple[Token, Any]] = field(default_factory=list)
    terms: list[WrittenTerm] = field(default_factory=list)
    rows: list[Sequence[Token]] = field(default_factory=list)


class _Reader(Importer):
    fuzzylite = False

    def numbers(self, *numbers: Token) -> list[float]:
        return list(map(number, numbers))

    def entry(self, key: Token, value: Any) -> tuple[Token, Any]:
        return key, _bare(value) if getattr(value, "type", "") == "STRING" else value

    def term(self, key: Token, name: Token, kind: Token, numbers: Any) -> Any:  # type: ignore[override]
        return key, WrittenTerm(_bare(name), _bare(kind), numbers)

    def function(self, key: Token, name: Token, kind: Token, formula: Formula) -> Any:
        return key, WrittenTerm(_bare(name), _bare(kind), formula=formula)

    def row(self, *numbers: Token) -> list[Token]:
        return list(numbers)

    def sections(self) -> dict[str, list[_Section]]:
        """Return the sections of each kind, which must be numbered in order."""
        sections: dict[str, list[_Section]] = {"system": [], "input": [], "output": [], "rules": []}
        current = _Section(Token("NAME", ""))
        for line in self.statements(_LANGUAGE):
            if isinstance(line, Token):
                current, kind = _Section(line), line.lower().rstrip("0123456789")
                if kind not in sections:
                    self.unsupported("section", line, ["System", "Input1", "Output1", "Rules"])
                    continue
                sections[kind].append(current)
                if int(line[len(kind) :][:9] or 1) != len(sections[kind]):
                    self.complain(f"The section [{line}] is repeated or out of order.", place(line))
            elif not current.title or isinstance(line, list) != (current.title.lower() == "rules"):
                self.complain("This line is in the wrong section.", place(line[0]))
            elif isinstance(line, list):
                current.rows.append(line)
            elif not isinstance(line[1], WrittenTerm):
                current.entries.append(line)
            elif line[0].upper() == f"MF{len(current.terms) + 1}":
                current.terms.append(line[1])
            else:
                self.complain(f"Expected MF{len(current.terms) + 1} here.", place(line[0]))
        return sections

    def properties(self, sections: Sequence[_Section], keys: Sequence[str]) -> dict[str, Any]:
        entries = [entry for section in sections for entry in section.entries]
        for key, value in entries:
            if isinstance(value, list) != (key.lower() == "range") or (
                isinstance(value, list) and len(value) != 2
            ):
                self.complain(f'"{key}" has the wrong kind of value.', place(key))
                self.finish()
        return self.keyed(entries, keys)

    def counted(self, found: Mapping[str, Token], key: str, count: int) -> None:
        """A count that is off is the sign of a file that was cut short."""
        if key in found and (found[key].type != "NUMBER" or number(found[key]) != count):
            self.complain(f"{key} is {found[key]}, but the file has {count}.", place(found[key]))

    def _declared(self, section: _Section) -> dict[str, Any]:
        found = self.properties([section], ("Name", "Range", "NumMFs"))
        self.counted(found, "NumMFs", len(section.terms))
        # Rules refer to terms by number, so MATLAB lets two terms share a name.
        first: dict[str, int] = {}
        for index, term in enumerate(section.terms):
            if not term.name or first.setdefault(term.name, index) < index:
                unique = term.name.update(value=f"{term.name}_{index + 1}")
                section.terms[index] = replace(term, name=unique)
        name = found.get("Name") or section.title
        span = bounded(*found["Range"]) if "Range" in found else None
        return {"name": str(name), "range": span, "outside": "keep", "at": place(name)}

    def input_of(self, section: _Section) -> Input:
        declared = self._declared(section)
        return Input(
            terms=tuple(self.input_term(one, *_SHAPES) for one in section.terms), **declared
        )

    def output_of(
        self, section: _Section, system: Mapping[str, Any], inputs: Sequence[str]
    ) -> Output:
        declared = self._declared(section)
        terms = tuple(self.output_term(term, inputs, *_SHAPES) for term in section.terms)
        method = self.named(system.get("DefuzzMethod"), FIS.defuzzifiers, "method", "centroid")
        if method == "middle_of_first_maximum" and not self.fuzzylite:
            method = "mean_of_maximum"
        if method in OUTLINE_DEFUZZIFIERS and all(isinstance(one, Expression) for one in terms):
            method = "weighted_average"
        aggregation = "sum"  # Whatever the file says, MATLAB adds the rules of a Sugeno system.
        if method in OUTLINE_DEFUZZIFIERS:
            aggregation = self.named(system.get("AggMethod"), FIS.aggregations, "method", "max")
        return by_its_terms(
            Output(terms=terms, defuzzifier=method, aggregation=aggregation, **declared)
        )

    def rule_of(
        self, row: Sequence[Token], inputs: Sequence[Input], outputs: Sequence[Output]
    ) -> Rule:
        *cells, weight, connective = row
        at = place(row[0])
        if len(cells) != len(inputs) + len(outputs) or number(connective) not in (1, 2):
            count = len(inputs) + len(outputs)
            self.complain(f"A rule has {count} term numbers, a weight, and then 1 or 2.", at)
            return Rule(None, ())
        tests: list[Condition] = []
        conclusions = []
        variables: list[Input | Output] = [*inputs, *outputs]
        for cell, variable in zip(cells, variables, strict=True):
            if found := self._term_of(cell, variable):
                term, hedges = found
                if isinstance(variable, Output):
                    conclusions.append(Conclusion(term, variable.name, hedges, at=place(cell)))
                else:
                    tests.append(_test(variable.name, term, hedges, place(cell)))
        if not tests or not conclusions:
            self.complain(f"This rule has no {'conclusion' if tests else 'condition'}.", at)
        concluded = carried_over(conclusions) if self.fuzzylite else tuple(conclusions)
        joined = And(tuple(tests)) if number(connective) == 1 else Or(tuple(tests))
        return Rule(tests[0] if len(tests) == 1 else joined, concluded, number(weight), at=at)

    def _term_of(
        self, cell: Token, variable: Input | Output
    ) -> tuple[str, tuple[Hedge, ...]] | None:
        """Decode a term's number: a sign is `not`, and hundredths are a hedge. "" is any term."""
        value = number(cell)
        if not abs(value) < len(variable.terms) + 1:
            self.complain(f'"{variable.name}" has no term number {cell}.', place(cell))
            return None
        index, code = divmod(round(abs(value) * 100), 100)
        if self.fuzzylite and code == _ANY:
            return "", ()
        if not 0 < index <= len(variable.terms):
            return None
        hedges = (FUZZYLITE_CODES if self.fuzzylite else OCTAVE_CODES).get(code, (code / 10,))
        if (
            hedges
            and not self.fuzzylite
            and getattr(variable, "defuzzifier", "") in OUTLINE_DEFUZZIFIERS
        ):
            self.complain("Octave's hedge on the shape of an output is not supported.", place(cell))
        return variable.terms[index - 1].name, ("not",) * (value < 0) + hedges


def _test(name: str, term: str, hedges: tuple[Hedge, ...], at: Place) -> Condition:
    return Is(name, term, hedges, at=at, term_at=at) if term else always(name, at)


def _bare(text: Token) -> Token:
    return text.update(value=text[1:-1])


def read(source: Source) -> RuleSet:
    """Read a .fis file."""
    reader = _Reader(source)
    sections = reader.sections()
    system = reader.properties(sections["system"], _SYSTEM_KEYS)
    rows = [row for section in sections["rules"] for row in section.rows]
    reader.counted(system, "NumInputs", len(sections["input"]))
    reader.counted(system, "NumOutputs", len(sections["output"]))
    reader.counted(system, "NumRules", len(rows))
    version = re.match(r"\d{1,9}", system.get("Version", ""))
    reader.fuzzylite = bool(version and int(version[0]) >= _FUZZYLITE_VERSION)
    kinds = ["mamdani", "sugeno", "tsukamoto", "hybrid"]
    if system.get("Type", "mamdani").lower() not in kinds:
        reader.unsupported("type", system["Type"], kinds)
    inputs = tuple(map(reader.input_of, sections["input"]))
    names = [one.name for one in inputs]
    outputs = tuple(reader.output_of(section, system, names) for section in sections["output"])
    block = Block(
        tuple(reader.rule_of(row, inputs, outputs) for row in rows),
        Norms(
            reader.named(system.get("AndMethod"), FIS.t_norms, "method", "min"),
            reader.named(system.get("OrMethod"), FIS.s_norms, "method", "max"),
        ),
        reader.named(system.get("ImpMethod"), FIS.t_norms, "method", "min"),
    )
    return reader.checked(RuleSet(inputs, (block,) if rows else (), outputs))
