"""A member's place in a larger model: its name, its columns, and how it is fitted there."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import RecogError
from recog.core.estimator import fit_with, is_fitted
from recog.core.evidence import Evidence
from recog.core.member import Member, Part
from recog.core.table import Table
from recog.dispatch.foreign import as_member


@dataclass(frozen=True)
class Seat:
    """A named member, and the columns that it is given; None gives it all."""

    name: str
    member: Member
    columns: Sequence[str | int] | None = None

    @property
    def ready(self) -> bool:
        """Whether the member can answer now."""
        return is_fitted(self.member)

    def view(self, table: Table) -> Table:
        """Return the member's columns."""
        if self.columns is None:
            takes_all = self.member._reads == "numbers" and self.member._learns
            return table.without_raw() if takes_all else table
        with self.blamed():
            return table.select(self.columns)

    def evidence(self, table: Table) -> Evidence:
        """Ask the member about the rows."""
        view = self.view(table)
        with self.blamed():
            return self.member.evidence(view)

    def fitted(self, table: Table, y: Any, **extras: Any) -> "Seat":
        """Return a seat with a fitted copy of the member."""
        view = self.view(table)
        try:
            with self.blamed():
                return replace(self, member=fitted_copy(self.member, view, y, **extras))
        except RecogError as error:
            if self.member._reads == "numbers" and "is not a number" in str(error):
                cure = "Choose its columns, or turn categories into numbers with a one_hot feature."
                error.args = (f"{error} {cure}",)
            raise

    def corrected(self, table: Table, y: Array, weights: Array | None) -> "Seat":
        """Return a seat whose member has also learned these rows."""
        member, view = self.member if self.ready else copy.copy(self.member), self.view(table)
        with self.blamed():
            fit_with(member, view, y, "partial_fit", sample_weight=weights)
        return replace(self, member=member)

    def parts(self, table: Table) -> list[Part]:
        """Return the innermost members, under names that begin with this seat's."""
        # An unfitted learner may name features that do not exist until they are fitted too.
        waits = not self.ready and not all(name in table for name in self.columns or ())
        parts = self.member.parts(table if waits else self.view(table))
        if len(parts) == 1:
            return [parts[0]._replace(name=self.name)]
        return [part._replace(name=f"{self.name}.{part.name}") for part in parts]

    def blamed(self) -> Any:
        """Put the member's name before the message of an error."""
        return naming(f'Member "{self.name}"')


@contextmanager
def naming(owner: str) -> Iterator[None]:
    """Say whose an error is, unless its message stands on an authored file's line."""
    try:
        yield
    except RecogError as error:
        if isinstance(error.args[0], str):
            error.args = (f"{owner}: {error}",)
        raise


def with_columns(entry: Any) -> tuple[Any, Sequence[str | int] | None]:
    """Read `thing` or `(thing, columns)`."""
    if not (isinstance(entry, tuple | list) and len(entry) == 2):
        return entry, None
    thing, columns = entry
    if isinstance(thing, str):
        raise RecogError(f'Give names as the keys of a dict: {{"{thing}": ...}}.')
    if columns is None:
        return thing, None
    listed = [columns] if np.ndim(columns) == 0 else list(columns)
    is_mask = all(isinstance(column, bool | np.bool_) for column in listed)
    return thing, np.flatnonzero(listed).tolist() if is_mask else listed


def named_entries(members: Any) -> dict[str, Any]:
    """Return a dict as it is, and name the entries of a list by their place, from 1."""
    if isinstance(members, Mapping):
        return dict(members)
    if isinstance(members, list | tuple):
        return {str(place): entry for place, entry in enumerate(members, 1)}
    return {}


def seats_of(members: Any) -> list[Seat]:
    """Read a dict or a list, of members or `(member, columns)` pairs."""
    seats = []
    for name, entry in named_entries(members).items():
        member, columns = with_columns(entry)
        with naming(f'Member "{name}"'):
            seats.append(Seat(name, as_member(member), columns))
    if not seats:
        raise RecogError(f"members must be a dict or a list of classifiers, not {members!r}.")
    return seats


def fitted_copy(member: Member, table: Table, y: Any, **extras: Any) -> Member:
    """Fit a copy, passing the `extras` (groups, weights) that it takes. A trained one is kept."""
    # A shallow copy is enough, because `fit` rebinds the state and never changes a parameter.
    # Unlike a clone, it keeps the trained members of a nested model.
    own = copy.copy(member)
    return own if member._trained else fit_with(own, table, y, **extras)
