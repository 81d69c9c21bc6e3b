from itertools import product

import lark
import numpy as np
import pytest

import recog
from recog import GrammarLearner

RECIPES = [
    {"k": 2, "smooth": False},
    {"k": 3, "smooth": True},
    {"resolution": 1.1},
    {"method": "positional"},
]


def random_rows(rng, alphabet, count, shortest=1, longest=7):
    sizes = rng.integers(shortest, longest + 1, count)
    return ["".join(rng.choice(list(alphabet), size)) for size in sizes]


def stretches(row, k):
    padded = "^" * (k - 1) + row + "$"
    return {padded[start : start + k] for start in range(len(padded) - k + 1)}


@pytest.mark.parametrize("k", [1, 2, 3, 4])
def test_the_strict_language_is_exactly_the_k_testable_one(k):
    rows = random_rows(np.random.default_rng(k), "abc", 4)
    allowed = set().union(*(stretches(row, k) for row in rows))
    every = ["".join(row) for size in range(1, 7) for row in product("abcd", repeat=size)]
    grammar = GrammarLearner(k=k, smooth=False).fit(rows, ["x"] * 4).grammar_
    assert grammar.matches(every)[:, 0].tolist() == [stretches(row, k) <= allowed for row in every]


def test_weights_are_frequencies_and_priors():
    learner = GrammarLearner(k=2, smooth=False).fit(["ab", "aa", "ab"], list("xxy"), [3, 1, 12])
    # In x, "a" is followed by "b" 3 times, by "a" once and by the end once.
    np.testing.assert_allclose(np.exp(learner.grammar_.log_probability(["ab"])), [[0.6, 1]])
    np.testing.assert_allclose(learner.predict_proba(["ab"]), [[1 / 6, 5 / 6]])


def test_a_repetitive_language_gets_a_small_strict_grammar():
    rows = ["ab" * n for n in range(1, 13)] + ["abb" * n for n in range(1, 13)]
    learner = GrammarLearner().fit(rows, ["two"] * 12 + ["three"] * 12)
    assert learner.options_["method"] == "k_testable"
    assert learner.predict(["ab" * 50, "abb" * 50, "aab"]).tolist() == ["two", "three", "reject"]


def test_classes_that_differ_only_in_a_long_context_are_told_apart():
    rng = np.random.default_rng(0)

    def row(parity):
        bits = rng.integers(2, size=3).tolist()
        for _ in range(rng.integers(20, 40)):
            bits.append(int(sum(bits[-3:]) + parity + (rng.random() < 0.2)) % 2)
        return "".join(map(str, bits))

    labels = np.arange(160) % 2
    rows = list(map(row, labels))
    assert GrammarLearner().fit(rows[:100], labels[:100]).score(rows[100:], labels[100:]) > 0.9


def test_a_motif_that_differs_in_its_place_gets_a_positional_grammar():
    rng = np.random.default_rng(0)
    labels = np.arange(160) % 2
    noise = random_rows(rng, "ACGT", 160, 24, 24)
    rows = [
        row[: 6 + 10 * y] + "TATA" + row[6 + 10 * y :] for row, y in zip(noise, labels, strict=True)
    ]
    learner = GrammarLearner().fit(rows[:100], labels[:100])
    assert learner.options_["method"] == "positional"
    assert learner.score(rows[100:], labels[100:]) > 0.9


def test_stages_of_any_duration_get_a_profile():
    rng = np.random.default_rng(0)
    labels = np.arange(120) % 2
    stages = [("ab", "cd", "ab", "ef", "ab"), ("ab", "ef", "ab", "cd", "ab")]
    rows = ["".join(random_rows(rng, stage, 1, 8, 20)[0] for stage in stages[y]) for y in labels]
    learner = GrammarLearner().fit(rows[:60], labels[:60])
    assert learner.options_["method"] == "profile"
    assert learner.score(rows[60:], labels[60:]) > 0.95


def test_a_positional_grammar_counts_each_place_and_takes_other_lengths():
    learner = GrammarLearner("positional").fit(["ab"] * 75 + ["bb"] * 25, ["x"] * 100)
    chances = np.exp(learner.grammar_.log_probability(["ab", "bb", "a", "abbb"]))[:, 0]
    np.testing.assert_allclose(chances[:2], [0.75, 0.25], atol=0.01)
    assert (chances[2:] > 0).all()


