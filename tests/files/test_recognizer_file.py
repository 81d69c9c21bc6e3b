import numpy as np
import pytest

import recog
from recog import RecogError
from tests.dispatch.blobs import HIDDEN, blobs, hybrid, rules

X, y = blobs()
TOML = """format = 1

[members.rules]
file = "hint.rules"

[members.learned]
kind = "linear"
columns = ["a", "b", "c"]
max_iter = 50

[dispatch]
combine = "product"

[risk]
loss = { high = { low = 5 } }

[reject]
min_confidence = 0.9
"""


@pytest.fixture
def load(tmp_path):
    rules().save(tmp_path / "hint.rules")

    def loaded(text):
        (tmp_path / "r.toml").write_text(text, encoding="utf-8")
        return recog.load(tmp_path / "r.toml")

    return loaded


def test_a_file_means_what_the_same_python_means(load):
    pool = hybrid(learner=recog.Linear(max_iter=50), combine="product")
    same = recog.Rejector(recog.MinimumRisk(pool, loss={"high": {"low": 5}}), min_confidence=0.9)
    np.testing.assert_equal(load(TOML).fit(X, y).predict(X), same.fit(X, y).predict(X))
    assert load("\ufeff" + TOML.replace("\n", "\r\n")).columns == ["hint", *HIDDEN]


@pytest.mark.parametrize(
    ("old", "new", "line", "marked", "message"),
    [
        ('"linear"', '"liner"', 7, '"liner"', 'Did you mean "linear"'),
        ("kind =", "knid =", 7, "knid", 'Did you mean "kind"'),
        ("max_iter", "max_itr", 9, "max_itr", 'Did you mean "max_iter"'),
        ("= 50", '= "many"', 9, '"many"', "Expected `int`"),
        ('"hint.rules"', '"hnt.rules"', 4, '"hnt', 'Did you mean "hint.rules"'),
        ("[reject]", "[rejet]", 17, "rejet", 'Did you mean "reject"'),
        ('"product"', "product", 12, "product", "straight quotes"),
        ('"product"', '"prodcut"', 12, '"prodcut"', 'Did you mean "product"'),
        ("0.9", "90", 18, "90", "at most 1"),
        ("format = 1", "format = 2", 1, "2", "upgrade recog"),
        ('"hint.rules"', '"r.toml"', 4, '"r.toml"', "uses itself"),
    ],
)
def test_a_typo_gives_its_line_a_caret_and_a_suggestion(load, old, new, line, marked, message):
    with pytest.raises(recog.SourceError, match=message) as caught:
        load(TOML.replace(old, new))
    first, excerpt, caret = str(caught.value).splitlines()
    assert first.startswith(f"r.toml:{line}:")
    assert excerpt[caret.index("^") :].startswith(marked)


def test_all_mistakes_are_reported_at_once(load):
    with pytest.raises(recog.SourceError) as caught:
        load(TOML.replace("max_iter", "x").replace("min_confidence", "y"))
    assert [problem.location.line for problem in caught.value.problems] == [9, 18]


def test_a_saved_model_is_a_member_that_stays_fitted(load, tmp_path):
    recog.Linear().fit({name: X[name] for name in HIDDEN}, y).save(tmp_path / "old.recog")
    model = load('[members.old]\nfile = "old.recog"')
    shifted = np.roll(y, 1)
    assert recog.cross_validate(model, X, shifted).accuracy < 0.1


def test_a_bundled_file_can_be_a_member(load):
    assert "setosa" in load('[members.iris]\nfile = "recog:iris.rules"').classes_
    with pytest.raises(RecogError, match=r'Did you mean "recog:iris\.rules"'):
        recog.load("recog:irs.rules")


def test_any_edit_gives_a_model_or_a_recog_error(load):
    random = np.random.default_rng(0)
    pieces = ['"', "[", "]", "=", ".", "\n", "1", "true", "{}", "[]", '"linear"', "kind", "file"]
    loaded = 0
    for start in random.integers(0, len(TOML), 400):
        text = TOML[:start] + random.choice(pieces) + TOML[start + random.integers(0, 12) :]
        try:
            loaded += len(load(text).predict(X)) == len(y)
        except RecogError:
            continue
    assert loaded


def test_an_option_that_is_an_estimator_is_an_inline_table(load):
    model = load('[members.tuned]\nkind = "rule_tuner"\nrules = { file = "hint.rules" }')
    assert model.fit(X, y).score(X, y) >= rules().score(X, y)
