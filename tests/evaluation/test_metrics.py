import json

import numpy as np
import pytest
from sklearn import metrics

import recog
from tests.dispatch.blobs import CLASSES, blobs, hybrid, rules

X, y = blobs()
MODEL = recog.Rejector(recog.Linear().fit({"hint": X["hint"]}, y), min_confidence=0.6)
SCORES = recog.evaluate(MODEL, X, y)


def test_the_measures_agree_with_scikit_learn():
    predicted, probabilities = MODEL.predict(X), MODEL.predict_proba(X)
    expected = metrics.confusion_matrix(y, predicted, labels=[*CLASSES, "reject"])[:3]
    np.testing.assert_equal(SCORES.confusion, expected)
    assert SCORES.accuracy == metrics.accuracy_score(y, predicted) == MODEL.score(X, y)
    assert SCORES.rejection > 0
    assert SCORES.accuracy + SCORES.error + SCORES.rejection == pytest.approx(1)
    for code, own in enumerate(SCORES.by_class()):
        truth = y == own["class"]
        assert own["auc"] == pytest.approx(metrics.roc_auc_score(truth, probabilities[:, code]))
        assert own["precision"] == metrics.precision_score(truth, predicted == own["class"])


def test_error_against_rejection_is_what_a_rejector_gives():
    for threshold, rejected, error in np.transpose(SCORES.error_against_rejection())[::60]:
        scores = recog.evaluate(recog.Rejector(MODEL, min_confidence=threshold), X, y)
        assert scores.rejection == pytest.approx(rejected)
        assert scores.error / (1 - scores.rejection) == pytest.approx(error)


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    sure = recog.RuleBase("if x > 0 then a with 0.9")
    scores = recog.evaluate(sure, {"x": [1, 1, 1, 1, 0]}, ["a", "a", "a", "b", "b"])
    assert scores.calibration_error == pytest.approx(0.15)
    assert json.loads(scores.to_json())["confusion"] == [[3, 0, 0], [1, 0, 1]]
    assert "(rejected)" in str(scores)


def test_cross_validation_never_scores_a_row_that_it_fitted():
    noise = {"noise": np.repeat(X["noise"][:150], 4)}
    labels, groups = np.repeat(y[:150], 4), np.repeat(np.arange(150), 4)
    fitted = recog.KNearestNeighbors(1).fit(noise, labels)
    assert recog.cross_validate(fitted, noise, labels).accuracy > 0.9
    assert recog.cross_validate(fitted, noise, labels, groups=groups).accuracy < 0.5


def test_explanations_come_from_the_model_that_decided():
    scores = recog.cross_validate(hybrid(), X, y, folds=3)
    reasons = scores.explain(np.array([7, 2, 300]))
    assert [reason.value for reason in reasons] == pytest.approx(scores.confidence[[7, 2, 300]])


def test_the_learning_curve_sets_the_model_beside_its_parts():
    curve = recog.learning_curve(hybrid(), X, y, sizes=(0, 2, 1000, None), folds=2)
    assert curve.sizes == [0, 2, None]
    assert curve.accuracy["knowledge alone"] == pytest.approx([rules().score(X, y)] * 3)
    assert curve.accuracy["learned alone"][0] is None
    assert curve.accuracy["whole model"][0] > curve.accuracy["knowledge alone"][0]


def test_true_and_false_are_classes_like_any_others():
    scores = recog.cross_validate(recog.Rejector(recog.Linear(), 0.95), X, y == "low")
    assert scores.rejection > 0
    assert scores.accuracy > 0.8


def test_post_processing_sees_the_neighbours_of_the_rows_that_are_scored():
    truth = np.repeat(np.arange(20) % 2, 20)
    rows = {"x": np.random.default_rng(0).normal(2 * truth - 1)}
    rule = recog.RuleBase("if x > 0 then 1\notherwise 0")
    model = recog.Recognizer(rule, post={"smooth": recog.SmoothSequence(3)})
    assert recog.cross_validate(model, rows, truth).accuracy == model.score(rows, truth)
