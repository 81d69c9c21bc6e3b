"""`recog infer`."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from recog.cli.options import data_argument, keep_option, model_argument, out_option, workers_option
from recog.core.errors import RecogError

if TYPE_CHECKING:
    from recog.cli.source import DataSource
    from recog.scale.workers import Workers

_DIGITS = 12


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
        write_rows(out, data, model, keep, partial(_columns, model, {}))
    else:
        write_rows(out, data, model, keep, partial(_columns, model, None), workers)


def _columns(model: Any, previous: dict[str, float] | None, X: Any) -> dict[str, Any]:
    outputs = model.infer(X, previous)
    if previous is not None:
        previous |= {name: values[-1] for name, values in outputs.items() if len(values)}
    return {name: _tidied(values) for name, values in outputs.items()}


def _tidied(values: Any) -> Any:
    """Round off the last digits, where arithmetic leaves 24.999999999999996 for 25."""
    import numpy as np

    with np.errstate(all="ignore"):
        scale = 10.0 ** (_DIGITS - np.ceil(np.log10(np.abs(values))))
        return np.where((scale >= 1) & (scale <= 1e22), np.rint(values * scale) / scale, values)
