"""Reading grammar files: as people type them, with their mistakes, and with their imports."""

import contextlib
import random
import re

import lark
import pytest

import recog
from recog import Grammar, RecogError, SourceError

SAMPLE = """\
//! max_edits = 1
//! otherwise = other
start: rise  //! p=0.75
     | fall

rise: low+ high~1..3 mark?  //! class "up"; where len(low) >= len(high)
// a comment, with a | bar
fall: pair{high, low} [END]

pair{first, second}: first second
low: "a".."c"  //! p=0.4
   | /[xy]/i
high: "H" | "é"  //! exact
mark: DIGIT
END: "//!"
%import common.DIGIT
%ignore " "
"""
ROWS = ["abH", "a X é 7", "Ha//!", "aHH", "zzzz", "Hy"]


def test_the_sample_is_read_as_meant():
    lark.Lark(SAMPLE)
    assert Grammar(SAMPLE).predict(ROWS).tolist() == ["up", "up", "fall", "up", "other", "fall"]


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r").rstrip(),
        lambda text: text.replace("  ", "\t").replace(": ", ":\u00a0"),
        lambda text: re.sub(r"%\w+|(?<=! )\w+|where|len", lambda found: found[0].upper(), text),
        lambda text: re.sub(r'"([^"]*)"', "\u201c\\1\u201d", text),
        lambda text: text.replace("mark", "größe").replace("END", "ÉND"),
        lambda text: text.replace("low+ ", "low+ \\\n   ").replace("p=0.75", "p = 3/4"),
    ],
)
def test_ways_of_typing_make_no_difference(retype):
    expected = Grammar(SAMPLE).evidence(ROWS).support
    assert (Grammar(retype(SAMPLE)).evidence(ROWS).support == expected).all()


@pytest.mark.parametrize(
    ("old", "new", "line", "pointed", "advice"),
    [
        ("mark?", "mrak?", 6, "mrak", 'Did you mean "mark"?'),
        ("max_edits", "max_edit", 1, "max_edit", 'Did you mean "max_edits"?'),
        ("= 1", "= one", 1, "max_edits", "a number"),
        ("//! max_edits = 1", "//! edits = subsitute", 1, "edits", 'mean "substitute"?'),
        ("//! max_edits = 1", "//! exact", 1, "exact", "end of the line of its rule"),
        ("//! max_edits = 1", "//! otherwise = x", 2, "otherwise", "set twice"),
        ("exact", "exakt", 13, "exakt", 'Did you mean "exact"?'),
        ("exact", "p=1", 13, "p=1", "a line of its own"),
        ("exact", "class x", 13, "high", "is not a class"),
        ('"up";', '"up" exact;', 6, "class", 'Put ";" before'),
        ("p=0.4", "p=1.4", 11, "low", "leaves nothing"),
        ("len(high)", "len(hihg)", 6, "where", 'Did you mean "high"?'),
        (">= len(high)", "+ open('x')", 6, "where", "A condition compares lengths"),
        ("%ignore", "%ignroe", 17, "%ignroe", 'Did you mean "%ignore"?'),
        ("common.DIGIT", "common.DIGT", 16, "DIGT", 'Did you mean "DIGIT"?'),
        ("common.DIGIT", ".mine.DIGIT", 16, "mine", "Cannot find mine.lark"),
        ("mark: DIGIT", "mark DIGIT", 14, "DIGIT", "Expected a colon"),
        ("mark: DIGIT", "mark = DIGIT", 14, "=", "with a colon"),
        ("mark: DIGIT", "mark: 'x'", 14, "'", "double quotes"),
        ("mark: DIGIT", 'mark: "x', 14, '"x', "never closed"),
        ("mark: DIGIT", "mark: (DIGIT", 14, "", 'closing ")"'),
        ("mark: DIGIT", "mark: 0+", 14, "0", "put it in quotes"),
        ("mark: DIGIT", "Mark: DIGIT", 14, "Mark", "mixes cases"),
        ("mark: DIGIT", "low: DIGIT", 14, "low", "already defined"),
        ("~1..3", "~3..1", 6, "~", "the smaller first"),
        ("{high, low}", "{high}", 8, "pair", "takes 2 arguments"),
        ("/[xy]/", "/[xy/", 12, "/[xy", "regular expression"),
        ("/[xy]/", "/x(?=y)/", 12, "/x", "lookaround"),
        ("/[xy]/", "/^x/", 12, "/^x", "anchor"),
        ("/[xy]/", r"/(x)\1/", 12, "/(x", "backreference"),
        ('END: "//!"', "END: low", 15, "low", "is a terminal"),
    ],
)
def test_a_mistake_gives_its_line_a_caret_and_advice(old, new, line, pointed, advice):
    with pytest.raises(SourceError) as error:
        Grammar(SAMPLE.replace(old, new), source="x.lark")
    heading, excerpt, caret = str(error.value).split("\n")[:3]
    assert heading.startswith(f"x.lark:{line}: ") and advice in heading
    assert excerpt[caret.index("^") :].startswith(pointed)


