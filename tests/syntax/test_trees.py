"""Parse trees equal Lark's, by either parser, and failures say what went wrong."""

import random

import lark
import pytest

from recog import Grammar
from recog.syntax import ParseError
from recog.syntax.derivations import derive
from recog.syntax.trees import deterministic_tree, tree_of
from tests.syntax.brute_force import all_strings, random_toy

JSON = r"""
?start: value
?value: object | array | ESCAPED_STRING | SIGNED_NUMBER -> number | "true" -> yes
array: "[" [value ("," value)*] "]"
object: "{" _separated{pair, ","}? "}"
pair: ESCAPED_STRING _COLON value
_separated{item, mark}: item (mark item)*
_COLON: ":"
%import common (ESCAPED_STRING, SIGNED_NUMBER, WS)
%ignore WS
"""
SUMS = """
start: sum ";" [NAME NAME] "."
!sum: sum "+" term | term _MARK?
?term: /[0-9]/ | "(" sum ")"
NAME: "x".."z"
_MARK: "'"
"""


def plain(tree):
    if isinstance(tree, lark.Tree):
        return (str(tree.data), [plain(child) for child in tree.children])
    return tree and str(tree)


def searched(grammar, row):
    compiled = grammar._scorer.compiled()
    return tree_of(compiled, derive(compiled, row, [0], 0))


@pytest.mark.parametrize(
    ("text", "row"),
    [
        (JSON, ' {"a\\"b": [1, -2.5e3, [], true], "": {}} '),
        (JSON, "12"),
        (SUMS, "1'+(2+3);xy."),
        (SUMS, "1;."),
    ],
)
def test_trees_are_shaped_as_larks(text, row):
    expected, grammar = plain(lark.Lark(text, parser="lalr").parse(row)), Grammar(text)
    assert plain(deterministic_tree(grammar._scorer.compiled(), row, [0])) == expected
    assert plain(searched(grammar, row)) == expected


@pytest.mark.parametrize("seed", range(60))
def test_a_tree_holds_its_row_in_order(seed, monkeypatch):
    if seed % 2:  # Sends each search to the chart.
        monkeypatch.setattr("recog.syntax.derivations.QUICK_ITEMS", -1000)
    text = random_toy(random.Random(seed)).text().replace("\nr", "\n!r")
    grammar, rows = Grammar(text), all_strings("ab", 4)
    for row, matched in zip(rows, grammar.matches(rows)[:, 0], strict=True):
        if matched:
            for tree in (grammar.parse(row), searched(grammar, row)):
                assert "".join(tree.scan_values(bool)) == row
                for part in tree.iter_subtrees():
                    span = row[part.meta.start_pos : part.meta.end_pos]
                    assert span == "".join(part.scan_values(bool))


def test_a_repaired_row_has_the_tree_of_its_repair():
    grammar = Grammar(SUMS, max_edits=1)
    assert grammar.parse("(1+2;.") == grammar.parse(grammar.repair("(1+2;.").text)


def test_the_likeliest_derivation_is_chosen():
    text = 'start: "x" (a | b)\na: "y"  //! p={}\n | "z"\nb: "y"  //! p=0.5\n | "w"'
    assert Grammar(text.format(0.9)).parse("xy").children[0].data == "a"
    assert Grammar(text.format(0.1)).parse("xy").children[0].data == "b"


def test_a_failed_parse_says_where_what_and_how_to_repair():
    with pytest.raises(ParseError) as failure:
        Grammar('start: "GAT" ("T" | "A") "ACA"').parse("GATCACA")
    assert 'at position 3, found "C" but expected "A" or "T"' in str(failure.value)
    assert 'at distance 1: "GAT' in str(failure.value)
    with pytest.raises(ParseError, match='position 2, found "c" but expected "b" or the end'):
        Grammar('start: "a" "b"+').parse("abc")


def test_printing_is_larks_at_any_depth():
    grammar = Grammar('!start: "(" start ")" | "x"')
    tree = grammar.parse("((x))")
    copy = lark.visitors.Transformer().transform(tree)
    assert (tree.pretty(), repr(tree)) == (copy.pretty(), repr(copy))
    for deep in (grammar.parse(row := "(" * 1200 + "x" + ")" * 1200), searched(grammar, row)):
        assert deep.pretty().count("start") == str(deep).count("start") == 1201
