"""Rejection of rows that are ambiguous, or unlike anything seen."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import RecogError, check_number
from recog.core.estimator import columns_read
from recog.core.evidence import AMBIGUOUS, UNKNOWN, Decision, Evidence
from recog.core.folds import group_codes
from recog.core.labels import UNLABELLED, codes_among, encode_labels
from recog.core.member import row_weights
from recog.core.reason import Reason
from recog.core.table import Table
from recog.core.written import Written
from recog.dispatch.composite import Wrapper
from recog.dispatch.novelty import Novelty, known_rows


class Rejector(Wrapper):
    """Reject a row as "ambiguous" if the model is unsure, and as "unknown" if the row is novel.

    Parameters
    ----------
    model : a member
    min_confidence : float
        Rows with less confidence are ambiguous.
    false_reject_rate : float, optional
        The share of ordinary rows that may be rejected as unknown. The thresholds come from
        `fit`; knowledge that is not fitted yet rejects no row as unknown.
    novelty_columns : list of str, optional
        The numeric columns in which novelty is measured. By default, those that the learners
        read, or else those that the rules and graphs read.

    Attributes
    ----------
    thresholds_ : the novelty score above which a row is unknown, for each class nearest to it

    Examples
    --------
    >>> import recog
    >>> from sklearn.datasets import load_iris
    >>> model = Rejector(recog.Linear(), false_reject_rate=0.05).fit(*load_iris(return_X_y=True))
    >>> model.decide([[5.0, 3.4, 1.5, 0.2], [50, 34, 15, 2]]).cause.tolist()
    ['', 'unknown']
    """

    def __init__(
        self,
        model: Any,
        min_confidence: float = 0.0,
        false_reject_rate: float | None = None,
        novelty_columns: list[str] | None = None,
    ) -> None:
        self.model = model
        self.min_confidence = min_confidence
        self.false_reject_rate = false_reject_rate
        self.novelty_columns = novelty_columns

    def fit(self, X: Data, y: Any = None, groups: Any = None, sample_weight: Any = None) -> Self:
        """Fit the model, and learn what ordinary rows look like.

        Unlabelled rows count as ordinary, under the class that the model gives them, unless there
        are plenty of labelled ones. With `groups`, the rate holds for rows of new groups.
        """
        self._check_parameters()
        table = self._fit_model(X, y, groups, sample_weight)
        if (rate := self.false_reject_rate) is None:
            return self
        codes = self._ordinary(table, y, plenty=10 / rate)
        known = (codes != UNLABELLED) & (row_weights(sample_weight, len(table)) > 0)
        needed = math.ceil(1 / rate) - 1
        if known.sum() < needed:
            raise RecogError(
                f"false_reject_rate={rate} needs at least {needed} rows to be measured on, "
                f"but there are {known.sum()} sample(s). Unlabelled rows count too."
            )
        self.inputs_ = self._numeric_inputs(table)
        kept, self.reference_ = known_rows(self._measures(table)[known], codes[known])
        self._compile()
        grouped = group_codes(groups, len(table))[known][kept]
        grouped = grouped if len(np.unique(grouped)) > 1 else np.arange(len(grouped))
        self.thresholds_ = self._novelty.thresholds(grouped, rate)
        return self

    def partial_fit(self, X: Data, y: Any, classes: Any = None) -> Self:
        """Pass corrections on to the model. From now on, their rows count as known."""
        had_reference = hasattr(self, "reference_")
        super().partial_fit(X, y)
        if had_reference:
            # They join the last class of known rows, and share its threshold.
            points, starts = self.reference_["points"], self.reference_["starts"]
            rows = self._measures(self._rows(X))
            rows = np.where(np.isfinite(rows), rows, points.mean(axis=0))
            self.reference_ = {"points": np.vstack([points, rows]), "starts": starts}
            self._compile()
        return self

    def novelty(self, X: Data) -> Array:
        """Return each row's novelty score: the higher, the less it is like any known class."""
        if not hasattr(self, "reference_"):
            raise RecogError("Novelty is measured after fit, with a false_reject_rate.")
        return self._novelty.scores(self._measures(self._rows(X)))[0]

    def assess(self, X: Data) -> tuple[Evidence, Decision]:
        self._check_parameters()
        if self.false_reject_rate is not None and self._inner._trained and not self._trained:
            raise RecogError(
                "false_reject_rate is measured on ordinary rows: call this Rejector's fit with "
                "some. The fitted model inside is kept as it is."
            )
        table = self._rows(X)
        evidence, decision = self._inner.assess(table)
        if hasattr(self, "reference_"):
            scores, nearest = self._novelty.scores(self._measures(table))
            decision = decision.rejecting(
                evidence.classes, UNKNOWN, ~(scores <= self.thresholds_[nearest])
            )
        unsure = decision.confidence < self.min_confidence
        decision = decision.rejecting(evidence.classes, AMBIGUOUS, unsure)
        # Inside a larger model, a rejection is an abstention.
        return replace(evidence, abstained=evidence.abstained | decision.rejected), decision

    @property
    def _learns(self) -> bool:
        return super()._learns or (self.false_reject_rate is not None and not self._trained)

    def _check_parameters(self) -> None:
        check_number("min_confidence", self.min_confidence, 0, 1)
        if self.false_reject_rate is not None:
            check_number("false_reject_rate", self.false_reject_rate, 0, 0.5, above=True)

    def _compile(self) -> None:
        if hasattr(self, "reference_"):
            self._novelty = Novelty(**self.reference_)

    def _reasons(self, X: Data) -> Sequence[Sequence[Reason]]:
        table = self._rows(X)
        inner = self._inner.explain(table)
        reasons = [list(own.children) for own in inner]
        for row, own in zip(reasons, inner, strict=True):
            if own.value and own.value < self.min_confidence:
                text = f"{own.text} is below the least confidence, {self.min_confidence:g}"
                row.insert(0, Reason(text, own.value))
        if hasattr(self, "reference_"):
            scores, nearest = self._novelty.scores(self._measures(table))
            for row, score, limit in zip(reasons, scores, self.thresholds_[nearest], strict=True):
                side = "above" if score > limit else "within"
                row.insert(0, Reason(f"novelty is {side} the threshold, {limit:.3g}", float(score)))
        return reasons

    def _ordinary(self, table: Table, y: Any, plenty: float) -> Array:
        """Return a class code for each row that counts as ordinary, and `UNLABELLED` elsewhere."""
        found, codes = encode_labels(y, len(table))
        unlabelled = codes == UNLABELLED
        covered = len(found) == len(self.classes_) and (~unlabelled).sum() >= plenty
        if covered or not unlabelled.any():
            return codes
        codes = codes_among(self.classes_, found, codes)
        guessed = self._inner.decide(table).codes(self.classes_)
        return np.where(unlabelled, guessed, codes)

    def _numeric_inputs(self, table: Table) -> dict[str, list[str]]:
        """Choose the columns for novelty, by the member that reads them."""
        if self.novelty_columns is not None:
            return {}
        parts = self._inner.parts(table)
        learned = [part for part in parts if not isinstance(part.member, Written)]
        for candidates in (learned, parts):
            inputs, seen = {}, set[str]()
            for name, member, own in candidates:
                read = (own.named and columns_read(member)) or own.names
                inputs[name] = [c for c in read if c not in seen and own.is_numeric(c)]
                seen.update(read)
            if any(inputs.values()):
                return {name: columns for name, columns in inputs.items() if columns}
        raise RecogError(
            "false_reject_rate needs numeric columns to measure novelty in, and no member reads "
            "any. Name some in novelty_columns; a grammar rejects by its own max_edits."
        )

    def _measures(self, table: Table) -> Array:
        if self.novelty_columns is not None:
            return table.select(self.novelty_columns).matrix()
        tables = {part.name: part.table for part in self._inner.parts(table)}
        return np.hstack([tables[name].select(own).matrix() for name, own in self.inputs_.items()])
