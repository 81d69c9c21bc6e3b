"""What the learned tree and the forest share."""

import numpy as np
import pytest
from sklearn.datasets import load_iris

import recog

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=["tree", "random", "extra"])
def model(request):
    return (
        recog.TreeLearner() if request.param == "tree" else recog.Forest(15, method=request.param)
    )


@pytest.mark.parametrize(("scale", "offset"), [(0.01, 0), (1e-9, 0), (1, 1e9), (1e300, 0), (3, -7)])
def test_units_change_no_label(model, scale, offset):
    X, y = load_iris(return_X_y=True)
    # On the data's grid, where many rows lie halfway between two training values.
    rows = np.random.default_rng(0).uniform(X.min(0), X.max(0), (3000, 4)).round(1)
    expected = model.fit(X[::3], y[::3]).predict(rows)
    model.fit(X[::3] * scale + offset, y[::3])
    np.testing.assert_array_equal(model.predict(rows * scale + offset), expected)


def test_constant_empty_and_doubled_columns_and_a_class_of_one(model):
    X, y = load_iris(return_X_y=True)
    X = np.column_stack([X, X[:, 2], np.ones(150), np.full(150, np.nan)])[:101]
    assert model.fit(X, y[:101]).score(X, y[:101]) > 0.98


@pytest.mark.parametrize("pair", [(-1.7e308, 1.7e308), (1e9, np.nextafter(1e9, 2e9)), (0, 1e-300)])
def test_any_two_values_are_told_apart(model, pair):
    X = np.tile(pair, 10)[:, None]
    assert model.fit(X, [0, 1] * 10).score(X, [0, 1] * 10) == 1


def test_two_labels_a_class(model):
    X, y = load_iris(return_X_y=True)
    assert model.fit(X[::25], y[::25]).score(X, y) > 0.75
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_it_splits_on_categories_however_they_are_typed(model):
    # A second column keeps the row with a gap from being blank, and so rejected.
    colours = ["red", "grün", "blue", ""] * 10
    model.fit({"colour": colours, "other": [0] * 40}, ["a", "b", "a", "c"] * 10)
    rows = {"colour": [" red", "gru\u0308n", "blue", None], "other": [0] * 4}
    assert model.predict(rows).tolist() == ["a", "b", "a", "c"]
    assert 'colour == "grün"' in repr(model.explain(rows)[1]) or "!=" in repr(
        model.explain(rows)[1]
    )


def test_an_identifier_is_not_learned(model):
    X, y = {"id": [f"M{row // 2}" for row in range(40)], "x": [0] * 40}, ["a"] * 38 + ["b"] * 2
    assert set(model.fit(X, y).predict(X)) == {"a"}
    with pytest.raises(recog.RecogError, match="nothing to learn from"):
        model.fit({"id": X["id"]}, y)


def test_a_gap_is_learned_from_but_a_new_one_gets_no_answer(model):
    x = [1, 2, 8, 9, np.nan, np.nan] * 5
    model.fit({"x": x, "unused": [0] * 30}, list("aabbcc") * 5)
    assert model.predict({"x": x[1:5], "unused": [0] * 4}).tolist() == list("abbc")
    model.fit({"x": x[:4], "unused": [0] * 4}, list("aabb"))
    rows = {"x": [np.nan, 1], "unused": [0, np.nan]}
    assert model.predict(rows).tolist() == ["reject", "a"]
    assert model.predict_proba(rows)[0].tolist() == [0.5, 0.5]
    assert "x is missing, and never was in training" in repr(model.explain(rows)[0])


def test_bad_cells_are_named_and_leave_it_unfitted(model):
    with pytest.raises(recog.RecogError, match='"x", row 1: the value is infinity'):
        model.fit({"x": [1, np.inf]}, ["a", "b"])
    with pytest.raises(recog.RecogError, match='"x", row 20: "1o" is not a number'):
        model.fit({"x": [*map(str, range(20)), "1o"]}, ["a", "b", "c"] * 7)
    with pytest.raises(recog.NotFittedError):
        model.predict({"x": [1]})


def test_no_seed_leaves_the_global_state_alone(model):
    before = np.random.get_state()[1:3]  # noqa: NPY002
    model.set_params(random_state=None).fit(*load_iris(return_X_y=True))
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


def test_a_model_file_with_a_cycle_is_refused(model, tmp_path):
    model.fit([[0], [1]] * 5, [0, 1] * 5).trees_["children"][:] = 0
    model.save(tmp_path / "cycle.recog")
    with pytest.raises(recog.RecogError, match="cycle"):
        recog.load(tmp_path / "cycle.recog")
