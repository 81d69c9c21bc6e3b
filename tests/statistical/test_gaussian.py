import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal

import recog
from tests.statistical.samples import blobs

FORMS = ["full", "pooled", "diagonal", "spherical"]


def textbook(X, y, form, priors):
    groups = [X[y == code] for code in np.unique(y)]
    covariances = [np.cov(group.T) for group in groups]
    if form == "pooled":
        scatter = sum(c * (len(g) - 1) for c, g in zip(covariances, groups, strict=True))
        covariances = [scatter / (len(X) - len(groups))] * len(groups)
    elif form != "full":
        covariances = [
            np.diag(c).mean() if form == "spherical" else np.diag(c) for c in covariances
        ]
    densities = [
        multivariate_normal(group.mean(axis=0), covariance).logpdf(X)
        for group, covariance in zip(groups, covariances, strict=True)
    ]
    return softmax(np.transpose(densities) + np.log(priors), axis=1)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("priors", "shares"),
    [
        ("estimated", [150, 75, 75]),
        ("equal", [1, 1, 1]),
        ([0.1, 0.2, 0.7], [1, 2, 7]),
        ({"2": 7, "0": 1, "1": 2}, [1, 2, 7]),
    ],
)
def test_no_shrinkage_is_the_textbook_rule(form, priors, shares):
    X, y = blobs(classes=4)
    y %= 3
    model = recog.GaussianBayes(form, priors, shrinkage=0, scale=False).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), textbook(X, y, form, shares), atol=1e-6)


@pytest.mark.parametrize("shrinkage", [0, "auto"])
def test_a_doubled_column_favours_no_class(shrinkage):
    X, y = blobs(900)
    X[y == 0] *= 4
    doubled = np.hstack([X, X])
    plain = recog.GaussianBayes(shrinkage=shrinkage).fit(X, y).predict(X)
    assert recog.GaussianBayes(shrinkage=shrinkage).fit(doubled, y).score(doubled, plain) > 0.99


def test_shrinkage_helps_with_few_rows():
    few, many = blobs(45, 20, apart=0.7), blobs(900, 20, apart=0.7, seed=1)
    plain, shrunk = (recog.GaussianBayes(shrinkage=s).fit(*few).score(*many) for s in (0, "auto"))
    assert shrunk > plain + 0.1


@pytest.mark.parametrize("form", FORMS)
def test_merged_models_equal_one_fit(form):
    X, y = blobs()
    chunks = np.split(np.argsort(-y, kind="stable"), [1, 90, 220])
    first, *rest = (recog.GaussianBayes(form).fit(X[rows], y[rows]) for rows in chunks)
    expected = recog.GaussianBayes(form).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(first.merge(*rest).predict_proba(X), expected, atol=1e-9)
    with pytest.raises(recog.RecogError, match="same columns"):
        first.merge(recog.GaussianBayes(form).fit(X[:, :2], y))


def test_merging_a_chunk_with_an_empty_column():
    empty = recog.GaussianBayes().fit([[np.nan, 1], [np.nan, 2]], ["a", "b"])
    full = recog.GaussianBayes().fit([[100, 1], [104, 2]], ["a", "b"])
    np.testing.assert_allclose(full.merge(empty).means_, [[101, 1], [103, 2]])


def test_from_parameters_follows_the_order_given(tmp_path):
    means, covariances = [[0, 0], [1, 2]], [[[2, 1], [1, 2]], np.eye(2)]
    recog.GaussianBayes.from_parameters(
        means, covariances, [0.9, 0.1], classes=["z", "a"], columns=["u", "v"]
    ).save(tmp_path / "given.recog")
    model = recog.load(tmp_path / "given.recog")
    z, a = (multivariate_normal(m, c).pdf([1, 3]) for m, c in zip(means, covariances, strict=True))
    expected = np.array([[0.1 * a, 0.9 * z]]) / (0.1 * a + 0.9 * z)
    np.testing.assert_allclose(model.predict_proba({"v": [3], "u": [1]}), expected)
    with pytest.raises(recog.RecogError, match="given parameters"):
        model.partial_fit([[0, 0]], ["new"])
    assert model.classes_.tolist() == ["a", "z"]


@pytest.mark.parametrize(
    ("covariances", "message"),
    [([[1, 2], [2, 1]], "positive definite"), ([[1, 0.5], [0, 1]], "symmetric"), ([1], "shape")],
)
def test_bad_covariances(covariances, message):
    with pytest.raises(recog.RecogError, match=message):
        recog.GaussianBayes.from_parameters([[0, 0], [1, 1]], covariances)


def test_a_prior_of_zero_rules_a_class_out():
    X, y = blobs()
    model = recog.GaussianBayes(priors=[0, 1, 0]).fit(X, y)
    assert set(model.predict(X)) == {1}
    assert model.explain(X[:1])[0].to_json()


def test_too_many_columns_for_matrices():
    with pytest.raises(recog.LimitError, match="diagonal"):
        recog.GaussianBayes().fit(np.eye(4, 5000), [0, 0, 1, 1])
