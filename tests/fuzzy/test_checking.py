import pytest

from recog import RuleBase

TERMS = "input x 0..10: low = below(2, 4), high = above(6, 8)\n"
COVERED = TERMS + "if x is not high then a\nif x is high and x is not low then b\n"


def findings(text):
    return [(problem.location.line, problem.message) for problem in RuleBase(text).check()]


def test_sound_rules_have_no_findings():
    assert findings(COVERED) == []


def test_a_gap_comes_with_a_row_that_fires_nothing():
    assert findings(TERMS + "if x is low then a\nif x is high then b") == [
        (0, "Gap: no rule fires at x = 5.")
    ]


@pytest.mark.parametrize(
    ("text", "example"),
    [
        ("if x < 1 then a\nif x > 1 then b", "x = 1."),
        ('if c == "red" then a\nif c == "blue" then b', "c = anything else."),
        ("input x: t = triangle(0, 1, 2)\nif x is t or x <= 1 then a", "x = 3."),
        (
            TERMS
            + "output y: a = 1\nif x is not low or x is not high then c\nif x > 0 then y is a",
            "x = 0.",
        ),
    ],
)
def test_gaps_at_points_categories_and_beyond_the_terms(text, example):
    ((_, message),) = findings(text)
    assert message.startswith("Gap")
    assert message.endswith(example)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("if x is low and x is high then a", "never fires: `x is low and x is high`"),
        ("if y > 0 and x > 10 then a", "never fires: `x > 10`"),
        ("if x is low then a with 0", "its weight is 0"),
        ("if x is not low and x is high then b", "repeats line 3"),
        ("if x is not low and x is high then c", "line 3 concludes b, and this rule c"),
        ("if x is low then c", "this rule and line 2 both hold in full at x = 1."),
        ("input y: tall = above(1, 2)", '"tall" of "y" is never used'),
        ("output y: one = 1", '"one" of "y" is never concluded'),
    ],
)
def test_findings(rule, message):
    ((line, found),) = findings(COVERED + rule)
    assert line == 4
    assert message in found


def test_a_rule_for_missing_values_is_not_dead():
    assert findings(COVERED + "if x is missing then a") == []


def test_many_inputs_are_sampled_and_rare_rules_are_not_called_dead():
    tests = " and ".join(f"x{index} == 1" for index in range(40))
    assert [message[:3] for _, message in findings(f"if {tests} then a")] == ["Gap"]
