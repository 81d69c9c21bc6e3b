"""`recog draw`."""

from typing import TYPE_CHECKING, Any

import click

from recog.cli.options import data_argument, model_argument, out_option

if TYPE_CHECKING:
    from recog.cli.source import DataSource


@click.command()
@model_argument()
@data_argument(required=False)
@out_option("The picture to write: .png, .svg, or .dot for all but rules.", required=True)
@click.option("--member", metavar="NAME", help="Draw this member of a recognizer.")
def draw(model: Any, data: "DataSource | None", out: str, member: str | None) -> None:
    """Draw rules, a graph, a grammar or a recognizer.

    A rule base shows its terms, over DATA if it is given, and its results. A grammar shows the
    parse of a sample of each class, and a recognizer its members.
    """
    from recog import report
    from recog.core.errors import RecogError, suggest
    from recog.core.table import Table

    X = None if data is None else data.rows(model).X
    if member is not None:
        rows = Table.of({name: [] for name in getattr(model, "columns", ())}) if X is None else X
        parts = {part.name: part for part in model.parts(rows)}
        if member not in parts:
            raise RecogError(f'The model has no member "{member}".{suggest(member, parts)}')
        model, X = parts[member].member, None if X is None else parts[member].table
    report.draw(model, out, X)
    click.echo(f"Wrote {out}.", err=True)
