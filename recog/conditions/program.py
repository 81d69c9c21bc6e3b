"""Conditions compiled to a straight list of array operations.

An unknown value makes a degree an interval: how far a condition holds, and how far it could.
Every operator but `not` is monotone, so both ends go through the same steps, side by side, and
`not` swaps them. Rows without unknown values carry one end only.
"""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import Any, Self, TypeAlias

import numpy as np

from recog.conditions.model import And, Compare, Condition, Hedge, Is, Missing, Norms, Not, Or, Test
from recog.conditions.operators import HEDGES, S_NORMS, T_NORMS, Operator
from recog.conditions.reader import Reader
from recog.conditions.shapes import Kernel, kernel
from recog.core.arrays import Array
from recog.core.categories import category

#: A degree for each row, as a position in a circuit.
Node: TypeAlias = int

#: Rows in a block: few enough for the operands of a step to stay in cache.
BLOCK_ROWS = 4096
_BLOCK_CELLS = 2**22

_COMPARISONS = {
    "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal,
    "==": np.equal, "!=": np.not_equal,
}  # fmt: skip


def _opposite(degree: Array, out: Array) -> Array:
    return np.subtract(1.0, degree[::-1], out=out)


class Circuit:
    """Degrees, and the operations between them. Whatever is asked for twice is computed once."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        #: For each node: ("test", channel, kernel), ("number", value) or (operator, *nodes).
        self.nodes: list[tuple[Any, ...]] = []
        #: Nodes that stand for `name is term`, where `name` is not an input.
        self.defined: dict[tuple[str, str], Node] = {}
        self._positions: dict[tuple[Any, ...], Node] = {}
        self._terms = {
            (name, term.name): term for name, one in reader.inputs.items() for term in one.terms
        }

    def copy(self) -> Self:
        """Return a circuit that can grow without changing this one."""
        twin = copy.copy(self)
        twin.nodes, twin.defined = list(self.nodes), dict(self.defined)
        twin._positions = dict(self._positions)
        return twin

    def _node(self, *key: Any) -> Node:
        if key not in self._positions:
            self._positions[key] = len(self.nodes)
            self.nodes.append(key)
        return self._positions[key]

    def number(self, value: float) -> Node:
        """Add a degree that is the same for every row."""
        return self._node("number", value)

    def combined(self, operator: Operator, nodes: Iterable[Node]) -> Node:
        """Fold one or more nodes from the left, so that equal beginnings are shared."""
        return reduce(lambda a, b: self._node(operator, a, b), nodes)

    def scaled(self, node: Node, factor: float) -> Node:
        """Multiply a node by a number."""
        return node if factor == 1 else self._node(np.multiply, node, self.number(factor))

    def hedged(self, node: Node, hedges: Sequence[Hedge]) -> Node:
        """Apply hedges, the last one first."""
        for hedge in reversed(hedges):
            if isinstance(hedge, str):
                node = self._node(_opposite if hedge == "not" else HEDGES[hedge], node)
            else:
                node = self._node(np.power, node, self.number(hedge))
        return node

    def condition(self, condition: Condition, norms: Norms) -> Node:
        """Add a condition."""
        if isinstance(condition, Is):
            return self.hedged(self._term(condition), condition.hedges)
        if isinstance(condition, Not):
            return self.hedged(self.condition(condition.operand, norms), ["not"])
        if isinstance(condition, And | Or):
            both = isinstance(condition, And)
            norm = T_NORMS[norms.conjunction] if both else S_NORMS[norms.disjunction]
            nodes = [self.condition(operand, norms) for operand in condition.operands]
            return self.combined(norm, nodes) if nodes else self.number(float(both))
        return self._node("test", self.reader.channel(condition), self._crisp(condition))

    def _term(self, test: Is) -> Node:
        key = test.input, test.term
        if key not in self.defined:
            node = self._node("test", self.reader.channel(test), kernel(self._terms[key]))
            self.defined[key] = self.scaled(node, self._terms[key].height)
        return self.defined[key]

    def _crisp(self, test: Test) -> Kernel:
        if isinstance(test, Compare):
            return _COMPARISONS[test.operator], (test.value,)
        if isinstance(test, Missing):
            return np.isnan, ()
        codes = self.reader.codes.get(test.input, {})
        values = getattr(test, "values", ())
        return np.isin, (tuple(codes[category(v)] if isinstance(v, str) else v for v in values),)


class Program:
    """Computes some nodes of a circuit, a block of rows at a time."""

    def __init__(self, circuit: Circuit, results: Sequence[Node]) -> None:
        self.reader, self._count = circuit.reader, len(results)
        nodes = {node: circuit.nodes[node] for node in _needed(circuit, results)}
        tests = {node: key[1:] for node, key in nodes.items() if key[0] == "test"}
        numbers = {node: key[1] for node, key in nodes.items() if key[0] == "number"}
        self._groups, order = _grouped(tests)
        self._numbers = [np.full((1, 1), value) for value in numbers.values()]
        steps = {node: key for node, key in nodes.items() if callable(key[0])}
        self._steps, self._scratch = _allocated(steps, [*order, *numbers], results)
        width = len(tests) + len(results) + self._scratch
        self.block_rows = max(16, min(BLOCK_ROWS, _BLOCK_CELLS // max(width, 1)))

    @classmethod
    def of(cls, reader: Reader, conditions: Iterable[Condition], norms: Norms) -> Self:
        """Compile conditions, all of which `reader` was made for."""
        circuit = Circuit(reader)
        return cls(circuit, [circuit.condition(condition, norms) for condition in conditions])

    def bounds(self, values: Array) -> tuple[Array, Array]:
        """Return how far each result holds, and how far it could, both (results, n).

        `values` come from `Reader.read`. Where none is unknown, both are the same array.
        """
        holds = could = np.empty((self._count, values.shape[1]))
        with np.errstate(all="ignore"):
            for rows, block in self.blocks(values):
                ends = self.run(block)
                if ends.shape[1] == 2 and could is holds:
                    could = holds.copy()
                np.add(ends[:, 0], 0.0, out=holds[:, rows])  # Adding zero turns -0.0 into 0.0.
                if could is not holds:
                    np.add(ends[:, -1], 0.0, out=could[:, rows])
        return holds, could

    def blocks(self, values: Array) -> Iterator[tuple[slice, Array]]:
        """Yield the rows of each block, and its values with the declared ranges applied."""
        for start in range(0, values.shape[1], self.block_rows):
            rows = slice(start, start + self.block_rows)
            yield rows, self.reader.settled(values[:, rows])

    def run(self, block: Array) -> Array:
        """Return (results, ends, n) for one of `blocks`. Call it with NumPy's warnings off."""
        unknown = np.isnan(block)
        ends = 2 if np.count_nonzero(unknown) else 1
        work = np.empty((self._count + self._scratch, ends, block.shape[1]))
        registers = []
        for function, channels, arguments in self._groups:
            degrees = function(block.take(channels, axis=0), *arguments)
            degrees = degrees.astype(np.float64, copy=False)[:, None]
            if ends == 2 and function is not np.isnan:
                degrees = np.where(unknown[channels, None], [[0.0], [1.0]], degrees)
            registers += list(degrees)
        registers += [*self._numbers, *work]
        for operator, first, second, out in self._steps:
            if second < 0:
                operator(registers[first], out=registers[out])
            else:
                operator(registers[first], registers[second], out=registers[out])
        return work[: self._count]


