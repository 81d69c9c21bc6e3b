"""What labelled rows can change in a written graph: its leaves, and the learners at them."""

import copy
from collections import defaultdict

import numpy as np

from recog.core.arrays import Array
from recog.core.estimator import fit_with
from recog.core.labels import UNLABELLED, label_name, match_labels
from recog.core.member import Member
from recog.core.table import Table
from recog.core.written import Written
from recog.graphs.engine import Engine
from recog.graphs.from_trees import verdict_of
from recog.graphs.model import Use, Verdict
from recog.graphs.printing import target_text


def fit_members(engine: Engine, table: Table, y: Array, weights: Array) -> dict[str, Member]:
    """Return a copy of each learner at a leaf, fitted to the labelled rows that reach it."""
    reached: dict[str, Array] = defaultdict(lambda: np.zeros(len(table)))
    views = {}
    for leaf, stream in engine.arrivals(table):
        if isinstance(leaf, Use) and learns(engine.members[leaf.member]):
            reached[leaf.member][stream.rows] += stream.weight * weights[stream.rows]
            views[leaf.member] = leaf
    fitted = {}
    for name, weight in reached.items():
        if len(rows := np.flatnonzero(weight)):
            member, view = (
                copy.copy(engine.members[name]),
                engine.view(views[name], table.take(rows)),
            )
            uneven = weight[rows] if (weight[rows] != 1).any() else None
            fitted[name] = fit_with(member, view, y[rows], sample_weight=uneven)
    return fitted


def learns(member: Member) -> bool:
    """Whether labelled rows would teach a member, or one at its leaves, anything."""
    if isinstance(member, Written):
        return any(map(learns, (getattr(member, "members", None) or {}).values()))
    return not member._trained


def refitted_text(
    engine: Engine, table: Table, classes: Array, codes: Array, weights: Array, prior: float
) -> str:
    """Return the graph's text with new shares at the leaves that labelled rows reach."""
    known = match_labels(classes, engine.classes)
    spelled = [
        engine.classes[at] if at >= 0 else label_name(c)
        for c, at in zip(classes, known, strict=True)
    ]
    places = {name: code for code, name in enumerate(dict.fromkeys([*spelled, *engine.classes]))}
    weights, codes = weights * (codes != UNLABELLED), np.maximum(codes, 0)
    counts: dict[tuple[int, int], Array] = {}
    for leaf, stream in engine.arrivals(table):
        if isinstance(leaf, Verdict) and (weight := stream.weight * weights[stream.rows]).any():
            if leaf.span not in counts:
                counts[leaf.span] = np.zeros(len(places))
                for label, share in leaf.shares:
                    counts[leaf.span][places[label]] = prior * share
            counts[leaf.span] += np.bincount(codes[stream.rows], weight, len(places))
    text, pieces, done = engine.reader.source.text, [], 0
    for (start, end), count in sorted(counts.items()):
        pieces += [text[done:start], target_text(verdict_of(count / count.sum(), list(places)))]
        done = end
    return "".join([*pieces, text[done:]])
