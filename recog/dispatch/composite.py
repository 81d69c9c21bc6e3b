"""The base classes of members that are made of other members."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import RecogError
from recog.core.estimator import columns_read, fit_with, is_estimator, is_fitted, warn_if_column
from recog.core.evidence import Decision, Evidence
from recog.core.labels import unite
from recog.core.member import Member, Part
from recog.core.reason import Reason
from recog.core.table import Table
from recog.dispatch.foreign import as_member
from recog.dispatch.seats import (
    Seat,
    fitted_copy,
    named_entries,
    seats_of,
    with_columns,
)


class Composite(Member):
    """A member that leaves the reading of columns to the members inside it."""

    _reads = "mixed"
    _accepts_missing = True

    @property
    @abstractmethod
    def columns(self) -> list[str]:
        """The columns that it is known to read by name, in declared order."""

    def explain(self, X: Data) -> list[Reason]:
        # One table for the decision and its reasons, so that features are computed once.
        return super().explain(self._table(X))

    def _check_shape(self, table: Table) -> None:
        """Accept any shape: a list of strings is as good as a table."""

    def _begin(self, X: Data, y: Any) -> Table:
        """Forget any earlier fit, and return the rows with named columns where that can be."""
        warn_if_column(y)
        return self._table(self._begin_fit(X))

    def _table(self, X: Data) -> Table:
        """Name the columns of a bare array: as in `fit`, or else in declared order."""
        table = Table.of(X)
        if table.named:
            return table
        declared, width = self.columns, len(table.names)
        seen = list(getattr(self, "feature_names_in_", ()))
        for names in (seen, declared):
            if len(names) == width:
                return table.bind(names)
        if len(declared) == 1:
            return Table.of({declared[0]: table.cells()})
        return table.bind(seen, type(self).__name__) if seen else table


class Ensemble(Composite):
    """Several members, given as a dict or a list of members or `(member, columns)` pairs.

    Attributes
    ----------
    members_ : the fitted copy of each member, by name
    views_ : the columns that each is given, or None for all
    """

    members: Any
    members_: dict[str, Member]
    labels_: Array

    @property
    def classes_(self) -> Array:  # type: ignore[override]
        """The classes of the labels and of all members that can answer."""
        if hasattr(self, "labels_"):
            return self.labels_
        self._check_fitted()
        return unite(np.array([]), [seat.member.classes_ for seat in self._seats() if seat.ready])

    @property
    def columns(self) -> list[str]:
        names = [columns_read(seat.member, seat.columns) for seat in self._seats()]
        return list(dict.fromkeys(name for own in names for name in own))

    def parts(self, X: Data) -> list[Part]:
        table = self._table(X)
        return [part for seat in self._seats() for part in seat.parts(table)]

    def __sklearn_is_fitted__(self) -> bool:
        return any(seat.ready for seat in self._seats())

    def _seats(self) -> list[Seat]:
        """Return the members as they now answer."""
        if not hasattr(self, "members_"):
            return seats_of(self.members)
        return [Seat(name, member, self.views_[name]) for name, member in self.members_.items()]

    @property
    def _trained(self) -> bool:
        return hasattr(self, "members_")

    @property
    def _learns(self) -> bool:
        return not self._trained and any(seat.member._learns for seat in self._seats())

    def _keep(self, seats: Sequence[Seat]) -> None:
        self.members_ = {seat.name: seat.member for seat in seats}
        self.views_ = {seat.name: seat.columns for seat in seats}

    def _nested(self) -> dict[str, Any]:
        members = {
            name: with_columns(entry)[0] for name, entry in named_entries(self.members).items()
        }
        return {name: member for name, member in members.items() if is_estimator(member)}

    def _set_nested(self, name: str, value: Any) -> None:
        entries = named_entries(self.members)
        if name not in entries:
            super()._set_nested(name, value)
        columns = with_columns(entries[name])[1]
        entries[name] = value if columns is None else (value, columns)
        self.members = entries if isinstance(self.members, dict) else list(entries.values())


class Wrapper(Composite):
    """One model, whose evidence or decisions are revised. A model that came fitted is kept.

    Attributes
    ----------
    model_ : the fitted copy of the model
    """

    model: Any
    model_: Member

    @abstractmethod
    def assess(self, X: Data) -> tuple[Evidence, Decision]:
        """Return the revised evidence and decision."""

    @property
    def _inner(self) -> Member:
        return self.model_ if hasattr(self, "model_") else as_member(self.model)

    @property
    def _trained(self) -> bool:
        return hasattr(self, "model_")

    @property
    def _learns(self) -> bool:
        return not self._trained and self._inner._learns

    @property
    def pooling_offset(self) -> float:  # type: ignore[override]
        """The model's."""
        return self._inner.pooling_offset

    @property
    def classes_(self) -> Array:  # type: ignore[override]
        """The model's classes."""
        return self._inner.classes_

    @property
    def columns(self) -> list[str]:
        return columns_read(self._inner)

    def fit(self, X: Data, y: Any = None, groups: Any = None, sample_weight: Any = None) -> Self:
        """Fit a copy of the model."""
        self._fit_model(X, y, groups, sample_weight)
        return self

    def partial_fit(self, X: Data, y: Any, classes: Any = None) -> Self:
        """Pass corrections on to the model."""
        if not (self._trained or self._inner._trained):
            return self.fit(X, y)
        if not hasattr(self._inner, "partial_fit"):
            raise RecogError(f"A {type(self._inner).__name__} cannot learn on the fly: call fit.")
        # A model that came fitted shares its state with the user's object.
        model = copy.deepcopy(self._inner) if as_member(self.model)._trained else self._inner
        self.model_ = fit_with(model, self._rows(X), y, "partial_fit")
        return self

    def evidence(self, X: Data) -> Evidence:
        return self.assess(X)[0]

    def parts(self, X: Data) -> list[Part]:
        return self._inner.parts(self._rows(X))

    def __sklearn_is_fitted__(self) -> bool:
        return is_fitted(self._inner)

    def _rows(self, X: Data) -> Table:
        """Return the rows as the model inside is to see them."""
        return self._table(X)

    def _fit_model(self, X: Data, y: Any, groups: Any, sample_weight: Any) -> Table:
        table = self._begin(X, y)
        extras = {"groups": groups, "sample_weight": sample_weight}
        self.model_ = fitted_copy(as_member(self.model), table, y, **extras)
        return table

    def _reasons(self, X: Data) -> Sequence[Sequence[Reason]]:
        return self._inner._reasons(self._rows(X))
