"""The member that fuzzy rules make."""

import importlib
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from types import ModuleType
from typing import Any, Self

import numpy as np

from recog.conditions.language import source_of
from recog.conditions.reader import Reader
from recog.core.arrays import Array, Data
from recog.core.errors import Problem, RecogError, check_choice, quoted
from recog.core.evidence import Evidence
from recog.core.reason import Reason
from recog.core.written import Clause, Written
from recog.fuzzy import explanation
from recog.fuzzy.formats import native
from recog.fuzzy.inference.engine import Engine
from recog.fuzzy.model import Conclusion, RuleSet

_FORMATS = {"rules": "native", "fcl": "fcl", "fll": "fll", "fis": "fis"}


def _format(language: str) -> ModuleType:
    check_choice("language", language, _FORMATS)
    return importlib.import_module(f"recog.fuzzy.formats.{_FORMATS[language]}")


class RuleBase(Written):
    """Fuzzy rules that conclude classes, numeric outputs or both.

    Parameters
    ----------
    text : the content of a rule file
    source : the file name shown in messages and explanations
    language : "rules", "fcl", "fll" or "fis"; by default the ending of `source`, or else "rules"

    Examples
    --------
    >>> rules = RuleBase('''
    ... input length: short = below(2, 3), long = above(4, 5)
    ... if length is short then setosa
    ... if length is long then virginica
    ... ''')
    >>> rules.predict({"length": [1.4, 3.5, 4.5]}).tolist()
    ['setosa', 'reject', 'virginica']
    >>> rules.explain({"length": [4.5]})[0]
    virginica  0.5
    └─ if length is long then virginica  0.5  (<rules>:4)
       └─ length is long (length = 4.5)  0.5
    """

    suffixes = tuple(f".{language}" for language in _FORMATS)
    pooling_offset = 0.05
    _reads = "mixed"
    _accepts_missing = True

    def __init__(self, text: str, *, source: str = "<rules>", language: str | None = None) -> None:
        self.text = text
        self.source = source
        self.language = language
        self._compile()

    def _compile(self) -> None:
        if not isinstance(self.text, str):
            raise RecogError("RuleBase takes the text of a rule file. recog.load reads a path.")
        ending = PurePath(self.source).suffix.lower()[1:]
        self._language = self.language or (ending if ending in _FORMATS else "rules")
        source = source_of(self.text, self.source)
        self._engine = Engine(_format(self._language).read(source), source)
        self._class_names = [one.term for one in self.model.classes]

    @classmethod
    def from_model(cls, model: RuleSet, source: str = "<rules>") -> Self:
        """Make a rule base of a plain model, by way of its .rules text."""
        return cls(native.write(model), source=source, language="rules")

    @classmethod
    def from_skfuzzy(cls, system: Any) -> Self:
        """Make a rule base with the answers of a scikit-fuzzy `ControlSystem`."""
        from recog.fuzzy.formats.skfuzzy_systems import imported

        return cls.from_model(imported(system), "<scikit-fuzzy>")

    def to_skfuzzy(self, resolution: int = 1001) -> Any:
        """Return a scikit-fuzzy `ControlSystem`, with curves sampled at `resolution` points."""
        from recog.fuzzy.formats.skfuzzy_systems import exported

        return exported(self.model, resolution)

    @property
    def model(self) -> RuleSet:
        """The inputs, outputs and rules as plain frozen data."""
        return self._engine.model

    @property
    def reader(self) -> Reader:
        """What turns rows into the values that the rules test."""
        return self._engine.reader

    @property
    def columns(self) -> Sequence[str]:
        """The columns of the inputs, in the order in which a bare array holds them."""
        return self.reader.columns

    @property
    def outputs(self) -> list[str]:
        """The names of the numeric outputs."""
        return [output.name for output in self.model.outputs]

    def __len__(self) -> int:
        return len(self.model.rules)

    def firing(self, X: Data) -> Array:
        """Return (n, rules): how far each rule's condition holds, times its weight."""
        return self._engine.firing.bounds(self.reader.read(X))[0].T

    def degrees(self, X: Data) -> Array:
        """Return (n, classes): the aggregated strength of the rules for each of `classes_`."""
        if not self._class_names:
            raise RecogError(
                f"{self.source} concludes no class, only the outputs {quoted(self.outputs)}. "
                "Use infer."
            )
        return self._engine.degrees.bounds(self.reader.read(X))[0].T

    def infer(self, X: Data, previous: Mapping[str, float] | None = None) -> dict[str, Array]:
        """Return the (n,) values of each output: NaN, or its default, where no rule fires.

        `previous` gives the outputs of the row before `X`, for those with `no_rule = previous`.

        Examples
        --------
        >>> rules = RuleBase('''
        ... input service 0..10: poor = below(0, 6), good = above(4, 10)
        ... output tip 0..30: low = triangle(0, 5, 10), high = triangle(20, 25, 30)
        ... if service is poor then tip is low
        ... if service is good then tip is high
        ... ''')
        >>> rules.infer({"service": [1, 5, 11]})["tip"].round(6).tolist()
        [5.0, 15.0, nan]
        """
        if not self.model.outputs:
            raise RecogError(f"{self.source} has no numeric output. Use classify or predict.")
        return self._engine.infer(self.reader.read(X), previous or {})

    def evidence(self, X: Data) -> Evidence:
        """Return the degrees as support. Sums are scaled so that none is above 1."""
        support = self.degrees(X)
        if "sum" in (self.model.aggregation, *(one.aggregation for one in self.model.outputs)):
            support /= np.maximum(support.max(axis=1, keepdims=True), 1)
        if self.model.role == "detect" or len(self._class_names) == 1:
            return Evidence.detecting(self.classes_, support)
        return Evidence.telling_apart(self.classes_, support)

    def explain(self, X: Data) -> list[Reason]:
        """Return a tree for each row: its class or its outputs, over the rules that fired."""
        if self._class_names:
            return super().explain(X)
        outputs = self._output_texts(X)
        return [
            Reason(text, children=tuple(why))
            for text, why in zip(outputs, explanation.reasons(self._engine, X), strict=True)
        ]

    def _reasons(self, X: Data) -> list[list[Reason]]:
        reasons = list(explanation.reasons(self._engine, X))
        for why, text in zip(reasons, self._output_texts(X) if self.outputs else (), strict=False):
            why.insert(0, Reason(text))
        return reasons

    def _output_texts(self, X: Data) -> list[str]:
        inferred = self.infer(X)
        return [
            ", ".join(f"{name} = {value:.6g}" for name, value in zip(inferred, row, strict=True))
            for row in zip(*inferred.values(), strict=True)
        ]

    def clauses(self, X: Data) -> list[Clause]:
        """Return each rule with how far its condition holds, once for each class it concludes."""
        degrees, _ = self._engine.conditions.bounds(self.reader.read(X))
        labels = dict(zip(self.model.classes, self.classes_, strict=True))
        clauses = []
        for rule, degree in zip(self.model.rules, degrees, strict=True):
            concluded = (Conclusion(one.term, one.output) for one in rule.conclusions)
            place = explanation.location(rule, self.source)
            for label in [labels[one] for one in concluded if one in labels] or [None]:
                clauses.append(Clause(native.rule_text(rule), place, label, degree))
        return clauses

    def check(self) -> list[Problem]:
        """Return the gaps, contradictions, dead rules and unused terms."""
        from recog.fuzzy.checking import problems

        return problems(self._engine)

    def to_text(self, suffix: str | None = None, dialect: str | None = None) -> str:
        """Return the rules as a file with the given ending; by default as .rules.

        An .fcl file has the `dialect` "fuzzylite" (the default) or "jfuzzylogic".
        """
        language = (suffix or "rules").lower().removeprefix(".")
        if dialect and language != "fcl":
            raise RecogError("Only an .fcl file has a dialect.")
        if language == self._language and not dialect:
            return self.text
        text: str = _format(language).write(self.model, *[dialect] if dialect else [])
        return text
