"""The learner that writes a few short fuzzy rules."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from recog.conditions.model import And, Condition, Input, Norms, Not, Term
from recog.conditions.printing import name_text
from recog.core.arrays import Array, Data, softmax
from recog.core.categories import column_values
from recog.core.errors import LimitError, check_number
from recog.core.evidence import Evidence
from recog.core.labels import label_name, match_labels
from recog.core.member import Learner
from recog.core.reason import Reason
from recog.core.table import Table
from recog.fuzzy.formats import native
from recog.fuzzy.learning.fitting import Examples, Fit
from recog.fuzzy.learning.search import learn
from recog.fuzzy.learning.thinning import thinned
from recog.fuzzy.learning.vocabulary import Vocabulary
from recog.fuzzy.model import Block, Conclusion, Rule, RuleSet
from recog.fuzzy.rule_base import RuleBase

MAX_RULES = 1000
MAX_COLUMNS = 5000
MAX_CLASSES = 500
#: From more rows than this, a sample is learned from. Wide tables get fewer: see `_SAMPLE_CELLS`.
MAX_SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 4_000_000

_HEADER = """\
# Learned from {rows:,} labelled rows.
# Each rule adds its weight to its class, as far as its condition holds. The highest sum wins.

"""


class RuleLearner(Learner):
    """Learn a few short rules in plain words, from numbers, categories and gaps.

    Parameters
    ----------
    max_rules : by default 10, or 3 for each class if that is more
    max_conditions : the most tests in one rule
    random_state : the seed for the sample that stands in for a large table

    Attributes
    ----------
    rules_ : a `RuleBase` with the same answers, to read, edit and save
    sharpness_ : probabilities are the softmax of this times `rules_.degrees`

    Examples
    --------
    >>> X = {"weight": [90, 110, 130, 150, 6, 7, 8, 9]}
    >>> learner = RuleLearner().fit(X, ["tomato"] * 4 + ["cherry"] * 4)
    >>> len(learner.rules_), learner.predict({"weight": [5, 120]}).tolist()
    (2, ['cherry', 'tomato'])
    """

    _reads = "mixed"
    _accepts_missing = True
    _rejects_ties = True

    def __init__(
        self, max_rules: int | None = None, max_conditions: int = 3, random_state: int | None = 0
    ) -> None:
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.random_state = random_state

    def __sklearn_is_fitted__(self) -> bool:
        return "rules_" in self.__dict__

    def _check_parameters(self) -> None:
        check_number("max_conditions", self.max_conditions, 1, 10, whole=True)
        if self.max_rules is not None:
            check_number("max_rules", self.max_rules, 1, whole=True)

    def fit(self, X: Data, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from the labelled rows."""
        self._check_parameters()
        table, codes, weights = self._examples(X, y, sample_weight)
        budget = self.max_rules or min(max(10, 3 * len(self.classes_)), MAX_RULES)
        _check_limits(rules=budget, columns=len(table.names), classes=len(self.classes_))
        most = min(MAX_SAMPLE_ROWS, _SAMPLE_CELLS // len(table.names))
        rows, weights = thinned(codes, weights, most, self.random_state)
        columns = {name: column_values(table, name)[rows] for name in table.names}
        truth = (codes[rows] == np.arange(len(self.classes_))[:, None]) * weights
        examples = Examples(Vocabulary(columns, truth), truth, weights)
        fit = learn(examples, budget, self.max_conditions)
        self.sharpness_ = float(fit.weights.max())
        model = _written(fit, examples.vocabulary, table, self.classes_)
        text = _HEADER.format(rows=len(codes)) + native.write(model)
        self.rules_ = RuleBase(text, source="<learned rules>").fit(None, self.classes_)
        self._compile()
        return self

    def _compile(self) -> None:
        if self.__sklearn_is_fitted__():
            self._concluded = match_labels(self.rules_.classes_, self.classes_)

    def evidence(self, X: Data) -> Evidence:
        """Return probabilities. A row on which no rule fires has no evidence."""
        rows = self._bound(X)
        degrees = self.rules_.degrees(rows).T
        scores = np.zeros((len(self.classes_), len(rows)))
        scores[self._concluded] = degrees * self.sharpness_
        return Evidence.telling_apart(self.classes_, softmax(scores.T), degrees.sum(axis=0) == 0)

    def _reasons(self, X: Data) -> Sequence[Sequence[Reason]]:
        rows = self._bound(X)
        return [reason.children for reason in self.rules_.explain(rows)]


def _check_limits(**counts: int) -> None:
    limits = {"rules": MAX_RULES, "columns": MAX_COLUMNS, "classes": MAX_CLASSES}
    for what, count in counts.items():
        if count > limits[what]:
            raise LimitError(f"RuleLearner's limit is {limits[what]:,} {what}, not {count:,}.")


def _written(fit: Fit, vocabulary: Vocabulary, table: Table, classes: Array) -> RuleSet:
    """Return the rules by class, strongest first, with weights as shares of the greatest."""
    names = _input_names(table.names)
    shares = fit.weights / fit.weights.max() if fit.weights.any() else np.ones(len(fit.rules))
    drafts = sorted(zip(fit.rules, shares, strict=True), key=lambda one: (one[0].label, -one[1]))
    terms: dict[str, dict[int, Term]] = defaultdict(dict)
    rules = []
    for draft, share in drafts:
        if share < 1e-4:
            continue
        words = [vocabulary.words[index] for index in draft.words]
        for word in words:
            terms[word.column] |= {word.ramps[0]: vocabulary.term(word)} if word.ramps else {}
        tests = tuple(_renamed(word.test, names[word.column]) for word in words)
        conclusion = Conclusion(label_name(classes[draft.label]))
        rules.append(Rule(And(tests), (conclusion,), float(f"{share:.2g}")))
    # A bare array binds by order, so then even the columns that no rule reads are declared.
    inputs = tuple(
        Input(names[column], tuple(term for _, term in sorted(terms[column].items())), column)
        for column in table.names
        if column in terms or not table.named
    )
    return RuleSet(inputs, (Block(tuple(rules), Norms("product")),), aggregation="sum")


def _input_names(columns: Sequence[str]) -> Mapping[str, str]:
    """Give each column a name that needs no quotes, where that clashes with no other."""
    plain = {column: re.sub(r"\W+", "_", column).strip("_") for column in columns}
    uses = Counter(name for column in columns for name in {column, plain[column]})
    return {
        column: name if name_text(name) == name and uses[name] == 1 else column
        for column, name in plain.items()
    }


def _renamed(test: Any, name: str) -> Condition:
    renamed: Condition = (
        Not(_renamed(test.operand, name)) if isinstance(test, Not) else replace(test, input=name)
    )
    return renamed
