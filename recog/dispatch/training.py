"""The rows of one fit, and the members' opinions on them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import RecogError
from recog.core.folds import assign_folds
from recog.core.labels import UNLABELLED, labels_or_none
from recog.core.table import Table
from recog.dispatch.combiners import Opinions, Voice, gather
from recog.dispatch.seats import Seat

#: Held-out rows beyond this many do not change the weights, and are not worth another fit.
ENOUGH_HELD_OUT = 2000


def voice_of(
    seat: Seat, table: Table, classes: Array, merged: Sequence[Sequence[int]] = ()
) -> Voice | None:
    """Ask a member about the rows, unless it sits out."""
    if not seat.ready:
        return None
    evidence = seat.evidence(table)
    return Voice(evidence.over(classes), evidence.abstained, seat.member.pooling_offset, merged)


@dataclass(frozen=True, eq=False)
class Lesson:
    """What learners are fitted to: (n,) class codes, `UNLABELLED` to skip a row, and weights."""

    codes: Array
    weights: Array

    def without(self, rows: Array) -> "Lesson":
        """Return the lesson with the masked rows left out."""
        return Lesson(np.where(rows, UNLABELLED, self.codes), self.weights)


@dataclass(frozen=True, eq=False)
class Training:
    """Everything that stays the same during one fit.

    Attributes
    ----------
    seats : written and already fitted members, ready to answer, and learners as they were given
    learners : the places of the learners among the seats
    labels : the real labels and the user's weights
    groups : (n,) rows that must stay in one fold share a number
    knowledge : the opinions of the members that answer before any learning
    """

    seats: Sequence[Seat]
    learners: Sequence[int]
    table: Table
    classes: Array
    labels: Lesson
    groups: Array
    knowledge: Opinions
    seed: int | None

    @property
    def labelled(self) -> Array:
        """(n,) bool, the rows with a real label."""
        mask: Array = self.labels.codes != UNLABELLED
        return mask

    def fit_learners(self, lesson: Lesson) -> list[Seat]:
        """Return all seats, with the learners fitted if the lesson has two classes or more."""
        seats = list(self.seats)
        if len(np.unique(lesson.codes[lesson.codes != UNLABELLED])) >= min(2, len(self.classes)):
            y = labels_or_none(self.classes, lesson.codes)
            weights = None if (lesson.weights == 1).all() else lesson.weights
            for place in self.learners:
                seats[place] = seats[place].fitted(
                    self.table, y, groups=self.groups, sample_weight=weights
                )
        return seats

    def opinions(self, seats: Sequence[Seat], rows: Array) -> Opinions:
        """Return everyone's opinion on the rows with the given indices."""
        opinions, table = self.knowledge.take(rows), self.table.take(rows)
        voices = [voice_of(seats[place], table, self.classes) for place in self.learners]
        learned = gather(voices, len(self.classes), slice(None), len(rows))
        opinions.probabilities[self.learners] = learned.probabilities
        opinions.silent[self.learners] = learned.silent
        return opinions

    def held_out(
        self, lesson: Lesson, wanted: Array, folds: int, enough: float = ENOUGH_HELD_OUT
    ) -> tuple[Array, Opinions]:
        """Return indices of `wanted` rows, and opinions from learners not fitted to them."""
        if not self.learners:
            return np.flatnonzero(wanted), self.knowledge.take(wanted)
        strata = np.where(wanted, lesson.codes, UNLABELLED)
        groups = self.groups
        if len(np.unique(groups[wanted])) < 2:
            groups = np.arange(len(groups))
        fold_of = assign_folds(strata, groups, folds, self.seed)
        # A group with no wanted row is never left out: it can leak nothing.
        fold_of[~np.isin(groups, groups[wanted])] = -1
        rows, opinions = [], []
        for fold in np.unique(fold_of[wanted]):
            rows.append(np.flatnonzero(wanted & (fold_of == fold)))
            blind = self._blind_to(fold_of == fold)
            seats = blind.fit_learners(lesson.without(fold_of == fold))
            opinions.append(blind.opinions(seats, rows[-1]))
            # Rows of one group are much alike, so it is groups that are counted.
            if len(np.unique(groups[np.concatenate(rows)])) >= enough:
                break
        return np.concatenate(rows), Opinions.joined(opinions)

    def _blind_to(self, rows: Array) -> "Training":
        """Return the training with any feature that is fitted to labels fitted without theirs."""
        if self.table.relabelled is not None:
            y = labels_or_none(self.classes, self.labels.without(rows).codes)
            with suppress(RecogError):  # Too few labels may be left to fit it.
                return replace(self, table=self.table.relabelled(y))
        return self