def test_all_unknown_names_are_reported_at_once():
    with pytest.raises(SourceError) as error:
        Grammar("start: one two\nthree: four")
    assert len(error.value.problems) == 3


def test_imports_travel_with_the_grammar(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/digits.lark").write_text('BIT: "0" | "1"')
    (tmp_path / "parts/words.lark").write_text(
        "%import .digits.BIT\nword: head tail  //! where len(head) == len(tail)\n"
        'head: "a"+\ntail: BIT+'
    )
    (tmp_path / "main.lark").write_text(
        '%import .parts.words.word -> item\n%extend item: head\nstart: item+\nhead: "h"'
    )
    grammar = recog.load(tmp_path / "main.lark")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    for name in ("copy.lark", "copy.recog"):
        grammar.save(elsewhere / name)
        copy = recog.load(elsewhere / name)
        assert copy.predict(["aa01h", "a01", "h1"]).tolist() == ["main", "reject", "reject"]
    (elsewhere / "parts/digits.lark").write_text('BIT: "2"')
    with pytest.raises(RecogError, match="holds other rules"):
        grammar.save(elsewhere / "again.lark")


def test_a_file_that_imports_itself_is_refused():
    with pytest.raises(RecogError, match="imports itself"):
        Grammar("%import .a.x\nstart: x", imports={"a.lark": "%import .a.y\nx: y"})


def test_saved_text_holds_the_keyword_options():
    options = {"max_edits": 2.5, "edits": ["insert", "substitute"], "otherwise": 'a "b"; c'}
    grammar = Grammar(SAMPLE, pair_costs={("z", "a"): 0.25}, insert_cost=1 / 3, **options)
    copy = Grammar(grammar.to_text())
    assert copy._scorer.options == grammar._scorer.options
    assert (copy.distance(ROWS) == grammar.distance(ROWS)).all()


@pytest.mark.parametrize("seed", range(10))
def test_fuzzed_text_gives_a_result_or_a_recog_error(seed):
    generator = random.Random(seed)
    pieces = re.findall(r"\w+|\s+|.", SAMPLE)
    extras = [
        *pieces,
        *"\\'!?_.-9\0",
        "->",
        "%override ",
        "%extend ",
        "%declare ",
        "start",
        "1e999",
    ]
    loaded = 0
    for _ in range(80):
        mutant = list(pieces)
        for _ in range(generator.randint(1, 2)):
            place = generator.randrange(len(mutant))
            mutant[place : place + generator.randint(0, 3)] = generator.choices(extras, k=1)
        with contextlib.suppress(RecogError):
            grammar = Grammar("".join(mutant), ignore_case=False)
            loaded += 1
            grammar.explain(ROWS[:3])
            grammar.predict([["a", "H"], []])
            grammar.lengths(ROWS[:2])
            grammar.parse(ROWS[0])
    assert loaded


@pytest.mark.parametrize("name", ["X__1", "X__", "X__Y"])
def test_a_name_in_capitals_is_a_terminal_whatever_it_ends_in(name):
    grammar = Grammar(f'start: {name}\n{name}: "a" "b"\n%ignore " "')
    assert grammar.matches([" ab ", "a b"]).ravel().tolist() == [True, False]


@pytest.mark.parametrize("change", ["%override", "%extend"])
@pytest.mark.parametrize("part", ["PAIR", "pair", "OWN"])
def test_a_changed_terminal_reaches_what_it_does_in_lark(change, part, tmp_path):
    (tmp_path / "parts.lark").write_text('BIT: "0"\nPAIR: BIT BIT\npair: BIT BIT')
    (path := tmp_path / "main.lark").write_text(
        f'%import .parts (BIT, PAIR, pair)\n{change} BIT: "x"\nOWN: BIT BIT\nstart: {part} BIT'
    )
    rows, parser, accepted = ["000", "00x", "xx0", "xxx"], lark.Lark.open(path), []
    for row in rows:
        with contextlib.suppress(lark.UnexpectedInput):
            accepted += [row] if parser.parse(row) else []
    matched = recog.load(path).matches(rows).ravel()
    assert [row for row, match in zip(rows, matched, strict=True) if match] == accepted


def test_an_option_of_the_file_cannot_stand_beside_one_class():
    with pytest.raises(SourceError, match='not only to "a"'):
        Grammar('start: a | b\na: "x"+ //! max_edits = 1\nb: "y"+')
    assert Grammar('start: "x"+ //! max_edits = 1').distance(["xy"]) == 1


@pytest.mark.parametrize(
    ("start", "noted"),
    [('"x" -> a | "y" -> b', True), ("A | b", True), ('"x" | "y"', False), ("a | b", False)],
)
def test_check_says_when_named_alternatives_are_one_class(start, noted):
    problems = Grammar(f'start: {start}\nA: "x"\na: "x"\nb: "y"').check()
    assert any("is one class" in problem.message for problem in problems) == noted
