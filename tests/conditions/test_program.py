"""Random conditions: printed and read back, and evaluated against one row at a time."""

import operator
from functools import reduce

import numpy as np
import pandas as pd
import pytest

from recog import DecisionGraph, RuleBase, read_table
from recog.conditions.model import And, Compare, Input, Is, Missing, Norms, Not, OneOf, Or, Term
from recog.conditions.operators import HEDGES, S_NORMS, T_NORMS
from recog.conditions.printing import condition_text, input_text, name_text
from recog.conditions.program import Program
from recog.conditions.reader import Reader
from recog.conditions.shapes import membership
from recog.core.errors import Source

TERMS = (
    Term("low", "below", (2, 6)),
    Term("very", "gaussian", (5, 2), 0.8),
    Term("a b", "points", (1, 0, 3, 0.5, 9, 1)),
)
INPUTS = (Input("x", TERMS, range=(0, 10)), Input("größe (cm)", TERMS, "y", (2, 8), "clamp"))
SIGNS = {"<": operator.lt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne}


def random_condition(rng, depth=3):
    def pick(options):
        return options[rng.integers(len(options))]

    kind, name = rng.integers(8 if depth else 5), pick(INPUTS).name
    if kind < 2:
        hedges = tuple(pick([*HEDGES, "not", 1.5]) for _ in range(rng.integers(3)))
        return Is(name, pick(TERMS).name, hedges)
    if kind == 2:
        return pick([Compare(name, pick(list(SIGNS)), 5.0), OneOf(name, (3.0, 5.0))])
    if kind == 3:
        return OneOf("colour", pick([("red",), ("blue", 'a "b"')]))
    if kind == 4:
        return Missing(pick([name, "colour"]))
    if kind == 5:
        return Not(random_condition(rng, depth - 1))
    operands = tuple(random_condition(rng, depth - 1) for _ in range(rng.integers(2, 4)))
    return pick([And, Or])(operands)


def slowly(condition, row, norms):
    """Return the least and the greatest degree, as an array of two."""
    if isinstance(condition, Not):
        return 1 - slowly(condition.operand, row, norms)[::-1]
    if isinstance(condition, And | Or):
        both = isinstance(condition, And)
        norm = T_NORMS[norms.conjunction] if both else S_NORMS[norms.disjunction]
        return reduce(norm, (slowly(operand, row, norms) for operand in condition.operands))
    value = row[condition.input]
    unknown = value is None or value != value
    if isinstance(condition, Missing):
        return np.full(2, float(unknown))
    if isinstance(condition, Is):
        term = next(term for term in TERMS if term.name == condition.term)
        ends = np.array([0, term.height]) if unknown else membership(term, [value, value])
        for hedge in reversed(condition.hedges):
            if hedge == "not":
                ends = 1 - ends[::-1]
            else:
                ends = HEDGES[hedge](ends) if hedge in HEDGES else ends**hedge
        return ends
    if unknown:
        return np.array([0.0, 1.0])
    if isinstance(condition, OneOf):
        return np.full(2, float(value in condition.values))
    return np.full(2, float(SIGNS[condition.operator](value, condition.value)))


@pytest.mark.parametrize("norms", [Norms(*pair) for pair in zip(T_NORMS, S_NORMS, strict=True)])
def test_programs_agree_with_the_definitions(norms):
    rng = np.random.default_rng(list(T_NORMS).index(norms.conjunction))
    conditions = [random_condition(rng) for _ in range(25)]
    numbers = [np.nan, -1, 0, 2.5, 3, 5, 7.25, 10, 11]
    X = {
        "x": rng.choice(numbers, 30),
        "y": rng.choice(numbers, 30),
        "colour": list(rng.choice(["red", "blue", "green", None], 30)),
    }
    reader = Reader(INPUTS, conditions, Source("test", ""))
    program = Program.of(reader, conditions * 2, norms)
    program.block_rows = 2  # Some blocks have unknown values, and some have none.
    holds, could = program.bounds(reader.read(X))
    for index, (x, y, colour) in enumerate(zip(*X.values(), strict=True)):
        row = {"x": x if 0 <= x <= 10 else None, "größe (cm)": np.clip(y, 2, 8), "colour": colour}
        expected = np.array([slowly(condition, row, norms) for condition in conditions] * 2)
        np.testing.assert_allclose(np.c_[holds[:, index], could[:, index]], expected, atol=1e-7)


def test_printed_conditions_read_back_the_same():
    rng = np.random.default_rng(0)
    conditions = [random_condition(rng) for _ in range(200)]
    lines = [*map(input_text, INPUTS), *(f"if {condition_text(one)} then c" for one in conditions)]
    model = RuleBase("\n".join(lines)).model
    assert model.conditions == conditions
    assert model.inputs == INPUTS


@pytest.mark.parametrize(
    "name", ["if", "Not.x", "1st", "a\nb", 'q"\\', "é", "e\u0301", "वज़न", "a#b", "inf", "x.y", "'"]
)
def test_any_name_can_be_written(name):
    model = RuleBase(f"if {name_text(name)} > 1 then {name_text(name)}").model
    assert model.conditions[0].input == model.classes[0].term == name


def test_float32_compares_as_it_was_written(tmp_path):
    branches = "if x == 0.1 then a\nif x > 1 and x <= 1.7 then b\notherwise c"
    frame = pd.DataFrame({"x": [0.1, 1.7, 1.7000002, 0, np.inf, np.nan]}, dtype=np.float32)
    frame.to_parquet(tmp_path / "x.parquet")
    for model in RuleBase(branches), DecisionGraph(f"node start:\n{branches}"):
        for X in frame, frame.to_numpy(), read_table(tmp_path / "x.parquet"):
            assert model.predict(X).tolist() == [*"abccc", "reject"]
