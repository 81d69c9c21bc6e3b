"""Results as titled tables, which show alike in a terminal, a notebook and the report."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any


@dataclass(frozen=True)
class Grid:
    """A table of text. The first `text_columns` are set left, and the others, numbers, right."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1

    def to_text(self) -> str:
        """Return the table with its columns lined up."""
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        set_out = [
            "  ".join(
                cell.ljust(width) if place < self.text_columns else cell.rjust(width)
                for place, (cell, width) in enumerate(zip(line, widths, strict=True))
            ).rstrip()
            for line in lines
        ]
        return "\n  ".join([self.title, *set_out])

    def to_html(self) -> str:
        """Return the table as HTML, all of its text escaped."""

        def line(cells: Sequence[str], tag: str) -> str:
            sides = ["left" if at < self.text_columns else "right" for at in range(len(cells))]
            return "".join(
                f'<{tag} style="text-align:{side}">{escape(cell)}</{tag}>'
                for cell, side in zip(cells, sides, strict=True)
            )

        body = "".join(f"<tr>{line(row, 'td')}</tr>" for row in self.rows)
        head = f"<caption>{escape(self.title)}</caption><tr>{line(self.header, 'th')}</tr>"
        return f"<table>{head}{body}</table>"


class Displayed(ABC):
    """A result that prints as its tables and exports as JSON."""

    @abstractmethod
    def grids(self) -> list[Grid]:
        """Return the tables to show."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Return the figures as plain dicts, lists and numbers."""

    def to_json(self) -> str:
        """Return the figures as JSON."""
        return json.dumps(self.to_dict(), ensure_ascii=False, allow_nan=False)

    def __repr__(self) -> str:
        return "\n\n".join(grid.to_text() for grid in self.grids() if grid.rows)

    def _repr_html_(self) -> str:
        return "".join(grid.to_html() for grid in self.grids() if grid.rows)


def percent(share: float | None) -> str:
    """Spell a share, or a dash where there is nothing to measure."""
    return "-" if share is None else f"{100 * share:.1f}%"


def ratio(part: float, whole: float) -> float | None:
    """Divide, giving None where the whole is 0."""
    return float(part / whole) if whole else None
