"""Grammars and rows that trip lexers, automata, recursion and floating point."""

import math
import random
import re

import numpy as np
import pytest

from recog import Grammar, LimitError, RecogError


def accepts(text, *rows):
    return Grammar(text).matches(list(rows))[:, 0].tolist()


@pytest.mark.parametrize(
    ("text", "row", "other"),
    [
        ('start: ANY "TATA" ANY\nANY: /[ACGT]+/', "GGTATACC", "TATACC"),
        ('start: /a+/ "a"', "aa", "a"),
        ("start: /a|ab/", "ab", "b"),
        ("start: /[ab]/ /[bc]/", "bb", "cb"),
        ('start: "a" start "a" | "b" start "b" |', "abba", "abab"),
        ('start: "0"~5..40 "2"~5..40 "4"~5..40 "6"~5..40', "00000222224444466666", "0246"),
        ('start: ("A"|"C"|"G"|"T")~3..12', "ACGTACGTACGT", "ACGTACGTACGTA"),
        ("start: " + " ".join(f'"{c}"?' for c in "abcdefghijklmnopqrst"), "adt", "da"),
        ('start: start start | "a"', "aaaaa", ""),
        ('start: a "x"\na: b b |\nb: a | "y"', "yyx", "xy"),
        ('start: "a"*', "", "b"),
        (r'start: /\w\d\s/ "é"i /[^a]/', "ß٣\u00a0É😀", "ß3 éa"),
        ('start: "\\x00" "\\n" "\\\\" "\\"" /./', '\0\n\\"\ud800', '\0\n\\"\n'),
    ],
)
def test_membership_is_plain_derivation(text, row, other):
    assert accepts(text, row, other) == [True, False]
    assert Grammar(text).parse(row).data == "start"


@pytest.mark.parametrize(
    "pattern",
    [r"(?i:a[^b])+c?", r"(a|b\d{2,})*?\.", r"[\W_]\D|\S{,2}", r"(?s).(?x: a b )", r"(?a)\w+"],
)
def test_regular_expressions_agree_with_re(pattern):
    generator = random.Random(0)
    rows = ["".join(generator.choices("aAbBc1._ \né", k=n % 5)) for n in range(3000)]
    grammar = Grammar(f"start: /{pattern}/", ignore_case=False)
    assert grammar.matches(rows)[:, 0].tolist() == [bool(re.fullmatch(pattern, r)) for r in rows]


def test_a_class_whose_dfa_is_too_large_is_answered_by_its_nfa():
    generator, pattern = random.Random(0), "[ab]*a[ab]{20}"
    rows = ["".join(generator.choices("ab", k=generator.randrange(15, 40))) for _ in range(300)]
    assert accepts(f"start: /{pattern}/", *rows) == [bool(re.fullmatch(pattern, r)) for r in rows]


@pytest.mark.parametrize("pattern", ["[ab]{20}ab*", "c[ab]*ac", "ab{2,}a"])
def test_finding_in_a_long_text_agrees_with_re(pattern):
    text = "".join(random.Random(0).choices("abc", [200, 200, 1], k=30_000))
    found = Grammar(f"start: /{pattern}/").find(text)
    assert [match[1:3] for match in found] == [each.span() for each in re.finditer(pattern, text)]


def test_a_context_free_class_is_found_across_windows():
    grammar = Grammar('start: "(" start ")" | "(x)"')
    text = "".join("." * (index % 7) + "((x))" for index in range(3000))
    found = grammar.find(text, max_length=30)
    assert len(found) == 3000 and {text[m.start : m.end] for m in found} == {"((x))"}
    with pytest.raises(LimitError, match="max_length"):
        grammar.find(text)


@pytest.mark.parametrize("text", ['start: "a" start | "a"', 'start: "a" start | "a" | "a" "a"'])
def test_right_recursion_on_5000_symbols(text):
    grammar = Grammar(text, max_edits=1)
    assert grammar.predict(["a" * 5000]).tolist() == ["grammar"]
    assert grammar.parse("a" * 5000).pretty().count("start") >= 4999
    assert grammar.repair("a" * 4990 + "b" + "a" * 9).distance == 1
    assert "matches" in repr(grammar.explain(["a" * 5000])[0])


