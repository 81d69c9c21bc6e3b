"""How one row derives from a class, and the edits that it needs to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from recog.syntax.compiled import Compiled
from recog.syntax.costs import Costs
from recog.syntax.engines.earley import Item, Read
from recog.syntax.measures import check_cyclic
from recog.syntax.productions import Production, Productions
from recog.syntax.text.statements import quote


@dataclass(frozen=True)
class Edit:
    """One change to a row.

    Attributes
    ----------
    kind : "substitute", "insert" or "delete"
    position : the index, in the row as given, of the symbol changed or inserted before
    old, new : the symbols taken out and put in; "" for none
    """

    kind: str
    position: int
    old: str
    new: str
    cost: float

    def __str__(self) -> str:
        if self.kind == "substitute":
            return f"change {quote(self.old)} to {quote(self.new)} at {self.position}"
        return f"{self.kind} {quote(self.old or self.new)} at {self.position}"


@dataclass(frozen=True)
class Repair:
    """The string of a class that is nearest to a row. `text` is a list if the row was one."""

    text: Any
    label: Any
    distance: float
    edits: tuple[Edit, ...]


@dataclass(slots=True, eq=False)
class Node:
    """A symbol of a derivation. It covers `start:end` of the repaired row."""

    symbol: int
    production: Production | None
    start: int
    end: int = 0
    children: list["Node"] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Derivation:
    """A parse of a row, once it is repaired and, if it is closed, turned to begin at `rotation`."""

    root: Node
    column: int
    symbols: list[str]
    edits: tuple[Edit, ...]
    distance: float
    rotation: int


def derive(
    compiled: Compiled,
    row: Sequence[str],
    columns: Sequence[int],
    reach: float,
    codes: list[int] | None = None,
) -> Derivation | None:
    """Return the cheapest derivation from any of some classes. `codes` saves encoding the row."""
    codes, costs = compiled.codes(row) if codes is None else codes, compiled.costs(reach)
    rotations = [codes]
    if compiled.options.cyclic:
        check_cyclic(len(codes))
        rotations += [codes[turn:] + codes[:turn] for turn in range(1, len(codes))]
    roots = compiled.grammar.roots
    found = compiled.earley.nearest(rotations, [roots[column] for column in columns], costs)
    if found is None:
        return None
    rotation, goal = found
    reader = _Reader(compiled, row, rotation, costs)
    (root,) = reader.read(goal).children
    distance = float(costs.values(np.array(goal[0])))
    edits = tuple(reader.edits)
    return Derivation(root, roots.index(root.symbol), reader.symbols, edits, distance, rotation)


class _Reader:
    """Turns a finished item into nodes, from left to right and without recursion."""

    def __init__(self, compiled: Compiled, row: Sequence[str], rotation: int, costs: Costs) -> None:
        self.symbols: list[str] = []
        self.edits: list[Edit] = []
        self._compiled, self._row, self._costs = compiled, row, costs
        self._place = rotation

    def read(self, goal: Item) -> Node:
        top = Node(-1, None, 0)
        pending = [(top, _steps(goal))]
        while pending:
            parent, steps = pending[-1]
            if not steps:
                parent.end = len(self.symbols)
                pending.pop()
            elif isinstance(step := steps.pop(), Read):
                self._take(step)
                if step.edit != "delete":
                    parent.children.append(_leaf(self._compiled.grammar, step, len(self.symbols)))
            else:
                parent.children.append(Node(step[4].head, step[4].production, len(self.symbols)))
                pending.append((parent.children[-1], _steps(step)))
        return top

    def _take(self, read: Read) -> None:
        closed = self._compiled.options.cyclic and len(self._row)
        position = self._place % len(self._row) if closed else self._place
        old = "" if read.edit == "insert" else self._row[position]
        self._place += read.edit != "insert"
        new = self._compiled.alphabet.examples[read.code] if read.edit else old
        if read.edit == "delete":
            new = ""
        else:
            self.symbols.append(new)
        if read.edit:
            cost = float(self._costs.values(np.array(read.cost)))
            self.edits.append(Edit(read.edit, position, old, new, cost))


def _steps(item: Item) -> list[Any]:
    """Return what an item has passed over, last first."""
    steps = []
    while item[7] is not None:
        steps.append(item[8])
        item = item[7]
    return steps


def _leaf(grammar: Productions, read: Read, end: int) -> Node:
    """Return the node of one symbol, with the rules that were merged into its leaf."""
    top = node = Node(read.leaf, None, end - 1, end)
    while ways := grammar.of[node.symbol]:
        node.production = next(way for way in ways if read.code in grammar.leaves[way.body[0]])
        node.children.append(node := Node(node.production.body[0], None, end - 1, end))
    return top
