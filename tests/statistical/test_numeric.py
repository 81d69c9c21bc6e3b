"""What every numeric learner must get right."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import log_loss

import recog
from recog.statistical import numeric, reading
from tests.statistical.samples import MAKERS, blobs, every_member, every_online_member

pytestmark = pytest.mark.filterwarnings("error")
IRIS, SPECIES = load_iris(return_X_y=True)


@every_member
@pytest.mark.parametrize(
    ("factor", "offset"), [(0.01, 0), (1e-9, 0), (1, 1e9), ([1e6, 1, 1e-6, 3], 0)]
)
def test_units_do_not_change_labels(make, factor, offset):
    moved = IRIS * factor + offset
    expected = make().fit(IRIS[::2], SPECIES[::2]).predict(IRIS)
    np.testing.assert_array_equal(make().fit(moved[::2], SPECIES[::2]).predict(moved), expected)


@every_member
def test_constant_doubled_and_empty_columns_and_a_class_of_one(make):
    X = np.column_stack([IRIS, IRIS[:, 2], np.full(150, 0.1), np.full(150, np.nan)])
    model = make().fit(X[:101], SPECIES[:101])
    assert model.score(X[:100], SPECIES[:100]) > 0.9
    changed = X.copy()
    changed[:, 5:] = 1e6
    np.testing.assert_allclose(model.predict_proba(changed), model.predict_proba(X), atol=1e-9)


@every_member
def test_the_least_data(make):
    assert make().fit([[1.0, 2]], ["a"]).predict([[1, 2], [5, 5]]).tolist() == ["a", "a"]
    pair = make().fit([[0.0, 2], [3, 2]], ["a", "b"])
    assert pair.predict([[0, 2], [3, 2]]).tolist() == ["a", "b"]
    blind = make().fit(np.ones((6, 2)), list("aaabbb"))
    np.testing.assert_allclose(blind.predict_proba([[1, 1]]), 0.5, atol=0.3)
    assert all(model.explain([[1, 2]])[0].children for model in (pair, blind))


@every_member
def test_two_labels_a_class_give_sensible_probabilities(make):
    few = [0, 1, 50, 51, 100, 101]
    probabilities = make().fit(IRIS[few], SPECIES[few]).predict_proba(IRIS)
    assert log_loss(SPECIES, probabilities) < 0.95 < np.log(3)


@every_member
def test_one_row_blocks_and_evidence_agree(make, monkeypatch):
    monkeypatch.setattr(numeric, "BLOCK_CELLS", 500)
    monkeypatch.setattr(reading, "_TABLE_CELLS", 200)
    X, y = blobs()
    model = make().fit(X[:150], y[:150])
    X[7, 1] = np.nan
    evidence = model.evidence(X)
    np.testing.assert_allclose(model.predict_proba(X.tolist()), evidence.probabilities())
    np.testing.assert_array_equal(model.predict(X), evidence.decision(False).labels)
    for row in range(12):
        alone = X[row : row + 1]
        assert model.predict(alone) == model.decide(X).labels[row]
        np.testing.assert_allclose(model.predict_proba(alone)[0], evidence.probabilities()[row])


@every_member
def test_far_rows_and_small_integers(make):
    X, y = blobs(90)
    small = (X * 20 + 128).astype(np.uint8)
    model = make().fit(small, y)
    expected = make().fit(small.astype(float), y).predict_proba(small.astype(float))
    np.testing.assert_allclose(model.predict_proba(small), expected, atol=1e-9)
    np.testing.assert_allclose(model.predict_proba(X[:3] * 1e90).sum(axis=1), 1)


def test_gaps_are_filled_only_where_training_had_them():
    frame = pd.DataFrame(IRIS, columns=list("abcd"))
    frame.loc[::10, "a"] = np.nan
    model = recog.Linear().fit(frame, SPECIES)
    rows = frame.iloc[[0, 0, 1]].reset_index(drop=True)
    rows.loc[1, "a"], rows.loc[2, "b"] = frame.a.mean(), np.nan
    np.testing.assert_allclose(*model.predict_proba(rows)[:2])
    assert model.decide(rows).cause.tolist() == ["", "", "no evidence"]
    filled, _, silent = map(str, model.explain(rows))
    assert "a is missing, and taken as its mean" in filled
    assert "b is missing" in silent


@every_member
def test_a_row_of_nothing_but_gaps_gets_no_answer(make):
    X = IRIS.copy()
    X[0] = np.nan
    model = make().fit(X, SPECIES)
    rows = [[np.nan] * 4, [np.nan, 3.5, 1.4, 0.2]]
    assert model.decide(rows).cause.tolist() == ["no evidence", ""]
    assert "every column is missing" in str(model.explain(rows)[0])


def test_bad_cells_are_named_by_their_row_in_the_whole_batch(monkeypatch):
    monkeypatch.setattr(numeric, "BLOCK_CELLS", 100)
    monkeypatch.setattr(reading, "_TABLE_CELLS", 100)
    model = recog.Linear().fit(IRIS, SPECIES)
    for cell, found in (np.inf, "infinity"), (1e200, "beyond"), ("tall", "not a number"):
        X = IRIS.astype(object)
        X[140, 2] = cell
        with pytest.raises(recog.RecogError, match=f'"x2", row 140: .*{found}'):
            model.predict(X)


def test_a_failed_fit_leaves_the_learner_unfitted():
    model = recog.GaussianBayes(priors=[0.5, 0.5]).fit(IRIS[:100], SPECIES[:100])
    with pytest.raises(recog.RecogError, match="3 classes"):
        model.fit(IRIS, SPECIES)
    with pytest.raises(recog.NotFittedError):
        model.predict(IRIS)


def test_a_rare_indicator_is_not_blown_up():
    X, y = blobs(1000, 2, 2, apart=3)
    rare = np.column_stack([X, np.arange(1000) == 0, 7 * (np.arange(1000) == 2)])
    model = recog.KNearestNeighbors(1).fit(rare, y)
    flagged = rare[1::2][:50] + np.array([0.01, 0, 1, 0])
    assert model.score(flagged, y[1::2][:50]) > 0.9


@every_online_member
@pytest.mark.parametrize("order", ["mixed", "by class"])
def test_training_on_the_fly_is_about_as_good_as_all_at_once(make, order):
    (X, codes), (test, truth) = blobs(240, apart=1.5), blobs(600, apart=1.5, seed=1)
    names = np.array(["z", "longer", "m"])
    rows = np.argsort(codes, kind="stable") if order == "by class" else np.arange(len(X))
    model = make()
    for batch in np.split(rows, [1, 2, 3, *range(10, len(X), 20)]):
        model.partial_fit(X[batch], names[codes[batch]].tolist())
    whole = make().fit(X, names[codes])
    assert model.classes_.tolist() == ["longer", "m", "z"]
    assert model.score(test, names[truth]) > whole.score(test, names[truth]) - 0.04
    ours, theirs = (log_loss(names[truth], m.predict_proba(test)) for m in (model, whole))
    assert ours < theirs + 0.15


@pytest.mark.parametrize(
    "name", [name for name in MAKERS if "gaussian" in name] + ["fisher", "neighbours"]
)
def test_training_on_the_fly_is_exact_where_it_can_be(name):
    X, y = blobs()
    order = np.argsort(-y, kind="stable")
    X, y, weights = X[order] + 1e4, y[order], np.linspace(0.5, 3, len(X))
    model = MAKERS[name]().fit(X[:40], y[:40], weights[:40])
    for rows in np.array_split(np.arange(40, len(X)), 7):
        model.partial_fit(X[rows], y[rows], sample_weight=weights[rows])
    expected = MAKERS[name]().fit(X, y, weights).predict_proba(X)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-7)


@every_online_member
def test_declared_classes_wait_at_zero_and_survive_saving(make, tmp_path):
    frame = pd.DataFrame(IRIS, columns=list("abcd"))
    make().partial_fit(frame[50:], SPECIES[50:], classes=[0, 1, 2]).save(tmp_path / "m.recog")
    model = recog.load(tmp_path / "m.recog")
    assert not model.predict_proba(frame)[:, 0].any()
    assert model.score(frame[50:], SPECIES[50:]) > 0.75
    assert "0:" not in str(model.explain(frame[:1])[0])
    model.partial_fit(frame[:3], [None] * 3).partial_fit(frame[:50][list("dcba")], ["0"] * 50)
    assert model.classes_.tolist() == [0, 1, 2]
    assert model.score(frame, SPECIES) > 0.8


@every_online_member
def test_a_column_that_is_empty_at_first(make):
    X, y = blobs(240, apart=2)
    X += 1000
    first = X[:12].copy()
    first[:, 0] = np.nan
    model = make().partial_fit(first, y[:12]).partial_fit(X[12:], y[12:])
    assert model.score(X, y) > make().fit(X, y).score(X, y) - 0.04


@every_online_member
def test_a_refused_batch_changes_nothing(make):
    model = make().fit(IRIS[:100], SPECIES[:100])
    before = model.predict_proba(IRIS)
    with pytest.raises(recog.RecogError, match="infinity"):
        model.partial_fit([[1, 2, 3, np.inf]], [2])
    np.testing.assert_array_equal(model.predict_proba(IRIS), before)


@pytest.mark.parametrize(
    "model",
    [
        recog.GaussianBayes("round"),
        recog.GaussianBayes(shrinkage=2),
        recog.GaussianBayes(priors="flat"),
        recog.Linear(C=0),
        recog.KNearestNeighbors(0),
        recog.NearestMean(metric="cosine"),
        recog.LVQ(metric="edit"),
        recog.Parzen(bandwidth="scott"),
        recog.Potential(gamma=-1),
        recog.RBFNetwork(n_centers=10**6),
        recog.RCE(max_radius=0),
        recog.SVM(kernel="sigmoid"),
        recog.MLP((10**5, 10**5)),
        recog.MLP("wide"),
    ],
    ids=repr,
)
def test_bad_parameters(model):
    with pytest.raises(recog.RecogError, match=r"must be|limit"):
        model.fit(IRIS, SPECIES)


@pytest.mark.parametrize("kind", [recog.SVM, recog.Potential, recog.RCE])
def test_too_many_rows_to_compare_in_pairs(kind):
    with pytest.raises(recog.LimitError, match="250,001 rows"):
        kind().fit(*blobs(250_001, 2))


def test_the_row_limit_counts_earlier_batches(monkeypatch):
    monkeypatch.setattr(numeric, "MAX_PAIRED_ROWS", 120)
    model = recog.RCE().fit(IRIS[:100], SPECIES[:100])
    with pytest.raises(recog.LimitError, match="150 rows"):
        model.partial_fit(IRIS[100:], SPECIES[100:])
    assert model.classes_.tolist() == [0, 1]


def test_saved_members_predict_without_scikit_learn_or_scipy(tmp_path):
    for name, make in MAKERS.items():
        if "cityblock" not in name:
            make().fit(IRIS, SPECIES).save(tmp_path / f"{name}.recog")
    script = (
        "import pathlib, sys, recog\n"
        "for path in pathlib.Path().iterdir():\n"
        "    assert recog.load(path).predict([[5, 3.5, 1.4, 0.2]]) == 0\n"
        "assert not {'sklearn', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
