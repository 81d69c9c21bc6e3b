import pickle

import numpy as np
import pandas as pd
import pytest
import skfuzzy
from sklearn.datasets import load_digits, load_iris, load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score

from recog import Dispatcher, FuzzyCMeans, LimitError, NotFittedError, RecogError, RuleBase

IRIS, SPECIES = load_iris(return_X_y=True)


def squared_distances(X, centers):
    return ((np.asarray(X)[:, None] - centers) ** 2).sum(axis=2)


def textbook_memberships(distances, m):
    with np.errstate(over="ignore"):
        return 1 / ((distances[:, :, None] / distances[:, None, :]) ** (1 / (m - 1))).sum(axis=2)


def few_labels(y, each):
    kept = np.concatenate([np.flatnonzero(y == label)[:each] for label in np.unique(y)])
    return [label if row in kept else None for row, label in enumerate(y)]


@pytest.mark.parametrize("m", [1.2, 1.5, 2.0, 3.0])
def test_agrees_with_scikit_fuzzy_from_the_same_start(m):
    X, _ = make_blobs(9000, 3, centers=4, random_state=1)
    start = X[:4] + 0.1
    first = textbook_memberships(squared_distances(X, start), m)
    centers, memberships, *_ = skfuzzy.cmeans(X.T, 4, m, error=0, maxiter=7, init=first.T)
    model = FuzzyCMeans(4, m=m, init=start, max_iter=7, tol=0).fit(X)
    assert model.n_iter_ == 7
    np.testing.assert_allclose(model.cluster_centers_, centers, atol=1e-8)
    np.testing.assert_allclose(model.predict_proba(X), memberships.T, atol=1e-8)
    assert (model.labels_ == memberships.argmax(axis=0)).all()
    assert (model.labels_ == model.predict(X)).all()


@pytest.mark.parametrize("seed", range(3))
def test_finds_25_far_apart_blobs(seed):
    X, y = make_blobs(3000, 12, centers=25, random_state=seed)
    assert adjusted_rand_score(y, FuzzyCMeans(25, random_state=seed).fit_predict(X)) == 1


def test_a_small_distant_cluster_is_not_missed_by_the_sample():
    X = np.random.default_rng(0).normal(size=(60_000, 2))
    X[100:104] += 1000
    assert np.bincount(FuzzyCMeans(2).fit(X).labels_).tolist() == [59_996, 4]


def test_digits_lower_m_by_default_and_refuse_one_that_collapses():
    X, y = load_digits(return_X_y=True)
    model = FuzzyCMeans(10).fit(X)
    assert model.m_ < 1.5
    assert adjusted_rand_score(y, model.labels_) > 0.6
    with pytest.raises(RecogError, match="At m = 2 the 10 centres collapse"):
        FuzzyCMeans(10, m=2).fit(X)
    assert FuzzyCMeans(3).fit(IRIS).m_ == 2


@pytest.mark.parametrize("m", [1.001, 2, 8])
def test_a_point_on_a_centre_belongs_to_it_alone(m):
    model = FuzzyCMeans(3, m=m).fit([[0.0, 1], [5, 1], [9, 7]] * 2)
    np.testing.assert_allclose(model.cluster_centers_, [[0, 1], [5, 1], [9, 7]], atol=1e-9)
    np.testing.assert_allclose(model.predict_proba(model.cluster_centers_), np.eye(3), atol=1e-9)


@pytest.mark.parametrize("m", [1.001, 2])
@pytest.mark.parametrize(("factor", "offset"), [(1, 0), (1e-9, 0), (1e170, 0), (1, 1e9)])
def test_units_and_a_nearly_crisp_m_keep_memberships_right(m, factor, offset):
    plain = FuzzyCMeans(3, m=m).fit(IRIS)
    expected = textbook_memberships(squared_distances(IRIS, plain.cluster_centers_), m)
    X = IRIS * factor + offset
    np.testing.assert_allclose(FuzzyCMeans(3, m=m).fit(X).predict_proba(X), expected, atol=1e-4)


