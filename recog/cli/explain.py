"""`recog explain`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from recog.cli.options import data_argument, model_argument
from recog.core.errors import RecogError

if TYPE_CHECKING:
    from recog.cli.source import DataSource
    from recog.core.reason import Reason

_BATCH = 256


@click.command()
@model_argument()
@data_argument()
@click.option(
    "--row",
    "wanted",
    type=click.IntRange(0),
    metavar="N",
    multiple=True,
    help="The row as classify numbers it, from 0. Repeatable. All rows by default.",
)
@click.option("--json", "as_json", is_flag=True, help="Write one JSON object a row.")
def explain(model: Any, data: "DataSource", wanted: tuple[int, ...], as_json: bool) -> None:
    """Show the reasons for the decision on a row of DATA."""
    import json

    from recog.cli.results import check_classifier

    check_classifier(model)
    for row, reason in _reasons(model, data, sorted(set(wanted))):
        if as_json:
            click.echo(json.dumps({"row": row, **reason.to_dict()}, ensure_ascii=False))
        else:
            click.echo(f"row {row}: {reason}")


def _reasons(model: Any, data: "DataSource", wanted: list[int]) -> Iterator[tuple[int, "Reason"]]:
    """Yield the wanted rows in order, or all of them, reading no further than is needed."""
    from recog.scale.workers import counting_from, needs_all_rows

    end = 0
    for rows in data.pieces(model):
        first, end = rows.first, rows.first + len(rows.X)
        here = [row for row in wanted if first <= row < end] if wanted else range(first, end)
        if here and needs_all_rows(model):
            reasons = model.explain(rows.X)
            yield from ((row, reasons[row]) for row in here)
        else:
            size = 1 if wanted else _BATCH
            for row in here[::size]:
                with counting_from(row):
                    reasons = model.explain(rows.X.take(slice(row - first, row - first + size)))
                yield from enumerate(reasons, row)
        if wanted and wanted[-1] < end:
            return
    if wanted:
        extent = f"its rows are 0 to {end - 1}" if end else "it has no rows"
        raise RecogError(f"{data.path} has no row {wanted[-1]}: {extent}.")