@pytest.mark.parametrize("options", RECIPES)
def test_the_file_loads_back_with_the_same_answers_and_in_lark(options, tmp_path):
    rng = np.random.default_rng(0)
    rows = random_rows(rng, 'a"\\/ \n#é\u201d😀', 40)
    labels = rng.choice(["start", 'a"b; p=1', "Été", "A B", "ab", "10", "9"], 40)
    learner = GrammarLearner(**options).fit(rows, labels)
    learner.grammar_.save(tmp_path / "learned.lark")
    loaded = recog.load(tmp_path / "learned.lark")
    assert (
        loaded.evidence(rows).over(learner.classes_).tolist()
        == learner.evidence(rows).support.tolist()
    )
    assert not learner.decide(rows).rejected.any()
    assert lark.Lark(loaded.text).parse(rows[0]).data == "start"


@pytest.mark.parametrize("options", RECIPES)
def test_tokens_come_as_lists_or_with_a_separator(options):
    rows, labels = ["go left left", "go left", "stop now", "stop stop now"], [7, 7, 10, 10]
    split = GrammarLearner(**options, separator=" ").fit(rows, labels)
    listed = GrammarLearner(**options).fit([row.split() for row in rows], labels)
    assert split.predict(rows).tolist() == labels
    np.testing.assert_allclose(
        split.predict_proba(rows), listed.predict_proba([r.split() for r in rows])
    )


@pytest.mark.parametrize("options", RECIPES[1:])
@pytest.mark.parametrize("form", [str, list])
def test_a_symbol_never_seen_does_not_sink_a_row(options, form):
    learner = GrammarLearner(**options).fit(list(map(form, ["aaaa", "aaab", "bbbb"])), list("xxy"))
    new = ["aa?a", "bb?b"] if form is str else [["a", "a", "new", "a"], ["b", "b", "new", "b"]]
    assert learner.predict(new).tolist() == ["x", "y"]


def test_one_example_a_class_and_missing_rows():
    learner = GrammarLearner().fit(["aab", "bba", "", None, "ab"], ["x", "y", "x", "z", None])
    assert learner.predict(["aaab", "bbba", ""]).tolist() == ["x", "y", "reject"]


def test_a_profile_takes_rows_of_very_different_lengths():
    rows = ["a", "ab" * 20, "ab" * 400, "c" * 5]
    learner = GrammarLearner(resolution=0.1).fit(rows, list("xxxy"))
    assert np.isfinite(learner.grammar_.log_probability(rows[:3])[:, 0]).all()


@pytest.mark.parametrize(
    ("options", "rows", "message"),
    [
        ({"method": "markov"}, ["a"], "method must be one of"),
        ({"k": 0}, ["a"], "k must be"),
        ({"resolution": 0}, ["a"], "resolution must be"),
        ({}, [""], "every labelled row is empty"),
        ({}, [["a", None]], "token is empty"),
        ({"method": "profile"}, ["a" * 10_001], "at most 10,000"),
    ],
)
def test_mistakes_are_named_and_leave_it_unfitted(options, rows, message):
    learner = GrammarLearner(**options)
    with pytest.raises(recog.RecogError, match=message):
        learner.fit(rows, ["x"])
    with pytest.raises(recog.NotFittedError):
        learner.predict(["a"])


def test_one_row_too_long_for_a_profile_gets_another_grammar():
    assert GrammarLearner().fit(["ab" * 6000], ["x"]).predict(["abab"]).tolist() == ["x"]


def test_a_list_of_one_token_is_not_a_string():
    learner = GrammarLearner(k=1, smooth=False).fit([["go"], ["stop"]], ["x", "y"])
    assert learner.predict([["stop", "stop"]]).tolist() == ["y"]


@pytest.mark.parametrize("separator", [None, " "])
def test_a_missing_row_is_rejected_by_a_smoothed_grammar(separator):
    learner = GrammarLearner(k=2, smooth=True, separator=separator).fit(["a b", "c d"], ["x", "y"])
    assert learner.predict(["", None, "c d"]).tolist() == ["reject", "reject", "y"]
    assert "the row is empty" in str(learner.explain([None])[0])
