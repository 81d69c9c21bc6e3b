"""Generated rows of three classes, with rough knowledge about one of their columns."""

import numpy as np

import recog

CLASSES = np.array(["high", "low", "mid"])
RULES = """
input hint: low = below(-1.5, -0.5), high = above(0.5, 1.5)
if hint is low then {}
if hint is high then {}
if hint is not low and hint is not high then mid
"""
HIDDEN = ["a", "b", "c"]


def blobs(count=600, seed=0):
    """The column `hint` tells the classes apart roughly, and a, b and c tell them apart well."""
    random = np.random.default_rng(seed)
    codes = np.arange(count) % 3
    X = {"hint": np.array([2, -2, 0])[codes] + random.normal(0, 0.9, count)}
    X |= {name: 4.0 * (codes == at) + random.normal(size=count) for at, name in enumerate(HIDDEN)}
    return X | {"noise": random.normal(size=count)}, CLASSES[codes]


def rules(swapped=False, column="hint"):
    names = ("high", "low") if swapped else ("low", "high")
    return recog.RuleBase(RULES.format(*names).replace("hint", column), source="hint.rules")


def hybrid(knowledge=None, learner=None, columns=HIDDEN, **options):
    members = {"rules": knowledge or rules(), "learned": (learner or recog.Linear(), columns)}
    return recog.Dispatcher(members, **options)


def few(y, each):
    return [label if row < 3 * each else None for row, label in enumerate(y)]
