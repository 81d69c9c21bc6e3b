"""`recog find`."""

import warnings
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from recog.cli.options import data_argument, keep_option, model_argument, out_option, workers_option
from recog.core.errors import RecogError

if TYPE_CHECKING:
    from recog.cli.source import DataSource, Rows
    from recog.scale.workers import Workers
    from recog.syntax import Grammar


@click.command()
@model_argument("GRAMMAR")
@data_argument()
@click.option(
    "--max-length", type=click.IntRange(1), metavar="N", help="The longest match to look for."
)
@out_option("Write here: .csv, .tsv or .parquet.")
@keep_option
@workers_option
def find(
    model: Any,
    data: "DataSource",
    max_length: int | None,
    out: str | None,
    keep: tuple[str, ...],
    workers: "Workers",
) -> None:
    """Find the classes of GRAMMAR inside the sequences of DATA.

    DATA is a FASTA file, a table, lines of text, or - for standard input. The result has a line for
    each match: row, label, start, end, distance and text. Rows and positions count from 0, and the
    end is excluded.
    """
    from recog.files import write_table
    from recog.syntax import CaseWarning, Grammar

    if not isinstance(model, Grammar):
        raise RecogError(f"find needs a grammar (.lark), not a {type(model).__name__}.")
    work = partial(_matches, model, max_length, keep)
    with warnings.catch_warnings(action="error", category=CaseWarning):
        write_table(out, workers.map(work, data.pieces(model, keep)))


def _matches(
    grammar: "Grammar", max_length: int | None, keep: tuple[str, ...], rows: "Rows"
) -> dict[str, Any]:
    from dataclasses import replace

    from recog.cli.results import result_columns

    found = grammar.find_all(rows.X, max_length)
    places = found.pop("row")
    matched = replace(rows, table=rows.table.take(places))
    return result_columns(matched, found, keep) | {"row": places + rows.first}
