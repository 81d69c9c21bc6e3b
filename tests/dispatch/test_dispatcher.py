import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import recog
from recog import Dispatcher, Linear, RecogError
from tests.dispatch.blobs import CLASSES, HIDDEN, blobs, few, hybrid, rules

X, y = blobs()
NEW = blobs(1500, seed=1)
KNOWLEDGE = rules().score(*NEW)


def test_unfitted_it_answers_from_knowledge_and_rejects_what_nothing_covers():
    assert hybrid().score(*NEW) == KNOWLEDGE
    decision = hybrid().decide({"hint": [np.nan, 3]})
    assert decision.labels.tolist() == ["reject", "high"]
    assert decision.cause.tolist() == ["no evidence", ""]


def test_the_pool_agrees_with_its_formula_over_many_blocks():
    model, (rows, _) = hybrid().fit(X, few(y, 5)), blobs(30_000, seed=2)
    logs = model.bias_
    for name, offset in (("rules", 0.05), ("learned", 0)):
        support = model.members_[name].evidence(rows).support + offset
        floored = 0.99 * support / support.sum(axis=1, keepdims=True) + 0.01 / 3
        logs = logs + model.weights_[name] * np.log(floored)
    expected = np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.predict_proba(rows), expected)


def test_knowledge_teaches_the_learners_with_no_labels():
    model = hybrid().fit(X)
    assert model.taught_ > 400
    assert model.score(*NEW) > KNOWLEDGE + 0.1
    assert hybrid(teach=False).fit(X).score(*NEW) == KNOWLEDGE


@pytest.mark.parametrize("learner", [recog.KNearestNeighbors(1), KNeighborsClassifier(1), Linear()])
def test_teaching_a_learner_that_sees_only_noise_does_no_harm(learner):
    assert hybrid(learner=learner, columns=["noise"]).fit(X).score(*NEW) >= KNOWLEDGE - 0.005


@pytest.mark.parametrize("wrong", [rules(swapped=True), rules(column="noise")])
def test_wrong_knowledge_does_little_harm_and_is_reported(wrong):
    labels = few(y, 20)
    model = hybrid(wrong).fit(X, labels)
    alone = Linear().fit({name: X[name] for name in HIDDEN}, labels)
    assert model.score(*NEW) >= alone.score(*NEW) - 0.02
    assert model.dropped_ == ["rules"] or model.swapped_ == {"rules": [["high", "low"]]}


@pytest.mark.parametrize("combine", ["pool", "mean", "product", "vote", "stacking"])
def test_each_combiner_classifies_and_its_shares_add_up(combine):
    members = hybrid().members | {"bayes": (recog.GaussianBayes(), HIDDEN)}
    model = Dispatcher(members, combine=combine).fit(X, y)
    assert model.score(*NEW) > 0.97
    rows = recog.Table.of(X).take(slice(20))
    for reason, probabilities in zip(model.explain(rows), model.predict_proba(rows), strict=True):
        (contest,) = reason.children
        assert np.isclose(sum(share.value for share in contest.children), contest.value)
        second, first = np.sort(probabilities)[-2:]
        if combine not in ("mean", "vote"):
            assert np.isclose(contest.value, np.log(first / second))


def test_a_fitted_specialist_is_kept_and_aligned_by_name():
    frame = pd.DataFrame(X)
    specialist = Linear().fit(frame[y != "high"][HIDDEN], y[y != "high"])
    model = Dispatcher({"specialist": specialist, "all": Linear()}).fit(frame, y)
    np.testing.assert_equal(model.members_["specialist"].coef_, specialist.coef_)
    assert model.classes_.tolist() == CLASSES.tolist()
    assert model.score(*NEW) > 0.98


def test_scikit_learn_members_with_and_without_probabilities():
    picks = make_pipeline(make_column_transformer((StandardScaler(), HIDDEN)), LogisticRegression())
    members = {"rules": rules(), "picks": picks, "margin": (LinearSVC(), HIDDEN)}
    model = Dispatcher(members).fit(X, few(y, 2))
    assert model.score(*NEW) > KNOWLEDGE + 0.1
    assert "LinearSVC" in str(model.explain(X)[0])
    assert not hasattr(picks, "classes_")