@pytest.mark.parametrize("symbol", ["x", "é", "😀", "\0"])
@pytest.mark.parametrize("text", ['start: "a"+ "b"', 'start: "a" start "b" | "ab" | "aab"'])
def test_a_symbol_that_is_never_named_is_one_edit_away(text, symbol):
    assert accepts(text, f"a{symbol}b") == [False]
    assert Grammar(text, max_edits=2).distance([f"a{symbol}b"]) == 1


def test_textbook_capitals_get_a_message():
    with pytest.raises(RecogError, match="capitals are terminals"):
        Grammar('S: "a" S "b" | "ab"')


def test_a_dear_substitution_gives_way_to_a_deletion_and_an_insertion():
    assert Grammar('start: "ACGT"', max_edits=5, substitute_cost=5).distance(["AGGT"]) == 2


def test_both_places_are_found_with_one_edit():
    found = Grammar('start: "GATTACA"', max_edits=1).find("GATCACAccccGATTACA")
    assert [match[1:] for match in found] == [(0, 7, 1), (11, 18, 0)]


def test_distances_beyond_a_byte_do_not_overflow():
    for text in ('start: "a"+', 'start: "a" start "a" | "a"'):
        assert Grammar(text, max_edits=math.inf).distance(["b" * 301]) == 301
        assert Grammar(text, max_edits=120).distance(["b" * 301]) == math.inf


@pytest.mark.parametrize("best", [False, True])
@pytest.mark.parametrize(
    ("text", "row", "expected"),
    [
        ('start: "a" start | "b"', "a" * 1999 + "b", 2000 * math.log(0.5)),
        ('start: "a" start "b" | "ab" | "c"', "a" * 1000 + "b" * 1000, 1000 * math.log(1 / 3)),
        ('start: "a" start "a" | "aa"', "a" * 2000, 1000 * math.log(0.5)),
        # The only path is, until the last symbol, far too faint beside another to be scaled.
        (
            'start: (x | y) "."?\nx: "a" x  //! p=0.001\n | "b"\ny: "a" y  //! p=0.999\n | "c"',
            "a" * 1999 + "b",
            1999 * math.log(0.001) + math.log(0.999 / 4),
        ),
    ],
    ids=["regular", "deterministic", "general", "faint"],
)
def test_the_probability_of_2000_symbols(text, row, expected, best):
    assert Grammar(text).log_probability([row], best=best) == pytest.approx(expected)


def test_long_rows_far_from_the_grammar_are_repaired():
    assert Grammar('start: "a"+ "b"+').repair("aab" * 300 + "b" * 900).distance == 299
    ambiguous = Grammar('start: start start | "(" start ")" | "x"')
    assert ambiguous.repair("(x)x" * 60 + "??").distance == 2
    deterministic = Grammar('start: ("(" start ")" | "x")+', max_edits=1)
    assert deterministic.distance(["(x)" * 4000 + ")"]) == 1


def test_rows_of_very_different_lengths_keep_their_order():
    generator = random.Random(0)
    sizes = [generator.choice([0, 1, 5, 40, 300]) for _ in range(9000)] + [30_000, 2]
    rows = ["(" * size + ")" * (size + size % 2) for size in sizes]
    even = np.array(sizes) % 2 == 0
    assert accepts('start: ("(" start ")")?', *rows) == even.tolist()
    assert accepts('start: "(("* "))"*', *rows) == even.tolist()


@pytest.mark.parametrize(
    "text",
    [
        'start: "a"~100001',
        "start: /a{100001}/",
        "start: " + '"a"~0..90000 ' + '"b"~0..90000',
        "start: " + "(" * 3000 + '"a"' + ")" * 3000,
        "start: /" + "(" * 3000 + "a" + ")" * 3000 + "/",
        'start: t{"a"}\nt{x}: x | t{two{x, x}}\ntwo{x, y}: x y',
        "//" + "x" * 16_000_000,
        "start:" + ' "a"' * 1_100_000,
    ],
    ids=lambda text: text[:20],
)
def test_a_grammar_over_a_limit_is_refused(text):
    with pytest.raises(LimitError):
        Grammar(text)


def test_a_row_over_a_limit_is_refused():
    with pytest.raises(LimitError, match="100,000 symbols, but the limit is"):
        Grammar('start: start start | "a"').matches(["a" * 100_000])
    with pytest.raises(LimitError, match="cyclic"):
        Grammar('start: "a"+', cyclic=True).matches(["a" * 100_000])
