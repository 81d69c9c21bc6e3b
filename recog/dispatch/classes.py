"""The classes of a pool, and the slips that show when labels meet the knowledge's class names."""

import warnings
from collections.abc import Sequence
from difflib import get_close_matches

from recog.core.arrays import Array
from recog.core.errors import RecogError, quoted
from recog.core.labels import label_name, match_labels, respell, unite
from recog.dispatch.seats import Seat


def pooled_classes(found: Array, seats: Sequence[Seat], complete: bool) -> Array:
    """Return the classes `found` in the labels, and those of the members that can already answer.

    With a label on every row, the labels are `complete`: a class that they lack is suspect.
    """
    known = [seat for seat in seats if seat.ready]
    if not len(found) and not known:
        raise RecogError(
            "A Dispatcher with no written member requires y to be passed, but the target y is None "
            "or holds no label."
        )
    if len(found) and known:
        for seat in known:
            respell(seat.member.classes_, found, f'Member "{seat.name}"')
        _question(found, unite(found[:0], [seat.member.classes_ for seat in known]), complete)
    return unite(found, [seat.member.classes_ for seat in known])


def _question(found: Array, written: Array, complete: bool) -> None:
    strangers = [label_name(label) for label in found[match_labels(found, written) < 0]]
    unseen = [label_name(label) for label in written[match_labels(written, found) < 0]]
    if strangers == ["-1"] and len(written) > 1:
        raise RecogError(
            "y holds -1, which no member knows as a class. Mark an unlabelled row with None or NaN."
        )
    folded = {label_name(label).casefold(): label_name(label) for label in written}
    for label in strangers:
        meant = get_close_matches(label, unseen, n=1, cutoff=0.87) or (unseen if complete else [])
        meant = [folded[label.casefold()]] if label.casefold() in folded else meant
        if meant:
            message = f'The label "{label}" is a class of its own. Did you mean {quoted(meant)}?'
            warnings.warn(message, stacklevel=4)
