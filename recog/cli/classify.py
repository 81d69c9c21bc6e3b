"""`recog classify`."""

from typing import TYPE_CHECKING, Any

import click

from recog.cli.options import data_argument, keep_option, model_argument, out_option, workers_option
from recog.core.errors import RecogError

if TYPE_CHECKING:
    from recog.cli.source import DataSource
    from recog.core.evidence import Decision, Evidence
    from recog.scale.workers import Workers

_DIGITS = 4


@click.command()
@model_argument()
@data_argument()
@out_option("Write here: .csv, .tsv or .parquet; or a scene with its objects tagged, as .png.")
@keep_option
@click.option("--probabilities", is_flag=True, help="Add a column for each class.")
@workers_option
def classify(
    model: Any,
    data: "DataSource",
    out: str | None,
    keep: tuple[str, ...],
    probabilities: bool,
    workers: "Workers",
) -> None:
    """Give each row of DATA a class, or reject it.

    DATA is a table, a FASTA file, lines of text, a folder of images, a scene, a signal, or - for
    standard input. The result has the columns row (from 0), predicted, confidence and cause.
    """
    from recog.cli.results import check_classifier, write_rows
    from recog.files.images import is_image

    check_classifier(model)
    if out is not None and is_image(out):
        _tag_scene(model, data, out, keep, probabilities)
        return
    write_rows(out, data, model, keep, lambda X: _columns(model.assess(X), probabilities), workers)


def _tag_scene(
    model: Any, data: "DataSource", out: str, keep: tuple[str, ...], probabilities: bool
) -> None:
    """Draw the scene to `out`, and write the table to standard output."""
    from recog.cli.results import result_columns
    from recog.files import write_table
    from recog.files.images import is_image
    from recog.report.scene_drawing import draw_scene

    if not is_image(data.path) or getattr(model, "segmenter", None) is None:
        raise RecogError(f"Cannot draw {out}: that takes a scene, and a model with [segment].")
    rows = data.rows(model, keep)
    assessed = model.assess(rows.X)
    draw_scene(data.path, rows.table, assessed[1], out)
    write_table(None, result_columns(rows, _columns(assessed, probabilities), keep))


def _columns(assessed: "tuple[Evidence, Decision]", probabilities: bool) -> dict[str, Any]:
    evidence, decision = assessed
    columns = {
        "predicted": decision.labels,
        "confidence": decision.confidence.round(_DIGITS),
        "cause": decision.cause,
    }
    if probabilities:
        by_class = zip(evidence.classes, evidence.probabilities().round(_DIGITS).T, strict=True)
        columns |= {f"p({label})": column for label, column in by_class}
    return columns
