"""A command's result, with a row for each row of its data."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from recog.cli.source import DataSource, Rows
from recog.core.errors import RecogError
from recog.core.estimator import is_fitted
from recog.core.table import Table
from recog.files import write_table


def write_rows(
    out: str | None,
    data: DataSource,
    model: Any,
    keep: Sequence[str],
    compute: Callable[[Table], Mapping[str, Any]],
) -> None:
    """Stream the data through `compute`, and write `row`, its columns and the kept ones."""
    pieces = data.pieces(model, keep)
    write_table(out, (result_columns(rows, compute(rows.X), keep) for rows in pieces))


def result_columns(rows: Rows, computed: Mapping[str, Any], keep: Sequence[str]) -> dict[str, Any]:
    """Return `row`, the computed columns and the kept ones. No column hides another."""
    kept = [(name, rows.table[name]) for name in rows.table.select(keep).names]
    result: dict[str, Any] = {"row": np.arange(rows.first, rows.first + len(rows.table))}
    for name, cells in (*computed.items(), *kept):
        while name in result:
            name += "_"
        result[name] = cells
    return result


def check_classifier(model: Any) -> None:
    """Refuse a model that gives no decisions, or cannot give them yet."""
    if not hasattr(model, "decide"):
        raise RecogError(f"This model is a {type(model).__name__}, which does not classify.")
    if not is_fitted(model):
        raise RecogError("This model has only learners, and none is fitted. Run recog fit first.")
