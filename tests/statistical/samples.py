"""Data and members that several test files share."""

from functools import partial

import numpy as np
import pytest

import recog

MAKERS = {
    **{
        f"gaussian-{form}": partial(recog.GaussianBayes, form)
        for form in ("full", "pooled", "diagonal", "spherical")
    },
    **{name: partial(recog.Linear, name) for name in ("logistic", "fisher", "perceptron")},
    "mean": recog.NearestMean,
    "means-mahalanobis": partial(recog.NearestMean, 2, "mahalanobis"),
    "neighbours": recog.KNearestNeighbors,
    "neighbours-cityblock": partial(recog.KNearestNeighbors, metric="cityblock"),
    "lvq": partial(recog.LVQ, max_iter=3),
    "rce": partial(recog.RCE, outside="nearest"),
    "parzen": recog.Parzen,
    "potential": recog.Potential,
    "rbf": recog.RBFNetwork,
    "svm": recog.SVM,
    "mlp": partial(recog.MLP, 16, learning_rate_init=0.03, max_iter=30),
}
ONLINE = {name: make for name, make in MAKERS.items() if hasattr(make(), "partial_fit")}

every_member = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
every_online_member = pytest.mark.parametrize("make", ONLINE.values(), ids=ONLINE)


def blobs(rows=300, columns=4, classes=3, apart=1.0, seed=0):
    """Correlated normal classes. The seed changes the rows, but not their distribution."""
    shape, random = np.random.default_rng(99), np.random.default_rng(seed)
    centres = shape.normal(size=(classes, columns)) * apart
    mixing = np.eye(columns) + 0.3 * shape.normal(size=(columns, columns))
    codes = np.arange(rows) % classes
    return centres[codes] + random.normal(size=(rows, columns)) @ mixing, codes
