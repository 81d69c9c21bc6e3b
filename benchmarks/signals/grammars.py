"""GrammarLearner on the Copenhagen chromosomes: learned on half a, and tested on half b."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

import recog
from benchmarks.harness import Result, duration, speed, timed


def run(path: Path) -> Iterator[Result]:
    data = pd.read_csv(path)
    known, new = data[data["half"] == "a"], data[data["half"] == "b"]
    rows, labels, tested = (
        known["string"].tolist(),
        known["label"].to_numpy(),
        new["string"].tolist(),
    )

    def nearest() -> np.ndarray:
        return labels[process.cdist(tested, rows, scorer=Levenshtein.distance).argmin(axis=1)]

    fitting, learner = timed(lambda: recog.GrammarLearner().fit(rows, labels))
    learner.predict(tested[:1])
    ours, predicted = timed(lambda: learner.predict(tested), 1)
    theirs, neighbours = timed(nearest, 1)
    accuracy, peer = np.mean(predicted == new["label"]), "edit-distance 1-NN by RapidFuzz"
    their_accuracy = f"{peer}: {np.mean(neighbours == new['label']):.1%}"
    yield Result(
        "Chromosomes, accuracy", f"{accuracy:.1%}", their_accuracy, "", "94%", accuracy >= 0.94
    )
    yield Result("Chromosomes, choosing and learning 22 grammars", duration(fitting))
    yield speed("Chromosomes, classifying 2,200", ours, peer, theirs)
    if find_spec("hmmlearn"):
        yield from _beside_hmmlearn(known, tested)


def _beside_hmmlearn(known: pd.DataFrame, tested: list[str]) -> Iterator[Result]:
    from hmmlearn.hmm import CategoricalHMM

    rows = known["string"][known["label"] == 8].tolist()
    alphabet = sorted(set("".join([*rows, *tested])))
    states = round(1.1 * np.mean(list(map(len, rows))))

    def coded(row: str) -> np.ndarray:
        return np.array([[alphabet.index(symbol)] for symbol in row])

    def chain() -> CategoricalHMM:
        options = {"n_features": len(alphabet), "n_iter": 8, "tol": -np.inf, "random_state": 0}
        model = CategoricalHMM(states, init_params="e", implementation="scaling", **options)
        band = sum(np.eye(states, k=jump) for jump in range(4))
        model.startprob_, model.transmat_ = (
            np.eye(states)[0],
            band / band.sum(axis=1, keepdims=True),
        )
        return model.fit(coded("".join(rows)), list(map(len, rows)))

    def profile() -> recog.GrammarLearner:
        # A new label each time, or the grammar's text would be read from a cache.
        return recog.GrammarLearner(resolution=1.1).fit(rows, [next(names)] * len(rows))

    names = iter(range(10**6))
    (ours, learner), (theirs, model) = timed(profile), timed(chain)
    yield speed(f"One profile of {states} positions, learning", ours, "hmmlearn", theirs, 2)
    # Without some smoothing, a string that the peer cannot make stops it with an error.
    model.emissionprob_ = 0.99 * model.emissionprob_ + 0.01 / len(alphabet)
    encoded = list(map(coded, tested))
    ours = timed(lambda: learner.grammar_.log_probability(tested))[0]
    theirs = timed(lambda: list(map(model.score, encoded)), 1)[0]
    yield speed("The same, scoring 2,200 strings", ours, "hmmlearn", theirs, 2)
