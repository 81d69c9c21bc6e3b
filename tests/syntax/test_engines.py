"""Every engine agrees with brute force, on seeded random grammars."""

import math
import operator
import os
import random
from dataclasses import replace

import numpy as np
import pytest

from recog import Grammar
from recog.syntax.derivations import derive
from recog.syntax.engines.chart import Chart
from recog.syntax.engines.regular import MAX_BUDGET, CostVectors
from recog.syntax.engines.stack import OneDerivation
from recog.syntax.measures import chart_of
from recog.syntax.rows import Rows
from recog.syntax.semirings import BEST, LOG_TOTAL
from tests.syntax.brute_force import all_strings, edit_cost, language, random_toy

SEEDS = range(int(os.environ.get("RECOG_SEEDS", 40)))
COSTS = [
    {},
    {"substitute": 3},
    {"insert": 2, "delete": 0.5},
    {"insert": math.inf, "delete": math.inf},
    {"substitute": math.inf, "insert": math.inf},
    {"pairs": {frozenset("ab"): 0.25, frozenset("xa"): 1.5}},
]


def options_of(costs):
    prices = {kind: costs.get(kind, 1) for kind in ("substitute", "insert", "delete")}
    allowed = {kind: price for kind, price in prices.items() if price < math.inf}
    pairs = [(*pair, cost) for pair, cost in costs.get("pairs", {}).items()]
    return {
        "edits": list(allowed),
        "pair_costs": pairs,
        **{f"{k}_cost": v for k, v in allowed.items()},
    }


def run(compiled, engine, rows):
    return Rows(rows, False).run(lambda *block: engine(*block).reshape(-1, 1), compiled.alphabet)[
        0
    ][:, 0]


def cost_engines(compiled, reach):
    """Yield each engine that can measure the one class."""
    if not compiled.costs(reach).exact:
        yield compiled.built(chart_of, 0, reach)
    if nfa := compiled.nfa(0):
        yield (vectors := CostVectors(nfa, compiled.costs(reach)))
        if dfa := vectors.determinised(MAX_BUDGET / 100):
            yield dfa


@pytest.mark.parametrize("seed", SEEDS)
def test_membership(seed):
    toy = random_toy(random.Random(seed), regular=seed % 3 == 0)
    rows = [*all_strings("ab", 6), "x", "aé", "ab\0"]
    strings = language(toy, 6)
    expected = [row in strings for row in rows]
    grammar = Grammar(toy.text())
    compiled = grammar._scorer.compiled()
    assert grammar.matches(rows)[:, 0].tolist() == expected
    assert [grammar.matches([row])[0, 0] for row in rows] == expected
    assert (run(compiled, compiled.built(chart_of, 0, 0), rows) == 1).tolist() == expected
    for engine in cost_engines(compiled, 0):
        assert (run(compiled, engine, rows) == 0).tolist() == expected
    if machine := compiled.stack_machine(0):
        assert run(compiled, machine, rows).tolist() == expected
        assert run(compiled, machine, rows[:40]).tolist() == expected[:40]
    assert [bool(derive(compiled, row, [0], 0)) for row in rows] == expected
    assert all(string in strings for string in grammar.sample(n=5 * bool(strings), max_length=6))


@pytest.mark.parametrize("seed", SEEDS)
def test_distance(seed, monkeypatch):
    if seed % 4 < 2:  # Sends each repair to the engines for blocks.
        monkeypatch.setattr("recog.syntax.derivations.QUICK_ITEMS", -1000)
    if seed % 2:
        monkeypatch.setattr("recog.syntax.engines.regular.SWEPT_ROWS", 1)
    generator = random.Random(seed)
    toy = random_toy(generator, regular=seed % 3 == 0, exact=seed % 2 == 0)
    costs, rows = generator.choice(COSTS), generator.sample(all_strings("abx", 4), 30)
    strings = language(toy, 6)
    least = [min((edit_cost(r, s, **costs) for s in strings), default=math.inf) for r in rows]
    expected = [cost if cost <= 2 else math.inf for cost in least]
    grammar = Grammar(toy.text(), max_edits=2, **options_of(costs))
    compiled = grammar._scorer.compiled()
    assert grammar.distance(rows)[:, 0].tolist() == expected
    for engine in cost_engines(compiled, 2):
        assert compiled.costs(2).values(run(compiled, engine, rows)).tolist() == expected
    unlimited = grammar.set_params(max_edits=math.inf).distance(rows)[:, 0]
    assert np.where(unlimited <= 2, unlimited, np.inf).tolist() == expected
    for row, cost in zip(rows, unlimited, strict=True):
        if cost < math.inf:
            repair = grammar.repair(row)
            assert repair.distance == cost == sum(edit.cost for edit in repair.edits)
            assert applied(row, repair.edits) == repair.text
            assert grammar.matches([repair.text]).all()


