"""Test errors on the StatLog and vowel data, beside the published ones."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import recog
from benchmarks.harness import Result
from benchmarks.statistical.data import Split, statlog, vowel


def error(model: Any, data: Split) -> float:
    """Fit to the training rows, and return the percentage of test rows that are wrong."""
    return float(100 * (1 - model.fit(data.train, data.labels).score(data.test, data.truth)))


def reproduced(reference: Path) -> Iterator[Result]:
    satellite, dna, vowels = (
        statlog(reference, "satellite"),
        statlog(reference, "dna"),
        vowel(reference),
    )
    for name, data, covariance, published, within in (
        ("Satellite", satellite, "pooled", 17.1, 0.1),
        ("Satellite", satellite, "full", 15.5, 0.5),
        ("DNA", dna, "pooled", 5.9, 0.1),
        ("Vowel", vowels, "pooled", 56, 0.5),
        ("Vowel", vowels, "full", 53, 0.5),
    ):
        plain, shrunk = (
            error(recog.GaussianBayes(covariance, shrinkage=s), data) for s in (0, "auto")
        )
        yield Result(
            f"{name}, {'quadratic' if covariance == 'full' else 'linear'} discriminant: error",
            f"{plain:.2f}% (automatic shrinkage: {shrunk:.2f}%)",
            f"published: {published}%",
            target=f"within {within}",
            met=abs(plain - published) <= within,
        )


def with_defaults(reference: Path) -> Iterator[Result]:
    data = statlog(reference, "satellite")
    for model, method, published in (
        (recog.Parzen(), "ALLOC80", 13.2),
        (recog.LVQ(), "LVQ", 10.5),
        (recog.RBFNetwork(), "RBF", 12.1),
        (recog.MLP(), "back-propagation", 13.9),
    ):
        found, most = error(model, data), published + 0.5
        what, peer = f"Satellite, {model!r}: error", f"StatLog's {method}: {published}%"
        yield Result(what, f"{found:.2f}%", peer, target=f"at most {most}%", met=found <= most)
    for model in recog.KNearestNeighbors(), recog.Potential(), recog.RCE(), recog.Linear():
        yield Result(f"Satellite, {model!r}: error", f"{error(model, data):.2f}%")


def best(candidates: list[Any], data: Split, most_rows: int, folds: int) -> Any:
    """Choose by the error on thirds of up to `most_rows` training rows, held out in turn."""
    rows = np.random.default_rng(0).permutation(len(data.train))[:most_rows]
    splits = [
        Split(data.train[kept], data.labels[kept], data.train[held], data.labels[held])
        for kept, held in ((np.delete(rows, np.s_[at::3]), rows[at::3]) for at in range(folds))
    ]
    return min(candidates, key=lambda model: sum(error(model, split) for split in splits))


def tuned(reference: Path) -> Iterator[Result]:
    neighbours = [recog.KNearestNeighbors(count, "distance") for count in (1, 4)]
    machines = [recog.SVM(C, gamma) for C in (3, 10) for gamma in (0.05, 0.1, 0.2, 0.4)]
    for name, candidates, most_rows, folds, most in (
        ("satellite", [*neighbours, *machines], 4435, 3, 9.0),
        ("letter", [*neighbours, *machines[4:]], 7500, 1, 3.0),
        ("shuttle", [*neighbours, recog.Forest()], 43_500, 1, 0.05),
    ):
        data = statlog(reference, name)
        model = best(candidates, data, most_rows, folds)
        found = error(model, data)
        what = f"{name.capitalize()}, best member, {model!r}: error"
        yield Result(what, f"{found:.3g}%", target=f"at most {most}%", met=found <= most)


def run(reference: Path) -> Iterator[Result]:
    yield from reproduced(reference)
    yield from with_defaults(reference)
    yield from tuned(reference)
