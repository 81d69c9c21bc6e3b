"""A command's result, with a row for each row of its data."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from recog.cli.source import DataSource, Rows
from recog.core.errors import RecogError
from recog.core.estimator import is_fitted
from recog.core.table import Table
from recog.files import write_table
from recog.scale.workers import Workers, counting_from


def write_rows(
    out: str | None,
    data: DataSource,
    model: Any,
    keep: Sequence[str],
    compute: Callable[[Table], Mapping[str, Any]],
    workers: Workers | None = None,
) -> None:
    """Stream the data through `compute`, and write `row`, its columns and the kept ones."""
    work = partial(_computed, compute, keep)
    write_table(out, (workers or Workers()).map(work, data.pieces(model, keep)))


def _computed(
    compute: Callable[[Table], Mapping[str, Any]], keep: Sequence[str], rows: Rows
) -> dict[str, Any]:
    with counting_from(rows.first):
        return result_columns(rows, compute(rows.X), keep)


def result_columns(rows: Rows, computed: Mapping[str, Any], keep: Sequence[str]) -> dict[str, Any]:
    """Return `row`, the computed columns and the kept ones. No column hides another."""
    kept = [(name, rows.table[name]) for name in rows.table.select([*rows.places, *keep]).names]
    kept = [(name, _shortened(cells) if name in rows.places else cells) for name, cells in kept]
    result: dict[str, Any] = {"row": np.arange(rows.first, rows.first + len(rows.table))}
    for name, cells in (*computed.items(), *kept):
        while name in result:
            name += "_"
        result[name] = cells
    return result


def _shortened(places: Any) -> Any:
    """Round measured places, such as a centroid, to the digits that mean something."""
    return places.round(6) if getattr(places, "dtype", None) == np.float64 else places


def check_classifies(model: Any) -> None:
    """Refuse a model that gives no decisions."""
    if not hasattr(model, "decide"):
        raise RecogError(f"This model is a {type(model).__name__}, which does not classify.")


def check_classifier(model: Any) -> None:
    """Refuse a model that gives no decisions, or cannot give them yet."""
    check_classifies(model)
    if not is_fitted(model):
        raise RecogError("This model has only learners, and none is fitted. Run recog fit first.")
