"""SVM and MLP against the scikit-learn models that they are trained by."""

import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import recog
from tests.statistical.samples import blobs


@pytest.mark.parametrize("classes", [2, 7])
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"C": 30, "gamma": 0.7},
        {"kernel": "linear"},
        {"kernel": "poly", "coef0": 1, "gamma": "auto"},
    ],
)
def test_svm_labels(classes, scale, options):
    (X, y), (test, _) = blobs(200, classes=classes), blobs(3000, seed=1)
    peer = make_pipeline(StandardScaler() if scale else None, SVC(**options)).fit(X + 1, y)
    model = recog.SVM(scale=scale, **options).fit(X + 1, y)
    np.testing.assert_array_equal(model.predict(test), peer.predict(test))
    np.testing.assert_array_equal(model.predict_proba(test).argmax(axis=1), peer.predict(test))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("hidden", [(), (9,), (9, 5, 6)])
@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic"])
def test_mlp_labels_and_odds(classes, hidden, activation):
    (X, y), (test, _) = blobs(classes=classes), blobs(2000, seed=1)
    options = {"activation": activation, "max_iter": 15, "learning_rate_init": 0.03}
    network = MLPClassifier(hidden, random_state=0, **options)
    peer = make_pipeline(StandardScaler(), network).fit(X, y)
    model = recog.MLP(hidden, **options).fit(X, y)
    np.testing.assert_array_equal(model.predict(test), peer.predict(test))
    ours, theirs = (np.diff(np.log(m.predict_proba(test[:50]))) for m in (model, peer))
    softening = np.median(ours / theirs)
    assert softening < 1 + 1e-6
    np.testing.assert_allclose(ours, theirs * softening, atol=1e-6)


@pytest.mark.parametrize("model", [recog.SVM(), recog.MLP(4, max_iter=2, random_state=None)])
def test_the_global_random_state_is_untouched(model):
    before = np.random.get_state()  # noqa: NPY002
    model.fit(*blobs(30))
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002
