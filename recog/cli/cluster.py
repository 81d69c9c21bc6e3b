"""`recog cluster`."""

from typing import TYPE_CHECKING, Any

import click

from recog.cli.options import data_argument, keep_option, out_option, set_option
from recog.core.disk import writable
from recog.core.errors import RecogError, quoted

if TYPE_CHECKING:
    from recog.cli.source import DataSource
    from recog.core.table import Table
    from recog.fuzzy.clustering.cmeans import FuzzyCMeans

#: Centres are printed in this many columns at most.
_SHOWN = 8


@click.command()
@data_argument()
@click.option("--clusters", "-k", type=click.IntRange(1), metavar="N", help="Chosen by default.")
@click.option("--m", type=float, help="The fuzzifier, above 1. Chosen by default.")
@click.option("--scale", is_flag=True, help="Measure each column in standard deviations.")
@click.option("--label", metavar="COLUMN", help="Name the clusters from the labels in this column.")
@click.option("--ignore", metavar="COLUMN", multiple=True, help="Do not cluster by it. Repeatable.")
@click.option("--save", metavar="FILE", help="Also write the model, to a file that ends in .recog.")
@out_option()
@keep_option
@set_option
def cluster(
    data: "DataSource",
    clusters: int | None,
    m: float | None,
    scale: bool,
    label: str | None,
    ignore: tuple[str, ...],
    save: str | None,
    out: str | None,
    keep: tuple[str, ...],
    settings: dict[str, Any],
) -> None:
    """Group the rows of DATA by fuzzy C-means."""
    from recog.cli.results import result_columns
    from recog.files import write_table
    from recog.fuzzy import FuzzyCMeans

    if save is not None:
        if not save.lower().endswith(".recog") or save == out:
            raise RecogError(
                f'Cannot write {save}: a model needs a file of its own, ending ".recog".'
            )
        writable(save)
    model = FuzzyCMeans(clusters or "auto", m="auto" if m is None else m, scale=scale)
    rows = data.rows(keep=[*keep, *ignore, *filter(None, [label])])
    X = _measures(rows.X)
    model.set_params(**settings).fit(X, rows.table.strings(label) if label else None)
    columns = {"cluster": model.labels_} | ({"predicted": model.predict(X)} if label else {})
    for number, degrees in enumerate(model.memberships(X).T):
        columns[f"membership_{number}"] = degrees.round(4)
    write_table(out, result_columns(rows, columns, keep))
    if save is not None:
        model.save(save)
    click.echo(_summary(model, X, named=bool(label)), err=True)


def _measures(table: "Table") -> "Table":
    """Leave out the columns that hold text, labels or the names of rows, and say so."""
    from recog.cli.columns import LABEL_NAMES, identifiers
    from recog.core.categories import column_values

    rest = table.without([*LABEL_NAMES, *identifiers(table)])
    kept = [name for name in rest.names if column_values(rest, name).dtype != object]
    if not kept:
        raise RecogError(f"There is no column of measurements among {quoted(table.names)}.")
    if left := table.without(kept).names:
        click.echo(f"Not clustering by {quoted(left)}: text, labels or names of rows.", err=True)
    return table.select(kept)


def _summary(model: "FuzzyCMeans", X: "Table", named: bool) -> str:
    import numpy as np

    count = len(model.cluster_centers_)
    scores = ", ".join(f"{name} {value:.3g}" for name, value in model.validity(X).items())
    lines = [f"{count} clusters, with m = {model.m_:g}: {scores}."]
    for number, size in enumerate(np.bincount(model.labels_, minlength=count)):
        code = model.cluster_classes_[number]
        name = f" ({model.classes_[code] if code >= 0 else 'unnamed'})" if named else ""
        place = zip(X.names[:_SHOWN], model.cluster_centers_[number], strict=False)
        centre = ", ".join(f"{column} = {value:.5g}" for column, value in place)
        lines.append(
            f"{number}{name}: {size:,} rows around {centre}{', ...' * (len(X.names) > _SHOWN)}"
        )
    variances = X.matrix().var(axis=0) / model.unit_**2
    if len(variances) > 1 and variances.max() > 0.95 * variances.sum() and np.ptp(model.unit_) == 0:
        widest = X.names[variances.argmax()]
        lines.append(f'"{widest}" outweighs all other columns. If their units differ, add --scale.')
    return "\n".join(lines)