@pytest.mark.parametrize("max_edits", [0, 2, math.inf])
def test_classes_measured_together_agree_with_each_alone(max_edits):
    every = [random_toy(random.Random(seed), regular=seed > 0) for seed in range(6)]
    for toys in (every, every[1:]):
        texts = [toy.text().partition("\n")[2].replace("r", f"c{n}r") for n, toy in enumerate(toys)]
        start = "start: " + " | ".join(f"c{n}r0" for n in range(len(toys)))
        grammar = Grammar("\n".join([start, *texts]), max_edits=max_edits)
        rows = all_strings("abx", 7)
        alone = np.hstack([Grammar(toy.text(), max_edits=max_edits).distance(rows) for toy in toys])
        assert (grammar.distance(rows[::200]) == alone[::200]).all()
        assert (grammar.distance(rows * 2)[: len(rows)] == alone).all()


def applied(row, edits):
    for edit in reversed(edits):
        assert row[edit.position :].startswith(edit.old)
        row = row[: edit.position] + edit.new + row[edit.position + len(edit.old) :]
    return row


@pytest.mark.parametrize("best", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_probability(seed, best):
    toy = random_toy(random.Random(seed), regular=seed % 2 == 0, weighted=True)
    strings = language(toy, 4, max if best else operator.add, rounds=200)
    if strings is None:
        pytest.skip("brute force converges too slowly")
    rows = [*all_strings("ab", 4), "ax"]
    expected = pytest.approx([strings.get(row, 0) for row in rows], rel=1e-7, abs=0)
    grammar = Grammar(toy.text())
    compiled = grammar._scorer.compiled()
    assert np.exp(grammar.log_probability(rows, best=best)[:, 0]) == expected
    assert [math.exp(grammar.log_probability([row], best=best)[0, 0]) for row in rows] == expected
    if machine := OneDerivation.of(compiled.grammar, *compiled.grammar.roots):
        assert np.exp(run(compiled, machine, rows)) == expected
    chart = Chart(compiled.grammar, compiled.grammar.roots, BEST if best else LOG_TOTAL)
    assert np.exp(run(compiled, chart, rows)) == expected
    if best:
        roots, exact = compiled.grammar.roots, compiled.costs(0)
        found = [compiled.earley.nearest([compiled.codes(row)], roots, exact) for row in rows]
        assert [math.exp(-each[1][1]) if each else 0 for each in found] == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_find(seed):
    generator = random.Random(seed)
    toy = random_toy(generator, regular=seed % 2 == 0, exact=seed % 5 == 0)
    toy.rules["r0"] = [[("text", "ab"), *way, ("text", "b")] for way in toy.rules["r0"]]
    grammar = Grammar(toy.text(), max_edits=seed % 3 // 2)
    texts = ["".join(generator.choices("aabbx", k=size)) for size in (40, 0, 9)]
    found = grammar.find_all(texts)
    for row, text in enumerate(texts):
        expected = slow_find(grammar, text)
        assert [match[1:] for match in grammar.find(text)] == expected
        columns = (found[name][found["row"] == row] for name in ("start", "end", "distance"))
        assert list(zip(*columns, strict=True)) == expected


def slow_find(grammar, text):
    spans = [(start, end) for start in range(len(text)) for end in range(start + 1, len(text) + 1)]
    costs = grammar.distance([text[start:end] for start, end in spans])[:, 0]
    chosen, least = [], {}
    for cost, start, end in sorted((c, s, -e) for c, (s, e) in zip(costs, spans, strict=True)):
        free = all(-end <= other[0] or other[1] <= start for other in chosen)
        if least.setdefault(start, cost) == cost < math.inf and free:
            chosen.append((start, -end, cost))
    return sorted(chosen)


@pytest.mark.parametrize("seed", SEEDS)
def test_one_round_of_em_gives_the_expected_counts(seed):
    """A production's expected count is the slope of the log probability in its log weight."""
    toy = random_toy(random.Random(seed), regular=seed % 4 == 0, weighted=True)
    toy.rules["r0"].append([("text", "a")])
    toy.weights["r0"].append(4)
    grammar = Grammar(toy.text())
    rows = grammar.sample(n=12, max_length=7)
    fitted = grammar.fit_weights(rows, smoothing=0, max_iter=1)
    assert fitted.log_probability(rows).sum() >= grammar.log_probability(rows).sum() - 1e-4
    rule = grammar._scorer.syntax.rules["r0"]
    counts = [slope(grammar._scorer.compiled(), each, rows) for each in rule.alternatives]
    weights = [each.weight for each in fitted._scorer.syntax.rules["r0"].alternatives]
    assert weights == pytest.approx(np.divide(counts, sum(counts)), abs=1e-3)


def slope(compiled, alternative, rows):
    def total(factor):
        plain = compiled.plain
        scaled = [
            [
                way._replace(weight=way.weight * factor) if way.alternative is alternative else way
                for way in ways
            ]
            for ways in plain.of
        ]
        chart = Chart(replace(plain, of=scaled).trimmed(), plain.roots, LOG_TOTAL)
        return run(compiled, chart, rows).sum()

    return (total(1) - total(1 - 1e-6)) / 1e-6
