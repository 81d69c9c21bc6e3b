import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.datasets import load_iris, load_wine
from sklearn.model_selection import StratifiedKFold, cross_val_score

import recog
from recog import LimitError, RecogError, RuleLearner
from recog.fuzzy.learning.fitting import Draft, Examples, _Ramps
from recog.fuzzy.learning.thinning import thinned
from recog.fuzzy.learning.vocabulary import Vocabulary

IRIS, SPECIES = load_iris(return_X_y=True)


def loans(count, seed):
    """Refused if a tenant in one of some towns, if the debt is high, or if no income is given."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "home": random.choice(["own", "rent", 'with "family"', None], count),
            "town": random.choice(list("abcdefghijkl"), count),
            "debt (k€)": random.uniform(0, 100, count),
            "income": np.where(random.random(count) < 0.1, np.nan, random.normal(40, 9, count)),
            "if": random.integers(0, 2, count),
        }
    )
    tenant = (frame.home == "rent") & frame.town.isin(list("acegik"))
    return frame, np.where(tenant | (frame["debt (k€)"] > 80) | frame.income.isna(), "no", "yes")


def assert_loads_back(learner, X, folder):
    learner.rules_.save(folder / "learned.rules")
    loaded = recog.load(folder / "learned.rules")
    expected, found = learner.decide(X), loaded.decide(X)
    assert (found.cause == expected.cause).all()
    kept = ~expected.rejected
    labels = expected.labels[kept].astype(learner.classes_.dtype)
    assert found.labels[kept].tolist() == list(map(str, labels))


def test_wine_is_learned_in_a_few_short_rules():
    X, y = load_wine(return_X_y=True)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    assert cross_val_score(RuleLearner(), X, y, cv=folds).mean() > 0.94
    rules = RuleLearner(max_rules=4, max_conditions=2).fit(X, y).rules_
    assert 3 <= len(rules) <= 4
    assert max(line.count(" is ") for line in rules.text.splitlines()) <= 2


def test_categories_gaps_and_a_sharp_threshold(tmp_path):
    learner = RuleLearner().fit(*loans(1500, 0))
    X, y = loans(1000, 1)
    assert learner.score(X, y) > 0.97
    assert "income is missing" in learner.rules_.text or "is not missing" in learner.rules_.text
    assert_loads_back(learner, X.replace({"town": {"a": "unheard of"}}), tmp_path)


@pytest.mark.parametrize("seed", range(8))
def test_any_table_loads_back_with_the_same_answers(seed, tmp_path):
    random = np.random.default_rng(seed)
    names = random.permutation(["a b", "a_b", "then", "7", "é", "x.y", '"', "low"])
    count = int(random.integers(4, 60))

    def table():
        X = random.normal(size=(count, 8)).round(seed % 3) * 10.0 ** (3 * seed - 9)
        X[random.random(X.shape) < 0.15] = np.nan
        return X if seed % 2 else pd.DataFrame(X, columns=names)

    labels = [["otherwise", "not so", "007"], [-1, 0, 12], [True, False]][seed % 3]
    assert_loads_back(RuleLearner().fit(table(), random.choice(labels, count)), table(), tmp_path)


@pytest.mark.parametrize(("factor", "offset"), [(0.01, 0), (1e-9, 0), (1, 1e9)])
def test_units_do_not_matter(factor, offset):
    X = IRIS * factor + offset
    expected = RuleLearner().fit(IRIS, SPECIES).predict(IRIS)
    assert (RuleLearner().fit(X, SPECIES).predict(X) == expected).all()


def test_two_labels_a_class_and_idle_columns():
    X = np.column_stack([IRIS, np.ones(150), IRIS[:, 2], np.full(150, np.nan)])
    learner = RuleLearner().fit(X, [y if row % 25 == 0 else None for row, y in enumerate(SPECIES)])
    assert learner.score(X, SPECIES) > 0.8
    assert learner.predict_proba(X).max() < 0.99


def test_identifiers_are_not_memorised():
    X = {"serial": [f"M{row // 2}" for row in range(150)], "width": IRIS[:, 1]}
    assert list(RuleLearner().fit(X, SPECIES).rules_.columns) == ["width"]


def test_a_class_of_one_row_gets_a_rule():
    X, y = np.vstack([IRIS, [9, 5, 9, 4]]), [*SPECIES, 3]
    assert RuleLearner().fit(X, y).rules_.classes_.tolist() == [0, 1, 2, 3]


def test_without_a_telling_column_the_commonest_class_is_given():
    assert RuleLearner().fit(np.ones((3, 2)), list("abb")).predict([[1, 5]]).tolist() == ["b"]
    assert RuleLearner().fit(IRIS, ["a"] * 150).predict(IRIS[:1]).tolist() == ["a"]


def test_a_row_that_fires_no_rule_is_rejected():
    decision = RuleLearner().fit(IRIS, SPECIES).decide(np.full((1, 4), np.nan))
    assert decision.cause.tolist() == ["no evidence"]


def test_the_gradient_through_the_ramps():
    random = np.random.default_rng(0)
    columns = {name: random.normal(size=50) for name in "ab"}
    columns["a"][:5] = np.nan
    vocabulary = Vocabulary(columns, np.ones((1, 50)))
    rules = [
        Draft(0, tuple(random.choice(len(vocabulary.words), 2, replace=False))) for _ in range(12)
    ]
    ramps, factors = _Ramps(vocabulary, rules), random.normal(size=(12, 50))
    moves = random.normal(0, 0.03, (len(ramps.used), 2))
    expected = approx_fprime(
        moves.ravel(), lambda x: (ramps.firing(x.reshape(-1, 2)) * factors).sum()
    )
    firing = ramps.firing(moves)
    np.testing.assert_allclose(ramps.gradient(moves, firing * factors).ravel(), expected, atol=1e-4)
    vocabulary.move(ramps.used, moves)
    rounded = Examples(vocabulary, np.ones((1, 50)), np.ones(50)).firing(rules)
    np.testing.assert_allclose(rounded, firing, atol=0.07)


def test_thinning_spares_small_classes_and_keeps_their_shares():
    codes = np.repeat([0, 1, 2], [10_000, 3000, 5])
    rows, weights = thinned(codes, np.ones(len(codes)), 1000, 0)
    assert len(rows) <= 1000 and (codes[rows] == 2).sum() == 5
    shares = np.bincount(codes[rows], weights) / weights.sum()
    np.testing.assert_allclose(shares, np.bincount(codes) / len(codes))


def test_mistakes_and_limits():
    with pytest.raises(RecogError, match="max_rules must be"):
        RuleLearner(0).fit(IRIS, SPECIES)
    with pytest.raises(RecogError, match='"a", row 40: "4O" is not a number'):
        RuleLearner().fit({"a": [*map(str, range(40)), "4O"]}, [0, 1] * 20 + [1])
    with pytest.raises(LimitError, match="500 classes"):
        RuleLearner().fit(np.ones((600, 1)), range(600))
