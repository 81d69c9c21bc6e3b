"""Random graphs, and what they mean, worked out row by row in the most obvious way."""

import math
import operator

import numpy as np

from recog.conditions.model import And, Compare, Is, Missing, Not, OneOf, Or
from recog.graphs.model import Goto

DECLARATIONS = """
input a: low = below(0, 3), high = above(1, 4)
input b: low = below(0, 3), high = above(1, 4)
"""
COMPARISONS = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne,
}  # fmt: skip


def random_condition(random, fuzzy, categories, depth=2):
    kind, name = random.random(), random.choice("ab")
    if depth and kind < 0.35:
        parts = [random_condition(random, fuzzy, categories, depth - 1) for _ in range(3)]
        joined = random.choice([" and ", " or "]).join(parts[: random.choice([2, 3])])
        return f"{random.choice(['', '', 'not '])}({joined})"
    negation = random.choice(["", "not "])
    if kind < 0.45:
        return f"{name} is {negation}missing"
    if kind < 0.52:
        return f"{name} {negation}in {{{', '.join(random.sample('01234', 3))}}}"
    if categories and kind < 0.62:
        return random.choice(['c == "red"', 'c != "blue"', 'c in {"red", "green"}', "c is missing"])
    if fuzzy and kind < 0.85:
        return f"{name} is {negation}{random.choice(['low', 'high'])}"
    value = random.choice([0, 1, 2, 2.5, 3, 4, "inf", "-inf"])
    return f"{name} {random.choice(list(COMPARISONS))} {value}"


def random_graph(random, fuzzy=False, categories=False, nodes=5):
    lines = [DECLARATIONS]
    for node in range(nodes):
        lines.append(f"node n{node}:")
        guards = [
            f"if {random_condition(random, fuzzy, categories)} then"
            for _ in range(random.randint(1, 3))
        ]
        for guard in guards + ["otherwise"] * (random.random() < 0.7):
            if node + 1 < nodes and random.random() < 0.5:
                lines.append(f"  {guard} goto n{random.randrange(node + 1, nodes)}")
            else:
                leaf = random.choice(["x", "y", "z", "x with 0.7, z with 0.2", "y with 0.5"])
                lines.append(f"  {guard} {leaf}")
    return "\n".join(lines)


def random_rows(random, count):
    numbers = [0, 1, 2, 2.5, 3, 4, 0.3, 3.7, math.nan, math.inf, -math.inf]
    return {
        "a": np.array(random.choices(numbers, k=count)),
        "b": np.array(random.choices(numbers, k=count)),
        "c": random.choices(["red", "blue", "green", "pink", ""], k=count),
    }


def bounds(condition, row):
    """How far a condition holds, and how far it could."""
    if isinstance(condition, Not):
        holds, could = bounds(condition.operand, row)
        return 1 - could, 1 - holds
    if isinstance(condition, And | Or):
        ends = zip(*(bounds(operand, row) for operand in condition.operands), strict=True)
        return tuple(map(min if isinstance(condition, And) else max, ends))
    value = row[condition.input]
    missing = value == "" or value != value
    if isinstance(condition, Missing):
        return missing, missing
    if missing:
        return 0, 1
    match condition:
        case Compare(_, sign, limit):
            degree = COMPARISONS[sign](value, limit)
        case OneOf(_, values):
            degree = value in values
        case Is(_, term, hedges):
            degree = min(1, max(0, 1 - value / 3 if term == "low" else (value - 1) / 3))
            degree = 1 - degree if hedges else degree
    return float(degree), float(degree)


def support(graph, X):
    classes, model = graph.classes_.tolist(), graph.model
    result = np.zeros((len(X["a"]), len(classes)))

    def visit(node, row, weight, total):
        left = sure = weight
        for branch in node.branches:
            share = sure
            if branch.condition is not None:
                holds, could = bounds(branch.condition, row)
                share, left, sure = left * holds, left * (1 - holds), sure * (1 - could)
            if share and isinstance(branch.target, Goto):
                visit(model.named[branch.target.node], row, share, total)
            for label, part in getattr(branch.target, "shares", ()):
                total[classes.index(label)] += share * part

    for index, total in enumerate(result):
        visit(model.nodes[0], {name: cells[index] for name, cells in X.items()}, 1.0, total)
    return result