def test_an_outlier_does_not_cost_the_other_clusters_their_digits():
    X = np.vstack([IRIS, np.full(4, 1e10)])
    model = FuzzyCMeans(4).fit(X)
    expected = FuzzyCMeans(3).fit(IRIS).cluster_centers_
    np.testing.assert_allclose(model.cluster_centers_[:3], expected, atol=1e-3)


def test_weights_equal_repeated_rows():
    counts = np.random.default_rng(0).integers(0, 4, len(IRIS))
    weighted = FuzzyCMeans(4, scale=True).fit(IRIS, sample_weight=counts)
    repeated = FuzzyCMeans(4, scale=True).fit(IRIS.repeat(counts, axis=0))
    np.testing.assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_)


def test_scale_removes_the_units_of_each_column():
    X, y = load_wine(return_X_y=True)
    labels = FuzzyCMeans(3, scale=True).fit_predict(X)
    assert adjusted_rand_score(y, labels) > 0.85
    assert (FuzzyCMeans(3, scale=True).fit_predict(X * np.arange(1, 14) ** 3) == labels).all()


def test_gustafson_kessel_follows_the_textbook():
    centers, norms = IRIS[[0, 60, 120]] + 0.01, np.array([np.diag(1 / IRIS.var(axis=0))] * 3)
    model = FuzzyCMeans(3, m=2, norm="gustafson_kessel", init=centers, max_iter=5, tol=0).fit(IRIS)

    def memberships():
        offsets = IRIS[:, None] - centers
        return textbook_memberships(np.einsum("nki,kij,nkj->nk", offsets, norms, offsets), 2)

    for _ in range(5):
        weights = memberships().T ** 2
        centers = weights @ IRIS / weights.sum(axis=1, keepdims=True)
        covariances = [np.cov(IRIS.T, aweights=row, bias=True) for row in weights]
        norms = np.array([np.linalg.det(c) ** 0.25 * np.linalg.inv(c) for c in covariances])
    np.testing.assert_allclose(model.cluster_centers_, centers)
    np.testing.assert_allclose(model.predict_proba(IRIS), memberships(), atol=1e-9)


def test_gustafson_kessel_separates_slanting_lines_beside_idle_columns():
    random = np.random.default_rng(0)
    along, line = random.uniform(-10, 10, 400), np.arange(400) % 2
    X = np.column_stack([along, along + 3 * line + random.normal(0, 0.2, 400), np.ones(400), along])
    assert adjusted_rand_score(line, FuzzyCMeans(2).fit_predict(X)) < 0.2
    assert adjusted_rand_score(line, FuzzyCMeans(2, norm="gustafson_kessel").fit_predict(X)) > 0.98


@pytest.mark.parametrize("count", [2, 4, 7])
def test_chooses_the_number_of_clusters(count):
    X, _ = make_blobs(300, 5, centers=count, random_state=3)
    model = FuzzyCMeans().fit(X)
    assert len(model.cluster_centers_) == count
    assert min(model.candidates_, key=lambda row: row["xie_beni"])["n_clusters"] == count


def test_validity_indices_follow_their_formulas():
    model = FuzzyCMeans(3).fit(IRIS)
    u, distances = model.memberships(IRIS), squared_distances(IRIS, model.cluster_centers_)
    gap = np.sort(squared_distances(model.cluster_centers_, model.cluster_centers_))[:, 1].min()
    near, margin = np.sqrt(np.sort(distances)), np.diff(np.sort(u))[:, -1]
    assert model.validity(IRIS) == pytest.approx(
        {
            "silhouette": np.average(1 - near[:, 0] / near[:, 1], weights=margin),
            "xie_beni": (u**2 * distances).sum() / 150 / gap,
            "partition_coefficient": (u**2).sum() / 150,
            "partition_entropy": -(u * np.log(u)).sum() / 150,
        }
    )


@pytest.mark.parametrize("norm", ["euclidean", "gustafson_kessel"])
def test_partitions_give_the_same_centres_as_one_table(norm):
    frame = pd.DataFrame(IRIS, columns=list("abcd"))
    parts = [frame[:40], frame[:0], frame[40:][list("dcba")]]
    model = FuzzyCMeans(3, norm=norm, tol=1e-9).fit_partitions(
        frame[::2], lambda summarise: sum(map(pickle.loads(pickle.dumps(summarise)), parts))
    )
    whole = FuzzyCMeans(3, norm=norm, tol=1e-9).fit(frame)
    np.testing.assert_allclose(model.cluster_centers_, whole.cluster_centers_, atol=1e-6)


