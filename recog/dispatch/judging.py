"""Judging the knowledge by the labels, and the labels by how they were chosen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from recog.core.agreement import is_uninformative, swapped_classes
from recog.core.arrays import Array
from recog.core.labels import UNLABELLED
from recog.dispatch.combiners import Combiner, Voice, gather
from recog.dispatch.teaching import lesson_from, margins, with_taught_learners
from recog.dispatch.training import Lesson, Training

#: Labels count as picked if their rows are harder than others by this many standard errors.
PICKED = 2.0


@dataclass(frozen=True)
class Verdict:
    """The places of the members to drop, and the cycles of classes that each member swaps."""

    dropped: list[int]
    swapped: dict[int, list[list[int]]]
    voices: list[Voice | None]


def fair_rows(training: Training, knowledge: Combiner) -> Array:
    """Return the labelled rows that are a fair trial of the members.

    People label the rows that a model is unsure of, or gets wrong. Good knowledge fails on those
    as often as bad knowledge does. So if the labelled rows are harder than the others, for a pool
    that has seen no label, only those that are not hard count.
    """
    labelled = training.labelled
    if labelled.all() or not labelled.any() or not knowledge.weights.any():
        return labelled
    rows = np.arange(len(labelled))
    blind = replace(training, labels=Lesson(np.full(len(rows), UNLABELLED), np.ones(len(rows))))
    support = knowledge.combine(training.knowledge)[0]
    if training.learners:
        seats = blind.fit_learners(lesson_from(blind, rows, support, share=0.7))
        pool = with_taught_learners(knowledge)
        support = replace(pool, overruling=pool.weights).combine(blind.opinions(seats, rows))[0]
    # Ranked within each class, so that labelling a hard class as often as an easy one is fair.
    ease, best = margins(support), support.argmax(axis=0)
    ranks = np.empty(len(rows))
    for own in (best == code for code in np.unique(best)):
        ordered = np.sort(ease[own])
        ends = [np.searchsorted(ordered, ease[own], side) for side in ("left", "right")]
        ranks[own] = np.mean(ends, axis=0) / len(ordered)
    picked = ranks[labelled].mean() < 0.5 - PICKED / np.sqrt(12 * labelled.sum())
    fair: Array = labelled & (ranks > 0.25) if picked else labelled
    return fair


def judge(training: Training, voices: Sequence[Voice | None], rows: Array) -> Verdict:
    """Judge each member that answers before any learning, on the masked `rows`."""
    codes, verdict = training.labels.codes[rows], Verdict([], {}, list(voices))

    def on_labels(voice: Voice) -> Array:
        own = gather([voice], len(training.classes), slice(None), len(rows)).probabilities[0]
        probabilities: Array = own.T[rows]
        return probabilities

    for place, voice in enumerate(voices if len(np.unique(codes)) > 1 else ()):
        # The last member that can answer stays as it is: there is nothing to fall back on.
        others = training.learners or sum(other is not None for other in verdict.voices) > 1
        if voice is None or place in training.learners or not others:
            continue
        if cycles := swapped_classes(on_labels(voice), codes):
            verdict.voices[place] = voice = replace(voice, merged=cycles)
            verdict.swapped[place] = cycles
        if is_uninformative(on_labels(voice), codes):
            verdict.voices[place] = None
            verdict.dropped.append(place)
    return verdict
