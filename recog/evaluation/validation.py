"""Scoring a model as it is, or by cross-validation."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import RecogError, check_number
from recog.core.estimator import clone, fit_with
from recog.core.folds import assign_folds, group_codes
from recog.core.labels import (
    UNLABELLED,
    codes_among,
    encode_labels,
    labels_or_none,
    match_labels,
    respell,
    unite,
)
from recog.core.member import Member
from recog.core.progress import track
from recog.core.reason import Reason
from recog.core.table import Table
from recog.evaluation.metrics import Evaluation

#: A model, and the indices of the rows that it is to answer.
Trial = tuple[Member, Array]


def evaluate(model: Member, X: Data, y: Any) -> Evaluation:
    """Score a model as it is, on the labelled rows. Nothing is fitted.

    Examples
    --------
    >>> import recog
    >>> rules = recog.RuleBase("if x < 1 then low\\nif x > 2 then high")
    >>> scores = evaluate(rules, {"x": [0, 1.5, 3, 4]}, ["low", "low", "low", "high"])
    >>> scores.accuracy, scores.error, scores.rejection
    (0.5, 0.25, 0.25)
    """
    table = Table.of(X)
    found, codes = labelled_codes(y, len(table))
    trials = [(model, np.flatnonzero(codes != UNLABELLED))]
    return _score(trials, table, found, codes, "with the model as it is")


def cross_validate(
    model: Member,
    X: Data,
    y: Any,
    folds: int = 5,
    groups: Any = None,
    random_state: int | None = 0,
) -> Evaluation:
    """Score each labelled row by a copy of the model that was fitted without it.

    Rows that share a value in `groups` stay in one fold. Unlabelled rows are used in fitting.

    Examples
    --------
    >>> import recog
    >>> from sklearn.datasets import load_iris
    >>> cross_validate(recog.GaussianBayes(), *load_iris(return_X_y=True)).accuracy > 0.9
    True
    """
    model, table = prepared(model, X)
    found, codes = labelled_codes(y, len(table))
    grouped = None if groups is None else group_codes(groups, len(table))
    trials = [
        (fitted_on(model, table, train, found, codes[train], grouped), test)
        for train, test in track(list(splits(codes, grouped, folds, random_state)), "Folds")
    ]
    return _score(trials, table, found, codes, f"over {len(trials)} folds")


def labelled_codes(y: Any, n_rows: int) -> tuple[Array, Array]:
    """Encode the labels, of which there must be some."""
    found, codes = encode_labels(y, n_rows)
    if not len(found):
        raise RecogError("There is no labelled row to evaluate on.")
    return found, codes


def splits(
    codes: Array, groups: Array | None, folds: int, seed: int | None
) -> Iterator[tuple[Array, Array]]:
    """Yield each fold's training rows and its labelled test rows."""
    check_number("folds", folds, 2, whole=True)
    labelled = codes != UNLABELLED
    fold_of = assign_folds(codes, group_codes(groups, len(codes)), folds, seed)
    used = np.unique(fold_of[labelled])
    if len(used) < 2:
        raise RecogError("Cross-validation needs labels in at least two rows, and in two groups.")
    for fold in used:
        yield np.flatnonzero(fold_of != fold), np.flatnonzero((fold_of == fold) & labelled)


def fitted_on(
    model: Member, table: Table, rows: Array, found: Array, codes: Array, groups: Array | None
) -> Member:
    """Fit a clone to the given rows, whose labels are `found[codes]`."""
    own_groups = None if groups is None else groups[rows]
    return fit_with(clone(model), table.take(rows), labels_or_none(found, codes), groups=own_groups)


def in_context(model: Member, table: Table, rows: Array) -> tuple[Table, Array]:
    """Return what to show the model to have `rows` answered, and their places in that."""
    return (table, rows) if model.needs_all_rows else (table.take(rows), np.arange(len(rows)))


def prepared(model: Member, X: Data) -> tuple[Member, Table]:
    """Return an unfitted copy of the model, with the work done that no fit changes."""
    if not isinstance(model, Member):
        name = type(model).__name__
        raise RecogError(f"A {name} is not a recog member: pass recog.Dispatcher([{name}()]).")
    return clone(model).precomputed(X)


def _score(
    trials: Sequence[Trial], table: Table, found: Array, codes: Array, method: str
) -> Evaluation:
    respell(trials[0][0].classes_, found, "The model")
    classes = unite(found, [model.classes_ for model, _ in trials])
    predicted, confidence = np.zeros(len(table), np.intp), np.zeros(len(table))
    cause, probabilities = np.full(len(table), "", object), np.zeros((len(table), len(classes)))
    for model, rows in trials:
        asked, own = in_context(model, table, rows)
        evidence, decision = model.assess(asked)
        positions = match_labels(evidence.classes, classes)
        predicted[rows] = codes_among(classes, evidence.classes, decision.codes(evidence.classes))[
            own
        ]
        confidence[rows], cause[rows] = decision.confidence[own], decision.cause[own]
        probabilities[rows[:, None], positions] = evidence.probabilities()[own]
    rows = np.flatnonzero(codes != UNLABELLED)
    return Evaluation(
        classes, rows, codes_among(classes, found, codes[rows]), predicted[rows], confidence[rows],
        cause[rows], probabilities[rows], method, partial(_explain, trials, table),
    )  # fmt: skip


def _explain(trials: Sequence[Trial], table: Table, rows: Array) -> list[Reason]:
    reasons: dict[int, Reason] = {}
    for model, own in trials:
        if len(wanted := np.intersect1d(rows, own)):
            asked, places = in_context(model, table, wanted)
            explained = model.explain(asked)
            reasons |= {row: explained[at] for row, at in zip(wanted.tolist(), places, strict=True)}
    return [reasons[row] for row in np.asarray(rows).tolist()]
