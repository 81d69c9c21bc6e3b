from collections import Counter
from itertools import groupby

import numpy as np
import pandas as pd
import pytest

import recog
from recog import Collapse, Counts, NGrams, OneHot, Runs, Share, Slice

ENDS = [None, 0, 2, 5, 40, -1, -3, -40]


@pytest.fixture(params=["equal", "ragged", "unicode", "tokens", "equal tokens"])
def rows(request):
    rng = np.random.default_rng(1)
    alphabet = {"unicode": ["a", "b", "é", "😀", "\0"]}.get(request.param, ["a", "b", "c"])
    alphabet = [*alphabet, "long"] if "tokens" in request.param else alphabet
    lengths = [7] * 40 if "equal" in request.param else [0, *rng.integers(0, 12, 38), 0]
    lists = [[alphabet[at] for at in rng.integers(len(alphabet), size=size)] for size in lengths]
    return lists if "tokens" in request.param else list(map("".join, lists))


def grams(row, size):
    return [tuple(row[at : at + size]) for at in range(len(row) - size + 1)]


def test_one_hot_marks_what_fit_saw(rows):
    model = OneHot().fit(rows[:8])
    seen = sorted({pair for row in rows[:8] for pair in enumerate(row)})
    assert model.output_names() == tuple(f"{at}={symbol}" for at, symbol in seen)
    expected = [[pair in enumerate(row) for pair in seen] for row in rows]
    assert model.extract(rows).matrix(None).dtype == np.uint8
    assert np.array_equal(model.transform(rows), expected)


def test_one_hot_reads_category_columns_by_name():
    frame = pd.DataFrame({"colour": ["red", " green", None], "doors": [2, 4, 2]})
    model = OneHot().fit(frame)
    assert model.output_names() == ("colour=green", "colour=red", "doors=2", "doors=4")
    new = {"doors": [4.0, 3.0], "colour": ["green", "blue"]}
    assert model.transform(new).tolist() == [[1, 0, 0, 1], [0, 0, 0, 0]]


def test_one_hot_with_more_categories_than_a_byte_holds():
    words = [f"w{number:03}" for number in range(300)]
    assert np.array_equal(OneHot(categories=True).fit_transform(words), np.eye(300))


def test_slice_and_share_follow_python(rows):
    for start in ENDS:
        for stop in ENDS:
            parts = [row[start:stop] for row in rows]
            assert Slice(start, stop).extract(rows)["slice"] == parts
            shares = [
                np.mean([s in ("a", "b") for s in part]) if part else np.nan for part in parts
            ]
            np.testing.assert_allclose(Share(["a", "b"], start, stop).transform(rows)[:, 0], shares)


@pytest.mark.parametrize("sizes", [[1], [2, 3], [1, 7], [11]])
@pytest.mark.parametrize("relative", [False, True])
def test_ngrams_agree_with_counting(rows, sizes, relative):
    model = NGrams(sizes, max_features=20, relative=relative).fit([*rows[:20], rows[1] * 11])
    expected = [
        [
            grams(row, len(gram)).count(tuple(gram))
            / (max(1, len(row) - len(gram) + 1) if relative else 1)
            for gram in model.grams_
        ]
        for row in rows
    ]
    np.testing.assert_allclose(model.transform(rows), expected)


def test_ngrams_keep_the_most_frequent(rows):
    counts = Counter(gram for row in rows for size in (1, 2) for gram in grams(row, size))
    kept = NGrams([1, 2], max_features=6).fit(rows).grams_
    assert sorted(counts[tuple(gram)] for gram in kept) == sorted(counts.values())[-6:]


def test_counts_include_overlaps(rows):
    joint = "" if isinstance(rows[0], str) else " "
    motifs = [("a",), ("a", "a"), ("a", "b", "a"), ("z",)]
    expected = [[*(grams(row, len(m)).count(m) for m in motifs), len(row)] for row in rows]
    assert Counts(list(map(joint.join, motifs))).transform(rows).tolist() == expected


@pytest.mark.parametrize("symbols", [None, ["a", "b"], ["z"]])
def test_runs_agree_with_groupby(rows, symbols):
    key = symbols.__contains__ if symbols else None
    runs = [[len(list(run)) for wanted, run in groupby(row, key) if wanted] for row in rows]
    expected = [[len(run), max(run, default=0), np.mean(run or [0])] for run in runs]
    np.testing.assert_allclose(Runs(symbols).transform(rows), expected)


@pytest.mark.parametrize("min_run", [1, 2])
def test_collapse_agrees_with_groupby(rows, min_run):
    kept = [[symbol for symbol, run in groupby(row) if len(list(run)) >= min_run] for row in rows]
    expected = [[symbol for symbol, _ in groupby(row)] for row in kept]
    assert list(map(list, Collapse(min_run).extract(rows)["collapsed"])) == expected


