"""Tuning the terms and weights of a written rule base, while staying near what its author wrote."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import LimitError, RecogError, check_number
from recog.core.estimator import clone
from recog.core.evidence import Evidence
from recog.core.labels import match_labels
from recog.core.member import Learner
from recog.core.progress import track
from recog.core.reason import Reason
from recog.fuzzy.learning.numbers import Numbers
from recog.fuzzy.learning.thinning import thinned
from recog.fuzzy.rule_base import RuleBase

MAX_TUNED_NUMBERS = 2000
#: From more labelled rows than this, a sample is tuned to.
MAX_SAMPLE_ROWS = 5000

#: The step of each sweep, in the units of `Numbers`. Long steps cross the flat parts of a term.
_STEPS = (0.4, 0.4, 0.2, 0.2, 0.1, 0.1, 0.05, 0.025)
#: The log likelihood that pays for moving a number by one unit, at a stiffness of 1.
_PRICE = 3.0


class RuleTuner(Learner):
    """Fit the numbers in written rules to labelled rows.

    A number moves only if the labels pay for it, so most stay as written. No rule is added or
    removed, crisp tests are left alone, and a row that fired a rule still fires one.

    Parameters
    ----------
    rules : the `RuleBase` to start from. It is not changed.
    stiffness : the price of a change; higher keeps nearer to the author
    terms, weights : whether to tune the inputs' terms, and the rules' weights
    random_state : the seed for the sample that stands in for a large table

    Attributes
    ----------
    rules_ : the tuned `RuleBase`. A .rules file keeps its comments and layout.
    changes_ : a line of text for each term and weight that moved

    Examples
    --------
    >>> rules = RuleBase('''
    ... input age: young = below(20, 40)
    ... if age is young then junior
    ... otherwise senior
    ... ''')
    >>> X, y = {"age": range(15, 70)}, ["junior"] * 25 + ["senior"] * 30
    >>> RuleTuner(rules, weights=False).fit(X, y).changes_
    ['age is young: below(20, 40) -> below(..., ...)']
    """

    _reads = "mixed"
    _accepts_missing = True
    _rejects_ties = True
    pooling_offset = RuleBase.pooling_offset

    def __init__(
        self,
        rules: RuleBase,
        *,
        stiffness: float = 1.0,
        terms: bool = True,
        weights: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.rules = rules
        self.stiffness = stiffness
        self.terms = terms
        self.weights = weights
        self.random_state = random_state

    def __sklearn_is_fitted__(self) -> bool:
        return "rules_" in self.__dict__

    @property
    def columns(self) -> Sequence[str]:
        """The columns that the rules read."""
        return self.rules.columns

    def _check_parameters(self) -> None:
        check_number("stiffness", self.stiffness)
        if not isinstance(self.rules, RuleBase):
            raise RecogError(f"rules must be a RuleBase, as recog.load gives, not {self.rules!r}.")

    def fit(self, X: Data, y: Any = None, sample_weight: Any = None) -> Self:
        """Tune to the labelled rows."""
        self._check_parameters()
        table, codes, weights = self._examples(X, y, sample_weight)
        labels = self.classes_
        written = clone(self.rules).fit(None, labels)
        rows, weights = thinned(codes, weights, MAX_SAMPLE_ROWS, self.random_state)
        numbers = Numbers(written, table.take(rows), self.terms, self.weights)
        if (count := sum(len(move.positions) == 1 for move in numbers.moves)) > MAX_TUNED_NUMBERS:
            raise LimitError(
                f"{count:,} numbers to tune are over the limit of "
                f"{MAX_TUNED_NUMBERS:,}. Tune only the terms, with weights=False."
            )
        likelihood = _likelihood(numbers, labels, codes[rows], weights)
        values = _climb(numbers, likelihood, _PRICE * self.stiffness)
        text, self.changes_ = numbers.rewritten(values)
        text += f"\n# Tuned to {len(codes):,} labelled rows.\n" * bool(self.changes_)
        text += "".join(f"#   {change}\n" for change in self.changes_)
        self.rules_ = RuleBase(text, source=written.source, language="rules").fit(None, labels)
        self.classes_ = self.rules_.classes_
        return self

    def evidence(self, X: Data) -> Evidence:
        """Return the evidence of the tuned rules."""
        self._check_fitted()
        return self.rules_.evidence(X)

    def _reasons(self, X: Data) -> Sequence[Sequence[Reason]]:
        return [reason.children for reason in self.rules_.explain(X)]


def _likelihood(
    numbers: Numbers, labels: Array, codes: Array, weights: Array
) -> Callable[[Array], float]:
    """Return the log likelihood of the labels, as a function of the numbers."""
    first = numbers.evidence(numbers.written)
    # Classes of the rules that no row has still compete with the true one.
    unseen = first.classes[match_labels(first.classes, labels) < 0]
    classes = np.array([*labels.tolist(), *unseen.tolist()], dtype=object)
    rows = np.arange(len(codes))

    def likelihood(values: Array) -> float:
        evidence = numbers.evidence(values)
        if (evidence.abstained & ~first.abstained).any():
            return -np.inf
        support = evidence.over(classes) + RuleBase.pooling_offset
        return float(np.log(support[rows, codes] / (support @ np.ones(len(classes)))) @ weights)

    return likelihood


def _climb(numbers: Numbers, likelihood: Callable[[Array], float], price: float) -> Array:
    """Try each move both ways, with ever shorter steps, and keep those that pay.

    The price rises in proportion to the distance, which leaves most numbers exactly as written.
    """
    values, best = numbers.written, likelihood(numbers.written)
    tries = [(step, move) for step in _STEPS for move in numbers.moves]
    for step, move in track(tries, "Tuning rules"):
        for signed in (step, -step):
            before = values
            while (trial := numbers.moved(values, move, signed)) is not None:
                gain = likelihood(trial) - price * numbers.distance(trial)
                if not gain > best + 1e-3:
                    break
                values, best = trial, gain
            if values is not before:
                break
    return values
