import numpy as np
import pytest
from scipy.spatial.distance import cdist

import recog
from recog import Cascade, Linear, MinimumRisk, RecogError, Recognizer, Rejector
from tests.dispatch.blobs import HIDDEN, blobs, hybrid

X, y = blobs(1500)
NEW, TRUTH = blobs(4000, seed=1)


def test_a_cascade_shows_later_members_only_the_rows_left():
    seen = []

    def doubled(values):
        seen.append(len(values))
        return 2 * np.asarray(values)

    first = recog.RuleBase("if x < 2 then small")
    second = recog.RuleBase("if twice > 10 then large")
    model = Recognizer(Cascade([first, second]), features={"twice": (doubled, "x")})
    decision = model.decide({"x": [0, 1, 3, 9]})
    assert decision.labels.tolist() == ["small", "small", "reject", "large"]
    assert decision.cause.tolist() == ["", "", "no evidence", ""]
    assert seen == [2]


def test_a_cascade_passes_on_what_is_unsure():
    weak = recog.RuleBase("if x < 5 then a with 0.3")
    model = Cascade([weak, recog.RuleBase("if x < 1 then b")], min_confidence=0.5)
    decision = model.decide({"x": [0, 3]})
    assert (decision.labels.tolist(), decision.cause.tolist()) == (
        ["b", "reject"],
        ["", "ambiguous"],
    )


@pytest.mark.parametrize("labels", [y, None], ids=["labelled", "unlabelled"])
def test_the_false_reject_rate_is_the_one_asked_for(labels):
    model = Rejector(hybrid(), false_reject_rate=0.05).fit(X, labels)
    assert 0.035 < np.mean(model.decide(NEW).cause == "unknown") < 0.065
    strangers = NEW | {"a": NEW["a"] - 9}
    assert np.mean(model.decide(strangers).cause == "unknown") > 0.95


def test_novelty_agrees_with_plain_distances():
    known, rows = (np.column_stack([data[name] for name in HIDDEN]) for data in (X, NEW))
    distances = cdist(rows / known.std(axis=0), known / known.std(axis=0))
    nearest = np.sort([distances[:, y == label].min(axis=1) for label in set(y)], axis=0)
    model = Rejector(hybrid(), false_reject_rate=0.05).fit(X, y)
    np.testing.assert_allclose(model.novelty(NEW), nearest[0] ** 2 / nearest[1], rtol=1e-5)


def test_low_confidence_is_ambiguous_and_the_probabilities_remain():
    inner = hybrid().fit(X, y)
    model = Rejector(inner, min_confidence=0.9)
    unsure = inner.decide(NEW).confidence < 0.9
    assert unsure.any()
    np.testing.assert_equal(model.decide(NEW).cause == "ambiguous", unsure)
    np.testing.assert_equal(model.predict_proba(NEW), inner.predict_proba(NEW))


def test_a_rate_that_cannot_be_measured_is_refused():
    with pytest.raises(RecogError, match="needs at least 99 rows"):
        Rejector(hybrid(), false_reject_rate=0.01).fit(*blobs(30))
    with pytest.raises(RecogError, match="numeric columns"):
        Rejector(recog.Grammar('start: "a"+'), false_reject_rate=0.1).fit(["a"] * 30)


def test_least_risk_and_the_cost_of_rejecting():
    inner = Linear().fit({"hint": X["hint"]}, y)
    loss = np.array([[0, 1, 8], [1, 0, 1], [2, 1, 0]])
    risks = inner.predict_proba(NEW) @ loss
    expected = np.where(risks.min(axis=1) > 0.4, "reject", inner.classes_[risks.argmin(axis=1)])
    for given in (loss, {"high": {"mid": 8}, "MID": {"high": 2}}):
        np.testing.assert_equal(MinimumRisk(inner, given, reject_cost=0.4).predict(NEW), expected)
    with pytest.raises(RecogError, match='Did you mean "high"'):
        MinimumRisk(inner, {"hihg": {"low": 2}}).predict(NEW)


def test_minimax_evens_out_the_risks_of_a_rare_and_a_common_class():
    random = np.random.default_rng(0)
    rare = np.arange(6000) % 20 == 0
    rows = random.normal(2 * rare, 1)[:, None]

    def errors(**options):
        model = MinimumRisk(recog.GaussianBayes("pooled"), **options).fit(rows, rare)
        return [np.mean(model.predict(random.normal(2 * c, 1, (5000, 1))) != c) for c in (0, 1)]

    assert max(errors()) > 0.5
    # Two unit normals two apart: the minimax threshold is midway, and each class errs 15.9%.
    assert errors(priors="minimax") == pytest.approx([0.159, 0.159], abs=0.04)
    assert errors(priors=[0.5, 0.5]) == pytest.approx([0.159, 0.159], abs=0.04)


def test_precomputing_features_changes_no_answer():
    strings, labels = ["AAC", "ACC", "GGT", "GTT"] * 5, ["x", "x", "y", "y"] * 5
    features = {"head": (recog.Slice(0, 2), "dna"), "hot": (recog.OneHot(), "head")}
    model = Recognizer(recog.Dispatcher([(Linear(), "hot")]), features=features)
    assert model.columns == ["dna"]
    rest, table = model.precomputed(strings)
    assert list(rest.features) == ["hot"]
    expected = model.fit(strings, labels).predict_proba({"dna": strings})
    np.testing.assert_equal(rest.fit(table, labels).predict_proba(table), expected)


def test_copies_of_a_row_do_not_tighten_the_novelty_threshold():
    twice = {name: np.tile(column, 2) for name, column in X.items()}
    model = Rejector(Linear(), false_reject_rate=0.05).fit(twice, np.tile(y, 2))
    assert 0.03 < model.decide(NEW).rejected.mean() < 0.07


def test_what_needs_rows_is_not_skipped_in_silence():
    fitted = Linear().fit(X, y)
    for model in (
        Rejector(fitted, false_reject_rate=0.1),
        MinimumRisk(fitted, priors={"low": 0.1}),
    ):
        with pytest.raises(RecogError, match="fit"):
            model.predict(NEW)
        assert model.fit(X, y).score(NEW, TRUTH) > 0.85


def test_a_learner_without_columns_is_spared_the_text_that_features_read():
    rows = {"dna": ["AAC", "GGT"] * 3, "size": [1, 2] * 3}
    model = Recognizer(recog.Dispatcher([Linear()]), {"gc": (recog.Share("GC"), "dna")})
    learner = model.fit(rows, ["x", "y"] * 3).dispatcher.members_["1"]
    assert learner.feature_names_in_.tolist() == ["size", "gc"]


def test_a_whole_scene_is_not_mistaken_for_rows():
    rules, scene = recog.RuleBase("if top > 0 then low"), np.pad(np.ones((9, 9)), 20)
    model = Recognizer(rules, segmenter=recog.SceneObjects())
    assert model.predict(model.segment(scene)).tolist() == ["low"]
    with pytest.raises(RecogError, match="segment"):
        model.predict(scene)
