"""Time and memory, beside scikit-learn's version of the same model."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn import cluster, decomposition, linear_model, naive_bayes, neighbors, svm
from sklearn import discriminant_analysis as discriminants
from sklearn.neural_network import MLPClassifier

import recog
from benchmarks.harness import Result, duration, peak_megabytes, speed, timed
from benchmarks.statistical.data import Split, generated, statlog


class KernelDensities:
    """A Parzen classifier made of scikit-learn's density estimator."""

    def __init__(self, bandwidth: float) -> None:
        self.bandwidth = bandwidth

    def fit(self, rows: np.ndarray, codes: np.ndarray) -> "KernelDensities":
        self.log_sizes = np.log(np.bincount(codes))
        self.densities = [
            neighbors.KernelDensity(bandwidth=self.bandwidth).fit(rows[codes == code])
            for code in range(len(self.log_sizes))
        ]
        return self

    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        scores = np.column_stack([density.score_samples(rows) for density in self.densities])
        return softmax(scores + self.log_sizes, axis=1)


@dataclass(frozen=True)
class Match:
    """A member, its peer, the targets for one row and a batch, and the rows in that batch."""

    name: str
    ours: Any
    peer: Any
    one_row: float = 10
    batch: float = 2
    rows: int = 100_000
    #: The peer's quickest call that does at least part of the work.
    call: str = "predict_proba"
    agreement: float = 0.999


def matches() -> list[Match]:
    gaussian = partial(recog.GaussianBayes, shrinkage=0)
    knn = recog.KNearestNeighbors(5, scale=False), neighbors.KNeighborsClassifier(5)
    return [
        Match("Quadratic", gaussian(), discriminants.QuadraticDiscriminantAnalysis()),
        Match("Pooled", gaussian("pooled"), discriminants.LinearDiscriminantAnalysis("lsqr")),
        Match("Diagonal", gaussian("diagonal"), naive_bayes.GaussianNB(), agreement=0.99),
        Match(
            "Logistic",
            recog.Linear(C=1.0),
            linear_model.LogisticRegression(max_iter=1000),
            agreement=0.99,
        ),
        Match(
            "NearestMean",
            recog.NearestMean(scale=False),
            neighbors.NearestCentroid(),
            call="predict",
        ),
        Match("5 neighbours", *knn, 5, 1.5, 10_000),
        Match(
            "Parzen",
            recog.Parzen(0.5, scale=False),
            KernelDensities(0.5),
            10,
            10,
            1000,
            agreement=0.95,
        ),
        Match("SVM", recog.SVM(scale=False), svm.SVC(), 3, 10, 4000, "predict", 1),
        Match(
            "MLP",
            recog.MLP(max_iter=20, scale=False),
            MLPClassifier(max_iter=20, random_state=0),
            agreement=1,
        ),
    ]


def compare(match: Match, data: Split, where: str) -> Iterator[Result]:
    name, peer = f"{match.name}, {where}", type(match.peer).__name__
    ours, theirs = match.ours.predict_proba, getattr(match.peer, match.call)
    fits = [timed(partial(m.fit, data.train, data.labels), 2)[0] for m in (match.ours, match.peer)]
    yield speed(f"{name}: fit", fits[0], peer, fits[1], 0.83)
    for count, target in (1, match.one_row), (match.rows, match.batch):
        rows = np.resize(data.test, (count, data.test.shape[1]))
        our_time, our_answer = timed(partial(ours, rows))
        their_time, answer = timed(partial(theirs, rows))
        what = f"{name}: {count:,} row{'s' * (count > 1)}"
        yield speed(what, our_time, peer, their_time, target)
    labels = answer if answer.ndim == 1 else answer.argmax(axis=1)
    if (agreement := np.mean(our_answer.argmax(axis=1) == labels)) < match.agreement:
        raise AssertionError(f"{name} agrees with {peer} on only {agreement:.2%} of the rows.")


def features(data: Split) -> Iterator[Result]:
    rows = np.resize(data.test, (100_000, data.test.shape[1]))
    for ours, peer in (
        (recog.PCA(8), decomposition.PCA(8)),
        (recog.FisherProjection(shrinkage=0), discriminants.LinearDiscriminantAnalysis()),
    ):
        name, peer_name = type(ours).__name__, type(peer).__name__
        fits = [timed(partial(m.fit, data.train, data.labels))[0] for m in (ours, peer)]
        yield speed(f"{name}: fit", fits[0], peer_name, fits[1], 0.83)
        (our_time, got), (their_time, wanted) = (
            timed(partial(m.transform, rows)) for m in (ours, peer)
        )
        assert abs(np.corrcoef(got[:, 0], wanted[:, 0])[0, 1]) > 0.9999
        yield speed(f"{name}: 100,000 rows", our_time, peer_name, their_time, 2)
    frames = generated(100_000, 13).train
    ours, peer = recog.LBG(64), cluster.KMeans(64, random_state=0)
    fits = [timed(partial(model.fit, frames), 1)[0] for model in (ours, peer)]
    distortion = ((frames - ours.cluster_centers_[ours.predict(frames)]) ** 2).sum()
    what = f"LBG: fit 64 codes to 100,000 x 13 (distortion {distortion / peer.inertia_ - 1:+.1%})"
    yield speed(what, fits[0], "KMeans", fits[1], 0.83)
    times = [timed(partial(model.predict, frames))[0] for model in (ours, peer)]
    yield speed("LBG: 100,000 rows", times[0], "KMeans", times[1])


def sweep() -> Iterator[Result]:
    """Every member with its defaults, at three sizes, and its working memory."""
    data = generated(500, 8, classes=3)
    rows = np.resize(data.test, (1_000_000, 8))
    kinds = "GaussianBayes Linear NearestMean LVQ KNearestNeighbors RCE Parzen Potential RBFNetwork"
    for kind in [*kinds.split(), "SVM", "MLP"]:
        model = getattr(recog, kind)().fit(data.train, data.labels)
        times = [timed(partial(model.predict, rows[:size]), 1)[0] for size in (1, 1000, len(rows))]
        memory = peak_megabytes(partial(model.predict_proba, rows[:200_000])) - 200_000 * 24 / 1e6
        yield Result(
            f"{kind}: predict 1; 1,000; 1,000,000 rows; memory beyond the result",
            "; ".join([*map(duration, times), f"{memory:.1f} MB"]),
        )


def run(reference: Path | None) -> Iterator[Result]:
    data = statlog(reference, "satellite") if reference else generated(4435, 36)
    mean, spread = data.train.mean(axis=0), data.train.std(axis=0)
    data = data._replace(train=(data.train - mean) / spread, test=(data.test - mean) / spread)
    for match in matches():
        yield from compare(match, data, "36 columns")
    knn = next(match for match in matches() if "neighbours" in match.name)
    yield from compare(knn, generated(50_000, 3), "50,000 x 3")
    yield from features(data)
    yield from sweep()
