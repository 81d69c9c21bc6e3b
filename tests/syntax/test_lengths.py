"""Span lengths, conditions on them, and grammars as features."""

import itertools
import math
import random

import numpy as np
import pytest

import recog
from recog import Grammar, GrammarFeatures
from recog.syntax.spans import _Spans
from tests.syntax.brute_force import all_strings, edit_cost, random_toy

CONDITIONS = {
    "len(x) == len(y) == len(z)": lambda x, y, z: x == y == z,
    "len(y) == 2 * len(x) and len(z) < 2": lambda x, y, z: y == 2 * x and z < 2,
    "abs(len(x) - len(z)) = 1 OR not len(start) % 3 != 0": lambda x, y, z: (
        abs(x - z) == 1 or (x + y + z) % 3 == 0
    ),
    "len(x) / max(len(y), len(z), 1) >= 1.5": lambda x, y, z: x / max(y, z, 1) >= 1.5,
}


@pytest.mark.parametrize("max_edits", [0, 1, 2])
@pytest.mark.parametrize("letters", ["aba", "aab"])
@pytest.mark.parametrize("condition", CONDITIONS)
def test_conditions_agree_with_brute_force(condition, letters, max_edits):
    text = 'start: x y z  //! where {}\nx: "{}"+\ny: "{}"*\nz: "{}"+'.format(condition, *letters)
    counts = itertools.product(range(1, 8), range(8), range(1, 8))
    strings = {
        "".join(letter * n for letter, n in zip(letters, each, strict=True))
        for each in counts
        if sum(each) <= 7 and CONDITIONS[condition](*each)
    }
    rows = all_strings("ab", 5)
    least = [min(edit_cost(row, string) for string in strings) for row in rows]
    expected = [cost if cost <= max_edits else math.inf for cost in least]
    grammar = Grammar(text, max_edits=max_edits)
    assert grammar.distance(rows)[:, 0].tolist() == expected
    assert [grammar.distance([row])[0, 0] for row in rows[::5]] == expected[::5]
    assert grammar.repair("bbb").text in strings
    assert set(grammar.sample(n=20, max_length=7)) <= strings


def test_a_condition_holds_at_each_use_of_a_nested_rule():
    grammar = Grammar("""
        start: block+
        block: "(" left start? right ")"    //! where len(left) == len(right)
        left: "a"+
        right: "b"+
    """)
    rows = ["(ab)(aabb)", "(aa(ab)bb)", "(ab)(abb)", "(aa(aab)bbb)"]
    assert grammar.matches(rows)[:, 0].tolist() == [True, True, False, False]
    assert [match[1:3] for match in grammar.find("x(aab)(ab)x")] == [(6, 10)]


def test_ignored_symbols_have_no_length():
    grammar = Grammar('start: a b  //! where len(a) == len(b)\na: "a"+\nb: "b"+\n%ignore " "')
    assert grammar.matches(["a a  bb", "a bb"] * 4)[:2, 0].tolist() == [True, False]
    assert grammar.lengths(["a a  bb"])["a"] == 2


def test_a_rare_condition_is_sampled_by_repair():
    assert Grammar('start: a "b"  //! where len(a) == 40\na: "a"+').sample() == ["a" * 40 + "b"]


def test_the_probability_under_a_condition_is_that_of_a_derivation_that_meets_it():
    grammar = Grammar('start: a b  //! where len(a) == len(b)\na: "x"+\nb: "x"+')
    assert np.exp(grammar.log_probability(["xxxx", "xxx"]))[:, 0] == pytest.approx([1 / 16, 0])


@pytest.mark.parametrize("seed", range(40))
def test_traced_lengths_equal_parsed_ones_where_there_is_one_best_path(seed):
    toy = random_toy(random.Random(seed), regular=True, exact=seed % 2 == 0)
    grammar = Grammar(toy.text(), max_edits=seed % 3)
    rows = all_strings("ab", 5)
    lengths, compiled = grammar.lengths(rows), grammar._scorer.compiled()
    engine = compiled.built(_Spans, 0, tuple(lengths))
    for index in np.flatnonzero(~np.isnan(lengths["r0"]))[:20]:
        codes = compiled.codes(rows[index])
        traced = [column[index] for column in lengths.values()]
        assert abs(traced[0] - len(codes)) <= grammar.distance([rows[index]])[0, 0]
        block = np.array([codes], np.uint8), np.array([len(codes)])
        if engine._tracer and not engine._tracer(*block)[0, 0]:
            assert traced == engine._parsed(tuple(codes))


def test_lengths_of_context_free_parts_count_each_symbol_once():
    lengths = recog.load("recog:hairpins.lark").lengths(["GGGGCAAAGCCCC", "AAAA"])
    assert lengths["hairpin"][0] == 13 and lengths["stem"][0] == 7
    assert np.isnan(lengths["stem"][1])


def test_features_are_finite_and_named():
    grammar = Grammar('start: hill | dale\nhill: up down\ndale: down up\nup: "u"+\ndown: "d"+')
    table = GrammarFeatures(grammar.set_params(max_edits=1)).extract(["uuudd", "dxdu", "xxxx"])
    assert table.names == ("dale_distance", "hill_distance", "up_length", "down_length")
    assert table.matrix().tolist() == [[2, 0, 3, 2], [1, 2, 1, 3], [2, 2, 0, 0]]
    assert GrammarFeatures(grammar, lengths=[]).output_names() == ["dale_distance", "hill_distance"]
    with pytest.raises(recog.RecogError, match='Did you mean "down"'):
        GrammarFeatures(grammar, lengths=["dwon"]).output_names()
