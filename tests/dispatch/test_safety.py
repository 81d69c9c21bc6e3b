"""Sound knowledge survives poor learners, picked labels and corrections."""

import numpy as np
import pytest

import recog
from recog import Dispatcher, GaussianBayes, KNearestNeighbors, Linear, RuleBase
from tests.dispatch.blobs import blobs, few, hybrid


def two_classes(count, seed, apart=(1.5, 1.5)):
    random = np.random.default_rng(seed)
    sign = np.arange(count) % 2 * 2 - 1
    X = {name: random.normal(gap * sign) for name, gap in zip("xz", apart, strict=True)}
    return X, np.where(sign > 0, "b", "a")


def fuzzy(width=1):
    terms = f"input x: high = above(-{width}, {width}), low = below(-{width}, {width})"
    return RuleBase(f"{terms}\nif x is high then b\nif x is low then a")


@pytest.mark.parametrize("labels", [0, 6, 40])
@pytest.mark.parametrize("learner", [Linear(), GaussianBayes(), KNearestNeighbors()], ids=repr)
def test_a_learner_on_a_weaker_column_does_not_spoil_timid_knowledge(learner, labels):
    (X, y), new = two_classes(900, 0, (3, 1)), two_classes(3000, 1, (3, 1))
    model = Dispatcher([fuzzy(6), (learner, ["z"])]).fit(X, [*y[:labels], *[None] * (900 - labels)])
    assert model.score(*new) >= fuzzy(6).score(*new) - 0.005


def test_a_learner_too_stiff_for_the_knowledge_does_not_spoil_it():
    bands = RuleBase("if x > 2 and x < 4 or x > 7 then b\notherwise a")
    X = {"x": np.random.default_rng(0).uniform(0, 10, 900)}
    assert Dispatcher([bands, Linear()]).fit(X).score(X, bands.predict(X)) == 1


@pytest.mark.parametrize("count", [5, 10, 30])
@pytest.mark.parametrize("seed", range(3))
def test_labelling_the_recommended_rows_does_no_harm(count, seed):
    (X, y), new = two_classes(600, seed), two_classes(3000, 9)
    model = Dispatcher([fuzzy(), Linear()]).fit(X)
    before, labels = model.score(*new), np.full(600, None)
    rows = recog.worth_labelling(model, X, count)
    labels[rows] = y[rows]
    assert model.fit(X, labels).score(*new) >= before - 0.015
    assert not model.dropped_ and not model.swapped_


def test_corrections_of_its_own_mistakes_do_no_harm():
    model, new = Dispatcher([fuzzy(), GaussianBayes()]), two_classes(3000, 9)
    before, (X, y) = model.fit(two_classes(600, 0)[0]).score(*new), two_classes(3000, 5)
    wrong = np.flatnonzero(model.predict(X) != y)[:10]
    assert model.partial_fit(recog.Table.of(X).take(wrong), y[wrong]).score(*new) >= before - 0.01


def test_a_member_that_alone_can_answer_is_heard():
    X, y = two_classes(900, 0)
    model = Dispatcher([RuleBase("if x > 0 then b\notherwise a"), Linear()]).fit(X, y)
    assert model.score(X | {"z": np.full(900, np.nan)}, y) > 0.9


def test_a_fitted_model_is_cut_off_from_the_objects_it_was_given():
    (X, y), learner = blobs(), Linear()
    model = hybrid(learner=learner).fit(X, few(y, 3))
    before = model.predict_proba(X)
    learner.fit(X, np.roll(y, 1))
    np.testing.assert_equal(model.predict_proba(X), before)


def test_wrapped_knowledge_is_still_knowledge():
    model = Dispatcher({"wrapped": recog.Recognizer(fuzzy()), "learned": Linear()})
    assert model.fit(two_classes(200, 0)[0]).learners_ == ["learned"]


def test_labels_that_look_like_mistakes_are_questioned():
    X, y = two_classes(60, 0)
    numbered = RuleBase("if x > 0 then 1\notherwise 0")
    with pytest.raises(recog.RecogError, match="None or NaN"):
        Dispatcher([numbered, Linear()]).fit(X, [0, 1] + [-1] * 58)
    named = RuleBase("if x > 0 then virginica\notherwise a")
    with pytest.warns(UserWarning, match='Did you mean "virginica"'):
        Dispatcher([named, Linear()]).fit(X, np.where(y == "b", "virginca", "a"))
    with pytest.warns(UserWarning, match='"A" is a class of its own'):
        Dispatcher([fuzzy(), Linear()]).fit(X, ["A", *y[1:]])


def test_true_and_false_match_rules_that_conclude_1_and_0():
    X, y = two_classes(60, 0)
    model = Dispatcher([RuleBase("if x > 0 then 1\notherwise 0"), Linear()]).fit(X, y == "b")
    assert model.classes_.dtype == bool
    assert model.score(X, y == "b") > 0.9


def test_a_feature_fitted_to_labels_does_not_flatter_its_learner():
    X, y = two_classes(400, 0)
    X["noise"] = np.random.default_rng(1).normal(size=(400, 200))
    pool = Dispatcher({"rules": fuzzy(), "learned": (Linear(), "axis")})
    model = recog.Recognizer(pool, {"axis": (recog.FisherProjection(), "noise")}).fit(X, y)
    weights = model.dispatcher.weights_
    assert weights["learned"] < 0.35 * weights["rules"]
