"""`recog learn`."""

from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import click

from recog.cli.fit import summary
from recog.cli.options import data_argument, label_option, out_option, set_option
from recog.core.errors import RecogError, quoted

if TYPE_CHECKING:
    from recog.cli.source import DataSource

#: For each kind of file: its learner, the attribute that holds the result, and that one's class.
_KINDS = {
    "grammar": ("GrammarLearner", "grammar_", "Grammar"),
    "rules": ("RuleLearner", "rules_", "RuleBase"),
    "tree": ("TreeLearner", "graph_", "DecisionGraph"),
}


@click.command()
@click.argument("kind", type=click.Choice(list(_KINDS), case_sensitive=False))
@data_argument()
@out_option()
@label_option
@click.option("--ignore", metavar="COLUMN", multiple=True, help="Do not learn from it. Repeatable.")
@click.option("--tune", metavar="FILE", help="For rules: keep this file's, and fit their numbers.")
@set_option
def learn(
    kind: str,
    data: "DataSource",
    out: str | None,
    label: str | None,
    ignore: tuple[str, ...],
    tune: str | None,
    settings: dict[str, Any],
) -> None:
    """Learn a grammar, rules or a tree that you can read and edit."""
    import recog

    learner_name, attribute, result_name = _KINDS[kind]
    suffixes = (*getattr(recog, result_name).suffixes, ".recog")
    if out is not None and PurePath(out).suffix.lower() not in suffixes:
        raise RecogError(f"Cannot write {out}: its name must end in one of {quoted(suffixes)}.")
    if tune is not None and kind != "rules":
        raise RecogError(f"--tune works on rules, not on a {kind}.")
    learner = recog.RuleTuner(recog.load(tune)) if tune else getattr(recog, learner_name)()
    learner.set_params(**settings)
    examples = data.examples(
        learner, label, labels=None if kind == "grammar" else True, ignore=ignore
    )
    y = examples.y or [PurePath(out or data.path).stem.strip("-") or "found"] * len(examples.X)
    written = getattr(learner.fit(examples.X, y), attribute)
    if out is None:
        click.echo(written.to_text(), nl=False)
    else:
        written.save(out)
    for change in getattr(learner, "changes_", ()):
        click.echo(change, err=True)
    score = f"The result gets {written.score(examples.X, y):.1%} of these rows right."
    click.echo(f"{summary(examples)} {score}" + (f" Wrote {out}." if out else ""), err=True)
