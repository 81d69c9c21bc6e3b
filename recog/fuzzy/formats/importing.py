"""What the readers of FLL, FCL and FIS files share."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from lark import Token

from recog.conditions import parsing
from recog.conditions.model import Compare, Condition, Hedge, Is, Term
from recog.conditions.parsing import place
from recog.conditions.shapes import SHAPES
from recog.core.errors import suggest
from recog.fuzzy import formulas
from recog.fuzzy.formats.polylines import simplest
from recog.fuzzy.formats.vocabulary import FUZZYLITE_HEDGES, Names, Spelling
from recog.fuzzy.formulas import Formula, FormulaBuilder
from recog.fuzzy.model import Conclusion, Expression, Output, Rule, RuleSet
from recog.fuzzy.validation import rule_set_mistakes

#: Defines `formula` and NUMBER, which here may also be NaN.
NUMBERS_GRAMMAR = rf"""
{formulas.GRAMMAR}
name: NAME
NAME: /{parsing.NAME}/
NUMBER.1: /{parsing.NUMBER}|[-+]?(?i:nan|inf)\b/
"""

#: Defines `rule` as FLL and FCL write it, and WORD.
RULES_GRAMMAR = rf"""
rule: IF condition "then" conclusion (("and" | ",") conclusion)* ["with" NUMBER]
?condition: conjunction ("or" conjunction)*
?conjunction: _negation ("and" _negation)*
_negation: negation | proposition | "(" condition ")"
negation: "not" _negation
proposition: WORD "is" WORD+
conclusion: WORD "is" WORD+
IF: "if"
WORD: /\w[\w.]*/
{NUMBERS_GRAMMAR}
"""


@dataclass(frozen=True)
class WrittenTerm:
    """A term as another tool writes it. `kind` is its word for the shape."""

    name: Token
    kind: Token
    numbers: Sequence[float] = ()
    formula: Formula | None = None


def carried_over(conclusions: Sequence[Conclusion]) -> tuple[Conclusion, ...]:
    """In fuzzylite, a hedge in one conclusion goes on to weaken those that follow it."""
    carried = accumulate(
        conclusions, lambda last, one: replace(one, hedges=one.hedges + last.hedges)
    )
    return tuple(carried)


def always(name: str, at: tuple[int, int]) -> Condition:
    """Return fuzzylite's `name is any`."""
    return Compare(name, ">=", -math.inf, at=at)


