"""How one row derives from a class, and the edits that it needs to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from recog.core.errors import LimitError
from recog.syntax.compiled import Compiled
from recog.syntax.costs import Costs, Read
from recog.syntax.engines.chart import RowChart, Span
from recog.syntax.engines.earley import MAX_ITEMS, Item
from recog.syntax.measures import Distances, Probability, check_cyclic
from recog.syntax.productions import Production, Productions
from recog.syntax.scripts import cheapest_script
from recog.syntax.semirings import BEST
from recog.syntax.text.words import quote

#: The items that a search may try before the engines for blocks take over.
QUICK_ITEMS = 40_000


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


#: Which rotation of a row was parsed, the root, and the repair.
_Parse: TypeAlias = tuple[int, Node, list[Read]]


def derive(
    compiled: Compiled,
    row: Sequence[str],
    columns: Sequence[int],
    reach: float,
    codes: list[int] | None = None,
) -> Derivation | None:
    """Return the cheapest derivation from any of some classes. `codes` saves encoding the row.

    A row near the grammar is searched. One that makes the search long is first repaired by the
    engines for blocks, whose time does not depend on the distance.
    """
    codes, costs = compiled.codes(row) if codes is None else codes, compiled.costs(reach)
    rotations = [codes]
    if compiled.options.cyclic:
        check_cyclic(len(codes))
        rotations += [codes[turn:] + codes[:turn] for turn in range(1, len(codes))]
    try:
        parse = _searched(compiled, rotations, columns, costs, QUICK_ITEMS)
    except LimitError:
        parse = _measured_first(compiled, rotations, columns, costs)
    if not parse:
        return None
    turn, root, reads = parse
    symbols, edits = _applied(compiled, row, turn, reads, costs)
    distance = float(costs.values(np.array(sum(read.cost for read in reads))))
    return Derivation(
        root, compiled.grammar.roots.index(root.symbol), symbols, edits, distance, turn
    )


def _searched(
    compiled: Compiled, rows: list[list[int]], columns: Sequence[int], costs: Costs, allowance: int
) -> _Parse | None:
    roots = [compiled.grammar.roots[column] for column in columns]
    found = compiled.earley.nearest(rows, roots, costs, 0, allowance)
    return (found[0], *_nodes(compiled.grammar, found[1])) if found else None


def _measured_first(
    compiled: Compiled, rows: list[list[int]], columns: Sequence[int], costs: Costs
) -> _Parse | None:
    codes = np.array(rows, compiled.alphabet.dtype)
    engine = compiled.built(Distances, costs.reach)
    units = engine.unconditioned(codes, np.full(len(rows), codes.shape[1]))
    if not (columns := [column for column in columns if units[:, column].min() < costs.far]):
        return None
    if set(columns).intersection(compiled.conditioned):
        return _searched(compiled, rows, columns, costs, MAX_ITEMS)
    turn, place = divmod(int(units[:, columns].argmin()), len(columns))
    reads = [Read("", code, 0) for code in rows[turn]]
    if units[turn, columns[place]]:
        reads = cheapest_script(compiled, rows[turn], columns[place], costs)
    repaired = [read.code for read in reads if read.edit != "delete"]
    return turn, _exact_root(compiled, repaired, columns[place]), reads


def _exact_root(compiled: Compiled, codes: list[int], column: int) -> Node:
    """Parse a row that a class derives. The chart does it if the class is of the general kind."""
    grammar = compiled.grammar
    if not (compiled.nfa(column) or compiled.stack_machine(column)):
        values = RowChart(compiled.built(Probability, column, True).chart, codes)
        if values[values.whole] > -math.inf:
            return _likeliest(grammar, values, codes)
    parse = _searched(compiled, [codes], [column], compiled.costs(0), MAX_ITEMS)
    assert parse
    return parse[1]


def _likeliest(grammar: Productions, values: RowChart, codes: list[int]) -> Node:
    """Follow a Viterbi chart down. Going round a cycle loses probability, so this ends."""

    def score(choice: tuple[Production, list[Span]]) -> float:
        return float(BEST.weigh(choice[0].weight) + sum(map(values.__getitem__, choice[1])))

    top = Node(-1, None, 0)
    pending = [(top, values.whole)]
    while pending:
        parent, span = pending.pop()
        if span.symbol in grammar.leaves:
            parent.children.append(_leaf(grammar, span.symbol, codes[span.start], span.start))
            continue
        way, parts = max(values.ways(span), key=score)
        if span.symbol < len(grammar.symbols):  # The others only split long productions.
            parent.children.append(parent := Node(span.symbol, way, span.start, sum(span[1:])))
        pending += [(parent, part) for part in reversed(parts)]
    return top.children[0]


def _nodes(grammar: Productions, goal: Item) -> tuple[Node, list[Read]]:
    """Return the root of a finished item, and what it read from left to right."""
    top, size = Node(-1, None, 0), 0
    reads: list[Read] = []
    pending = [(top, _steps(goal))]
    while pending:
        parent, steps = pending[-1]
        if not steps:
            parent.end = size
            pending.pop()
            continue
        symbol, step = steps.pop()
        if not isinstance(step, Read):
            parent.children.append(Node(symbol, step[4].production, size))
            pending.append((parent.children[-1], _steps(step)))
            continue
        reads.append(step)
        if step.edit != "delete":
            parent.children.append(_leaf(grammar, symbol, step.code, size))
            size += 1
    return top.children[0], reads


def _steps(item: Item) -> list[tuple[int, Any]]:
    """Return each symbol that an item has passed, with how it did so, last first."""
    steps = []
    while (before := item[7]) is not None:
        steps.append((before[4].symbol, item[8]))
        item = before
    return steps


def _leaf(grammar: Productions, symbol: int, code: int, start: int) -> Node:
    """Return the node of one symbol, with the rules that were merged into its leaf."""
    top = node = Node(symbol, None, start, start + 1)
    while ways := grammar.of[node.symbol]:
        node.production = next(way for way in ways if code in grammar.leaves[way.body[0]])
        node.children.append(node := Node(node.production.body[0], None, start, start + 1))
    return top


def _applied(
    compiled: Compiled, row: Sequence[str], place: int, reads: list[Read], costs: Costs
) -> tuple[list[str], tuple[Edit, ...]]:
    """Return the repaired symbols of a row that is read from `place`, and the edits."""
    symbols, edits = [], []
    for kind, code, cost in reads:
        position = place % len(row) if compiled.options.cyclic and len(row) else place
        old = new = "" if kind == "insert" else row[position]
        place += kind != "insert"
        if kind:
            new = "" if kind == "delete" else compiled.alphabet.examples[code]
            edits.append(Edit(kind, position, old, new, float(costs.values(np.array(cost)))))
        if kind != "delete":
            symbols.append(new)
    return symbols, tuple(edits)
