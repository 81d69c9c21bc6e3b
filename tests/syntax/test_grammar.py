"""The grammar as a classifier: evidence, options, tokens, checks, and fitted weights."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import lark
import numpy as np
import pandas as pd
import pytest

import recog
from recog import Grammar, RecogError

HILLS = 'start: hill | dale\nhill: "u"+ "d"+\ndale: "d"+ "u"+\n'
COINS = """
start: fair  //! p=0.8
     | bent
fair: ("h" | "t")+
bent: toss+
toss: "h"  //! p=0.9
    | "t"
"""


def test_support_falls_with_distance_and_ends_at_max_edits():
    evidence = Grammar(HILLS, max_edits=1).evidence(["uudd", "uuxdd", "xxx"])
    assert evidence.support == pytest.approx(np.array([[0, 1], [0, math.exp(-1)], [0, 0]]))
    assert evidence.abstained.tolist() == [False, False, True]


def test_keywords_win_over_the_file_and_set_params_recompiles():
    grammar = Grammar("//! max_edits = 2\n" + HILLS, max_edits=0)
    assert grammar.predict(["uuxdd"]) == "reject"
    assert grammar.set_params(max_edits=None).predict(["uuxdd"]) == "hill"


def test_otherwise_takes_rows_out_of_reach_but_not_missing_ones():
    grammar = Grammar(HILLS, otherwise="flat", max_edits=2)
    rows = ["uudd", "xxxx", "", None, math.nan]
    assert grammar.predict(rows).tolist() == ["hill", "flat", "reject", "reject", "reject"]
    assert grammar.matches(rows[:3]).tolist() == [[0, 0, 1], [0, 1, 0], [0, 0, 0]]
    assert Grammar(HILLS, otherwise="DALE").predict(["x"]) == "dale"


def test_two_rules_may_share_a_class_and_labels_take_the_type_of_the_data():
    text = 'start: a | b | c\na: "a"  //! class 10\nb: "b"  //! class "10"\nc: "c"  //! class 9'
    grammar = Grammar(text).fit(["a", "c"], [10, 9])
    assert grammar.predict(["a", "b", "c", "x"]).tolist() == [10, 10, 9, -1]
    assert grammar.repair("bx").label == grammar.find("xb")[0].label == 10


def test_weights_give_posteriors_with_priors():
    fair, bent = 0.8 * 0.5**3, 0.2 * 0.9**3
    expected = np.array([[bent, fair]]) / (fair + bent)
    assert Grammar(COINS).predict_proba(["hhh"]) == pytest.approx(expected)
    assert Grammar(COINS).predict(["hxh"]) == "reject"
    assert Grammar(COINS, max_edits=1).evidence(["hxh"]).support == pytest.approx(math.exp(-1))


@pytest.mark.parametrize(
    "rows",
    [
        ("ud", "du", None),
        np.array(["ud", "du", ""]),
        np.array([b"ud", b"du", b""]),
        np.array([["ud"], ["du"], [None]], dtype=object),
        pd.Series(["ud", "du", None], dtype="string"),
        pd.DataFrame({"slopes": ["ud", "du", None]}),
        [["u", "d"], ("d", "u"), None],
        np.array([["u", "d"], ["d", "u"], ["u", "u"]]),
    ],
)
def test_rows_come_in_any_container(rows):
    assert Grammar(HILLS).predict(rows).tolist() == ["hill", "dale", "reject"]


@pytest.mark.parametrize("rows", [["ud", ["u"]], [["u"], "ud"], [[["u"]], [["d"]]], ["u", {"d"}]])
def test_rows_of_mixed_kinds_are_refused(rows):
    with pytest.raises(RecogError):
        Grammar(HILLS).predict(rows)


def test_no_rows_give_no_answers():
    grammar = Grammar(COINS)
    assert grammar.matches([]).shape == grammar.log_probability([]).shape == (0, 2)
    assert grammar.explain([]) == grammar.find("") == list(grammar.predict([])) == []


def test_a_literal_or_a_pattern_is_one_token():
    text = 'start: "move" NUMBER (/k?m/ | "miles"i)\n%import common.NUMBER'
    rows = [["move", 12, "km"], ["move", "1.5", "MILES"], ["move", "1", "2", "m"], list("move1m")]
    assert Grammar(text).matches(rows)[:, 0].tolist() == [True, True, False, False]
    assert Grammar(text).repair(["move", "far", "km"]).text == ["move", "0", "km"]
    assert Grammar(text).parse(rows[0]).children == ["12", "km"]
    spaced = Grammar(text, separator=" ")
    assert spaced.matches(["move  12\tkm", *spaced.sample(n=5)]).all()
    assert spaced.find_all(["now move 3 m please"])["text"].tolist() == ["move 3 m"]


def test_more_than_256_kinds_of_symbol():
    symbols = [chr(0x4E00 + index) for index in range(400)]
    pairs = " | ".join(f'"{one}{other}"' for one, other in zip(symbols, symbols[::-1], strict=True))
    rows = [symbols[7] + symbols[-8], symbols[7] * 2] * 6000
    assert Grammar(f"start: ({pairs})+").matches(rows)[:, 0].tolist() == [True, False] * 6000


@pytest.mark.parametrize("text", ['start: "GT" /[A-Z]/+', 'start: "GT"  //! p=1\n | "GTA" //! p=1'])
def test_rows_in_the_wrong_case_are_reported(text):
    with pytest.raises(RecogError, match=r'begins "gta".*ignore_case'):
        Grammar(text, otherwise="N").predict(["GTA", "gta"])
    with pytest.warns(UserWarning, match="ignore_case"):
        assert not Grammar(text).matches(["gta"]).any()
    with pytest.warns(UserWarning, match="ignore_case"):
        assert not Grammar(text).find("gta")
    assert Grammar(text, ignore_case=False).predict(["gta"]) == "reject"
    folded = Grammar(text, ignore_case=True)
    assert folded.log_probability(["gTa"]) == pytest.approx(Grammar(text).log_probability(["GTA"]))


def test_a_closed_contour_may_start_anywhere():
    rows = ["0022", "2002", "2200", "0202", "20x02", ""]
    grammar, straight = Grammar('start: "0"+ "2"+', cyclic=True, max_edits=1), 'start: "0"+ "2"+'
    assert grammar.distance(rows)[:, 0].tolist() == [0, 0, 0, 1, 1, math.inf]
    assert grammar.log_probability(["2002"]) == pytest.approx(
        Grammar(straight).log_probability(["0022"]) - math.log(4)
    )
    (edit,) = grammar.repair("220x0").edits
    assert (edit.position, edit.old) == (3, "x")


def test_an_explanation_shows_edits_and_parts():
    text = 'start: hill | dale\nhill: up "d"+\nup: "u"+\ndale: "d"+ up'
    good, bad = Grammar(text, max_edits=1, edits="delete", source="x.lark").explain(
        ["uxud", "xxud"]
    )
    assert [reason.text for _, reason in good.walk()] == [
        "hill", "hill is at distance 1", 'delete "x" at 1', 'repaired: "uud"', 'up "uu" at 0:2',
    ]  # fmt: skip
    assert str(good.children[0].source) == "x.lark:2"
    assert 'nearest is hill, at distance 2: "ud"' in repr(bad)


def findings(text):
    return "\n".join(problem.message for problem in Grammar(text).check())


def test_check_finds_empty_unreachable_and_overlapping_classes():
    assert '"b" is empty' in (found := findings('start: a | b\na: "a"\nb: "b" b\nc: "c"'))
    assert '"b" never ends' in found and '"c" is unreachable' in found
    assert '"a" is unreachable: all its strings, such as "xy"' in findings(
        'start: a | b\na: "x" "y"+\nb: /[xy]+/'
    )
    assert 'overlap: "xyy" is in both' in findings('start: a | b\na: "x"+ "yy"\nb: "x" "y"+')
    assert 'overlap: "xxyy"' in findings('start: a | b\na: "x" a "y" | "xy"\nb: "xx" "y"+')
    assert "may be empty" in findings('start: a b  //! where len(a) < 1\na: "a"+\nb: "b"')
    assert {problem.severity for problem in Grammar(HILLS).check()} == {"note"}


def test_check_names_each_engine():
    text = 'start: a | b | c\na: "a"+\nb: "(" b? ")"\nc: c c | "c"'
    regular, deterministic, general = findings(text).split("\n")
    assert "DFA" in regular and "LALR" in deterministic and "cubic" in general


def test_samples_follow_the_weights():
    tosses = "".join(Grammar(COINS).sample("bent", 2000))
    assert tosses.count("h") / len(tosses) == pytest.approx(0.9, abs=0.02)
    assert Grammar(COINS).sample("bent", 9) != Grammar(COINS).sample("bent", 9, random_state=1)
    with pytest.raises(RecogError, match="no string"):
        Grammar('start: start "a"').sample()
    assert Grammar('start: start start start | "a"').sample(n=20, max_length=9)


def test_em_recovers_weights_and_priors():
    text = 'start: a | b  // the classes\na: "(" a ")" | a a | "x"  //! class "A"\nb: "y" b | "z"'
    true = 'start: "(" start ")"  //! p=0.3\n | start start  //! p=0.2\n | "x"'
    rows = Grammar(true).sample(n=600, max_length=40) + ["yyyz"] * 200
    fitted = Grammar(text).fit_weights(rows, ["A"] * 600 + ["b"] * 200)
    rules = fitted._scorer.syntax.rules
    weights = [each.weight for name in ("start", "a", "b") for each in rules[name].alternatives]
    assert weights == pytest.approx([0.75, 0.25, 0.3, 0.2, 0.5, 0.75, 0.25], abs=0.03)
    assert "// the classes" in fitted.text and lark.Lark(fitted.text)
    assert fitted.fit_weights(rows[-1:], ["b"]).text.count("p=") == 7


def test_em_repairs_noisy_rows_reports_far_ones_and_survives_long_ones():
    grammar = Grammar('start: "a" start | "b"', max_edits=1, edits="delete")
    with pytest.warns(UserWarning, match="1 rows"):
        assert "p=0.75" in grammar.fit_weights(["axaab", "xxx"], smoothing=0).text
    assert "p=0.999" in grammar.fit_weights(["a" * 999 + "b"], smoothing=0, max_iter=1).text


def test_answers_are_the_same_on_threads_and_after_pickling():
    grammar, rows = Grammar(HILLS, max_edits=2), ["uudxd", "dduu", "x"] * 3000
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(grammar.distance, [rows] * 4))
    expected = pickle.loads(pickle.dumps(grammar)).distance(rows)
    assert all((answer == expected).all() for answer in answers)


LIBRARY = {
    "chromosomes": {"babcbabdacad": "submedian", "ebabcbab": "telocentric",
                    "cbabebab": "telocentric"},
    "shapes": {"000222444666": "square", "224444660000": "rectangle", "000122244446666": "reject",
               "001222444666": "square", "00003355": "triangle", "33557711": "diamond",
               "0012234456670": "octagon"},
    "ecg": {"ffuuddfffdUUDDuffffuuudddff": "normal", "ffudffffffffUDffuuddf": "heart_block",
            "ffUUUUDDDDDdduuff": "ventricular"},
    "hairpins": {"GGGCGAAAGCCC": "hairpin", "gggcgaaagctc": "hairpin", "GGGCGAAAGCAC": "reject"},
    "triples": {"aabbcc": "equal", "abbccc": "consecutive", "aabbbbcccccccc": "doubling",
                "aabbc": "reject"},
}  # fmt: skip


@pytest.mark.parametrize("name", LIBRARY)
def test_a_bundled_grammar(name):
    grammar = recog.load(f"recog:{name}.lark")
    assert grammar.predict(list(LIBRARY[name])).tolist() == list(LIBRARY[name].values())
    assert [problem for problem in grammar.check() if problem.severity != "note"] == []
    assert lark.Lark(grammar.text)


def test_a_deterministic_class_fits_weights_to_rows_too_long_for_the_chart():
    grammar = Grammar('start: toss+\ntoss: "h" | "t"')
    assert '"t"  //! p=0.25' in grammar.fit_weights(["hhht" * 5000, "hthh"], smoothing=0).text
