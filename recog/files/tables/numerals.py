"""Numbers as people write them: with a decimal point or comma, and digits in groups."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

#: What stands for a missing value among numbers, in lower case. Among text it is only text.
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?")

_ALIKE = str.maketrans("23456789", "1" * 8)
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[ '\u2019{group}][0-9]{{3}})+)(?:[{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?|[+-]?(?i:inf|infinity)"
    )
    for mark, group in (".,", ",.")
}


def readings(cell: str) -> dict[str, float]:
    """Return the value of a cell under each decimal mark that it can be read with.

    >>> readings("1,5"), readings("1,500"), readings("x")
    ({',': 1.5}, {'.': 1500.0, ',': 1.5}, {})
    """
    cell = cell.strip()
    if cell.isascii() and cell.isdigit():
        return dict.fromkeys(_NUMBER, float(cell))
    if not cell.isascii() and not any(unicodedata.category(symbol) == "No" for symbol in cell):
        cell = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    return {
        mark: float(re.sub(rf"[^\w+{mark}-]", "", cell).replace(",", "."))
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(cell)
    }


@dataclass(frozen=True)
class Notation:
    """A file's decimal mark, or "" if that is not known, and whether the user has stated it."""

    mark: str = "."
    stated: bool = False

    @classmethod
    def seen_in(cls, cells: Iterable[str]) -> "Notation":
        """Take the mark from the cells that can be read in one way only."""
        shapes = set("\0".join(cells).translate(_ALIKE).split("\0"))
        marks = {next(iter(found)) for found in map(readings, shapes) if len(found) == 1}
        return cls(marks.pop() if len(marks) == 1 else "")

    def value(self, cell: str) -> float:
        """Read a cell, or raise a ValueError that completes a sentence about it."""
        if cell.strip().lower() in MISSING:
            return math.nan
        found = readings(cell)
        if not found:
            raise ValueError("is not a number.")
        if len(set(found.values())) == 1:
            return next(iter(found.values()))
        if self.stated or self.mark == ".":
            return found[self.mark]
        # A point is never taken for thousands unless the user says so.
        if (self.mark == ",") == ("," in cell):
            return found[self.mark or "."]
        raise ValueError(
            f"may mean {found['.']:g} or {found[',']:g}. "
            'Give the decimal mark: --decimal "." or --decimal ",".'
        )
