from itertools import product

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris, make_classification
from sklearn.tree import DecisionTreeClassifier

import recog
from recog import DecisionGraph, TreeLearner
from recog.core.letter_case import CaseWarning


def test_unpruned_it_gives_scikit_learns_labels():
    X, y = load_digits(return_X_y=True)
    theirs = DecisionTreeClassifier(random_state=0).fit(X[::2], y[::2])
    ours = TreeLearner(prune=False).fit(X[::2], y[::2])
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("prune", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_the_saved_graph_has_the_same_answers(seed, prune, tmp_path):
    random = np.random.default_rng(seed)

    def rows(count, gaps):
        return {
            "if": np.where(random.random(count) < 0.1, np.nan, random.integers(3, size=count)),
            'a"b (cm)': np.where(
                random.random(count) < gaps, np.nan, random.integers(3, size=count)
            ),
            "kind": random.choice(
                ["red", "a\\b", "1", "", "x\ny"][: 4 + (gaps > 0)], count
            ).tolist(),
        }

    # Labels at random on few distinct rows, so that many leaves are ties.
    learner = TreeLearner(prune=prune).fit(rows(90, 0), random.choice(["10", "2", "use"], 90))
    learner.graph_.save(tmp_path / "learned.tree")
    graph, X = recog.load(tmp_path / "learned.tree"), rows(500, 0.1)
    np.testing.assert_array_equal(graph.predict(X), learner.predict(X))
    np.testing.assert_array_equal(graph.evidence(X).support, learner.evidence(X).support)


def test_the_graph_keeps_the_labels_type_and_binds_a_bare_array():
    X, y = load_iris(return_X_y=True)
    learner = TreeLearner(2).fit(X, y)
    np.testing.assert_array_equal(learner.graph_.predict(X), learner.predict(X), strict=True)
    assert "x3 <= 1.75 " in learner.graph_.text
    assert len(learner.set_params(max_depth=1).fit(X, y).graph_) == 1


def test_short_thresholds_keep_every_training_row_on_its_side():
    X = np.random.default_rng(0).lognormal(0, 5, (600, 3)) * [1e-12, -1, 1e12]
    y = np.arange(600) % 3
    assert TreeLearner(prune=False).fit(X, y).score(X, y) == 1


def test_pruning_shrinks_a_noisy_tree_and_helps_it():
    X, y = make_classification(4000, 6, flip_y=0.2, random_state=0)
    pruned, whole = (TreeLearner(prune=prune).fit(X[:1000], y[:1000]) for prune in (True, False))
    assert len(pruned.graph_) < len(whole.graph_) * 0.7
    assert pruned.score(X[1000:], y[1000:]) > whole.score(X[1000:], y[1000:]) + 0.02
    weighted = TreeLearner().fit(X[:1000], y[:1000], np.full(1000, 2.0**-10))
    assert weighted.graph_.text == pruned.graph_.text


def test_equal_subtrees_become_one_node():
    X = np.array(list(product([0, 1], repeat=8)) * 10)
    y = (X[:, ::2] & X[:, 1::2]).max(axis=1)
    tree = DecisionTreeClassifier(random_state=0).fit(X, y)
    graph = DecisionGraph.from_sklearn(tree)
    assert len(graph) < tree.tree_.node_count // 2
    assert graph.score(X, y) == 1
    assert len(TreeLearner().fit(X, y).graph_) == len(graph)


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_a_copied_tree_agrees_at_its_thresholds_on_gaps_and_on_ties(gaps):
    random = np.random.default_rng(0)
    X = random.integers(5, size=(200, 3)) / 10
    X[random.random(X.shape) < gaps] = np.nan
    tree = DecisionTreeClassifier(random_state=0).fit(X, random.integers(3, size=200))
    cuts = tree.tree_.threshold[(tree.tree_.feature >= 0) & np.isfinite(tree.tree_.threshold)]
    near = [cuts, cuts.astype(np.float32), cuts + 1e-8, cuts - 1e-8, cuts.round(2), [np.nan] * 50]
    rows = random.choice(np.concatenate(near), (3000, 3))
    graph = DecisionGraph.from_sklearn(tree)
    np.testing.assert_array_equal(graph.predict(rows), tree.predict(rows), strict=True)
    np.testing.assert_allclose(graph.predict_proba(rows), tree.predict_proba(rows), atol=1e-9)


def test_a_very_deep_tree_needs_no_recursion():
    X, y = np.arange(1300.0)[:, None], np.arange(1300) % 2
    learner = TreeLearner(prune=False).fit(X, y)
    assert len(learner.graph_) == 1299
    assert learner.graph_.score(X, y) == 1
    assert max(len(why.children) for why in learner.explain(X[[0, -1]])) == 1300


def test_what_is_not_a_fitted_tree_is_refused():
    with pytest.raises(recog.RecogError, match="fitted scikit-learn"):
        DecisionGraph.from_sklearn(DecisionTreeClassifier())
    with pytest.raises(recog.RecogError, match="2 different names"):
        DecisionGraph.from_sklearn(DecisionTreeClassifier().fit([[0, 1]], [0]), ["a", "a"])
    with pytest.raises(recog.NotFittedError):
        _ = TreeLearner().graph_


def test_a_category_in_another_case_than_was_learned_is_named():
    tree = TreeLearner().fit({"pair": ["AG", "GT"] * 4}, ["a", "b"] * 4)
    with pytest.warns(CaseWarning, match='"GT", but the data has "gt"'):
        tree.predict({"pair": ["AG", "gt"]})


@pytest.mark.parametrize("kind", [TreeLearner, recog.Forest])
@pytest.mark.parametrize("labels", ["aabb", "aaaa"])
@pytest.mark.parametrize("copies", [1, 600])
def test_a_row_of_nothing_but_gaps_is_rejected(kind, labels, copies):
    X = np.tile([[0, np.nan], [np.nan, 0], [5, np.nan], [6, 5]], (9, 1))
    model = kind().fit(X, list(labels * 9))
    rows = np.tile([[np.nan, np.nan], [np.nan, 0]], (copies, 1))
    assert model.predict(rows[:1]) == "reject"
    assert model.predict(rows).tolist() == ["reject", "a"] * copies
    assert "every value is missing" in str(model.explain(rows[:2])[0])
    if kind is TreeLearner:
        assert model.graph_.predict(rows[:2]).tolist() == ["reject", "a"]
