import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax
from sklearn.datasets import make_circles

import recog
from tests.statistical.samples import blobs


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev"])
def test_nearest_mean_against_brute_force(metric):
    X, y = blobs()
    means = [X[y == code].mean(axis=0) for code in range(3)]
    model = recog.NearestMean(metric=metric, scale=False)
    for rows in np.array_split(np.argsort(-y), 5):
        model.partial_fit(X[rows], y[rows])
    np.testing.assert_allclose(model.prototypes_, means)
    np.testing.assert_array_equal(model.predict(X), cdist(X, means, metric).argmin(axis=1))


def test_several_means_find_the_modes():
    X, modes = blobs(600, 6, 6, apart=8)
    assert recog.NearestMean(3).fit(X, modes % 2).score(X, modes % 2) == 1


@pytest.mark.parametrize("offset", [0, 50, 1e4, 1e9])
def test_a_row_midway_goes_to_the_first_class(offset):
    for labels in "abc", "bac":
        model = recog.NearestMean().fit(np.array([[1, 5], [7, 1], [30, 9]]) + offset, list(labels))
        midway = np.full((50, 2), [4, 3]) + offset
        assert set(model.predict(midway)) == set(model.predict(midway[:1])) == {"a"}


def test_lvq_improves_on_the_means_that_it_starts_from():
    random = np.random.default_rng(0)
    y = np.arange(600) % 2
    X = random.normal(size=(600, 1)) * 3 + random.normal(size=(600, 2)) * 0.3 + np.outer(y, [2, 0])
    assert recog.LVQ(1).fit(X, y).score(X, y) > recog.NearestMean().fit(X, y).score(X, y) + 0.15


@pytest.mark.parametrize(
    "model",
    [
        recog.LVQ(),
        recog.Parzen(),
        recog.RBFNetwork(),
        recog.Potential(),
        recog.Potential("inverse"),
    ],
    ids=repr,
)
def test_rings(model):
    train, test = (make_circles(300, noise=0.1, factor=0.4, random_state=seed) for seed in (0, 1))
    assert model.fit(*train).score(*test) > 0.97


@pytest.mark.parametrize("bandwidth", [0.01, 0.5, 30])
def test_parzen_against_brute_force(bandwidth):
    (X, y), test = blobs(), blobs(50, seed=1)[0] * 3
    weights = np.linspace(1, 4, len(X))
    exponents = -cdist(test, X, "sqeuclidean") / (2 * bandwidth**2) + np.log(weights)
    expected = softmax([logsumexp(exponents[:, y == code], axis=1) for code in range(3)], axis=0)
    model = recog.Parzen(bandwidth, scale=False).fit(X, y, weights)
    np.testing.assert_allclose(model.predict_proba(test), expected.T, atol=1e-8)


def test_the_automatic_bandwidth_follows_the_detail():
    x = np.random.default_rng(0).random((600, 1))
    fine, coarse = (recog.Parzen().fit(x, (x[:, 0] * n).astype(int) % 2) for n in (30, 2))
    noise = recog.Parzen().fit(x, np.arange(600) % 2)
    assert fine.score(x + 1e-3, (x[:, 0] * 30 + 0.03).astype(int) % 2) > 0.95
    assert noise.bandwidth_ > 10 * max(fine.bandwidth_, coarse.bandwidth_)


def test_rce_spheres_reach_the_nearest_row_of_another_class():
    X, y = blobs()
    radii = np.where(y[:, None] != y, cdist(X, X), np.inf).min(axis=1).clip(max=1.5)
    model = recog.RCE(max_radius=1.5, scale=False)
    for rows in np.array_split(np.arange(len(X)), 100):
        model.partial_fit(X[rows], y[rows])
    np.testing.assert_allclose(model.radii_, radii)
    assert model.score(X, y) == 1
    test = blobs(seed=1)[0]
    votes = (cdist(test, X) < radii) @ np.eye(3)[y]
    expected = np.where(votes.any(axis=1), votes.argmax(axis=1), -1)
    np.testing.assert_array_equal(model.predict(test), expected)
    assert "outside every sphere" in str(model.explain(test[expected < 0])[0])


@pytest.mark.parametrize("kind", [recog.Potential, recog.RBFNetwork])
def test_kernel_sums_apply_and_explain_their_coefficients(kind):
    X, y = blobs()
    model = kind(gamma=0.3, scale=False).fit(X, y)
    kernel = np.exp(-0.3 * cdist(X, model.prototypes_, "sqeuclidean"))
    scores = kernel @ model.coef_ + model.intercept_
    np.testing.assert_allclose(model.predict_proba(X), softmax(scores, axis=1))
    rival, best = np.argsort(scores[0])[-2:]
    effects = kernel[0] * (model.coef_[:, best] - model.coef_[:, rival])
    first = model.explain(X[:1])[0].children[0].children[0]
    assert first.value == pytest.approx(max(effects, key=abs))