class Importer(FormulaBuilder):
    """Turns another tool's rules and terms into the plain model, and refuses the rest by name."""

    def unsupported(self, what: str, token: Token, known: Sequence[str] = ()) -> None:
        """Refuse something by name."""
        self.complain(
            f'The {what} "{token}" is not supported.{suggest(token, known)}', place(token)
        )

    def named(self, word: Token | None, names: Names, what: str, default: str) -> str:
        """Return our name for an operator or a method, or `default` where the file gives none."""
        if not word or word.lower() == "none":
            return default
        if (ours := names.read(word)) is None:
            self.unsupported(what, word, names.theirs)
        return ours or default

    def keyed(self, entries: Sequence[tuple[Token, Any]], known: Sequence[str]) -> dict[str, Any]:
        """Return (key, value) entries as a dict under the spellings in `known`."""
        spellings, values = {key.lower(): key for key in known}, {}
        for key, value in entries:
            if key.lower() not in spellings:
                self.unsupported("property", key, known)
            elif spellings[key.lower()] in values:
                self.complain(f'"{key}" is given twice.', place(key))
            else:
                values[spellings[key.lower()]] = value
        return values

    def _hedges(self, words: Sequence[Token]) -> tuple[Hedge, ...]:
        for word in words:
            if word.lower() not in FUZZYLITE_HEDGES:
                self.unsupported("hedge", word, [*FUZZYLITE_HEDGES, "and", "or", "then", "with"])
        return tuple(FUZZYLITE_HEDGES.get(word.lower(), "very") for word in words)

    def proposition(self, name: Token, *words: Token) -> Condition:
        if [word.lower() for word in words] == ["any"]:
            return always(str(name), place(name))
        hedges, term = self._hedges(words[:-1]), words[-1]
        return Is(str(name), str(term), hedges, at=place(name), term_at=place(term))

    def conclusion(self, name: Token, *words: Token) -> Conclusion:
        hedges, term = self._hedges(words[:-1]), words[-1]
        return Conclusion(str(term), str(name), hedges, at=place(name), term_at=place(term))

    def rule(self, word: Token, condition: Condition, *rest: Any) -> Rule:
        *conclusions, weight = rest
        return Rule(
            condition, carried_over(conclusions), parsing.number(weight or "1"), at=place(word)
        )

    def input_term(self, written: WrittenTerm, *tables: Mapping[str, Spelling]) -> Term:
        """Return a term that has a shape."""
        name, kind, numbers = str(written.name), written.kind, tuple(written.numbers)
        at, word = place(kind), kind.lower()
        if word == "constant" and len(numbers) == 1:
            return Term(name, "points", (0.0, *numbers), at=at)
        if word in ("binary", "binarymf") and len(numbers) in (2, 3):
            side = math.copysign(math.inf, numbers[1] - numbers[0])
            return Term(name, "rectangle", tuple(sorted((numbers[0], side))), *numbers[2:], at=at)
        spellings = [entry for table in tables for entry in table.items()]
        alike = [(shape, order) for shape, (theirs, order) in spellings if theirs.lower() == word]
        if not alike:
            self.unsupported("shape", kind, [theirs for _, (theirs, _) in spellings])
            return Term(name, "singleton", (0.0,), at=at)
        shape, order = alike[-1] if numbers[:1] > numbers[1:2] else alike[0]  # A ramp's direction.
        count = len(numbers) // 2 * 2 if shape == "points" else len(SHAPES[shape].parameters)
        if len(numbers) not in (count, count + 1):
            self.complain(f"{kind} takes {count} numbers, not {len(numbers)}.", at)
            return Term(name, "singleton", (0.0,), at=at)
        ours = [numbers[order.index(index)] if order else numbers[index] for index in range(count)]
        if shape == "bell":
            ours[1] = abs(ours[1])
        return simplest(Term(name, shape, tuple(ours), *numbers[count:], at=at))

    def output_term(
        self, written: WrittenTerm, inputs: Sequence[str], *tables: Mapping[str, Spelling]
    ) -> Term | Expression:
        """Return a term that has a shape or a formula."""
        word, numbers, formula = written.kind.lower(), list(written.numbers), written.formula
        if word in ("constant", "linear"):
            names = inputs if word == "linear" else ()
            if len(numbers) != len(names) + 1 and not (names and len(numbers) == len(names)):
                message = f"{written.kind} takes {len(names) + 1} numbers, not {len(numbers)}."
                self.complain(message, place(written.kind))
            *factors, constant = (numbers + [0.0] * (len(names) + 1))[: len(names) + 1]
            formula = formulas.linear(dict(zip(names, factors, strict=True)), constant)
        if formula is None:
            return self.input_term(written, *tables)
        return Expression(str(written.name), formula, at=place(written.kind))

    def checked(self, model: RuleSet) -> RuleSet:
        """Return the model, unless it or the file has mistakes."""
        self.finish()  # What stands in for a refused part would only bring false alarms.
        self.complain_of(rule_set_mistakes(model))
        self.finish()
        inputs = [one if one.range else replace(one, outside="unknown") for one in model.inputs]
        return replace(model, inputs=tuple(inputs))  # Without a range, nothing is outside it.


def by_its_terms(output: Output) -> Output:
    """Tell Tsukamoto from Sugeno inference, which other tools do by looking at the terms."""
    shaped = any(isinstance(term, Term) for term in output.terms)
    tsukamoto = shaped and output.defuzzifier == "weighted_average"
    return replace(output, defuzzifier="tsukamoto") if tsukamoto else output


def bounded(low: float, high: float) -> tuple[float, float] | None:
    """Return a range, or None if it bounds nothing."""
    return None if (low, high) == (-math.inf, math.inf) else (low, high)
