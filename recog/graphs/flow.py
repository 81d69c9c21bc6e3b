"""Any graph, node by node: each row's weight flows down the branches that hold for it."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recog.conditions.model import Compare, Norms, tests_in
from recog.conditions.program import Program
from recog.conditions.reader import Reader
from recog.core.arrays import Array
from recog.core.table import Table
from recog.graphs.model import Branch, Goto, Graph, Node

#: A node's branches times the rows that flow together.
_BLOCK_CELLS = 2**23


@dataclass(frozen=True, eq=False)
class Stream:
    """Rows that flow together.

    Attributes
    ----------
    rows : (m,) indices into the input, in order
    weight : (m,) how much of each row flows here, above 0
    upstream : the input, or the nearest earlier stream that computed features and has every row
    """

    rows: Array
    weight: Array
    upstream: "Stream | Table"

    @cached_property
    def table(self) -> Table:
        """The table of these rows. Features computed upstream are not computed again."""
        if isinstance(self.upstream, Table):
            wider, positions = self.upstream, self.rows
        else:
            wider, positions = self.upstream.table, np.searchsorted(self.upstream.rows, self.rows)
        return wider if len(wider) == len(positions) else wider.take(positions)

    def lineage(self) -> "Iterator[Stream | Table]":
        """Yield all that is upstream, the nearest first."""
        yield (source := self.upstream)
        while isinstance(source, Stream):
            yield (source := source.upstream)


@dataclass(frozen=True, eq=False)
class Visit:
    """What reached a node, and the branches that took some of it."""

    node: Node
    reader: Reader
    arrived: Stream
    taken: Sequence[tuple[Branch, Stream]]


class _Junction:
    """A node's conditions, compiled to read no other node's inputs."""

    def __init__(self, node: Node, whole: Reader, norms: Norms) -> None:
        names = dict.fromkeys(test.input for one in node.conditions for test in tests_in(one))
        # A gap must mean here what it means wherever else the input is read as a number.
        numeric = [Compare(name, "<", 0) for name in names if (name, False) in whole.channels]
        inputs = [whole.inputs[name] for name in names]
        self.reader = Reader(inputs, [*node.conditions, *numeric], whole.source)
        self._program = Program.of(self.reader, node.conditions, norms)

    def shares(self, values: Array, weight: Array) -> Iterator[Array]:
        """Yield each condition's part of the weight, and then what is left for `otherwise`."""
        holds, could = self._program.bounds(values)
        left = weight
        for degree in holds:
            yield left * degree
            left = left * (1 - degree)
        yield left if could is holds else weight * (1 - could).prod(axis=0)


class Flow:
    """Visits the nodes that some row reaches. A node is compiled when it is first reached."""

    def __init__(self, graph: Graph, reader: Reader) -> None:
        self._graph, self._reader = graph, reader
        self._ranks = {node.name: rank for rank, node in enumerate(graph.order)}
        self._block_rows = max(256, _BLOCK_CELLS // max(len(one.branches) for one in graph.order))
        self._junctions: dict[int, _Junction] = {}

    def visits(self, table: Table) -> Iterator[Visit]:
        """Yield the visits of one block of rows after another, each node before its successors."""
        stored = {
            name: table.numbers(column)
            for name, text in self._reader.channels
            if not text and not table.pending(column := self._reader.column(name))
        }
        for start in range(0, len(table), self._block_rows):
            rows = np.arange(start, min(start + self._block_rows, len(table)))
            waiting, ranks = {0: [Stream(rows, np.ones(len(rows)), table)]}, [0]
            while ranks:
                rank = heapq.heappop(ranks)
                yield (visit := self._visit(rank, _joined(waiting.pop(rank)), stored))
                for branch, stream in visit.taken:
                    if isinstance(branch.target, Goto):
                        if (rank := self._ranks[branch.target.node]) not in waiting:
                            heapq.heappush(ranks, rank)
                        waiting.setdefault(rank, []).append(stream)

    def _visit(self, rank: int, arrived: Stream, stored: dict[str, Array]) -> Visit:
        node, rows = self._graph.order[rank], arrived.rows
        if rank not in self._junctions:
            self._junctions[rank] = _Junction(node, self._reader, self._graph.norms)
        junction = self._junctions[rank]
        channels = junction.reader.channels
        if all(name in stored and not text for name, text in channels):
            values, upstream = np.empty((len(channels), len(rows))), arrived.upstream
            for (name, _), index in channels.items():
                values[index] = stored[name][rows]
        else:
            table = arrived.table
            computes = any(table.pending(junction.reader.column(name)) for name, _ in channels)
            values, upstream = (
                junction.reader.read(table),
                arrived if computes else arrived.upstream,
            )
        taken = []
        shares = junction.shares(values, arrived.weight)
        for branch, share in zip(node.branches, shares, strict=False):
            if len(kept := (share > 0).nonzero()[0]):
                taken.append((branch, Stream(rows.take(kept), share.take(kept), upstream)))
        return Visit(node, junction.reader, arrived, taken)


def _joined(streams: Sequence[Stream]) -> Stream:
    """Add up the streams that meet at a shared node."""
    if len(streams) == 1:
        return streams[0]
    total = np.bincount(
        np.concatenate([stream.rows for stream in streams]),
        np.concatenate([stream.weight for stream in streams]),
    )
    common = streams[0].upstream
    if any(stream.upstream is not common for stream in streams):
        shared = set.intersection(*(set(stream.lineage()) for stream in streams))
        common = next(source for source in streams[0].lineage() if source in shared)
    rows = (total > 0).nonzero()[0]
    return Stream(rows, total.take(rows), common)
