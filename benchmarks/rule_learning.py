"""Learned rules beside CART with as many leaves, and the tuning of written rules."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_iris, load_wine, make_classification
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

import recog
from benchmarks.harness import Result, duration, timed

ROUGH_IRIS = """
input length from "petal length (cm)": short = below(2, 3), long = above(3.6, 4.8)
input width from "petal width (cm)": wide = above(1.9, 2.4)
if length is short then setosa
if length is not short and length is not long then versicolor
if length is long or width is wide then virginica
"""


def run(reference):
    yield from small_sets()
    for name, max_rules in (
        ("letter", None),
        ("letter", 200),
        ("satellite", None),
        ("dna", None),
        ("shuttle", None),
    ):
        if reference and (path := reference / "statlog" / f"{name}.csv.gz").exists():
            yield from statlog(name, pd.read_csv(path), max_rules)
    yield from tuning()
    yield from sweep()


def cart(leaves):
    return DecisionTreeClassifier(max_leaf_nodes=max(leaves, 2), random_state=0)


def small_sets():
    means = []
    for load in (load_iris, load_wine, load_breast_cancer):
        X, y = load(return_X_y=True)
        scores = []
        for train, test in RepeatedStratifiedKFold(n_splits=5, n_repeats=10, random_state=0).split(
            X, y
        ):
            learner = recog.RuleLearner(max_rules=10).fit(X[train], y[train])
            tree = cart(len(learner.rules_)).fit(X[train], y[train])
            scores.append(
                [learner.score(X[test], y[test]), tree.score(X[test], y[test]), len(learner.rules_)]
            )
        ours, theirs, rules = np.mean(scores, axis=0)
        means.append((ours, theirs))
        name = load.__name__.removeprefix("load_").replace("_", " ")
        yield Result(f"Accuracy, {name}, {rules:.1f} rules", f"{ours:.1%}", f"CART: {theirs:.1%}")
    ours, theirs = np.mean(means, axis=0)
    lead, met = f"{100 * (ours - theirs):+.1f} points", ours >= 0.96 and ours - theirs >= 0.02
    yield Result(
        "Mean of the three", f"{ours:.1%}", f"CART: {theirs:.1%}", lead, "96%, +2 points", met
    )


def statlog(name, frame, max_rules):
    X, y, train = frame.drop(columns=["label", "split"]), frame.label, frame.split == "train"
    seconds, learner = timed(partial(recog.RuleLearner(max_rules).fit, X[train], y[train]), 1)
    theirs, tree = timed(partial(cart(len(learner.rules_)).fit, X[train], y[train]), 1)
    yield Result(
        f"Accuracy and time to fit, {name}, {train.sum():,} rows, {len(learner.rules_)} rules",
        f"{learner.score(X[~train], y[~train]):.1%} in {duration(seconds)}",
        f"CART: {tree.score(X[~train], y[~train]):.1%} in {duration(theirs)}",
    )


def tuning():
    iris = load_iris(as_frame=True)
    X, y = iris.data, iris.target_names[iris.target]
    for what, rules in (
        ("misplaced", recog.RuleBase(ROUGH_IRIS)),
        ("good", recog.load("recog:iris.rules")),
    ):
        for each in (3, 10, 25):
            scores = []
            for seed in range(20):
                known = np.random.default_rng(seed).permutation(50)[:each]
                train = np.isin(np.arange(150) % 50, known)
                tuner = recog.RuleTuner(rules).fit(X[train], y[train])
                scores.append([model.score(X[~train], y[~train]) for model in (tuner, rules)])
            tuned, written = np.mean(scores, axis=0)
            yield Result(
                f"Tuning {what} iris rules to {each} labels a class",
                f"{tuned:.1%}",
                f"as written: {written:.1%}",
            )


def sweep():
    X, y = make_classification(1_000_000, 10, n_informative=5, n_classes=3, random_state=0)
    learner = recog.RuleLearner().fit(X[:1000], y[:1000])
    operations = {
        "RuleLearner.fit": (recog.RuleLearner().fit, 10),
        "RuleTuner.fit, the learned rules": (recog.RuleTuner(learner.rules_).fit, 10),
        "RuleLearner.predict": (lambda X, _: learner.predict(X), 1),
    }
    for what, (call, least) in operations.items():
        counts = (least, 1000, 1_000_000)
        times = [duration(timed(partial(call, X[:count], y[:count]), 1)[0]) for count in counts]
        yield Result(
            f"{what}: {' / '.join(f'{count:,}' for count in counts)} rows", " / ".join(times)
        )
