"""A command's DATA: reading it, and giving a model the part that it should see."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import click

from recog.cli import columns
from recog.core.errors import RecogError, quoted
from recog.core.table import Table
from recog.files import read_table, stream_table
from recog.files.images import is_image, read_image_folder
from recog.scale.workers import needs_all_rows

_PLACES = ("file", "x", "y", "sample", "time", "start", "stop")
_FASTA_COLUMNS = ("id", "description", "sequence")
#: Paths of images are looked for in this many columns: a wider table holds measurements.
_PATH_COLUMNS = 30


@dataclass(frozen=True)
class Rows:
    """Consecutive rows.

    Attributes
    ----------
    first : the number of the first of them
    table : all of their columns
    X : the model's input
    places : the columns that tell the user which image, object or event each row is
    """

    first: int
    table: Table
    X: Table
    places: Sequence[str] = ()


@dataclass(frozen=True)
class Examples:
    """Rows to learn from or to score.

    Attributes
    ----------
    X : the model's input, without the labels and groups
    y : each row's label, "" where it has none; or None
    groups : each row's group, or None
    label : the name of the column of labels, or None
    """

    X: Table
    y: list[str] | None
    groups: list[str] | None
    label: str | None


@dataclass(frozen=True)
class DataSource:
    """A data file, a folder of images or "-", with the user's options for reading it."""

    path: str
    column: str | None
    options: Mapping[str, Any]

    def pieces(self, model: Any = None, keep: Sequence[str] = ()) -> Iterator[Rows]:
        """Yield the rows in constant memory, unless the model has to see them all at once."""
        if self._is_pictures or getattr(model, "segmenter", None) or needs_all_rows(model):
            yield self.rows(model, keep)
            return
        first, chosen = 0, None
        tables = stream_table(self.path, expect=self._expected(model, keep), **self.options)
        for table in tables:
            chosen = chosen or self._choose(table, model, keep)
            yield Rows(first, table, self._input(table, chosen))
            first += len(table)

    def rows(self, model: Any = None, keep: Sequence[str] = ()) -> Rows:
        """Return all rows at once."""
        table = self.table(model, keep)
        X = self._input(table, self._choose(table, model, keep))
        own_rows = not (self._is_pictures or getattr(model, "segmenter", None))
        return Rows(0, table, X, [] if own_rows else [n for n in _PLACES if n in table.names])

    def examples(
        self,
        model: Any = None,
        label: str | None = None,
        group: str | None = None,
        labels: bool | None = True,
        ignore: Sequence[str] = (),
    ) -> Examples:
        """Return all rows. Their labels are needed (True), optional (None) or withheld (False)."""
        named = [name for name in (label, group, *ignore) if name]
        table = self.table(model, named)
        if not len(table):
            raise RecogError(f"{self.path} has no rows.")
        table.select(named)  # Reports missing columns.
        if label is None:
            others = table.without(filter(None, [group, self.column, *ignore]))
            label = columns.find_label(others, model, guess=labels is not False)
        elif label not in columns.unread(table, model):
            raise RecogError(f'The model reads "{label}", so that column cannot be the labels.')
        if label is None and labels:
            raise RecogError(
                f"{self.path} has no column of labels among {quoted(table.names)}. "
                "Name one with --label."
            )
        hidden = [name for name in (label, group, *ignore) if name]
        if not columns.reads_one_column(model):
            hidden += self._identifiers(table.without(hidden), model)
        return Examples(
            self._input(table, self._choose(table, model, hidden)),
            columns.read_labels(table, label, model) if label and labels is not False else None,
            table.strings(group) if group else None,
            label,
        )

    def table(self, model: Any = None, names: Sequence[str] = ()) -> Table:
        """Return all columns of the data, or of what the model's segmenter finds in it."""
        segments = getattr(model, "segmenter", None) is not None
        found: Table
        if self._is_pictures:
            scene = segments and is_image(self.path)
            found = model.segment(self.path) if scene else read_image_folder(self.path)
            return found
        found = read_table(self.path, expect=self._expected(model, names), **self.options)
        needed = columns.needed_columns(model)
        if segments and (self.column or not needed or any(name not in found for name in needed)):
            found = model.segment(columns.find_signal(found, self.column, names))
        return found

    @property
    def _is_pictures(self) -> bool:
        return self.path != "-" and (Path(self.path).is_dir() or is_image(self.path))

    def _expected(self, model: Any, names: Sequence[str]) -> list[str]:
        chosen = [self.column] if self.column else []
        return [*columns.needed_columns(model), *names, *chosen, "label", "sequence"]

    def _identifiers(self, table: Table, model: Any) -> list[str]:
        found = columns.identifiers(columns.unread(table, model))
        if found and not columns.needed_columns(model) and not self._is_pictures:
            click.echo(f"Not learning from {quoted(found)}, which only names rows.", err=True)
        return found

    def _choose(self, table: Table, model: Any, hidden: Sequence[str]) -> dict[str, str]:
        """Return the model's name for each column that it is given, and the table's name for it."""
        table.select(hidden)  # Reports missing columns.
        needed = columns.needed_columns(model)
        shown = table.without(name for name in hidden if name in columns.unread(table, model))
        if getattr(model, "segmenter", None) is not None:
            return {name: name for name in shown.names}
        if columns.reads_one_column(model):
            column = self.column or columns.find_strings(shown if shown.names else table, model)
            return {column: column}
        if self.column and len(needed) > 1:
            raise RecogError(f"--column chooses one column, but the model reads {quoted(needed)}.")
        if self.column:
            return {needed[0] if needed else self.column: self.column}
        if needed and not table.named and not all(name in table for name in needed):
            if len(shown.names) != len(needed):
                raise RecogError(
                    f"{self.path} has no header, so its columns are taken in order. It has "
                    f"{len(shown.names)}, and the model reads {len(needed)}: {quoted(needed)}. "
                    'Add a header, or set the others aside with --keep or --label ("x0" is first).'
                )
            return dict(zip(needed, shown.names, strict=True))
        if len(needed) == 1 and needed[0] not in table and table.names == _FASTA_COLUMNS:
            return {needed[0]: "sequence"}
        return {name: name for name in shown.names}

    def _input(self, table: Table, chosen: Mapping[str, str]) -> Table:
        X = table.select(chosen.values())
        if X.names != tuple(chosen) or not X.named:
            X = X.unnamed().bind(list(chosen))
        if self._is_pictures or not len(X):
            return X
        first = X.take(slice(1))
        for name in X.names[:_PATH_COLUMNS]:
            if _names_image(first[name][0]):
                X = X.derive(name, [name], partial(_located, Path(self.path).parent, name))
        return X


def _names_image(cell: Any) -> bool:
    return isinstance(cell, str) and is_image(cell[-20:])


def _located(folder: Path, name: str, table: Table) -> Table:
    """Look for images beside the table that names them, and otherwise in the current folder."""
    places = ((folder / cell.replace("\\", "/"), cell) for cell in table.strings(name))
    return Table.of({name: [str(beside) if beside.is_file() else cell for beside, cell in places]})
