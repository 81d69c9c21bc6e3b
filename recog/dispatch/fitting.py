"""The course of a dispatcher's fit: judge the knowledge, teach the learners, weigh them all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from recog.core.agreement import is_uninformative, swapped_classes
from recog.core.arrays import Array
from recog.core.labels import UNLABELLED
from recog.dispatch.combiners import Combiner, Opinions, Voice, gather
from recog.dispatch.seats import Seat
from recog.dispatch.teaching import teach, temper
from recog.dispatch.training import ENOUGH_HELD_OUT, Lesson, Training
from recog.dispatch.weighing import log_losses, prior_combiner, weigh

#: Teaching is undone if the labels alone do better by this many standard errors.
DOUBT = 1.0


@dataclass(frozen=True, eq=False)
class Record:
    """How the members answered labelled rows that they had not been fitted to."""

    opinions: Opinions
    codes: Array
    weights: Array

    def weigh(self, prior: Combiner) -> Combiner:
        """Return the weights that suit these rows."""
        return weigh(prior, self.opinions, self.codes, self.weights)

    def extended(self, opinions: Opinions, codes: Array) -> "Record":
        """Add rows."""
        return Record(
            Opinions.joined([self.opinions, opinions]),
            np.append(self.codes, codes),
            np.append(self.weights, np.ones(len(codes))),
        )

    def widened(self, positions: Array, classes: int) -> "Record":
        """Move the classes to `positions` among more, giving new ones the average support."""
        members, known, rows = self.opinions.probabilities.shape
        probabilities = np.full((members, classes, rows), 1 / classes)
        probabilities[:, positions] = self.opinions.probabilities * known / classes
        opinions = Opinions(probabilities, self.opinions.silent)
        return Record(opinions, positions[self.codes], self.weights)

    def packed(self) -> dict[str, Array]:
        """Return the latest rows as arrays, to keep for `partial_fit`."""
        rows = slice(-ENOUGH_HELD_OUT, None)
        latest = self.opinions.take(rows)
        return {
            "probabilities": latest.probabilities.astype(np.float32),
            "silent": latest.silent.copy(),
            "codes": self.codes[rows].copy(),
            "weights": self.weights[rows].copy(),
        }

    @classmethod
    def unpacked(cls, arrays: dict[str, Array]) -> "Record":
        """The reverse of `packed`."""
        opinions = Opinions(arrays["probabilities"], arrays["silent"])
        return cls(opinions, arrays["codes"], arrays["weights"])


@dataclass(frozen=True, eq=False)
class Fit:
    """The outcome: fitted members, their weights, and how many rows were taught."""

    seats: Sequence[Seat]
    combiner: Combiner
    record: Record
    taught: int = 0


def judge_knowledge(
    voices: Sequence[Voice | None], codes: Array, learners: Sequence[int], classes: int
) -> tuple[list[int], dict[int, list[list[int]]], Opinions]:
    """Find the members to drop and the classes that each swaps; return the opinions that remain."""
    labelled = codes != UNLABELLED

    def on_labels(voice: Voice) -> Array:
        own = gather([voice], classes, slice(None), len(codes)).probabilities[0]
        probabilities: Array = own.T[labelled]
        return probabilities

    trusted, dropped, swapped = list(voices), [], {}
    for place, voice in enumerate(voices):
        # The last member that can answer stays as it is: there is nothing to fall back on.
        others = learners or sum(other is not None for other in trusted) > 1
        if voice is None or place in learners or not (labelled.any() and others):
            continue
        if cycles := swapped_classes(on_labels(voice), codes[labelled]):
            trusted[place] = voice = replace(voice, merged=cycles)
            swapped[place] = cycles
        if is_uninformative(on_labels(voice), codes[labelled]):
            trusted[place] = None
            dropped.append(place)
    return dropped, swapped, gather(trusted, classes, slice(None), len(codes))


def fit_pool(
    training: Training, method: str, dropped: Sequence[int], teaching: bool, folds: int
) -> Fit:
    """Fit to the labels alone, then with teaching, and keep the second unless it is worse."""

    def prior(seats: Sequence[Seat]) -> Combiner:
        places = np.arange(len(seats))
        active = np.array([seat.ready for seat in seats]) & ~np.isin(places, dropped)
        learned = np.isin(places, training.learners)
        return prior_combiner(method, learned, active, len(training.classes))

    seats, record = (
        training.fit_learners(training.labels),
        _record(training, training.labels, folds),
    )
    plain = Fit(seats, record.weigh(prior(seats)), record)
    unlabelled = np.flatnonzero(~training.labelled)
    if not (teaching and training.learners and len(unlabelled) and len(training.classes) > 1):
        return plain
    first, _ = plain.combiner.combine(training.opinions(seats, unlabelled))
    lesson = teach(training, first, plain.combiner)
    seats, record = training.fit_learners(lesson), _record(training, lesson, folds)
    count = int((lesson.codes[unlabelled] != UNLABELLED).sum())
    if not count:
        return plain
    taught = Fit(seats, record.weigh(temper(training, lesson, prior(seats))), record, count)
    return plain if _is_better(plain, taught) else taught


def _record(training: Training, lesson: Lesson, folds: int) -> Record:
    labels = training.labels
    # A lone member with nothing to be taught from has no one to be weighed against.
    if not training.labelled.any() or (len(training.seats) == 1 and training.labelled.all()):
        return Record(training.knowledge.take(slice(0)), labels.codes[:0], labels.weights[:0])
    rows, opinions = training.held_out(lesson, training.labelled, folds)
    return Record(opinions, labels.codes[rows], labels.weights[rows] / labels.weights[rows].mean())


def _is_better(fit: Fit, other: Fit) -> bool:
    """Whether `fit` clearly has the lower loss, on the same held-out rows."""
    ours, theirs = (log_losses(f.combiner, f.record.opinions, f.record.codes) for f in (fit, other))
    gains = theirs - ours
    return len(gains) > 1 and bool(gains.mean() > DOUBT * gains.std(ddof=1) / np.sqrt(len(gains)))
