import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from recog.core.trees.arrays import LEAF, freeze
from recog.core.trees.kernel import TreeKernel


def noisy(count, gaps, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(count, 5))
    X[:, 3:] = (X[:, 3:] * 3).round()
    y = (X[:, 0] + X[:, 3] / 3 + random.normal(size=count) > 0) + 2 * (X[:, 1] > 1)
    X[random.random(X.shape) < gaps] = np.nan
    return X, y


def at_thresholds(trees, X):
    """Put a cell of each row on a threshold, or one step of float64 or float32 from it."""
    random, X = np.random.default_rng(1), X.copy()
    forks = np.flatnonzero((trees.column != LEAF) & np.isfinite(trees.threshold))
    nodes = random.choice(forks, len(X))
    values = trees.threshold[nodes]
    near = [values, np.nextafter(values, np.inf), np.nextafter(values, -np.inf)]
    near += [values.astype(np.float32), np.nextafter(values.astype(np.float32), np.float32(9e9))]
    X[np.arange(len(X)), trees.column[nodes]] = np.choose(random.integers(5, size=len(X)), near)
    return X


@pytest.mark.parametrize("depth", [1, 4, None])
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_a_tree_answers_as_scikit_learn_does(depth, gaps):
    tree = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(*noisy(1000, gaps))
    kernel = TreeKernel(freeze([tree]))
    X = at_thresholds(kernel.trees, np.vstack([noisy(25_000, 0, 1)[0], noisy(2001, 0.1, 2)[0]]))
    for rows in (X, np.asfortranarray(X), X[::2], X[-1:], X[-30:], X[-300:], X.astype(np.float32)):
        values = kernel.trees.values[kernel.outcomes(rows)]
        np.testing.assert_array_equal(values, tree.predict_proba(rows))


@pytest.mark.parametrize("kind", [RandomForestClassifier, ExtraTreesClassifier])
@pytest.mark.parametrize("depth", [3, None])
def test_a_forest_answers_as_scikit_learn_does(kind, depth):
    forest = kind(11, max_depth=depth, random_state=0).fit(*noisy(1500, 0.02))
    kernel = TreeKernel(freeze(forest.estimators_))
    X = at_thresholds(kernel.trees, np.vstack([noisy(8200, 0, 1)[0], noisy(1301, 0.1, 2)[0]]))
    whole = np.nan_to_num(X).astype(np.int16)
    for rows in (X, np.asfortranarray(X), X[-1:], X[-300:], whole):
        np.testing.assert_allclose(kernel.mean_values(rows), forest.predict_proba(rows), atol=1e-12)


def test_a_crown_is_cut_short_in_a_chain_of_busy_nodes():
    X, y = np.arange(600.0)[:, None], np.arange(600) % 2
    chain = DecisionTreeClassifier().fit(X, y)
    assert chain.get_depth() > 500
    rows = np.tile(X, (3, 1))
    np.testing.assert_array_equal(
        TreeKernel(freeze([chain, chain])).mean_values(rows), chain.predict_proba(rows)
    )


@pytest.mark.filterwarnings("error")
def test_trees_without_forks_and_rows_of_extreme_values():
    leaf = DecisionTreeClassifier().fit([[0], [0]], [0, 1])
    stump = DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    rows = np.tile([[np.inf], [-np.inf], [1e308]], (500, 1))
    assert (TreeKernel(freeze([leaf, leaf])).mean_values(rows) == 0.5).all()
    assert not np.ptp(TreeKernel(freeze([leaf])).outcomes(rows))
    assert TreeKernel(freeze([stump])).outcomes(rows).tolist() == [1, 0, 1] * 500
    assert TreeKernel(freeze([stump])).outcomes(rows[:0]).shape == (0,)
