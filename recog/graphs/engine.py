"""A graph joined to its members and classes, ready for rows."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from recog.conditions.reader import Reader
from recog.core.arrays import Array, Data
from recog.core.errors import LimitError, SourceError
from recog.core.estimator import is_fitted
from recog.core.evidence import AMBIGUOUS, Evidence
from recog.core.labels import label_name, match_labels, sort_names, unite
from recog.core.member import Member
from recog.core.table import Table
from recog.core.trees.kernel import TreeKernel
from recog.graphs import crisp
from recog.graphs.flow import Flow, Stream
from recog.graphs.model import Graph, Target, Use, Verdict, is_crisp

#: A graph's distinct leaves times its classes.
MAX_LEAF_CELLS = 20_000_000


class Engine:
    """Crisp tests on columns that are at hand take the tree kernel; all else flows node by node.

    Attributes
    ----------
    classes : the names of the classes of the leaves, and of the members that can answer
    values : (outcomes, k) the support at each distinct leaf; none for `crisp.NOWHERE` and a `use`
    columns : the columns that are read by name, in the order in which a bare array holds them
    """

    def __init__(self, graph: Graph, reader: Reader, members: Mapping[str, Member]) -> None:
        self.graph, self.reader, self.uses = graph, reader, graph.uses()
        self.members = {use.member: members[use.member] for use in self.uses}
        targets = dict.fromkeys(branch.target for branch in graph.branches())
        verdicts = [target for target in targets if isinstance(target, Verdict)]
        written = sort_names(label for verdict in verdicts for label, _ in verdict.shares)
        theirs = [member.classes_ for member in self.members.values() if is_fitted(member)]
        self.classes = list(map(label_name, unite(np.array(written, str), theirs)))
        leaves: list[Target] = [*self.uses, *verdicts]
        self._outcomes = {leaf: outcome for outcome, leaf in enumerate(leaves, 1)}
        self.values = self._values(verdicts)
        handed = (column for use in self.uses for column in self._columns_of(use))
        self.columns = tuple(dict.fromkeys([*reader.columns, *handed]))
        self.flow = Flow(graph, reader)
        self._is_crisp = is_crisp(graph.conditions())
        self._has_ranges = any(declared.range for declared in graph.inputs)
        #: The shape of a row of a bare array that the kernel can read as it is.
        self._plain_row = (
            (len(self.columns),)
            if self._is_crisp and self.columns and not (self._has_ranges or reader.codes)
            else None
        )

    def _values(self, verdicts: list[Verdict]) -> Array:
        if len(verdicts) * len(self.classes) > MAX_LEAF_CELLS:
            raise LimitError(
                f"{self.reader.source.name} has {len(verdicts):,} distinct leaves and "
                f"{len(self.classes):,} classes, over the limit of {MAX_LEAF_CELLS:,} pairs."
            )
        values = np.zeros((len(self._outcomes) + 1, len(self.classes)))
        codes = {name: code for code, name in enumerate(self.classes)}
        for verdict in verdicts:
            for label, share in verdict.shares:
                values[self._outcomes[verdict], codes[label]] = share
        return values

    @cached_property
    def _by_channel(self) -> TreeKernel:
        return TreeKernel(crisp.flatten(self.graph, self.reader, self._outcomes, self.values))

    @cached_property
    def _by_position(self) -> TreeKernel:
        trees, reader = self._by_channel.trees, self.reader
        places = {column: place for place, column in enumerate(self.columns)}
        moved = np.array([*(places[reader.column(name)] for name, _ in reader.channels), -1])
        return TreeKernel(trees._replace(column=moved[trees.column]))

    def table(self, X: Data) -> Table:
        """Return the rows with named columns, or say which columns they lack."""
        table = Table.of(X)
        if not table.named:
            return table.bind(self.columns, self.reader.source.name) if self.columns else table
        self.reader.table(table)
        lacking = [
            self.reader.source.problem(table.lacks(column), *use.at)
            for use in self.uses
            for column in (self._columns_of(use) if use.columns else ())
            if column not in table
        ]
        if lacking:
            raise SourceError(lacking)
        return table

    def _columns_of(self, use: Use) -> list[str]:
        if not use.columns:
            return list(getattr(self.members[use.member], "columns", ()))
        inputs = self.reader.inputs
        return [self.reader.column(name) if name in inputs else name for name in use.columns]

    def view(self, use: Use, table: Table) -> Table:
        """Return the columns that a `use` hands over."""
        return table.select(self._columns_of(use)) if use.columns else table

    def outcomes(self, X: Data) -> Array | None:
        """Return each row's leaf, or None where the kernel does not serve."""
        if type(X) is np.ndarray and X.shape[1:] == self._plain_row and _is_exact(X):
            return self._by_position.outcomes(X)
        if not (self._is_crisp and self.reader.channels):
            return None
        table, reader = self.table(X), self.reader
        if any(table.pending(reader.column(name)) for name, _ in reader.channels):
            return None
        if self._plain_row and table.names == self.columns:
            block = table.block()
            if block is not None and _is_exact(block):
                return self._by_position.outcomes(block)
        values = reader.read(table)
        return self._by_channel.outcomes((reader.settled(values) if self._has_ranges else values).T)

    def support(self, table: Table, outcomes: Array | None) -> Array:
        """Return the (n, k) support, given what `outcomes` has found."""
        if outcomes is None:
            support = np.zeros((len(self.classes), len(table))).T
            arrivals = self.arrivals(table)
        else:
            support = self.values.take(outcomes, 0)
            handed = (np.flatnonzero(outcomes == self._outcomes[use]) for use in self.uses)
            streams = (Stream(rows, np.ones(len(rows)), table) for rows in handed)
            arrivals = zip(self.uses, streams, strict=True)
        for leaf, stream in arrivals:
            for code, share in self._shares(leaf, stream):
                support[:, code][stream.rows] += stream.weight * share
        return np.minimum(support, 1, out=support)

    def arrivals(self, table: Table) -> Iterator[tuple[Verdict | Use, Stream]]:
        """Yield each leaf that is reached, with the rows that reach it."""
        for visit in self.flow.visits(table):
            for branch, stream in visit.taken:
                if isinstance(branch.target, Verdict | Use):
                    yield branch.target, stream

    def _shares(self, leaf: Verdict | Use, stream: Stream) -> Iterator[tuple[int, Array]]:
        """Yield each class that a leaf supports, with that support."""
        if isinstance(leaf, Verdict):
            values = self.values[self._outcomes[leaf]]
            yield from ((code, values[code]) for code in values.nonzero()[0].tolist())
        elif len(stream.rows) and is_fitted(member := self.members[leaf.member]):
            evidence, decision = member.assess(self.view(leaf, stream.table))
            # What the member rejects stays rejected. A tie needs no help to stay one.
            heard = ~evidence.abstained & (~decision.rejected | evidence.ranking()[2][AMBIGUOUS])
            codes = match_labels(evidence.classes, self.classes).tolist()
            yield from zip(codes, evidence.support.T * heard, strict=True)

    def evidence(self, classes: Array, support: Array) -> Evidence:
        """Wrap support as the graph's role asks."""
        detects = self.graph.role == "detect" or len(classes) == 1
        return (Evidence.detecting if detects else Evidence.telling_apart)(classes, support)


def _is_exact(rows: Array) -> bool:
    """Whether numbers can be compared as they are. float32 must first get its decimals back."""
    return rows.dtype.kind in "fiub" and rows.dtype.char != "f"