def test_the_labels_spelling_and_type_come_back():
    assert set(hybrid().fit(X, np.char.upper(y)).predict(X)) == {"HIGH", "LOW", "MID"}
    digits = recog.RuleBase('if hint > 0 then "10"\notherwise "2"')
    model = hybrid(digits).fit(X, np.where(y == "high", 10, 2))
    assert model.classes_.tolist() == [2, 10]
    assert model.reject_label == -1


def test_a_class_with_no_labels_is_still_found():
    labels = [None if label == "mid" else label for label in few(y, 10)]
    assert hybrid().fit(X, labels).score(*NEW) > 0.95


def test_one_label_is_enough_to_fit():
    assert hybrid().fit(X, ["high"] + [None] * 599).score(*NEW) > KNOWLEDGE


def test_groups_stop_a_memorising_member_from_earning_weight():
    rows = {name: np.repeat(column[:150], 4) for name, column in X.items()}
    labels, groups = np.repeat(y[:150], 4), np.repeat(np.arange(150), 4)
    model = hybrid(learner=recog.KNearestNeighbors(1), columns=["noise"])
    assert model.fit(rows, labels).weights_["learned"] > 0.5
    assert model.fit(rows, labels, groups=groups).weights_["learned"] < 0.3


def test_rows_of_weight_zero_have_no_say():
    wrong = np.where(np.arange(600) < 300, y, np.roll(y, 1))
    model = hybrid().fit(X, wrong, sample_weight=np.arange(600) < 300)
    assert model.score(*NEW) > 0.98


def test_corrections_on_the_fly_bring_a_new_class():
    model = hybrid().fit(X)
    odd = {name: column[:60] - 8 * (name in HIDDEN) for name, column in NEW[0].items()}
    for start in range(0, 40, 10):
        model.partial_fit(recog.Table.of(odd).take(slice(start, start + 10)), ["odd"] * 10)
    assert np.mean(model.predict(odd)[40:] == "odd") > 0.8
    assert model.score(*NEW) > 0.95


def test_dispatchers_nest():
    outer = Dispatcher({"inner": hybrid(), "bayes": (recog.GaussianBayes(), HIDDEN)})
    assert outer.score(*NEW) == KNOWLEDGE
    assert outer.fit(X, few(y, 3)).score(*NEW) > 0.97
    assert [part.name for part in outer.parts(X)] == ["inner.rules", "inner.learned", "bayes"]


def test_parameters_of_members_are_reachable():
    model = hybrid().set_params(learned__C=0.5, rules=rules(swapped=True))
    assert model.get_params()["learned__C"] == 0.5
    assert model.predict({"hint": [3]}).tolist() == ["low"]


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda: hybrid().fit(X, ["x", "y"] * 300), "shares no class"),
        (lambda: hybrid(columns=["nose"]).fit(X), 'Member "learned".*Did you mean "noise"'),
        (lambda: Dispatcher({"a": Linear()}).fit(X), "no written member"),
        (lambda: Dispatcher({"a": Linear()}).predict(X), "not fitted"),
        (lambda: Dispatcher({"a": Linear}).fit(X, y), r"write Linear\(\)"),
        (lambda: hybrid(combine="sum").predict(X), "combine must be one of"),
    ],
)
def test_mistakes_are_named(act, message):
    with pytest.raises(RecogError, match=message):
        act()


def test_the_rows_worth_labelling_hold_most_of_the_errors():
    model = hybrid().fit(X)
    wrong = model.predict(NEW[0]) != NEW[1]
    assert wrong[recog.worth_labelling(model, NEW[0], 150)].sum() > 0.7 * wrong.sum()


def test_only_labels_let_learners_overrule_unanimous_knowledge():
    members = hybrid().members | {"again": rules()}
    sure = {name: column[np.abs(NEW[0]["hint"]) > 1.5] for name, column in NEW[0].items()}
    misleading = sure | {"a": sure["b"], "b": sure["a"]}
    model = Dispatcher(members).fit(X)
    np.testing.assert_equal(model.predict(misleading), rules().predict(sure))
    assert model.fit(X, y).overruling_["learned"] > 0.5
    assert model.score(*NEW) > 0.98
