"""LBG, PCA and FisherProjection."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import cluster, decomposition, discriminant_analysis

import recog
from tests.statistical.samples import blobs


@pytest.mark.parametrize("size", [1, 3, 8, 70])
def test_lbg_is_as_good_as_k_means(size):
    X = blobs(2000, classes=8, apart=3)[0] + 1e6
    model = recog.LBG(size).fit(X)
    squares = cdist(X, model.cluster_centers_, "sqeuclidean")
    np.testing.assert_array_equal(model.transform(X)[:, 0], squares.argmin(axis=1))
    assert len(set(model.symbols_)) == size
    assert squares.min(axis=1).sum() < 1.05 * cluster.KMeans(size, random_state=0).fit(X).inertia_


def test_lbg_finds_far_apart_blobs_and_rare_values():
    X, truth = blobs(1000, 12, 25, apart=20)
    assert len(set(zip(recog.LBG(25).fit(X).predict(X), truth, strict=True))) == 25
    rare = np.zeros((100_000, 1))
    rare[[5, 6]] = [[1], [2]]
    assert sorted(recog.LBG(8).fit(rare).cluster_centers_[:, 0]) == [0, 1, 2]


def test_lbg_spells_sequences_of_frames(tmp_path):
    X = blobs(60)[0]
    sequences = [*np.split(X, [7, 7, 30]), None]
    recog.LBG(5).fit({"frames": sequences}).save(tmp_path / "codes.recog")
    model = recog.load(tmp_path / "codes.recog")
    strings = model.extract({"id": range(5), "frames": sequences})["code"]
    assert list(map(len, strings)) == [7, 0, 23, 30, 0]
    assert "".join(strings) == "".join(model.symbols_[code] for code in model.predict(X))
    assert model.transform(X.reshape(6, 10, 4)).shape == (6, 1)
    assert model.extract([np.full((2, 4), np.nan)])["code"] == ["??"]
    with pytest.raises(recog.RecogError, match=r"Row 1 has the shape \(3, 2\)"):
        model.transform([X, X[:3, :2]])


@pytest.mark.parametrize("shape", [(200, 6), (8, 30)])
@pytest.mark.parametrize("options", [{"n_components": 3, "whiten": True}, {"n_components": 0.9}])
def test_pca_agrees_with_scikit_learn(shape, options):
    X = blobs(*shape)[0]
    peer, model = decomposition.PCA(**options), recog.PCA(**options)
    np.testing.assert_allclose(model.fit_transform(X + 1e6), peer.fit_transform(X), atol=1e-7)
    np.testing.assert_allclose(model.explained_variance_ratio_, peer.explained_variance_ratio_)


def test_fisher_agrees_with_scikit_learn_and_skips_unlabelled_rows():
    X, y = blobs(classes=4)
    peer = discriminant_analysis.LinearDiscriminantAnalysis().fit(X[:203], y[:203])
    model = recog.FisherProjection(shrinkage=0).fit(X, [*y[:203], *[None] * 97])
    np.testing.assert_allclose(
        abs(model.transform(X)), abs(peer.transform(X)), rtol=0.02, atol=1e-6
    )


@pytest.mark.parametrize("kind", [recog.PCA, recog.FisherProjection])
def test_projections_pass_gaps_on_and_refuse_too_many_components(kind):
    X, y = blobs()
    assert np.isnan(kind(2).fit(X, y).transform([[1, np.nan, 0, 0]])).all()
    with pytest.raises(recog.RecogError, match="at most"):
        kind(5).fit(X, y)


def test_projections_and_codes_as_features_in_a_recognizer_file(tmp_path):
    (tmp_path / "r.toml").write_text(
        'format = 1\n[features.few]\nkind = "pca"\nfrom = ["a", "b", "c"]\nn_components = 0.99\n'
        '[features.best]\nkind = "fisher_projection"\nfrom = "few"\n'
        '[features.cell]\nkind = "lbg"\nfrom = "best"\nn_clusters = 3\n'
        '[members.m]\nkind = "gaussian_bayes"\ncolumns = ["best", "cell"]\npriors = [1, 1, 1]\n'
    )
    X, y = blobs(columns=3, apart=6)
    rows = dict(zip("abc", X.T, strict=True))
    assert recog.load(tmp_path / "r.toml").fit(rows, y).score(rows, y) > 0.95
