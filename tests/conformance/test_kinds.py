"""What every registered kind must do. Each package lists its cases in tests/<package>/cases*.py."""

import importlib
import pickle
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import check_estimator

import recog
from recog.core.extractor import Extractor, Segmenter
from recog.files.kinds import all_kinds

TESTS = Path(__file__).parent.parent
CASES = [
    (case, case.make())
    for path in sorted(TESTS.rglob("cases*.py"))
    for case in importlib.import_module(
        ".".join(path.relative_to(TESTS.parent).with_suffix("").parts)
    ).CASES
]


def cases(*bases):
    chosen = [
        pytest.param(case, id=type(made).__name__)
        for case, made in CASES
        if isinstance(made, bases or object)
    ]
    return pytest.mark.parametrize("case", chosen)


def fitted(case):
    estimator = case.make()
    X, y = case.data()
    return (estimator.fit(X, y) if hasattr(estimator, "fit") else estimator), X, y


def answers(estimator, X):
    """Everything that an estimator says about X, in a form that assert_equal can compare."""
    if isinstance(estimator, recog.Member):
        decision = estimator.decide(X)
        return [estimator.predict_proba(X), decision.labels, decision.confidence, decision.cause]
    if isinstance(estimator, Extractor | Segmenter):
        table = estimator.extract(X) if isinstance(estimator, Extractor) else estimator.split(X)
        return {name: list(table[name]) for name in table.names}
    return estimator.get_params()


def test_no_kind_is_left_out():
    assert set(all_kinds().values()) == {type(made) for _, made in CASES}


@cases(recog.Member, Extractor)
def test_scikit_learn_checks(case):
    assert all(case.expected_failures.values()), "Each expected failure needs its reason."
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        results = check_estimator(
            case.make(), expected_failed_checks=case.expected_failures, on_fail=None, on_skip=None
        )
    failed = {r["check_name"]: repr(r["exception"]) for r in results if r["status"] == "failed"}
    if case.tied_to_columns:
        refused = [r["check_name"] for r in results if _refused_its_data(r["exception"])]
        failed = {name: error for name, error in failed.items() if name not in refused}
    assert not failed, "\n".join(f"{name}: {error[:400]}" for name, error in failed.items())


def _refused_its_data(error):
    if isinstance(error, recog.RecogError):
        return bool(re.search(r"is expecting \d+ features|shares no class", str(error)))
    return error is not None and _refused_its_data(error.__cause__ or error.__context__)


@cases()
def test_a_clone_fits_to_the_same_answers(case):
    estimator, X, y = fitted(case)
    copy = clone(estimator)
    if hasattr(copy, "fit"):
        copy.fit(X, y)
    np.testing.assert_equal(answers(copy, X), answers(estimator, X))


@cases()
def test_saving_and_loading_change_nothing(case, tmp_path):
    estimator, X, _ = fitted(case)
    estimator.save(tmp_path / "first.recog")
    loaded = recog.load(tmp_path / "first.recog")
    assert type(loaded) is type(estimator)
    np.testing.assert_equal(answers(loaded, X), answers(estimator, X))
    loaded.save(tmp_path / "second.recog")
    assert (tmp_path / "first.recog").read_bytes() == (tmp_path / "second.recog").read_bytes()


@cases()
def test_it_can_be_sent_to_another_process(case):
    estimator, X, _ = fitted(case)
    expected = answers(estimator, X)
    np.testing.assert_equal(answers(pickle.loads(pickle.dumps(estimator)), X), expected)


@cases(recog.Member, Extractor)
def test_columns_bind_by_name(case):
    estimator, X, _ = fitted(case)
    if not isinstance(X, pd.DataFrame) or X.shape[1] < 2 or estimator._reads == "objects":
        pytest.skip("It reads one object a row.")
    shuffled = X[X.columns[::-1]].assign(unrelated="text")
    for got, expected in zip(
        *(np.atleast_1d(_numbers(estimator, x)) for x in (shuffled, X)), strict=True
    ):
        np.testing.assert_allclose(got, expected, atol=1e-12)
    with pytest.raises(recog.RecogError, match="no column"):
        answers(estimator, X.add_prefix("other "))


def _numbers(estimator, X):
    return (
        estimator.predict_proba(X)
        if isinstance(estimator, recog.Member)
        else estimator.transform(X)
    )


@cases(recog.Member)
def test_grid_search_in_a_pipeline(case):
    X, y = case.data()
    estimator = case.make()
    name, value = list(estimator.get_params(deep=False).items())[-1]
    search = GridSearchCV(
        Pipeline([("member", estimator)]), {f"member__{name}": [value]}, cv=2, error_score="raise"
    )
    search.fit(X, y)
    assert search.predict(X).tolist() == estimator.fit(X, y).predict(X).tolist()


@cases(Extractor)
def test_an_extractor_in_a_pipeline_names_its_columns(case):
    X, y = case.data()
    pipeline = Pipeline([("features", case.make())]).fit(X, y)
    assert pipeline.transform(X).shape == (len(y), len(pipeline.get_feature_names_out()))


@cases(recog.Member)
def test_evidence_decisions_and_explanations_agree(case):
    member, X, _ = fitted(case)
    evidence, decision = member.evidence(X), member.decide(X)
    assert evidence.support.shape == (len(decision), len(member.classes_))
    assert evidence.support.min() >= 0 and evidence.support.max() <= 1 + 1e-9
    assert decision.rejected[evidence.abstained].all()
    np.testing.assert_array_equal(member.predict(X), decision.labels)
    np.testing.assert_allclose(member.predict_proba(X).sum(axis=1), 1)
    answered = np.flatnonzero(~decision.rejected)
    chosen = (decision.labels[answered, None] == member.classes_).argmax(axis=1)
    shares = evidence.support[answered, chosen] / np.maximum(evidence.support[answered].sum(1), 1)
    np.testing.assert_allclose(decision.confidence[answered], shares, atol=1e-6)
    reasons = member.explain(X)
    assert [reasons[row].text for row in answered] == list(map(str, decision.labels[answered]))
    np.testing.assert_allclose([reasons[row].value for row in answered], shares, atol=1e-6)
    assert all(reason.children and reason.to_json() for reason in reasons)


@cases(recog.Member)
def test_no_rows_and_one_row(case):
    member, X, _ = fitted(case)
    table = recog.Table.of(X)
    assert len(member.predict(table.take(slice(0)))) == 0
    assert member.predict_proba(table.take(slice(0))).shape == (0, len(member.classes_))
    if not isinstance(member, recog.Postprocessed):
        alone = member.predict_proba(table.take(slice(3, 4)))
        np.testing.assert_allclose(alone, member.predict_proba(table)[3:4], atol=1e-6)
