"""Decision graphs, learned trees and forests, beside scikit-learn."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import recog
from benchmarks.harness import Result, duration, peak_megabytes, speed, timed

TREE_ROWS, FOREST_ROWS = 100_000, 20_000
#: The most test error, in percent, that a tree may have: StatLog's CART plus 0.5, and the goal.
TREE_ERRORS = {"satellite": 14.3, "shuttle": 0.05}

FUZZY_GRAPH = """
input x0: low = below(-1, 1)
input x1: high = above(-1, 1)
input x2: middle = triangle(-2, 0, 2)
node start:
    if x0 is low then goto left
    if x1 is high and x2 > 0 then a
    otherwise goto shared
node left:
    if x1 is high then b
    otherwise goto shared
node shared:
    if x2 is middle then c
    otherwise a
"""


def data_sets(reference: Path | None) -> Iterator[tuple]:
    """Yield each set's name, training rows and labels, and test rows and labels."""
    X, y = make_classification(
        TREE_ROWS + 8000, 20, n_informative=10, n_classes=3, flip_y=0.05, random_state=0
    )
    yield "generated", X[:8000], y[:8000], X[8000:], y[8000:]
    for name in ("satellite", "letter", "shuttle") if reference else ():
        if (path := reference / "statlog" / f"{name}.csv.gz").exists():
            frame = pd.read_csv(path)
            train, y = frame.pop("split").to_numpy() == "train", frame.pop("label").to_numpy(str)
            X = np.ascontiguousarray(frame, dtype=np.float64)
            yield name, X[train], y[train], X[~train], y[~train]


def compared(what, ours, theirs, rows, target=None, method="predict_proba") -> Result:
    """Time a method in turns, having checked the labels and the probabilities."""
    assert (ours.predict(rows) == theirs.predict(rows)).all(), what
    assert np.allclose(ours.predict_proba(rows), theirs.predict_proba(rows), atol=1e-8), what
    turns = [
        [timed(partial(getattr(model, method), rows), repeats=1)[0] for model in (ours, theirs)]
        for _ in range(3)
    ]
    our_time, their_time = np.min(turns, axis=0)
    return speed(what, our_time, "scikit-learn", their_time, target)


def error(what, ours, theirs, X, y, most=None) -> Result:
    wrong, peer = (100 * (1 - model.score(X, y)) for model in (ours, theirs))
    target, met = (f"at most {most}%", wrong <= most) if most else ("", None)
    return Result(what, f"{wrong:.2f}%", f"scikit-learn: {peer:.2f}%", "", target, met)


def fitted(what, ours, theirs, X, y) -> Result:
    our_time, their_time = (timed(partial(m.fit, X, y), repeats=2)[0] for m in (ours, theirs))
    return speed(what, our_time, "scikit-learn", their_time, 0.83)


def trees(name, X, y, test, truth, batch) -> Iterator[Result]:
    learner, deep = recog.TreeLearner(), DecisionTreeClassifier(random_state=0)
    yield fitted(f"{name}: fit and prune a tree", learner, deep, X, y)
    yield error(f"{name}: tree, test error", learner, deep, test, truth, TREE_ERRORS.get(name))
    shallow = DecisionTreeClassifier(max_depth=6, random_state=0).fit(X, y)
    for kind, tree, target in (("depth 6", shallow, 2), (f"depth {deep.get_depth()}", deep, 1)):
        graph = recog.DecisionGraph.from_sklearn(tree)
        yield compared(f"{name}: {kind}, one row", graph, tree, batch[:1], 10)
        yield compared(f"{name}: {kind}, {len(batch):,} rows", graph, tree, batch, target)
        yield compared(f"{name}: {kind}, labels only", graph, tree, batch, method="predict")
    frame = pd.DataFrame(batch).add_prefix("x")
    deep.fit(pd.DataFrame(X).add_prefix("x"), y)
    yield compared(f"{name}: {kind}, from a data frame", graph, deep, frame, 1)


def forests(name, X, y, test, truth, batch) -> Iterator[Result]:
    ours, theirs = recog.Forest(), RandomForestClassifier(random_state=0)
    yield fitted(f"{name}: fit a forest of 100", ours, theirs, X, y)
    yield error(
        f"{name}: forest, test error", ours, theirs, test[:FOREST_ROWS], truth[:FOREST_ROWS]
    )
    frozen = recog.Forest.from_sklearn(theirs)
    yield compared(f"{name}: forest, one row", frozen, theirs, batch[:1], 10)
    yield compared(f"{name}: forest, {FOREST_ROWS:,} rows", frozen, theirs, batch[:FOREST_ROWS], 1)


def sweep(X, y) -> Iterator[Result]:
    """Time the public operations on generated rows, with no peer."""
    learner, forest = recog.TreeLearner().fit(X, y), recog.Forest(10).fit(X, y)
    graph, fuzzy = learner.graph_, recog.DecisionGraph(FUZZY_GRAPH)
    rows = np.random.default_rng(0).normal(0, 2, (1_000_000, X.shape[1]))
    labels = np.array(["a", "b", "c"]).take(np.arange(len(rows)) % 3)
    large, small = (1, 1000, 1_000_000), (1, 1000)
    for what, call, counts in (
        ("learned tree, predict", lambda n: learner.predict(rows[:n]), large),
        ("its graph, decide", lambda n: graph.decide(rows[:n]), large),
        ("forest of 10, predict", lambda n: forest.predict(rows[:n]), large),
        ("fuzzy graph, predict", lambda n: fuzzy.predict(rows[:n, :3]), large),
        ("fuzzy graph, clauses", lambda n: fuzzy.clauses(rows[:n, :3]), large),
        ("fuzzy graph, refit", lambda n: fuzzy.refit(rows[:n, :3], labels[:n]), large),
        ("fuzzy graph, explain", lambda n: fuzzy.explain(rows[:n, :3]), small),
        ("learned tree, explain", lambda n: learner.explain(rows[:n]), small),
        ("its graph, explain", lambda n: graph.explain(rows[:n]), small),
        ("forest of 10, explain", lambda n: forest.explain(rows[:n]), small),
    ):
        times = (duration(timed(partial(call, count), repeats=2)[0]) for count in counts)
        yield Result(f"{what}: {' / '.join(f'{n:,}' for n in counts)} rows", " / ".join(times))
    for what, call in (
        ("read", partial(recog.DecisionGraph, graph.text)),
        ("check", graph.check),
        ("to_rules", graph.to_rules),
        ("to_networkx", graph.to_networkx),
    ):
        yield Result(f"graph of {len(graph)} nodes, {what}", duration(timed(call, repeats=2)[0]))
    for what, model in (("tree", learner), ("forest of 10", forest)):
        peak = peak_megabytes(partial(model.predict_proba, rows))
        yield Result(
            f"{what}, peak memory for 1,000,000 rows (the result is 24 MB)", f"{peak:.0f} MB"
        )


def run(reference: Path | None) -> Iterator[Result]:
    for name, X, y, test, truth in data_sets(reference):
        batch = test[np.random.default_rng(0).permutation(TREE_ROWS) % len(test)]
        yield from trees(name, X, y, test, truth, batch)
        yield from forests(name, X, y, test, truth, batch)
    yield from sweep(*next(data_sets(None))[1:3])
