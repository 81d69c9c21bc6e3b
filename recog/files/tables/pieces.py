"""What every reader of a format is given, and what it yields."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from recog.core.errors import LimitError, check_choice
from recog.core.table import fold_name
from recog.files.tables.numerals import Notation

#: For notes on what was left out. Unless logging is set up, they go to standard error.
LOG = logging.getLogger("recog")

FORMATS = ("csv", "xlsx", "parquet", "json", "fasta", "lines")

#: The most rows that are handled at once.
PIECE_ROWS = 65_536
MAX_COLUMNS = 100_000


@dataclass(frozen=True)
class Reading:
    """A file's name, and what the user has said about it. `read_table` describes the options."""

    file: str
    format: str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    sheet: str | None = None
    expect: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name, allowed in (("format", FORMATS), ("decimal", (".", ","))):
            if getattr(self, name) is not None:
                check_choice(name, getattr(self, name), allowed)

    def expected_among(self, cells: Sequence[str]) -> int:
        """Count the expected column names that stand in `cells`."""
        return len(set(map(fold_name, self.expect)) & {fold_name(cell[:200]) for cell in cells})

    def check_width(self, width: int) -> None:
        """Refuse a table with too many columns."""
        if width > MAX_COLUMNS:
            raise LimitError(f"{self.file} is over the limit of {MAX_COLUMNS:,} columns.")


@dataclass(frozen=True, eq=False)
class Piece:
    """Consecutive rows of a file.

    Attributes
    ----------
    columns : an Arrow array for each column, or a list where the cells are lists themselves
    lines : (n,) the line of each row in the file, or 0 where it has no lines
    named : whether the file gives the names
    """

    columns: dict[str, Any]
    lines: Any
    named: bool = True
    notation: Notation = field(default_factory=Notation)
