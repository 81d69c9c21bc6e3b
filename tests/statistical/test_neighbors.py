import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

import recog
from recog.statistical.distances import Metric, StringPoints, VectorPoints, as_objects
from recog.statistical.search import Search
from tests.statistical.samples import blobs


def earliest_nearest(distances, count):
    return np.sort(np.argsort(distances, axis=1, kind="stable")[:, :count])


@pytest.mark.parametrize("norm", ["euclidean", "cityblock", "chebyshev"])
@pytest.mark.parametrize(("size", "width"), [(7, 2), (200, 1), (300, 12), (1500, 3)])
@pytest.mark.parametrize("count", [1, 5, 30])
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (0.1, 1e9), (1e-30, 0)])
def test_ties_go_to_the_earliest_row_in_any_units_and_batch(norm, size, width, count, unit, offset):
    random, count = np.random.default_rng(size), min(count, size)
    points, rows = random.integers(5, size=(size, width)), random.integers(-1, 6, size=(60, width))
    expected = earliest_nearest(cdist(rows, points, norm), count)
    points, rows = points * unit + float(offset), rows * unit + float(offset)
    search = Search(VectorPoints(points, Metric(points.mean(axis=0), np.ones(width), norm)), count)
    np.testing.assert_array_equal(np.sort(search.nearest(rows)), expected)
    for row in range(5):
        np.testing.assert_array_equal(np.sort(search.nearest(rows[[row]]))[0], expected[row])


def test_a_long_batch_keeps_its_order_through_the_tree():
    (X, y), (test, _) = blobs(1200, 2), blobs(1500, 2, seed=1)
    X, test = (np.column_stack([rows, np.ones(len(rows))]) for rows in (X, test * 3))
    model = recog.KNearestNeighbors(1, scale=False).fit(X, y)
    np.testing.assert_array_equal(model.predict(test), y[cdist(test, X).argmin(axis=1)])


def test_tight_clusters_far_apart_defeat_single_precision_only():
    random = np.random.default_rng(0)
    points, rows = (
        random.normal(size=(n, 9)) + 1e5 * random.integers(2, size=(n, 1)) for n in (400, 50)
    )
    search = Search(VectorPoints(points, Metric(points.mean(axis=0), np.ones(9))), 3)
    expected = earliest_nearest(cdist(rows, points), 3)
    np.testing.assert_array_equal(np.sort(search.nearest(rows)), expected)
    np.testing.assert_array_equal(np.sort(search.nearest(rows[:1])), expected[:1])


@pytest.mark.parametrize("wild", [1e12, 1e21, 1e40])
def test_one_wild_value_spoils_no_other_distance(wild):
    (X, y), (test, _) = blobs(), blobs(seed=1)
    X[0, 0] = wild
    model = recog.KNearestNeighbors(1, scale=False).fit(X, y)
    np.testing.assert_array_equal(model.predict(test), y[cdist(test, X).argmin(axis=1)])


def test_strings_against_brute_force():
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abé"), random.integers(7))) for _ in range(150)]
    edits = [[Levenshtein.distance(a, b) for b in words[:100]] for a in words[100:]]
    found = Search(StringPoints(words[:100]), 4).nearest(as_objects(words[100:]))
    np.testing.assert_array_equal(np.sort(found), earliest_nearest(edits, 4))


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize(
    ("metric", "theirs"),
    [
        ("euclidean",) * 2,
        ("cityblock",) * 2,
        ("maximum", "chebyshev"),
        ("standardized", "seuclidean"),
        ("mahalanobis",) * 2,
    ],
)
def test_labels_are_those_of_scikit_learn(weights, metric, theirs):
    (X, y), (test, _) = blobs(), blobs(seed=1)
    within = sum(np.cov(X[y == code].T) for code in range(3))
    options = {"seuclidean": {"V": X.var(axis=0)}, "mahalanobis": {"VI": np.linalg.inv(within)}}
    peer = KNeighborsClassifier(
        4, weights=weights, metric=theirs, metric_params=options.get(theirs), algorithm="brute"
    )
    model = recog.KNearestNeighbors(4, weights, metric, scale=False).fit(X, y)
    np.testing.assert_array_equal(model.predict(test), peer.fit(X, y).predict(test))
    np.testing.assert_allclose(model.predict_proba(test), peer.predict_proba(test), atol=0.02)


def test_the_explanation_lists_the_voters():
    model = recog.KNearestNeighbors(2, scale=False).fit([[0], [9], [3], [3]], list("abbc"))
    voters = model.explain([[1]])[0].children[0].children
    assert [(why.text, why.value) for why in voters] == [
        ("a: stored row 0 (0)", 1),
        ("b: stored row 2 (3)", 2),
    ]


def test_the_model_does_not_share_the_users_array():
    X, y = blobs()
    model, test = recog.KNearestNeighbors(1).fit(X, y), X.copy()
    X[:] = 0
    assert model.score(test, y) == 1


@pytest.mark.parametrize("kind", [recog.KNearestNeighbors, recog.NearestMean])
def test_strings_by_name_on_the_fly_and_saved(kind, tmp_path):
    model = kind(metric="edit").fit({"chain": ["0012", "0013", "4466"]}, ["a", "a", "b"])
    model.partial_fit({"other": [1], "chain": ["7777777"]}, ["c"]).save(tmp_path / "m.recog")
    model = recog.load(tmp_path / "m.recog")
    rows = {"id": [1, 2, 3, 4], "chain": ["012", "446", "77777", None]}
    assert model.predict(rows).tolist() == ["a", "b", "c", "reject"]
    assert '"4466"  1' in str(model.explain(rows)[1])
    assert "missing" in str(model.explain(rows)[3])


@pytest.mark.parametrize("kind", [recog.KNearestNeighbors, recog.NearestMean])
def test_token_lists(kind):
    model = kind(metric="edit").fit([["up", "up"], ["down", "flat"]], ["rise", "fall"])
    assert model.predict([["down"], ["up", "up", "flat"]]).tolist() == ["fall", "rise"]
    assert "down flat" in str(model.explain([["down"]])[0])
