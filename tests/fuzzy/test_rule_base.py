import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import recog
from recog import RecogError, RuleBase, SourceError
from recog.core.letter_case import CaseWarning

X_TERMS = "input x 0..10: low = below(2, 4), high = above(6, 8)\n"


def test_a_gap_is_rejected_whatever_came_before():
    rules = RuleBase(X_TERMS + "if x is low then a\nif x is high then b")
    decision = rules.decide([[5], [9], [5]])
    assert decision.labels.tolist() == ["reject", "b", "reject"]
    assert decision.cause.tolist() == ["no evidence", "", "no evidence"]
    assert "no rule fires" in repr(rules.explain([[5]])[0])


@pytest.mark.parametrize("condition", ["x is low and y > 0", "x is not low", "not x is low"])
@pytest.mark.parametrize(("x", "why"), [(np.nan, "x is missing"), (11, "11 is outside 0..10")])
def test_an_unknown_value_fires_nothing_and_says_why(condition, x, why):
    rules = RuleBase(f"{X_TERMS}if {condition} then a\notherwise b")
    row = {"x": [x], "y": [1]}
    assert rules.firing(row).tolist() == [[0, 0]]
    assert why in repr(rules.explain(row)[0])


def test_otherwise_fires_as_far_as_no_rule_could():
    rules = RuleBase(f"{X_TERMS}otherwise b with 0.5\nif x is low and y > 0 then a with 0.1")
    X = {"x": [1, 3, 5, np.nan, np.nan], "y": [1, 1, 1, 1, 0]}
    assert rules.degrees(X)[:, 1].tolist() == [0, 0.25, 0.5, 0, 0.5]


def test_precedence():
    rules = RuleBase("if a > 0 and b > 0 or c > 0 then x\nif not a > 0 and b > 0 then y")
    assert rules.firing([[0, 0, 1]]).tolist() == [[1, 0]]


def test_two_conclusions_and_a_weight():
    rules = RuleBase(f"{X_TERMS}output z: five = 5\nif x is low then a and b, z is five with 0.5")
    assert rules.degrees([[3]]).tolist() == [[0.25, 0.25]]
    assert rules.infer([[3]])["z"].tolist() == [5]
    assert [clause.label for clause in rules.clauses([[3]])] == ["a", "b"]


@pytest.mark.parametrize(
    ("aggregation", "degree"), [("max", 0.8), ("sum", 1.3), ("bounded_sum", 1), ("probor", 0.9)]
)
def test_aggregation_over_a_class(aggregation, degree):
    rules = RuleBase(
        f"set aggregation = {aggregation}\nif x > 0 then a with 0.8\nalways a with 0.5"
    )
    assert rules.degrees([[1]])[0, 0] == pytest.approx(degree)
    assert rules.evidence([[1]]).support[0, 0] == pytest.approx(min(degree, 1))


def test_the_role_decides_the_support_for_other_classes():
    text = "if x > 0 then a\nif x < 0 then b"
    assert RuleBase(text).evidence([[1]]).other == 0.5
    assert RuleBase("set role = detect\n" + text).evidence([[1]]).other == 0


def test_missing_columns_are_reported_together_with_their_lines():
    rules = RuleBase("input lenght: a = below(1, 2)\nif lenght is a and widht > 1 then b")
    with pytest.raises(SourceError, match=r'(?s):1: .*mean "length".*:2: .*mean "width"'):
        rules.predict({"length": [1], "width": [1]})


def test_an_unused_input_is_needed_in_a_bare_array_only():
    rules = RuleBase("input first\nif second > 0 then a")
    assert rules.predict({"second": [1]}) == rules.predict([[0, 1]]) == "a"


def test_iris_on_frames_and_arrays():
    rules, iris = recog.load("recog:iris.rules"), load_iris(as_frame=True)
    labels = rules.predict(iris.data)
    assert np.mean(labels == iris.target_names[iris.target]) > 0.95
    assert (rules.predict(iris.frame.iloc[:, ::-1]) == labels).all()
    assert (rules.predict(iris.data.to_numpy()) == labels).all()
    assert rules.predict(iris.data[:0]).shape == (0,)


@pytest.mark.parametrize(
    ("name", "rows", "labels"),
    [
        (
            "age",
            [[5], [15], [30], [64.5], [80], [200]],
            "child teenager young_adult middle_aged senior reject",
        ),
        (
            "athletes",
            [[155, 50], [172, 60], [205, 105], [185, 160], [179, 80], [210, 50]],
            "jockey distance_runner basketball_player sumo_wrestler footballer reject",
        ),
        (
            "fruit",
            [
                [5, 0.7, 0.9, 7],
                [355, 0.6, 0.95, 2],
                [350, 0.15, 0.72, 2],
                [55, 0.9, 0.2, 18],
                [30, 0.8, 1, 8],
                [110, 0.6, 1, 8],
                [240, 0.5, 1, 1],
            ],
            "tomato cherry bruised_cherry banana orange apple reject",
        ),
    ],
)
def test_the_bundled_rules(name, rows, labels):
    assert recog.load(f"recog:{name}.rules").predict(rows).tolist() == labels.split()


def test_tipping():
    rules = recog.load("recog:tipping.rules")
    meals = pd.DataFrame({"Food": [0, 5.5, 10], "Service": [0, 5, 10]})
    assert rules.infer(meals)["tip"] == pytest.approx([5, 15, 25])
    assert rules.predict(meals).tolist() == ["low", "fair", "generous"]
    assert rules.explain(meals)[1].children[0].text == "tip = 15"
    assert pickle.loads(pickle.dumps(rules)).infer(meals)["tip"] == pytest.approx([5, 15, 25])
    assert rules.check() == []


