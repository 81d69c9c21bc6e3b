"""The dispatcher: written and learned members, pooled into one classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import RecogError, check_choice, check_number
from recog.core.evidence import Evidence
from recog.core.folds import group_codes
from recog.core.labels import (
    UNLABELLED,
    codes_among,
    encode_labels,
    match_labels,
    unite,
)
from recog.core.member import row_weights
from recog.core.reason import Reason
from recog.core.table import Table
from recog.dispatch.classes import pooled_classes
from recog.dispatch.combiners import COMBINERS, Combiner, Voice, gather
from recog.dispatch.composite import Ensemble
from recog.dispatch.contributions import contributions
from recog.dispatch.fitting import fit_pool
from recog.dispatch.seats import Seat, seats_of
from recog.dispatch.teaching import REAL_WEIGHT
from recog.dispatch.training import Lesson, Training, voice_of
from recog.dispatch.weighing import after_corrections, prior_combiner


class Dispatcher(Ensemble):
    """Pool several members into one classifier that works with no labels and improves with a few.

    Unfitted, its written members answer and its learners sit out. `fit` teaches the learners from
    unlabelled rows, and learns from labelled ones how far to trust each member.

    Parameters
    ----------
    members : dict
        For each name, a member or a `(member, columns)` pair. A scikit-learn classifier is
        accepted too. A member that is already fitted is kept as it is.
    combine : {"pool", "mean", "product", "vote", "stacking"}
        The default is a log-linear pool with learned weights.
    teach : bool
        Whether the learners also train on unlabelled rows, as the pool labels them.
    folds : int
        The most folds on which the learners are tried, to weigh them.
    random_state : int or None

    Attributes
    ----------
    members_ : the fitted members, by name
    weights_ : each member's weight, by name
    overruling_ : the weights on rows where two or more written members speak, and all agree
    learners_ : the names of the members that `fit` trained
    dropped_ : the written members that did no better than chance on the labels
    swapped_ : for a written member, sets of classes that it confuses, and may not tell apart
    taught_ : how many unlabelled rows the learners trained on

    Examples
    --------
    >>> import recog
    >>> from sklearn.datasets import load_iris
    >>> X = load_iris(as_frame=True).data
    >>> model = Dispatcher({"rules": recog.load("recog:iris.rules"), "learned": recog.Linear()})
    >>> model.fit(X).predict(X.iloc[[0, 60, 120]]).tolist()
    ['setosa', 'versicolor', 'virginica']
    """

    def __init__(
        self,
        members: Any,
        combine: str = "pool",
        teach: bool = True,
        folds: int = 4,
        random_state: int | None = 0,
    ) -> None:
        self.members = members
        self.combine = combine
        self.teach = teach
        self.folds = folds
        self.random_state = random_state

    def fit(self, X: Data, y: Any = None, groups: Any = None, sample_weight: Any = None) -> Self:
        """Learn from rows with all, some or no labels.

        Rows that share a value in `groups`, such as one patient's, stay in one fold.
        """
        self._check_parameters()
        table = self._begin(X, y)
        found, codes = encode_labels(y, len(table))
        weights = row_weights(sample_weight, len(table))
        seats = seats_of(self.members)
        learners = [place for place, seat in enumerate(seats) if seat.member._learns]
        for place, seat in enumerate(seats):
            if place in learners:
                seat.view(table).computed()
            else:
                seats[place] = seat.fitted(table, y)
        classes = pooled_classes(found, seats, complete=codes.min() != UNLABELLED)
        labels = Lesson(
            np.where(weights > 0, codes_among(classes, found, codes), UNLABELLED), weights
        )
        voices = [voice_of(seat, table, classes) for seat in seats]
        training = Training(
            seats, learners, table, classes, labels, group_codes(groups, len(table)),
            gather(voices, len(classes), slice(None), len(table)), self.random_state,
        )  # fmt: skip
        fit, verdict = fit_pool(training, voices, self.combine, self.teach, self.folds)
        self.labels_, self.taught_ = classes, fit.taught
        self.learners_ = [seats[place].name for place in learners]
        self.dropped_ = [seats[place].name for place in verdict.dropped]
        self.swapped_ = {
            seats[place].name: [classes[cycle].tolist() for cycle in cycles]
            for place, cycles in verdict.swapped.items()
        }
        self._keep_pool(fit.seats, fit.combiner)
        return self

    def partial_fit(self, X: Data, y: Any, classes: Any = None) -> Self:
        """Learn from corrections on the fly, new classes included.

        The learners that have `partial_fit` take the rows in, and gain weight with each row that
        the model had got wrong. `classes` is not needed.
        """
        if not hasattr(self, "members_"):
            return self.fit(X, y)
        table = self._table(X)
        found, codes = encode_labels(y, len(table))
        known, seats = self.labels_, self._seats()
        united = unite(known, [found])
        table, codes = table.take(codes >= 0), codes_among(united, found, codes[codes >= 0])
        places = match_labels(known, united)
        decided = self.decide(table).codes(known)
        mistakes = int(((decided < 0) | (places[decided] != codes)).sum())
        corrected = np.array([self._takes_corrections(seat) for seat in seats])
        if not corrected.any():
            raise RecogError("No learner here has partial_fit. Call fit with all the rows.")
        weights = np.full(len(codes), REAL_WEIGHT) if self.taught_ else None
        combiner = self._combiner(seats, len(known)).widened(places, len(united))
        for place in np.flatnonzero(corrected) if len(codes) else ():
            seats[place] = seats[place].corrected(table, united[codes], weights)
        self.labels_ = united
        self._keep_pool(seats, after_corrections(combiner, corrected, mistakes))
        return self

    def _takes_corrections(self, seat: Seat) -> bool:
        return seat.name in self.learners_ and hasattr(seat.member, "partial_fit")

    def evidence(self, X: Data) -> Evidence:
        classes, table, seats = self.classes_, self._table(X), self._seats()
        voices = self._voices(seats, table, classes)
        support, silent = self._combiner(seats, len(classes)).combine_voices(voices, len(table))
        return Evidence.telling_apart(classes, support.T, silent)

    def _check_parameters(self) -> None:
        check_choice("combine", self.combine, COMBINERS)
        check_number("folds", self.folds, 2, whole=True)
        if self.random_state is not None:
            check_number("random_state", self.random_state, whole=True)

    def _reasons(self, X: Data) -> Sequence[Sequence[Reason]]:
        classes, table, seats = self.classes_, self._table(X), self._seats()
        opinions = gather(
            self._voices(seats, table, classes), len(classes), slice(None), len(table)
        )
        dropped = getattr(self, "dropped_", [])
        combiner = self._combiner(seats, len(classes))
        return contributions(seats, table, classes, combiner, opinions, dropped)

    def _voices(self, seats: Sequence[Seat], table: Table, classes: Array) -> list[Voice | None]:
        dropped, swapped = getattr(self, "dropped_", []), getattr(self, "swapped_", {})
        voices: list[Voice | None] = [None] * len(seats)
        # Graphs go last: they compute features for some rows only, and others may need them all.
        for place in sorted(
            range(len(seats)), key=lambda p: hasattr(seats[p].member, "to_networkx")
        ):
            seat = seats[place]
            if seat.name not in dropped:
                merged = [match_labels(c, classes).tolist() for c in swapped.get(seat.name, [])]
                voices[place] = voice_of(seat, table, classes, merged)
        return voices

    def _combiner(self, seats: Sequence[Seat], classes: int) -> Combiner:
        self._check_parameters()
        if not hasattr(self, "weights_"):
            learned = np.array([seat.member._learns for seat in seats])
            return prior_combiner(
                self.combine, learned, np.array([s.ready for s in seats]), classes
            )
        weights, overruling = (
            np.array([by_name[seat.name] for seat in seats])
            for by_name in (self.weights_, self.overruling_)
        )
        learned = np.array([seat.name in self.learners_ for seat in seats])
        return Combiner(self.combine, learned, weights, overruling, self.bias_, self.mixing_)

    def _keep_pool(self, seats: Sequence[Seat], combiner: Combiner) -> None:
        self._keep(seats)
        names = [seat.name for seat in seats]
        self.weights_: dict[str, float] = dict(zip(names, combiner.weights.tolist(), strict=True))
        self.overruling_ = dict(zip(names, combiner.overruling.tolist(), strict=True))
        self.bias_: Array = combiner.bias
        self.mixing_: Array | None = combiner.mixing
