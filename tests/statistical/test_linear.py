import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

import recog
from recog.statistical import linear_training
from tests.statistical.samples import blobs


@pytest.mark.parametrize(("classes", "columns", "rows"), [(2, 4, 300), (5, 4, 300), (3, 150, 600)])
def test_logistic_agrees_with_scikit_learn(classes, columns, rows):
    X, y = blobs(rows, columns, classes)
    weights = np.linspace(0.2, 3, rows)
    peer = LogisticRegression(C=0.05, tol=1e-8, max_iter=1000).fit(X, y, weights)
    model = recog.Linear(C=0.05, scale=False).fit(X, y, weights)
    np.testing.assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=0.01)


def test_scaling_is_standardisation():
    X, y = blobs()
    expected = LogisticRegression(tol=1e-8).fit(scale(X), y).predict_proba(scale(X))
    np.testing.assert_allclose(recog.Linear(C=1).fit(X, y).predict_proba(X), expected, atol=0.01)


def test_bytes_converted_block_by_block_give_the_same_model(monkeypatch):
    monkeypatch.setattr(linear_training, "BLOCK_CELLS", 10)
    X, y = blobs(3000, 60)
    bits = (X > 0.5).astype(np.uint8)
    expected = recog.Linear().fit(bits.astype(float), y).predict_proba(bits)
    np.testing.assert_allclose(recog.Linear().fit(bits, y).predict_proba(bits), expected, atol=0.01)


def test_fisher_is_the_pooled_gaussian_rule():
    X, y = blobs(40)
    expected = recog.GaussianBayes("pooled").fit(X, y).predict_proba(X)
    np.testing.assert_allclose(recog.Linear("fisher").fit(X, y).predict_proba(X), expected)


def test_the_perceptron_separates_what_can_be_separated():
    X = np.random.default_rng(0).normal(size=(400, 5))
    X = X[np.abs(X[:, 0] - X[:, 1]) > 0.1]
    assert recog.Linear("perceptron").fit(X, X[:, 0] > X[:, 1]).score(X, X[:, 0] > X[:, 1]) == 1


@pytest.mark.parametrize("method", ["logistic", "fisher", "perceptron"])
def test_the_weights_and_explanations_are_those_applied(method):
    X, y = blobs()
    X = X * [1, 100, 0.01, 1] + 5
    model = recog.Linear(method).fit(X, y)
    scores = X @ model.coef_.T + model.intercept_
    np.testing.assert_allclose(model.predict_proba(X), softmax(scores, axis=1))
    assert model.weights()["2"]["x1"] == model.coef_[2, 1]
    rival, best = np.argsort(scores[0])[-2:]
    effects = (model.coef_[best] - model.coef_[rival]) * (X[0] - X.mean(axis=0))
    odds = model.explain(X[:1])[0].children[0]
    assert odds.value == pytest.approx(scores[0, best] - scores[0, rival])
    assert [why.value for why in odds.children] == pytest.approx(sorted(effects, key=abs)[::-1])


def test_a_wide_model_learns_a_late_class():
    X, y = blobs(300, 200, apart=0.8)
    model = recog.Linear().fit(X[y < 2], y[y < 2]).partial_fit(X[y == 2], y[y == 2])
    assert model.score(*blobs(300, 200, apart=0.8, seed=1)) > 0.8
