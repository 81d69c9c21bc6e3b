"""`recog classify`."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from recog.cli.options import data_argument, keep_option, model_argument, out_option, workers_option
from recog.core.errors import RecogError

if TYPE_CHECKING:
    from recog.cli.source import DataSource
    from recog.core.evidence import Decision
    from recog.core.table import Table
    from recog.scale.workers import Workers

_DIGITS = 4


@click.command()
@model_argument()
@data_argument()
@out_option("Write here: .csv, .tsv or .parquet; or a scene with its objects tagged, as .png.")
@keep_option
@click.option("--probabilities", is_flag=True, help="Add a column for each class.")
@click.option(
    "--min-confidence", type=click.FloatRange(0, 1), default=0, help="Reject rows below it."
)
@workers_option
def classify(
    model: Any,
    data: "DataSource",
    out: str | None,
    keep: tuple[str, ...],
    probabilities: bool,
    min_confidence: float,
    workers: "Workers",
) -> None:
    """Give each row of DATA a class, or reject it.

    DATA is a table, a FASTA file, lines of text, a folder of images, a scene, a signal, or - for
    standard input. The result has the columns row (from 0), predicted, confidence and cause.
    """
    from recog.cli.results import check_classifier, result_columns, write_rows
    from recog.files import write_table
    from recog.files.images import is_image

    check_classifier(model)
    assess = partial(_assess, model, min_confidence, probabilities)
    if out is None or not is_image(out):
        write_rows(out, data, model, keep, lambda X: assess(X)[1], workers)
        return
    if not is_image(data.path) or getattr(model, "segmenter", None) is None:
        raise RecogError(f"Cannot draw {out}: that takes a scene, and a model with [segment].")
    from recog.report.scene_drawing import draw_scene

    rows = data.rows(model, keep)
    decision, columns = assess(rows.X)
    draw_scene(data.path, rows.table, decision, out)
    write_table(None, result_columns(rows, columns, keep))


def _assess(
    model: Any, min_confidence: float, probabilities: bool, X: "Table"
) -> "tuple[Decision, dict[str, Any]]":
    """Return the decision, and the columns of the result."""
    from recog.core.evidence import AMBIGUOUS

    evidence, decision = model.assess(X)
    decision = decision.rejecting(evidence.classes, AMBIGUOUS, decision.confidence < min_confidence)
    columns = {
        "predicted": decision.labels,
        "confidence": decision.confidence.round(_DIGITS),
        "cause": decision.cause,
    }
    if probabilities:
        by_class = zip(evidence.classes, evidence.probabilities().round(_DIGITS).T, strict=True)
        columns |= {f"p({label})": column for label, column in by_class}
    return decision, columns
