"""Bayes decisions under a loss matrix, with given or least favourable priors."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import RecogError, check_number
from recog.core.evidence import AMBIGUOUS, Decision, Evidence
from recog.core.folds import assign_folds, group_codes
from recog.core.labels import (
    UNLABELLED,
    class_place,
    codes_among,
    encode_labels,
    labels_or_none,
)
from recog.core.member import row_weights
from recog.core.reason import Reason
from recog.core.table import Table
from recog.dispatch.composite import Wrapper
from recog.dispatch.foreign import as_member
from recog.dispatch.seats import fitted_copy

_MINIMAX_STEPS = 300


class MinimumRisk(Wrapper):
    """Choose the class with the least expected loss, or reject where that costs less.

    Parameters
    ----------
    model : a member
    loss : (k, k) array or dict of dicts, optional
        `loss[true][chosen]`. An array is in the order of `classes_`. What a dict leaves out
        costs 1 when wrong and 0 when right.
    reject_cost : float, optional
        The loss of a rejection. A row whose least risk is higher is rejected as ambiguous.
    priors : dict, (k,) array or "minimax", optional
        How common the classes are in use, where that differs from the labels given to `fit`.
        "minimax" chooses the priors under which the worst class's risk is least.

    Attributes
    ----------
    shares_ : (k,) how common the classes were in the labels
    priors_ : (k,) the minimax priors

    Examples
    --------
    >>> import recog
    >>> model = recog.Linear().fit([[0], [1], [2], [3]], ["well", "well", "ill", "ill"])
    >>> model.predict([[1.2]]).tolist()
    ['well']
    >>> MinimumRisk(model, loss={"ill": {"well": 100}}).predict([[1.2]]).tolist()
    ['ill']
    """

    def __init__(
        self, model: Any, loss: Any = None, reject_cost: float | None = None, priors: Any = None
    ) -> None:
        self.model = model
        self.loss = loss
        self.reject_cost = reject_cost
        self.priors = priors

    def fit(self, X: Data, y: Any = None, groups: Any = None, sample_weight: Any = None) -> Self:
        """Fit the model, and find the minimax priors on held-out rows if they are asked for."""
        table = self._fit_model(X, y, groups, sample_weight)
        codes = codes_among(self.classes_, *encode_labels(y, len(table)))
        labelled, loss = codes != UNLABELLED, self._loss()
        weights = row_weights(sample_weight, len(table))
        counts = np.bincount(codes[labelled], weights[labelled], len(self.classes_))
        # Knowledge holds no priors, and teaching sets them by the unlabelled rows.
        shares = counts if counts.all() else np.ones(len(counts))
        if self.priors is not None and not labelled.all():
            shares = self.model_.predict_proba(table).sum(axis=0)
        self.shares_ = shares / shares.sum() if self.model_._trained else np.ones(len(counts))
        if self._is_minimax:
            if not counts.all():
                raise RecogError('priors="minimax" needs labelled rows of every class.')
            likelihoods = self._held_out(table, codes, groups) / self.shares_
            self.priors_ = least_favourable_priors(likelihoods, codes[labelled], loss)
        return self

    def risks(self, X: Data) -> Array:
        """Return (n, k): the expected loss of choosing each class."""
        risks: Array = self.evidence(X).probabilities() @ self._loss()
        return risks

    def assess(self, X: Data) -> tuple[Evidence, Decision]:
        evidence, decision = self._inner.assess(self._rows(X))
        posteriors = evidence.probabilities()
        if self.priors is not None:
            posteriors *= self._priors() / self._shares()
            posteriors = Evidence.telling_apart(evidence.classes, posteriors).probabilities()
        risks = posteriors @ self._loss()
        best, least = risks.argmin(axis=1), risks.min(axis=1)
        # Unequal losses settle a tie in the evidence; equal risks leave it one.
        tied = (risks <= least[:, None] * (1 + 1e-12)).sum(axis=1) > 1
        kept = decision.rejected & (evidence.abstained | (decision.cause != AMBIGUOUS) | tied)
        causes = replace(decision, cause=np.where(kept, decision.cause, "")).causes()
        if self.reject_cost is not None:
            self._check_parameters()
            causes[AMBIGUOUS] = causes.get(AMBIGUOUS, False) | (least > self.reject_cost)
        # Weak evidence stays weak, so that a Rejector round this still sees it.
        support = posteriors * np.minimum(evidence.support.sum(axis=1, keepdims=True), 1)
        confidence = support[np.arange(len(best)), best]
        revised = Decision.of(evidence.classes, best, confidence, causes)
        return replace(evidence, support=support, abstained=revised.rejected), revised

    def _check_parameters(self) -> None:
        if self.reject_cost is not None:
            check_number("reject_cost", self.reject_cost)

    @property
    def _learns(self) -> bool:
        return super()._learns or (self._is_minimax and not self._trained)

    def _reasons(self, X: Data) -> Sequence[Sequence[Reason]]:
        reasons = []
        for risks, inner in zip(self.risks(X), super()._reasons(X), strict=True):
            costs = [Reason(f"choosing {self.classes_[c]}", risks[c]) for c in risks.argsort()[:4]]
            if self.reject_cost is not None:
                costs.append(Reason("rejecting", self.reject_cost))
            reasons.append([Reason("expected loss", None, None, costs), *inner])
        return reasons

    @property
    def _is_minimax(self) -> bool:
        return isinstance(self.priors, str) and self.priors == "minimax"

    def _held_out(self, table: Table, codes: Array, groups: Any) -> Array:
        """Return the labelled rows' posteriors, from models that were not fitted to them."""
        folds = assign_folds(codes, group_codes(groups, len(table)), 4, seed=0)
        labelled = codes != UNLABELLED
        posteriors = np.zeros((len(table), len(self.classes_)))
        for fold in np.unique(folds[labelled]):
            y = labels_or_none(self.classes_, np.where(folds == fold, UNLABELLED, codes))
            model = fitted_copy(as_member(self.model), table, y, groups=groups)
            posteriors[folds == fold] = model.evidence(table.take(folds == fold)).over(
                self.classes_
            )
        held_out: Array = posteriors[labelled]
        return held_out

    def _loss(self) -> Array:
        count = len(self.classes_)
        loss = 1 - np.eye(count)
        if isinstance(self.loss, Mapping):
            for true, row in self.loss.items():
                place = class_place(true, self.classes_)
                loss[place] = self._by_class("loss", row, loss[place])
        elif self.loss is not None:
            loss = _numbers("loss", self.loss, (count, count))
        return loss

    def _priors(self) -> Array:
        if self._is_minimax:
            self._shares()
            return self.priors_
        # Classes that a dict leaves out share what it leaves of 1.
        count = len(self.classes_)
        priors = self._by_class("priors", self.priors, np.zeros(count))
        if isinstance(self.priors, Mapping):
            rest = ~np.isin(np.arange(count), [class_place(c, self.classes_) for c in self.priors])
            priors[rest] = max(1 - priors.sum(), 0) / max(rest.sum(), 1)
        return priors

    def _shares(self) -> Array:
        if len(getattr(self, "shares_", ())) == len(self.classes_):
            return self.shares_
        if self._inner._trained or self._is_minimax:
            raise RecogError(
                "priors replace the shares that the classes have in the labels: call this "
                "MinimumRisk's fit with rows of every class. A fitted model is kept as it is."
            )
        return np.ones(len(self.classes_))

    def _by_class(self, name: str, given: Any, default: Array) -> Array:
        if isinstance(given, Mapping):
            values = default.tolist()
            for label, value in given.items():
                values[class_place(label, self.classes_)] = value
            given = values
        return _numbers(name, given, default.shape)


def _numbers(name: str, given: Any, shape: tuple[int, ...]) -> Array:
    try:
        numbers = np.array(given, dtype=np.float64)
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if numbers.shape != shape or not (np.isfinite(numbers) & (numbers >= 0)).all():
        size = " by ".join(map(str, shape))
        raise RecogError(f"{name} must be {size} numbers, none negative, or a dict; not {given!r}.")
    return numbers


def least_favourable_priors(likelihoods: Array, codes: Array, loss: Array) -> Array:
    """Return the priors whose Bayes rule has the lowest worst-class risk on the given rows.

    The Bayes risk is concave in the priors, and its gradient is the risk of each class. So this
    climbs it by multiplicative weights.
    """
    counts = np.bincount(codes)
    priors = np.full(len(loss), 1 / len(loss))
    best, least = priors, np.inf
    for step in range(_MINIMAX_STEPS):
        chosen = ((likelihoods * priors) @ loss).argmin(axis=1)
        risks = np.bincount(codes, loss[codes, chosen]) / counts
        if risks.max() < least:
            best, least = priors, risks.max()
        if not least:
            break
        priors = priors * np.exp(2 * risks / risks.max() / np.sqrt(step + 1))
        priors /= priors.sum()
    return best
