"""`recog infer`."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from recog.cli.options import data_argument, keep_option, model_argument, out_option, workers_option
from recog.core.errors import RecogError

if TYPE_CHECKING:
    from recog.cli.source import DataSource
    from recog.scale.workers import Workers


@click.command()
@model_argument("RULES")
@data_argument()
@out_option("Write here: .csv, .tsv or .parquet.")
@keep_option
@workers_option
def infer(
    model: Any, data: "DataSource", out: str | None, keep: tuple[str, ...], workers: "Workers"
) -> None:
    """Compute the numeric outputs of fuzzy rules for each row of DATA.

    RULES is a .rules, .fcl, .fll or .fis file. The result has the column row (from 0) and one for
    each output. Where no rule fires, the cell holds the output's default, or is empty.
    """
    from recog.cli.results import write_rows
    from recog.fuzzy import RuleBase

    if not isinstance(model, RuleBase):
        raise RecogError(f"infer takes fuzzy rules, not a {type(model).__name__}. Use classify.")
    if any(output.no_rule == "previous" for output in model.model.outputs):
        # Each piece needs the end of the one before, so they cannot be shared out.
        write_rows(out, data, model, keep, partial(_continued, model, {}))
    else:
        write_rows(out, data, model, keep, model.infer, workers)


def _continued(model: Any, previous: dict[str, float], X: Any) -> Any:
    outputs = model.infer(X, previous)
    previous |= {name: values[-1] for name, values in outputs.items() if len(values)}
    return outputs