def _needed(circuit: Circuit, results: Sequence[Node]) -> list[Node]:
    needed, pending = set(), list(results)
    while pending:
        if (node := pending.pop()) not in needed:
            needed.add(node)
            operator, *operands = circuit.nodes[node]
            pending += operands if callable(operator) else []
    return sorted(needed)


_Group: TypeAlias = tuple[Callable[..., Array], Array, Sequence[Any]]
#: Tests computed in one call: enough to spread its cost, few enough to stay in cache.
_GROUP_TESTS = 8


def _grouped(tests: dict[Node, tuple[int, Kernel]]) -> tuple[list[_Group], list[Node]]:
    """Batch the tests that share a function. Return the batches, and the nodes in their order."""
    alike: dict[Any, list[Node]] = {}
    for node, (_, (function, arguments)) in tests.items():
        stacks = not any(isinstance(argument, tuple) for argument in arguments)
        alike.setdefault((function, None if stacks else arguments), []).append(node)
    groups: list[_Group] = []
    for (function, shared), nodes in alike.items():
        for start in range(0, len(nodes), _GROUP_TESTS):
            batch = [tests[node] for node in nodes[start : start + _GROUP_TESTS]]
            stacked = shared or list(np.array([one[1][1] for one in batch], float).T[..., None])
            groups.append((function, np.array([channel for channel, _ in batch]), stacked))
    return groups, [node for nodes in alike.values() for node in nodes]


def _allocated(
    steps: dict[Node, tuple[Any, ...]], given: Sequence[Node], results: Sequence[Node]
) -> tuple[list[tuple[Operator, int, int, int]], int]:
    """Give each step a register to write. Return the steps, and the count of scratch registers.

    The registers are `given`, then `results`, then scratch, which is reused as soon as it is
    free so that it stays in cache.
    """
    register = {node: index for index, node in enumerate(given)}
    wanted = {node: len(given) + index for index, node in enumerate(results)}
    last_use = {operand: node for node, (_, *operands) in steps.items() for operand in operands}
    first_scratch = end = len(given) + len(results)
    free: list[int] = []
    program = []
    for node, (operator, *operands) in steps.items():
        done = {register[operand] for operand in operands if last_use[operand] == node}
        free += sorted(index for index in done if index >= first_scratch)
        if node not in wanted and not free:
            free, end = [end], end + 1
        register[node] = wanted[node] if node in wanted else free.pop()
        second = register[operands[1]] if len(operands) > 1 else -1
        program.append((operator, register[operands[0]], second, register[node]))
    for index, node in enumerate(results, len(given)):
        if register[node] != index:
            program.append((np.positive, register[node], -1, index))
    return program, end - first_scratch
