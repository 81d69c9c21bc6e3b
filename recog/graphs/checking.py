"""Findings about a graph that need no data."""

import math
from collections.abc import Iterator
from functools import reduce
from typing import TypeAlias

from recog.conditions.model import And, Compare, Condition, Not, Or
from recog.conditions.reader import Reader
from recog.conditions.validation import Finding, unused
from recog.core.errors import Problem
from recog.graphs.model import OPPOSITES, Goto, Graph, Node, is_crisp

#: The lowest and the highest value that each input can still have, unless it is missing.
Bounds: TypeAlias = dict[str, tuple[float, float]]

#: Findings of each kind that are reported.
MAX_FINDINGS = 30
#: Only this many inputs' bounds are carried along a path, which keeps the time linear.
_REMEMBERED = 100
_ANY, _NONE = (-math.inf, math.inf), (math.inf, -math.inf)


def problems(graph: Graph, reader: Reader) -> list[Problem]:
    """Return warnings of what no row can reach, and notes of the gaps, in the file's order."""
    reached = {node.name for node in graph.order}
    warnings = [
        (f'No branch from "{graph.nodes[0].name}" on leads to the node "{node.name}".', node.at)
        for node in graph.nodes
        if node.name not in reached
    ]
    notes = list(unused(graph.inputs, graph.conditions()))
    ranges = {one.name: one.range for one in graph.inputs if one.range and one.outside != "keep"}
    arriving = {graph.nodes[0].name: ranges}
    for node in graph.order:
        if node.name in arriving:
            for finding in _findings(node, arriving):
                (notes if finding[1] == node.at else warnings).append(finding)
    source = reader.source
    found = [source.problem(text, *at, "warning") for text, at in warnings[:MAX_FINDINGS]]
    found += [source.problem(text, *at, "note") for text, at in notes[:MAX_FINDINGS]]
    return sorted(found, key=lambda problem: getattr(problem.location, "line", 0))


def _findings(node: Node, arriving: dict[str, Bounds]) -> Iterator[Finding]:
    """Follow the bounds through a node, and pass them on to its successors."""
    left, open_ended = arriving.pop(node.name), True
    tried: set[Condition] = set()
    for branch in node.branches:
        if (condition := branch.condition) is None:
            taken, open_ended = left if open_ended else None, False
        else:
            taken = None if condition in tried else _narrowed(left, condition, True)
            failing = _narrowed(left, condition, False)
            open_ended &= failing is not None
            # A row that goes on has failed a single test, or lacks the value for it.
            if isinstance(condition, Compare):
                left = failing or _bounded(left, condition.input, *_NONE)
            if is_crisp([condition]):
                tried.add(condition)
        if taken is None:
            yield "No row can take this branch, after the tests before it.", branch.at
        elif isinstance(branch.target, Goto):
            name = branch.target.node
            arriving[name] = _hull(arriving.get(name, taken), taken)
    if open_ended:
        yield f'"{node.name}" has no "otherwise": what no branch takes is rejected.', node.at


def _narrowed(bounds: Bounds, condition: Condition, holds: bool) -> Bounds | None:
    """Return the bounds where a condition holds, or where it fails; None if it never can."""
    if isinstance(condition, Not):
        return _narrowed(bounds, condition.operand, not holds)
    if isinstance(condition, And | Or) and isinstance(condition, And) == holds:
        for operand in condition.operands:
            if (narrower := _narrowed(bounds, operand, holds)) is None:
                return None
            bounds = narrower
    elif isinstance(condition, And | Or):
        ways = (_narrowed(bounds, operand, holds) for operand in condition.operands)
        possible = [way for way in ways if way is not None]
        return reduce(_hull, possible) if possible else None
    elif isinstance(condition, Compare):
        operator = condition.operator if holds else OPPOSITES[condition.operator]
        low, high = _compared(*bounds.get(condition.input, _ANY), operator, condition.value)
        return _bounded(bounds, condition.input, low, high) if low <= high else None
    return bounds


def _bounded(bounds: Bounds, name: str, low: float, high: float) -> Bounds:
    return dict(list(bounds.items())[-_REMEMBERED:]) | {name: (low, high)}


def _compared(low: float, high: float, operator: str, value: float) -> tuple[float, float]:
    if operator == "!=":
        return _NONE if low == high == value else (low, high)
    if ">" not in operator:
        high = min(high, math.nextafter(value, -math.inf) if operator == "<" else value)
    if "<" not in operator:
        low = max(low, math.nextafter(value, math.inf) if operator == ">" else value)
    return low, high


def _hull(first: Bounds, second: Bounds) -> Bounds:
    return {
        name: (min(low, second[name][0]), max(high, second[name][1]))
        for name, (low, high) in first.items()
        if name in second
    }
