from pathlib import Path

import numpy as np
import pytest
import skfuzzy
from skfuzzy import control

import recog
from recog import RecogError, RuleBase

ROWS = np.random.default_rng(0).uniform(0, 10, (12, 2))


def simulated(system, names, rows, output):
    results = []
    simulation = control.ControlSystemSimulation(system, cache=False)
    for row in rows:
        simulation.inputs(dict(zip(names, row, strict=True)))
        simulation.compute()
        results.append(simulation.output[output])
    return results


def tipper(method="centroid", **functions):
    quality = control.Antecedent(np.arange(11), "food quality")
    service = control.Antecedent(np.linspace(0, 10, 51), "service")
    tip = control.Consequent(np.linspace(0, 25, 1001), "tip", method)
    quality.automf(3)
    service["bad"] = skfuzzy.gaussmf(service.universe, 0, 3)
    service["good"] = skfuzzy.sigmf(service.universe, 6, 1)
    tip["low"] = skfuzzy.trimf(tip.universe, [0, 0, 13])
    tip["high"] = skfuzzy.trapmf(tip.universe, [10, 18, 20, 25])
    rules = [
        control.Rule(quality["poor"] | service["bad"], tip["low"], "stingy", **functions),
        control.Rule(
            ~(quality["poor"] & service["bad"]) & ~quality["average"],
            [tip["high"] % 0.5, tip["low"] % 0.1],
            **functions,
        ),
        control.Rule(service["good"], tip["high"]),
    ]
    return control.ControlSystem(rules)


@pytest.mark.parametrize("method", ["centroid", "bisector", "mom", "som", "lom"])
def test_an_imported_system_has_scikit_fuzzys_answers(method):
    system, rows = tipper(method), np.vstack([ROWS, [-3, 14]])
    rules = RuleBase.from_skfuzzy(system)
    expected = simulated(system, rules.columns, rows, "tip")
    np.testing.assert_allclose(rules.infer(rows)["tip"], expected, atol=0.03)
    assert "average = triangle(0, 5, 10)" in rules.text


def test_operators_are_recognised_by_what_they_do():
    system = tipper(and_func=lambda a, b: a * b, or_func=lambda a, b: a + b - a * b)
    rules = RuleBase.from_skfuzzy(system)
    expected = simulated(system, rules.columns, ROWS, "tip")
    np.testing.assert_allclose(rules.infer(ROWS)["tip"], expected, atol=1e-3)
    with pytest.raises(RecogError, match='and_func "hypot" is not supported'):
        RuleBase.from_skfuzzy(tipper(and_func=np.hypot))


def test_chained_rules_are_put_in_order():
    x = control.Antecedent(np.arange(11), "x")
    middle, y = (control.Consequent(np.arange(11), name) for name in ("middle", "y"))
    for variable in (x, middle, y):
        variable.automf(3)
    chain = [
        control.Rule(x["poor"], middle["good"]),
        control.Rule(middle["good"], y["poor"]),
        control.Rule(x["good"], middle["good"]),
    ]
    rules = RuleBase.from_skfuzzy(control.ControlSystem(chain))
    assert rules.infer([[10]])["y"] == pytest.approx([5 / 3])


@pytest.mark.parametrize("hedges", ["", "not very ", "somewhat not "])
def test_an_exported_system_has_our_answers(hedges):
    text = Path(__file__).with_name("fan.rules").read_text().replace("is hot", f"is {hedges}hot")
    rules, rows = RuleBase(text), ROWS * [4, 10]
    expected = simulated(rules.to_skfuzzy(), rules.columns, rows, "fan")
    np.testing.assert_allclose(rules.infer(rows)["fan"], expected, atol=1e-3)


def test_sugeno_cannot_be_exported():
    with pytest.raises(RecogError, match="scikit-fuzzy cannot express weighted_average"):
        RuleBase("output y: a = 1\nif x > 0 then y is a").to_skfuzzy()
    assert len(list(recog.load("recog:tipping.rules").to_skfuzzy().rules)) == 3
