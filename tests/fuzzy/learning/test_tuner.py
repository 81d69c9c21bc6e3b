import numpy as np
import pytest

import recog
from recog import RecogError, RuleBase, RuleTuner

TEXT = """\
# Fever, in °C.
input heat 35..42: normal = trapezoid(35, 35, 38.5, 39.5), high = above(38.5, 39.5  # (a guess)
    )
input pulse: fast = above(90, 110)

if heat is normal then well  # Most people.
if heat is high then ill
racing: if pulse is fast then ill
    WITH 0.9
"""


def patients(count, seed=0):
    """Fever starts a degree lower than the rules say, and the pulse says nothing."""
    random = np.random.default_rng(seed)
    X = {"heat": random.uniform(36, 41, count), "pulse": random.normal(90, 20, count)}
    return X, np.where(X["heat"] > 38, "ill", "well")


def test_terms_and_weights_move_and_the_text_keeps_its_comments(tmp_path):
    rules = RuleBase(TEXT.replace("\n", "\r\n"))
    tuner = RuleTuner(rules).fit(*patients(200))
    X, y = patients(1000, 1)
    assert rules.score(X, y) < 0.85 and tuner.score(X, y) > 0.96
    tuned = tuner.rules_
    assert tuned.text.startswith("# Fever, in °C.\ninput heat 35..42: normal = trapezoid(35, 35, ")
    assert "then well" in tuned.text and "# Most people." in tuned.text
    assert len(tuned) == 3
    assert all(change in tuned.text for change in tuner.changes_)
    tuned.save(tmp_path / "tuned.rules")
    assert (recog.load(tmp_path / "tuned.rules").degrees(X) == tuned.degrees(X)).all()


def test_only_what_is_asked_for_moves():
    rules = RuleBase(TEXT)
    weighted = RuleTuner(rules, terms=False).fit(*patients(200)).rules_.model
    assert weighted.inputs == rules.model.inputs and weighted.rules[2].weight < 0.5
    shaped = RuleTuner(rules, weights=False).fit(*patients(200)).rules_.model
    assert shaped.rules == rules.model.rules and shaped.inputs != rules.model.inputs


def test_few_labels_or_great_stiffness_change_nothing():
    assert RuleTuner(RuleBase(TEXT), stiffness=1000).fit(*patients(200)).rules_.text == TEXT
    X = {"heat": [36.5, 37, 38.9, 40], "pulse": [60, 70, 80, 120]}
    assert RuleTuner(RuleBase(TEXT)).fit(X, ["well", "well", "well", "ill"]).changes_ == []


def test_tuning_opens_no_gap():
    rules = RuleBase(
        "input x: low = below(4, 7), high = above(3, 6)\nif x is low then a\nif x is high then b"
    )
    x = np.linspace(0, 10, 200)
    y = np.where(x < 3, "a", np.where(x > 7, "b", "c"))
    assert (
        not RuleTuner(rules, stiffness=0)
        .fit({"x": x}, y)
        .decide({"x": x})
        .cause.tolist()
        .count("no evidence")
    )


@pytest.mark.parametrize(
    "shape",
    ["gaussian(3, 1)", "bell(3, 1, 2)", "points(1, 0, 2, 1, 4, 1, 5, 0)", "triangle(0, 3, 6)"],
)
def test_any_shape_moves_to_its_class(shape):
    rules = RuleBase(f"input x: usual = {shape}\nif x is usual then 1\notherwise 0")
    x = np.random.default_rng(0).uniform(0, 10, (400, 1))
    y = 1 * (abs(x[:, 0] - 4.5) < 1.2)
    assert rules.score(x, y) < 0.8 and RuleTuner(rules).fit(x, y).score(x, y) > 0.95


def test_a_detector_learns_from_classes_that_it_does_not_know():
    rules = RuleBase("input heat: high = above(38.5, 39.5)\nif heat is high then ILL")
    tuner = RuleTuner(rules).fit(*patients(300))
    assert tuner.classes_.tolist() == ["ill"]
    assert tuner.rules_.degrees({"heat": [37.7, 38.3]}).ravel() == pytest.approx([0, 1], abs=0.2)


def test_mistakes_name_their_cause():
    with pytest.raises(RecogError, match="rules must be a RuleBase"):
        RuleTuner("fever.rules").fit(*patients(9))
    with pytest.raises(RecogError, match="shares no class"):
        RuleTuner(RuleBase(TEXT)).fit(patients(2)[0], ["x", "y"])
    with pytest.raises(RecogError, match='no column "pulse"'):
        RuleTuner(RuleBase(TEXT)).fit({"heat": [37, 40]}, ["well", "ill"])
