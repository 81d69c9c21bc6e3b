"""`recog classify`."""

from typing import TYPE_CHECKING, Any

import click

from recog.cli.options import data_argument, keep_option, model_argument, out_option

if TYPE_CHECKING:
    from recog.cli.source import DataSource
    from recog.core.evidence import Decision


@click.command()
@model_argument()
@data_argument()
@out_option()
@keep_option
def classify(model: Any, data: "DataSource", out: str | None, keep: tuple[str, ...]) -> None:
    """Give each row of DATA a class, or reject it."""
    from recog.cli.results import write_rows

    write_rows(out, data, model, keep, lambda X: _columns(model.decide(X)))


def _columns(decision: "Decision") -> dict[str, Any]:
    return {
        "predicted": decision.labels,
        "confidence": decision.confidence.round(4),
        "cause": decision.cause,
    }
