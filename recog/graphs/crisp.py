"""A graph without fuzzy terms, compiled to the flat arrays of `recog.core.trees`.

Every condition becomes forks with three ways out: it holds, it fails, or it is unknown.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from recog.conditions.model import And, Compare, Condition, Missing, Not, OneOf, Or
from recog.conditions.reader import Reader
from recog.core.arrays import Array
from recog.core.categories import category
from recog.core.trees.arrays import LEAF, Trees
from recog.graphs.model import Goto, Graph, Node, Target

#: The outcome of a row that no branch takes.
NOWHERE = 0


def flatten(graph: Graph, reader: Reader, outcomes: Mapping[Target, int], values: Array) -> Trees:
    """Return the graph as a tree over the reader's channels."""
    forks = _Forks(reader, len(values))
    entries: dict[str, int] = {}

    def entry(target: Target) -> int:
        return entries[target.node] if isinstance(target, Goto) else outcomes[target]

    for node in reversed(graph.order):
        entries[node.name] = forks.node(node, entry)
    # Only the forks that the root leads to are kept, those near it first, to share a cache.
    kept = [entries[graph.nodes[0].name]]
    numbers = {kept[0]: 0}
    for fork in kept:
        for child in forks.made[fork].children:
            if numbers.setdefault(child, len(kept)) == len(kept):
                kept.append(child)
    made = [forks.made[fork] for fork in kept]
    return Trees(
        np.array([fork.channel for fork in made]),
        np.array([fork.threshold for fork in made]),
        np.array([[numbers[child] for child in fork.children] for fork in made]),
        np.zeros(len(made)),
        np.array([fork if fork < len(values) else NOWHERE for fork in kept]),
        values,
        np.array([0]),
    )


class _Fork(NamedTuple):
    channel: int
    threshold: float
    low: int
    high: int
    missing: int

    @property
    def children(self) -> tuple[int, int, int]:
        return self.low, self.high, self.missing


class _Forks:
    """Forks are made from the leaves up, and each distinct one only once. Leaf i is outcome i."""

    def __init__(self, reader: Reader, leaves: int) -> None:
        self._reader = reader
        self.made = [_Fork(LEAF, 0.0, leaf, leaf, leaf) for leaf in range(leaves)]
        self._numbers: dict[_Fork, int] = {}
        self._entries: dict[tuple[int, int, int, int], int] = {}

    def node(self, node: Node, entry: Callable[[Target], int]) -> int:
        """Add a node. A row for which a branch was unknown goes on, but not to `otherwise`."""
        sure = unsure = NOWHERE
        for branch in reversed(node.branches):
            target = entry(branch.target)
            if branch.condition is None:
                sure = target
                continue
            sure = self._condition(branch.condition, target, sure, unsure)
            if branch is not node.branches[0]:
                unsure = self._condition(branch.condition, target, unsure, unsure)
        return sure

    def _condition(self, condition: Condition, yes: int, no: int, unknown: int) -> int:
        if yes == no == unknown:
            return yes
        if (key := (id(condition), yes, no, unknown)) not in self._entries:
            self._entries[key] = self._new_condition(condition, yes, no, unknown)
        return self._entries[key]

    def _new_condition(self, condition: Condition, yes: int, no: int, unknown: int) -> int:
        match condition:
            case Not(operand):
                return self._condition(operand, no, yes, unknown)
            case And(operands):
                for operand in reversed(operands):
                    yes = self._condition(operand, yes, no, unknown)
                    unknown = self._condition(operand, unknown, no, unknown)
                return yes
            case Or(operands):
                for operand in reversed(operands):
                    no = self._condition(operand, yes, no, unknown)
                    unknown = self._condition(operand, yes, unknown, unknown)
                return no
        channel = self._reader.channel(condition)
        if isinstance(condition, Missing):
            return self._at_most(channel, yes, 0.0, no, no)
        if isinstance(condition, OneOf):
            codes = self._reader.codes.get(condition.input, {})
            values = {codes[category(v)] if isinstance(v, str) else v for v in condition.values}
            return self._among(channel, unknown, sorted(values), yes, no)
        assert isinstance(condition, Compare)
        if condition.operator in (">", ">=", "!="):
            yes, no = no, yes
        if condition.operator in ("==", "!="):
            return self._among(channel, unknown, [condition.value], yes, no)
        fork = self._at_most if condition.operator in ("<=", ">") else self._below
        return fork(channel, unknown, condition.value, yes, no)

    def _among(self, channel: int, missing: int, values: Sequence[float], yes: int, no: int) -> int:
        """Search sorted values by halves."""
        if len(values) == 1:
            low = self._below(channel, missing, values[0], no, yes)
            return self._at_most(channel, missing, values[0], low, no)
        half, among = len(values) // 2, partial(self._among, channel, missing, yes=yes, no=no)
        low, high = among(values[:half]), among(values[half:])
        return self._at_most(channel, missing, values[half - 1], low, high)

    def _below(self, channel: int, missing: int, limit: float, low: int, high: int) -> int:
        threshold = math.nextafter(limit, -math.inf)
        return self._at_most(channel, missing, threshold, low if threshold < limit else high, high)

    def _at_most(self, channel: int, missing: int, threshold: float, low: int, high: int) -> int:
        """Add a fork, which skips any next one on the same channel whose answer it implies."""
        made = self.made
        if low == high and made[low].channel == channel:
            _, threshold, low, high, _ = made[low]
        if (after := made[missing]).channel == channel:
            missing = after.missing
        if (after := made[low]).channel == channel and (
            after.threshold >= threshold or after.low == after.high
        ):
            low = after.low
        if (after := made[high]).channel == channel and (
            after.threshold <= threshold or after.low == after.high
        ):
            high = after.high
        if low == high == missing:
            return low
        fork = _Fork(channel, threshold, low, high, missing)
        if fork not in self._numbers:
            self._numbers[fork] = len(made)
            made.append(fork)
        return self._numbers[fork]
