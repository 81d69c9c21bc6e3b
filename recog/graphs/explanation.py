"""The path that each row takes, as reasons and as clauses for an audit."""

from collections.abc import Iterator, Sequence

import numpy as np

from recog.conditions.model import Condition
from recog.conditions.readings import Readings
from recog.core.arrays import Array
from recog.core.errors import LimitError, Location
from recog.core.estimator import is_fitted
from recog.core.reason import Reason
from recog.core.table import Table
from recog.core.written import Clause
from recog.graphs.engine import Engine
from recog.graphs.flow import Stream, Visit
from recog.graphs.model import Branch, Node, Use, Verdict
from recog.graphs.printing import branch_text

#: Branches times rows, in an audit.
MAX_AUDIT_CELLS = 200_000_000


def reasons(engine: Engine, table: Table) -> list[list[Reason]]:
    """Return each row's steps, from the root on, with the weight that took each."""
    steps: list[list[Reason]] = [[] for _ in range(len(table))]
    for visit in engine.flow.visits(table):
        for row, step in _steps(engine, visit):
            steps[row].append(step)
    return steps


def _steps(engine: Engine, visit: Visit) -> Iterator[tuple[int, Reason]]:
    node, arrived = visit.node, visit.arrived
    readings = Readings(visit.reader, node.conditions, arrived.table) if node.conditions else None

    def tests(conditions: Sequence[Condition], place: int) -> list[Reason]:
        found = (why for one in conditions if readings for why in readings.reasons(one, place))
        return list(dict.fromkeys(found))

    left = arrived.weight.copy()
    for branch, stream in visit.taken:
        text, source = _title(node, branch), _location(engine, branch)
        conditions = node.conditions if branch.condition is None else [branch.condition]
        places = np.searchsorted(arrived.rows, stream.rows)
        left[places] -= stream.weight
        answers = _answers(engine, branch, stream)
        for row, place, weight, answer in zip(
            stream.rows, places, stream.weight.tolist(), answers, strict=True
        ):
            yield row, Reason(text, weight, source, (*tests(conditions, place), *answer))
    text, source = f"{node.name}: no branch applies", _location(engine, node)
    for place in np.flatnonzero(left > 1e-9 * arrived.weight).tolist():
        why = tuple(tests(node.conditions, place))
        yield arrived.rows[place], Reason(text, float(left[place]), source, why)


def _answers(engine: Engine, branch: Branch, stream: Stream) -> Sequence[Sequence[Reason]]:
    """Return, for each row, the explanation of the member that a branch hands it to."""
    if not isinstance(use := branch.target, Use):
        return [()] * len(stream.rows)
    if not is_fitted(member := engine.members[use.member]):
        return [(Reason(f"{use.member} is not fitted yet"),)] * len(stream.rows)
    return [(reason,) for reason in member.explain(engine.view(use, stream.table))]


def clauses(engine: Engine, table: Table, classes: Array) -> list[Clause]:
    """Return each branch, with the weight of each row that takes it."""
    branches = [(node, branch) for node in engine.graph.nodes for branch in node.branches]
    if len(branches) * len(table) > MAX_AUDIT_CELLS:
        raise LimitError(
            f"An audit of {len(branches):,} branches is limited to "
            f"{MAX_AUDIT_CELLS // len(branches):,} rows, and the data has {len(table):,}."
        )
    degrees = {branch.at: np.zeros(len(table)) for _, branch in branches}
    for visit in engine.flow.visits(table):
        for branch, stream in visit.taken:
            degrees[branch.at][stream.rows] = np.minimum(stream.weight, 1)
    labels = dict(zip(engine.classes, classes, strict=True))
    return [
        Clause(
            _title(node, branch),
            _location(engine, branch),
            labels[branch.target.label] if isinstance(branch.target, Verdict) else None,
            degrees[branch.at],
        )
        for node, branch in branches
    ]


def _title(node: Node, branch: Branch) -> str:
    return f"{node.name}: {branch_text(branch)}"


def _location(engine: Engine, written: Node | Branch) -> Location:
    return Location(engine.reader.source.name, *written.at)