def test_two_labels_a_class_name_the_clusters():
    X, y = load_wine(return_X_y=True)
    names = np.array(["x", "b", "m"])[y]
    model = FuzzyCMeans(scale=True).fit(X, few_labels(names, 2))
    assert model.classes_.tolist() == ["b", "m", "x"]
    assert model.score(X, names) > 0.95
    reason = model.explain(X[:1])[0]
    assert reason.text == "x"
    assert "(x), centred on" in reason.children[0].text
    assert reason.children[0].value == pytest.approx(reason.value)


def test_a_cluster_without_a_label_supports_no_class():
    model = FuzzyCMeans(3).fit([[0.0], [0.2], [5], [5.2], [20], [20.2]])
    centers = model.cluster_centers_
    model.name_clusters([[0.0], [5.0]], ["low", "high"])
    assert model.cluster_centers_ is centers
    assert model.cluster_classes_.tolist() == [1, 0, -1]
    assert model.decide([[0.1], [20.0]]).confidence == pytest.approx([1, 0], abs=0.01)


def test_the_global_random_state_is_untouched():
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    for seed in (0, None, np.random.RandomState(1)):
        FuzzyCMeans(3, random_state=seed).fit(IRIS)
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"m": 1}, IRIS, "m must be a number above 1"),
        (
            {"n_clusters": 3},
            [[1.0], [1.0], [2.0], [2.0]],
            "3 clusters need .* distinct rows.* has 2",
        ),
        ({}, {"a": [1, 2, 3], "b": [1, None, 2]}, 'Column "b", row 1: the value is missing'),
        ({"n_clusters": 2, "init": IRIS[:3]}, IRIS, "init must hold a centre for each cluster"),
        ({"init": "random"}, IRIS, "init must hold"),
        ({"init": IRIS[[0, 0]]}, IRIS, "same centre twice"),
        ({"norm": "manhattan"}, IRIS, "norm must be one of"),
    ],
)
def test_mistakes_name_their_cause(options, X, message):
    with pytest.raises(RecogError, match=message):
        FuzzyCMeans(**options).fit(X)


def test_limits_and_failed_fits():
    with pytest.raises(LimitError):
        FuzzyCMeans(2000).fit(IRIS)
    with pytest.raises(LimitError):
        FuzzyCMeans(2, norm="gustafson_kessel").fit(np.eye(3, 2000))
    model = FuzzyCMeans(3).fit(IRIS)
    with pytest.raises(RecogError):
        model.fit(IRIS[:2])
    with pytest.raises(NotFittedError):
        model.predict(IRIS)


def test_inside_a_dispatcher_it_sits_out_and_then_learns_from_every_row():
    rules = RuleBase("if x2 < 2.5 then a\nif x2 > 5.5 then c\nif x2 > 3 and x2 < 4.3 then b")
    X, y = {f"x{at}": column for at, column in enumerate(IRIS.T)}, np.array(list("abc"))[SPECIES]
    model = Dispatcher({"rules": rules, "clusters": FuzzyCMeans()})
    assert model.score(X, y) < 0.7
    assert model.fit(X).score(X, y) > 0.88
    assert model.fit(X, few_labels(y, 2)).score(X, y) > 0.88
    assert len(model.parts(X)[1].member.labels_) == 150


def test_a_high_m_does_not_leave_centres_on_their_seeds():
    centers = FuzzyCMeans(3, m=6).fit(IRIS).cluster_centers_
    assert squared_distances(IRIS, centers).min() > 1e-3


def test_extreme_rows():
    assert FuzzyCMeans(3).fit(IRIS).predict_proba([[1e200] * 4]) == pytest.approx(1 / 3)
    X = np.vstack([np.zeros((50_000, 1)), [[1e-60], [3e-60]]])
    assert FuzzyCMeans(3).fit(X).labels_[-3:].tolist() == [0, 1, 2]