def test_counts_past_a_byte():
    assert Counts(["a"]).transform(["a" * 256, "a" * 70_000, "b"])[:, 0].tolist() == [
        256,
        70_000,
        0,
    ]


@pytest.mark.parametrize(
    "model", [OneHot(), Slice(1), Share("a"), NGrams(), Counts(["ab"]), Runs(), Collapse()]
)
def test_no_rows_and_missing_cells(model):
    model.fit(["ab", "ba"])
    assert len(model.extract([])) == 0
    np.testing.assert_equal(model.transform([None, np.nan]), model.transform(["", ""]))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Slice(1.5), "start must be a whole number"),
        (Share(""), "symbols must be text or a list"),
        (Share(["ab"]), "not one character"),
        (NGrams(0), "n must be a whole number"),
        (NGrams(5), "no row has 5 symbols"),
        (Counts([""]), "motifs must be text"),
        (OneHot(length=0), "length must be"),
    ],
)
def test_bad_options_are_named(model, message):
    with pytest.raises(recog.RecogError, match=message):
        model.fit_transform(["ab"])


def test_limits():
    with pytest.raises(recog.LimitError, match="columns"):
        OneHot().fit(["a" * 200_001])
    with pytest.raises(recog.LimitError, match="GB"):
        OneHot().fit(["a" * 50_000]).extract(["a"] * 100_000)


@pytest.mark.parametrize("model", [OneHot(), NGrams(1)])
def test_a_list_of_one_token_is_not_a_string(model):
    assert model.fit([["go"], ["stop"]]).transform([["stop"]]).tolist() == [[0, 1]]


def test_one_hot_spells_categories_as_rules_do():
    model = OneHot(categories=True).fit(["caf\u00e9", "tea"])
    assert model.transform([" cafe\u0301"]).tolist() == [[1, 0]]


@pytest.mark.parametrize("kind", [OneHot, NGrams])
@pytest.mark.parametrize("rows", [["ACGZ", "T[@A"], ["acgz", "t{`a"], ["ACGZ", "TT→A"]])
def test_what_was_learned_in_one_case_reads_the_other(kind, rows):
    model = kind().fit(rows)
    swapped = [row.swapcase() for row in rows]
    np.testing.assert_array_equal(model.transform(swapped), model.transform(rows))


def test_case_matters_where_both_were_learned():
    assert NGrams(1).fit(["uUd"]).transform(["UUD"]).tolist() == [[2, 0, 0]]


@pytest.mark.parametrize("split", [str, list])
@pytest.mark.parametrize("clean", [["CTTAG", "", "AACTß"], ["CTTAG", "AÉÉCT"], ["CCTA"]])
@pytest.mark.parametrize(
    "make",
    [
        lambda **case: Share(["c", "T"], 1, **case),
        lambda **case: Counts(["T", "É"], **case),
        lambda **case: Runs(["C", "T"], **case),
        lambda **case: Runs(**case),
        lambda **case: Collapse(**case),
        lambda **case: Slice(1, 5, **case),
    ],
)
def test_ignore_case_gives_the_clean_result(make, clean, split):
    mixed = [split(row[:2] + row[2:].lower()) for row in clean]
    model = make(ignore_case=True)
    strict = Share("CT", 1) if isinstance(model, Share) and split is str else make(ignore_case=True)
    ours, expected = model.extract(mixed), strict.extract(list(map(split, clean)))
    for name in ours.names:
        np.testing.assert_equal(ours[name], expected[name])


@pytest.mark.parametrize("rows", [["CT", "ctta"], ["éct"], [["c", "t"]]])
@pytest.mark.parametrize("kind", [Share, Counts, Runs])
def test_a_slip_of_case_is_an_error_until_the_option_is_set(kind, rows):
    with pytest.raises(recog.RecogError, match="ignore_case"):
        kind(["C", "T"]).transform(rows)
    assert kind(["C", "T"], ignore_case=False).transform(rows)[-1, 0] == 0
    assert kind(["C", "T"], ignore_case=True).transform(rows)[-1, 0] > 0


def test_case_that_is_meant_or_harmless_is_no_slip():
    assert Counts(["u", "U"]).transform(["uuU"]).tolist() == [[2, 1, 3]]
    assert Counts(["the"]).transform(["Tom the cat"]).tolist() == [[1, 11]]


def test_tokens_and_categories_are_read_in_the_one_case_that_was_learned():
    assert OneHot(categories=True).fit(["AG", "GT"]).transform(["gt"]).tolist() == [[0, 1]]
    assert NGrams(1).fit([["go", "stop"]]).transform([["Go", "GO", "go"]]).tolist() == [[3, 0]]
