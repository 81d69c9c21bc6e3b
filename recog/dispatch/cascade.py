"""A cascade: each member sees only the rows that the ones before it left."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import check_number
from recog.core.evidence import AMBIGUOUS, NO_EVIDENCE, Decision, Evidence
from recog.core.labels import encode_labels, match_labels, unite
from recog.core.reason import Reason
from recog.core.table import Table
from recog.dispatch.composite import Ensemble
from recog.dispatch.seats import Seat, seats_of


class Cascade(Ensemble):
    """Ask members in turn, and let the first that is sure decide.

    Later members, and the features that only they read, never run on a row that is settled.

    Parameters
    ----------
    members : list or dict
        Members, or `(member, columns)` pairs, in the order in which they are asked.
    min_confidence : float
        A member that is less sure than this passes the row on. If no later member decides, the
        row is rejected as ambiguous. The last member decides at any confidence.

    Examples
    --------
    >>> import recog
    >>> words = recog.Grammar('start: short\\nshort: "a"')
    >>> rest = recog.Grammar('start: long\\nlong: "a"+')
    >>> Cascade([words, rest]).predict(["a", "aaa", "b"]).tolist()
    ['short', 'long', 'reject']
    """

    def __init__(self, members: Any, min_confidence: float = 0.0) -> None:
        self.members = members
        self.min_confidence = min_confidence

    def fit(self, X: Data, y: Any = None, groups: Any = None, sample_weight: Any = None) -> Self:
        """Fit every member to all the rows. With no labels, learners sit out."""
        table = self._begin(X, y)
        found, _ = encode_labels(y, len(table))
        given = seats_of(self.members)
        can_wait = not len(found) and any(seat.ready for seat in given)
        seats = [
            seat
            if can_wait and not seat.ready
            else seat.fitted(table, y, groups=groups, sample_weight=sample_weight)
            for seat in given
        ]
        self._keep(seats)
        self.labels_ = unite(found, [seat.member.classes_ for seat in seats if seat.ready])
        return self

    def evidence(self, X: Data) -> Evidence:
        return self.assess(X)[0]

    def assess(self, X: Data) -> tuple[Evidence, Decision]:
        classes, table = self.classes_, self._table(X)
        support, confidence = np.zeros((len(table), len(classes))), np.zeros(len(table))
        best, cause = np.full(len(table), -1), np.full(len(table), NO_EVIDENCE, dtype=object)
        for _, rows, evidence, decision, settled in self._stages(table):
            positions = match_labels(evidence.classes, classes)
            support[rows[settled, None], positions] = evidence.support[settled]
            best[rows[settled]] = positions[decision.codes(evidence.classes)[settled]]
            spoke = decision.cause != NO_EVIDENCE
            confidence[rows[spoke]] = decision.confidence[spoke]
            cause[rows[spoke]] = np.where(decision.rejected, decision.cause, AMBIGUOUS)[spoke]
        causes = {name: (cause == name) & (best < 0) for name in set(cause[best < 0])}
        decision = Decision.of(classes, best, confidence, causes)
        return Evidence.telling_apart(classes, support, best < 0), decision

    def _stages(self, table: Table) -> Iterator[tuple[Seat, Array, Evidence, Decision, Array]]:
        """Yield each member with the rows that it sees, its answers, and which of them stand."""
        check_number("min_confidence", self.min_confidence, 0, 1)
        seats = [seat for seat in self._seats() if seat.ready]
        rows = np.arange(len(table))
        for seat in seats:
            view = seat.view(table)
            with seat.blamed():
                evidence, decision = seat.member.assess(view)
            least = 0 if seat is seats[-1] else self.min_confidence
            settled = ~decision.rejected & (decision.confidence >= least)
            yield seat, rows, evidence, decision, settled
            if settled.all():
                return
            table, rows = table.take(~settled), rows[~settled]

    def _reasons(self, X: Data) -> Sequence[Sequence[Reason]]:
        table = self._table(X)
        reasons: list[list[Reason]] = [[] for _ in range(len(table))]
        for seat, rows, _, _, settled in self._stages(table):
            explained = seat.member.explain(seat.view(table.take(rows)))
            for row, own, stands in zip(rows, explained, settled, strict=True):
                text = f"stage {seat.name} {'decides' if stands else 'passes'}: {own.text}"
                reasons[row].append(Reason(text, own.value, own.source, own.children))
        return reasons