def test_243_rules():
    terms = "t0 = below(0, 1), t1 = triangle(0, 1, 2), t2 = above(1, 2)"
    grid = list(product(range(3), repeat=5))
    lines = [f"input x{index}: {terms}" for index in range(5)]
    for number, cell in enumerate(grid):
        tests = " and ".join(f"x{index} is t{term}" for index, term in enumerate(cell))
        lines.append(f"if {tests} then {number}")
    rules = RuleBase("\n".join(lines))
    assert len(rules) == 243
    assert rules.predict(np.array(grid)).tolist() == list(map(str, range(243)))


def test_sugeno_formulas():
    rules = RuleBase(
        """
        input x: low = below(0, 10), high = above(0, 10)
        input y
        output z: flat = -2^2, plane = 2*x - y/4 + 1
        output w (defuzzifier = weighted_sum): curve = max(sin(x), 0) * z
        if x is low then z is flat
        if x is high then z is plane and w is curve
        """
    )
    result = rules.infer({"x": [2, 0, 2], "y": [8, np.nan, np.nan]})
    z = 0.8 * -4 + 0.2 * 3
    np.testing.assert_allclose(result["z"], [z, -4, np.nan])
    np.testing.assert_allclose(result["w"], [0.2 * np.sin(2) * z, np.nan, np.nan])
    assert rules.explain({"x": [0], "y": [0]})[0].text == "z = -4, w = nan"
    with pytest.raises(RecogError, match="concludes no class"):
        rules.predict([[1, 1]])


@pytest.mark.parametrize(
    "term",
    [
        "above(2, 6)",
        "below(2, 6)",
        "s_curve(2, 6)",
        "z_curve(2, 6)",
        "sigmoid(3, -2)",
        "concave(2, 6)",
    ],
)
def test_tsukamoto_inverts_the_term(term):
    rules = RuleBase(
        f"input x: on = above(0, 1)\noutput y (defuzzifier = tsukamoto): t = {term}\n"
        "if x is on then y is t"
    )
    back = RuleBase(f"input y: t = {term}\nif y is t then a")
    strengths = np.array([[0.1], [0.5], [0.8]])
    np.testing.assert_allclose(back.firing(rules.infer(strengths)), strengths)


def test_chained_blocks_keep_their_own_operators():
    rules = RuleBase(
        """
        input x: on = above(0, 1)
        output risk 0..1: high = above(0, 1)
        block first:
            set and = product
            if x is on and x is on then risk is high
        block second:
            if risk is not high and x is on then safe
        """
    )
    assert rules.firing([[0.9], [np.nan]]) == pytest.approx(np.array([[0.81, 0.19], [0, 0]]))
    assert "risk is not high  0.19" in repr(rules.explain([[0.9]])[0])


def test_where_no_rule_fires():
    def inferred(options, rows, **previous):
        text = f"{X_TERMS}output y 0..5 ({options}): a = 7\nif x is low then y is a"
        return RuleBase(text).infer(np.array(rows)[:, None], previous)["y"].tolist()

    assert inferred("default = 1, outside = clamp", [5, 1, 5]) == [1, 5, 1]
    assert inferred("default = 1, no_rule = previous", [5, 1] + [5] * 9000) == [1] + [7] * 9001
    assert inferred("no_rule = previous", [5], y=3) == [3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("output y: a = triangle(0, 1, 2)", "needs a finite range"),
        ("output y 0..2: a = triangle(0, 1, 2), b = 3", 'cannot use "b"'),
        ("output y (defuzzifier = tsukamoto): a = triangle(0, 1, 2)", "one of the shapes"),
        ("output y: a = 2 * xx", 'Did you mean "x"?'),
        ("output y: a = sine(x)", 'Did you mean "sin"?'),
        ("output y: a = 1\nif x is low then a", 'Did you mean "y is a"?'),
        ("output y: a = 1\nif x is low then y is not a", "not supported"),
        ("output y: a = 1\nif y is a then c\nif x is low then y is a", "Move this rule below"),
        ("output y: a = 1\nif y > 1 then c", "only its terms"),
        ("if x is low then tip is a", 'no output "tip"'),
        ("otherwise a\notherwise b", 'already an "otherwise"'),
        ("block b:\nset aggregation = sum", "cannot be set here"),
    ],
)
def test_mistakes(text, message):
    with pytest.raises(SourceError) as caught:
        RuleBase(X_TERMS + text)
    assert message in str(caught.value)


@pytest.mark.parametrize("cells", [[True, False], ["TRUE", "FALSE"], ["true", "false"]])
def test_true_and_false_match_in_any_case(cells):
    rules = RuleBase('if flag == "true" then a\nif flag == "False" then b')
    assert rules.predict({"flag": cells}).tolist() == ["a", "b"]


@pytest.mark.filterwarnings("error")
def test_a_category_in_the_wrong_case_is_named():
    rules = RuleBase('if oil == "Dark" then a\notherwise b')
    with pytest.warns(CaseWarning, match='"Dark", but the data has "dark"'):
        rules.predict({"oil": ["dark", "clear"]})
    with pytest.warns(CaseWarning):
        assert rules.predict({"oil": ["Dark", "dark"]}).tolist() == ["a", "b"]
    both = RuleBase('if oil == "Dark" then a\nif oil == "dark" then b')
    assert both.predict({"oil": ["Dark", "dark"]}).tolist() == ["a", "b"]
