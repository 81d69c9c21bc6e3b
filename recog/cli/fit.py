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
    import inspect

    if not out.lower().endswith(".recog"):
        raise RecogError(f'Cannot write {out}: the name of a model file ends in ".recog".')
    examples = data.examples(model, label, group, labels=False if unlabelled else None)
    if not unlabelled and not any(examples.y or ()):
        raise RecogError(
            f"Found no labels in {data.path}. Name their column with --label, "
            "or give --unlabelled to learn without them."
        )
    takes_groups = "groups" in inspect.signature(model.fit).parameters
    model.fit(examples.X, examples.y, **({"groups": examples.groups} if takes_groups else {}))
    model.save(out)
    click.echo(f"{summary(examples)}{_dropped(model)} Wrote {out}.", err=True)


def summary(examples: "Examples") -> str:
    """Say what was learned from."""
    labels = list(filter(None, examples.y or ()))
    classes = f" with {quoted(sorted(set(labels)))}" if labels else ""
    return f"Read {len(examples.X):,} rows, {len(labels):,} of them labelled{classes}."


def _dropped(model: Any) -> str:
    while hasattr(model, "model_"):
        model = model.model_
    dropped = getattr(model, "dropped_", None)
    return f" Dropped as no better than chance: {quoted(dropped)}." if dropped else ""
