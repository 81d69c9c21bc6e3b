import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import recog
from recog import scale
from recog.scale import calls
from recog.scale.workers import Workers, needs_all_rows

RULES = "if x < 0.3 then a\nif x > 0.5 then bb"


@pytest.fixture
def always_worth_it(monkeypatch):
    monkeypatch.setattr(calls, "_PIECE_SECONDS", 0)


@pytest.mark.usefixtures("always_worth_it")
def test_threads_give_the_plain_answers():
    model, X = recog.RuleBase(RULES), {"x": np.sort(np.random.default_rng(0).random(5000))}
    assert_array_equal(scale.predict(model, X, n_jobs=3), model.predict(X))
    assert_allclose(scale.predict_proba(model, X, n_jobs=3), model.predict_proba(X))
    assert_array_equal(scale.decide(model, X, n_jobs=3).cause, model.decide(X).cause)


@pytest.mark.usefixtures("always_worth_it")
def test_an_error_counts_rows_from_the_start():
    model = recog.FuzzyCMeans(2).fit([[0.0], [1.0], [5.0]])
    X = np.zeros((5000, 1))
    X[4321] = np.inf
    with pytest.raises(recog.RecogError, match="row 4321"):
        scale.predict(model, X, n_jobs=2)


def test_results_keep_their_order_and_few_pieces_are_drawn_ahead():
    drawn = []
    pieces = (drawn.append(piece) or piece for piece in range(100))
    results = Workers(2).map(lambda piece: (piece, threading.get_ident()), pieces)
    first, thread = next(results)
    assert (first, len(drawn)) == (0, 3)
    assert thread != threading.get_ident()
    assert [piece for piece, _ in results] == list(range(1, 100))


@pytest.mark.parametrize("n_jobs", [0, 1.5, 10**6])
def test_a_bad_number_of_threads(n_jobs):
    with pytest.raises(recog.RecogError, match="n_jobs"):
        scale.predict(recog.RuleBase(RULES), {"x": [0.1]}, n_jobs=n_jobs)


@pytest.mark.usefixtures("always_worth_it")
def test_a_model_that_reads_neighbouring_rows_is_never_split():
    sizes = []

    class Counting:
        def revise(self, evidence, rows):
            sizes.append(len(rows))
            return evidence

    smoothed = recog.Recognizer(recog.RuleBase(RULES), post={"count": Counting()})
    nested = recog.Dispatcher({"inner": recog.Rejector(smoothed)})
    assert not needs_all_rows(recog.Dispatcher({"inner": recog.RuleBase(RULES)}))
    scale.predict(nested, {"x": np.zeros(5000)}, n_jobs=2)
    assert sizes == [5000]
