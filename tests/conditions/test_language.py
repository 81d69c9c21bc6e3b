import gc

import pytest

from recog import LimitError, RuleBase, SourceError
from recog.conditions.language import MAX_CHARACTERS

CLEAN = """set and = product
input größe from "the size" 0..10: klein = below(2, 3), groß = above(4, 5)
if größe is not very klein and colour != "red" or weight <= -1.5 then "über"
"""


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" = ", "\t=\t").replace(" is ", "\u00a0is "),
        CLEAN.replace("if ", "IF ")
        .replace(" is not very", " Is NOT Very")
        .replace("below", "BELOW"),
        CLEAN.replace('"red"', "“red”")
        .replace('"the size"', "‘the size’")
        .replace('"über"', "'über'"),
        CLEAN.replace("below(2, 3)", "below(\n  2,  # full\n  3)"),
        CLEAN.replace("<= -", "≤ −").replace("!=", "≠"),
        CLEAN.replace("if größe", "if gro\u0308ße"),
        CLEAN.replace(", groß", "  # small\n\n  groß").replace(" or", "\n  # more\n or").strip(),
    ],
)
def test_ways_of_typing_make_no_difference(text):
    assert RuleBase(text).model == RuleBase(CLEAN).model


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ("inptu y: a = below(1, 2)", 1, 'Did you mean "input"?'),
        ("if x is vrey low then b", 9, 'Did you mean "very"?'),
        ("if x is low THN b", 13, 'Did you mean "THEN"?'),
        ("if x is low android > 1 then b", 13, '"android"'),
        ("if x is lwo then b", 9, '"x" has no term "lwo". Did you mean "low"?'),
        ("if xx is low then b", 4, 'Did you mean "x"?'),
        ("if colour is red then b", 4, '== "red"'),
        ("if x = 3 then b", 6, "Equality is written =="),
        ("if c == red then b", 9, "in quotes"),
        ("if petal length > 3 then b", 10, "in quotes"),
        ("if x > 1,5 then b", 9, "decimal mark"),
        ("if x is low and", 16, "break it before that word"),
        ("if 1 < x then b", 4, "starts with a name"),
        ("if x > y then b", 8, "two columns"),
        ("else b", 6, 'Write "otherwise"'),
        ("model.rules", 12, "recog.load reads a path"),
        ("if x is low", 12, "but found the end of the line"),
        ('if x > "a" then b', 8, "compares with a number"),
        ("set and = prodcut", 11, 'Did you mean "product"?'),
        ("input x", 7, "already declared, on line 1"),
        ("input y 5..1", 7, "from low to high"),
    ],
)
def test_a_mistake_has_its_line_caret_and_advice(line, column, message):
    with pytest.raises(SourceError) as caught:
        RuleBase(f"input x: low = below(1, 2)\n{line}\nif x is low then a", source="t.rules")
    (problem,) = caught.value.problems
    assert message in problem.message
    assert str(problem).startswith("t.rules:2: ")
    assert str(problem).endswith(f"\n    {line}\n    {' ' * (column - 1)}^")


@pytest.mark.parametrize(
    "text",
    [
        "input x: a = triangle(4, 0, 2)\n\nif x is b then c\nif x is a then c with 2",
        "inptu x: a = below(0, 2)\n\nif x si a then c\nif x > 1 then c with",
    ],
)
def test_all_mistakes_are_reported_at_once(text):
    with pytest.raises(SourceError) as caught:
        RuleBase(text)
    assert [problem.location.line for problem in caught.value.problems] == [1, 3, 4]


@pytest.mark.parametrize(
    "text",
    [
        "if " + "not " * 101 + "x > 1 then a",
        "if " + "(" * 10**6,
        "input x\noutput y: a = x" + " * x" * 200,
        "#" * (MAX_CHARACTERS + 1),
        "output y 0..1: " + ", ".join(f"t{n} = above(0, 1)" for n in range(201)),
    ],
    ids=["not", "brackets", "formula", "size", "terms"],
)
def test_limits(text):
    with pytest.raises(LimitError):
        RuleBase(text)


def test_the_deepest_nesting_and_long_chains_work():
    deep = "x > 0 or x > 9 and (" * 49 + "not x > 1" + ")" * 49
    rules = RuleBase(f"if {deep} then a\nif {' and '.join(['x < 0'] * 3000)} then b")
    assert [reason.text for reason in rules.explain([[1], [-1]])] == ["a", "b"]
    assert RuleBase.from_model(rules.model).model == rules.model


def test_the_collector_runs_again_after_a_mistake():
    with pytest.raises(SourceError):
        RuleBase("if if")
    assert gc.isenabled()
