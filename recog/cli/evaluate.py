"""`recog evaluate`."""

from typing import TYPE_CHECKING, Any

import click

from recog.cli.options import data_argument, group_option, label_option, model_argument
from recog.core.disk import writable

if TYPE_CHECKING:
    from recog.cli.source import DataSource

_FOLDS = 5


@click.command()
@model_argument()
@data_argument()
@label_option
@group_option
@click.option(
    "--folds",
    type=click.IntRange(2),
    help=f"Refit and cross-validate. A model with unfitted learners gets {_FOLDS} by default.",
)
@click.option("--curve", is_flag=True, help="Add accuracy against the number of labels.")
@click.option("--report", metavar="FILE.html", help="Write a page with all of it and an audit.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def evaluate(
    model: Any,
    data: "DataSource",
    label: str | None,
    group: str | None,
    folds: int | None,
    curve: bool,
    report: str | None,
    as_json: bool,
) -> None:
    """Score MODEL on the labelled rows of DATA.

    A saved model, or knowledge with no learner, is scored as it is. Rejected rows are counted.
    """
    import json

    from recog import evaluation
    from recog.cli.results import check_classifies
    from recog.core.errors import RecogError

    check_classifies(model)
    if report is not None:
        writable(report)
        if not report.lower().endswith((".html", ".htm")):
            raise RecogError(f'Cannot write {report}: the name of a report ends in ".html".')
    examples = data.examples(model, label, group)
    X, y, groups = examples.X, examples.y, examples.groups
    if folds or model._learns:
        scores = evaluation.cross_validate(model, X, y, folds or _FOLDS, groups)
    else:
        scores = evaluation.evaluate(model, X, y)
    learning = None
    if curve or (report and len(model.parts(X)) > 1 and not model._trained):
        learning = evaluation.learning_curve(model, X, y, folds=folds or _FOLDS, groups=groups)
    if report is not None:
        from recog.report import write_report

        write_report(report, model, X, y, scores=scores, curve=learning, title=data.path)
        click.echo(f"Wrote {report}.", err=True)
    if as_json:
        figures = scores.to_dict() | ({"curve": learning.to_dict()} if learning else {})
        click.echo(json.dumps(figures, ensure_ascii=False))
    else:
        click.echo(f"{scores}\n\n{learning}" if learning else scores)
