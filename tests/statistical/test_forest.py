import numpy as np
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

import recog


@pytest.mark.parametrize("load", [load_digits, load_wine])
@pytest.mark.parametrize(
    ("method", "kind"), [("random", RandomForestClassifier), ("extra", ExtraTreesClassifier)]
)
def test_it_gives_scikit_learns_labels(load, method, kind):
    X, y = load(return_X_y=True)
    ours = recog.Forest(20, method=method).fit(X[::3], y[::3])
    theirs = kind(20, random_state=0).fit(X[::3], y[::3])
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


def test_a_frozen_forest_keeps_names_labels_and_gaps(tmp_path):
    X, y = load_wine(return_X_y=True, as_frame=True)
    theirs = RandomForestClassifier(10, random_state=0).fit(X, y.map(dict(enumerate("abc"))))
    recog.Forest.from_sklearn(theirs).save(tmp_path / "forest.recog")
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.2)
    predicted = recog.load(tmp_path / "forest.recog").predict(X[X.columns[::-1]])
    assert predicted.tolist() == theirs.predict(X).tolist()


def test_the_features_effects_add_up_to_the_support():
    X, y = load_wine(return_X_y=True)
    forest = recog.Forest(10).fit(X[:, :4], y)
    for reason, label in zip(forest.explain(X[::20, :4]), forest.predict(X[::20, :4]), strict=True):
        (mean,) = reason.children
        before = mean.value - sum(feature.value for feature in mean.children)
        assert f"before any test: {before:.3g})" in mean.text
        assert before == pytest.approx(np.mean(y == label), abs=0.05)


@pytest.mark.parametrize(
    "bad", [{"method": "bagged"}, {"n_estimators": 0}, {"max_features": 1.5}, {"max_depth": 0}]
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(recog.RecogError, match=next(iter(bad))):
        recog.Forest(**bad).fit([[0], [1]], [0, 1])


def test_only_a_fitted_forest_can_be_frozen():
    with pytest.raises(recog.RecogError, match="fitted forest"):
        recog.Forest.from_sklearn(RandomForestClassifier())
