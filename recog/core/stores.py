"""Where a table keeps its columns: as they were given, or computed when first read."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

from recog.core.cells import Rows, take_cells


class Store:
    """Columns that are stored, or made, together: one column, a 2-D array or another table."""

    #: The columns that these were derived from.
    reads: Sequence[Any] = ()

    def __init__(self, make: Callable[[], Any] | None, content: Any = None) -> None:
        self._make, self._content = make, content

    @classmethod
    def holding(cls, content: Any) -> Self:
        return cls(None, content)

    @property
    def made(self) -> bool:
        return self._make is None

    @property
    def content(self) -> Any:
        # Not a cached_property, whose one lock in Python 3.11 would make threads take turns.
        if (make := self._make) is not None:
            self._content = make()
            self._make = None
        return self._content

    def take(self, rows: Rows) -> "Store":
        return Store(partial(self._taken, rows))

    def _taken(self, rows: Rows) -> Any:
        content = self.content
        return content.take(rows) if hasattr(content, "names") else take_cells(content, rows)


class Derived(Store):
    """Columns computed from a table on first use, for the rows that are asked for only."""

    def __init__(self, compute: Callable[[Any], Any], source: Any, reads: Sequence[Any]) -> None:
        super().__init__(partial(compute, source))
        self._compute, self._source, self.reads = compute, source, reads

    def take(self, rows: Rows) -> Store:
        if self.made:
            taken = super().take(rows)
            taken.reads = self.reads
            return taken
        return Derived(self._compute, self._source.take(rows), self.reads)
