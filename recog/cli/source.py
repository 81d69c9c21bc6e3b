"""A command's DATA: reading it, and giving a model the part that it should see."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import click

from recog.cli import columns
from recog.cli.segmenting import named_by, split_scenes, split_signal
from recog.core.errors import RecogError, quoted
from recog.core.estimator import columns_read
from recog.core.member import Learner
from recog.core.progress import track
from recog.core.table import Table
from recog.files import read_table, stream_table
from recog.files.images import is_image, read_image_folder
from recog.scale.workers import needs_all_rows

_PLACES = ("file", "x", "y", "sample", "time", "start", "stop")
_FASTA_COLUMNS = ("description", "sequence")
#: Paths of images are looked for in this many columns: a wider table holds measurements.
_PATH_COLUMNS = 30
_IMAGES_AT_ONCE = 512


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
        if getattr(model, "segmenter", None) or needs_all_rows(model) or self._is_pictures:
            rows = self.rows(model, keep)
            yield from (
                _in_batches(rows) if self._is_pictures and not needs_all_rows(model) else [rows]
            )
            return
        first, chosen = 0, None
        for table in stream_table(self.path, expect=self._expected(model, keep), **self.options):
            chosen = chosen or self._choose(table, model, keep)
            yield Rows(first, table, self._input(table, chosen))
            first += len(table)

    def rows(self, model: Any = None, keep: Sequence[str] = ()) -> Rows:
        """Return all rows at once."""
        table = self.table(model, keep)
        X = self._input(table, self._choose(table, model, keep))
        segmenter = getattr(model, "segmenter", None)
        places = [*named_by(segmenter, "by"), *_PLACES] if segmenter or self._is_pictures else []
        return Rows(0, table, X, [name for name in places if name in table])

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
        shown = columns.setting_aside(table, model, hidden)
        return Examples(
            self._input(shown, self._choose(shown, model)),
            columns.read_labels(table, label, model) if label and labels is not False else None,
            table.strings(group) if group else None,
            label,
        )

    def table(self, model: Any = None, names: Sequence[str] = ()) -> Table:
        """Return all columns of the data, or of what the model's segmenter finds in it."""
        segmenter = getattr(model, "segmenter", None)
        if self._is_pictures and segmenter is None:
            return read_image_folder(self.path)
        if self._is_pictures:
            found: Table = (
                model.segment(self.path)
                if is_image(self.path)
                else split_scenes(segmenter, read_image_folder(self.path))
            )
            return found
        table = read_table(self.path, expect=self._expected(model, names), **self.options)
        needed = columns_read(model)
        segmented = needed and not self.column and all(name in table for name in needed)
        if segmenter is None or segmented:
            return table
        return split_signal(segmenter, table, self.column, names)

    @property
    def _is_pictures(self) -> bool:
        return self.path != "-" and (Path(self.path).is_dir() or is_image(self.path))

    def _expected(self, model: Any, names: Sequence[str]) -> list[str]:
        chosen = [self.column] if self.column else []
        return [*columns_read(model), *names, *chosen, "label", "sequence", "chain"]

    def _identifiers(self, table: Table, model: Any) -> list[str]:
        rest = columns.unread(table, model)
        found = columns.identifiers(rest)
        if isinstance(model, Learner) and not self.column:
            found += columns.free_texts(rest.without(found))
        if found and not columns_read(model) and not self._is_pictures:
            click.echo(f"Not learning from {quoted(found)}, which only names rows.", err=True)
        return found

    def _choose(self, table: Table, model: Any, keep: Sequence[str] = ()) -> dict[str, str]:
        """Return the model's name for each column that it is given, and the table's name for it."""
        table.select(keep)  # Reports missing columns.
        needed, shown = columns_read(model), columns.setting_aside(table, model, keep)
        if getattr(model, "segmenter", None) is not None:
            return {name: name for name in shown.names}
        if self.column and len(needed) > 1:
            raise RecogError(f"--column chooses one column, but the model reads {quoted(needed)}.")
        if self.column or columns.reads_one_column(model):
            column = self.column or columns.find_strings(table, model, keep)
            return {needed[0] if needed else column: column}
        lacking = any(name not in table for name in needed)
        if lacking and not table.named:
            return self._by_order(table if len(table.names) == len(needed) else shown, needed)
        if lacking and len(needed) == 1 and table.names[-2:] == _FASTA_COLUMNS:
            return {needed[0]: "sequence"}
        return {name: name for name in shown.names}

    def _by_order(self, table: Table, needed: Sequence[str]) -> dict[str, str]:
        if len(table.names) != len(needed):
            raise RecogError(
                f"{self.path} has no header, so its columns are taken in order. It has "
                f"{len(table.names)}, and the model reads {len(needed)}: {quoted(needed)}. "
                'Add a header, or set the others aside with --keep or --label ("x0" is the first).'
            )
        return dict(zip(needed, table.names, strict=True))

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


def _in_batches(rows: Rows) -> Iterator[Rows]:
    for first in track(range(0, max(len(rows.X), 1), _IMAGES_AT_ONCE), "Images"):
        batch = slice(first, first + _IMAGES_AT_ONCE)
        yield Rows(first, rows.table.take(batch), rows.X.take(batch), rows.places)


def _names_image(cell: Any) -> bool:
    return isinstance(cell, str) and is_image(cell[-20:])


def _located(folder: Path, name: str, table: Table) -> Table:
    """Look for images beside the table that names them, and otherwise in the current folder."""
    places = ((folder / cell.replace("\\", "/"), cell) for cell in table.strings(name))
    return Table.of({name: [str(beside) if beside.is_file() else cell for beside, cell in places]})
