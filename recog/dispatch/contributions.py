"""A dispatcher's explanation: each member's share in the decision, over its own reasons."""

from collections.abc import Collection, Sequence

import numpy as np

from recog.core.arrays import Array
from recog.core.reason import Reason
from recog.core.table import Table
from recog.dispatch.combiners import Combiner, Opinions
from recog.dispatch.seats import Seat


def contributions(
    seats: Sequence[Seat],
    table: Table,
    classes: Array,
    combiner: Combiner,
    opinions: Opinions,
    dropped: Collection[str],
) -> list[list[Reason]]:
    """Return each row's reasons. The members' values add up to the winner's lead."""
    terms = combiner.terms(opinions)
    order = np.argsort(-combiner.scores(opinions), axis=0, kind="stable")
    winners, seconds = order[0], order[min(1, len(classes) - 1)]
    rows = np.arange(len(table))
    leads = terms[:, winners, rows] - terms[:, seconds, rows]
    biases = combiner.bias[winners] - combiner.bias[seconds]
    by_member = [
        _member_reasons(seat, table, weight, lead, seat.name in dropped)
        for seat, weight, lead in zip(seats, combiner.row_weights(opinions), leads, strict=True)
    ]
    measure = "log odds" if combiner.logarithmic else "lead"
    reasons = []
    for row in rows:
        shares = [own[row] for own in by_member]
        if biases[row]:
            shares.append(Reason("class bias, learned from the labels", float(biases[row])))
        if len(classes) > 1 and not opinions.silent[:, row].all():
            contest = f"{measure} of {classes[winners[row]]} over {classes[seconds[row]]}"
            shares = [Reason(contest, float(leads[:, row].sum() + biases[row]), None, shares)]
        reasons.append(shares)
    return reasons


def _member_reasons(
    seat: Seat, table: Table, weights: Array, leads: Array, dropped: bool
) -> list[Reason]:
    if dropped or not seat.ready:
        why = "did no better than chance on the labels" if dropped else "is not fitted"
        return [Reason(f"{seat.name} sits out: it {why}", 0.0)] * len(table)
    reasons = []
    explained = seat.member.explain(seat.view(table))
    for own, weight, lead in zip(explained, weights, leads, strict=True):
        verdict = own.text if own.text.startswith("rejected") else f"{own.text} at {own.value:.2f}"
        text = f"{seat.name} (weight {weight:.2f}): {verdict}"
        reasons.append(Reason(text, float(lead), own.source, own.children))
    return reasons
