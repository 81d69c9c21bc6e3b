"""`recog fit`."""

from typing import TYPE_CHECKING, Any

import click

from recog.cli.options import data_argument, group_option, label_option, model_argument, out_option
from recog.core.errors import RecogError, quoted

if TYPE_CHECKING:
    from recog.cli.source import DataSource, Examples


@click.command()
@model_argument()
@data_argument()
@out_option("The model file to write, which ends in .recog.", required=True)
@label_option
@group_option
@click.option("--unlabelled", is_flag=True, help="Use no labels: the knowledge teaches alone.")
def fit(
    model: Any, data: "DataSource", out: str, label: str | None, group: str | None, unlabelled: bool
) -> None:
    """Fit MODEL to DATA, with all, some or no labels."""
    from recog.core.estimator import fit_with

    if not out.lower().endswith(".recog"):
        raise RecogError(f'Cannot write {out}: the name of a model file ends in ".recog".')
    examples = data.examples(model, label, group, labels=False if unlabelled else None)
    if not unlabelled and not any(examples.y or ()):
        raise RecogError(
            f"Found no labels in {data.path}. Name their column with --label, "
            "or give --unlabelled to learn without them."
        )
    fit_with(model, examples.X, examples.y, groups=examples.groups)
    model.save(out)
    click.echo(f"{summary(examples)}{_weighing(model)} Wrote {out}.", err=True)


def summary(examples: "Examples") -> str:
    """Say what was learned from."""
    labels = list(filter(None, examples.y or ()))
    classes = f" with {quoted(sorted(set(labels)))}" if labels else ""
    return f"Read {len(examples.X):,} rows, {len(labels):,} of them labelled{classes}."


def _weighing(model: Any) -> str:
    """Say how far each member is trusted, and what the labels showed to be wrong."""
    pool = getattr(model, "dispatcher", model)
    weights = getattr(pool, "weights_", {})
    if len(weights) < 2:
        return ""
    notes = ["Weights: " + ", ".join(f"{name} {weight:.2f}" for name, weight in weights.items())]
    for name, cycles in pool.swapped_.items():
        notes += [f'In "{name}", the classes {quoted(cycle)} look swapped' for cycle in cycles]
    if pool.dropped_:
        notes.append(f"Dropped as no better than chance: {quoted(pool.dropped_)}")
    return "".join(f" {note}." for note in notes)
