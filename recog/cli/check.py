"""`recog check`."""

from typing import TYPE_CHECKING, Any

import click

from recog.cli.options import data_argument, label_option, model_argument

if TYPE_CHECKING:
    from recog.cli.source import DataSource

_WORTH_LABELLING = 10


@click.command()
@model_argument()
@data_argument(required=False)
@label_option
@click.option("--strict", is_flag=True, help="Exit with status 1 if there is any warning.")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def check(
    model: Any, data: "DataSource | None", label: str | None, strict: bool, as_json: bool
) -> None:
    """Find mistakes in MODEL; with DATA, audit its knowledge.

    The audit gives coverage and precision for each rule, grammar class and branch, conflicts
    between members, and the rows that nothing covers. It needs no labels for coverage.
    """
    import json

    from recog import evaluation
    from recog.cli.results import check_classifies

    problems = evaluation.check(model)
    findings: dict[str, Any] = {}
    sections = []
    if data is not None:
        check_classifies(model)
        examples = data.examples(model, label, labels=None)
        audit = evaluation.audit(model, examples.X, examples.y)
        problems += audit.problems
        findings = audit.to_dict()
        sections += [grid.to_text() for grid in audit.grids() if grid.rows]
        if rows := _worth_labelling(model, examples.X, examples.y):
            findings["worth_labelling"] = rows
            sections.append(f"Rows most worth labelling next: {', '.join(map(str, rows))}")
    warnings = sum(problem.severity != "note" for problem in problems)
    if as_json:
        click.echo(
            json.dumps(findings | {"problems": list(map(str, problems))}, ensure_ascii=False)
        )
    else:
        verdict = f"{warnings} warning{'s' * (warnings > 1)}." if warnings else "No problems found."
        click.echo("\n\n".join([*sections, "\n".join([*map(str, problems), verdict])]))
    if strict and warnings:
        raise SystemExit(1)


def _worth_labelling(model: Any, X: Any, y: list[str] | None) -> list[int]:
    from recog.core.estimator import is_fitted
    from recog.dispatch import worth_labelling

    unlabelled = [row for row in range(len(X)) if not (y and y[row])]
    if not (unlabelled and is_fitted(model)):
        return []
    return [unlabelled[at] for at in worth_labelling(model, X.take(unlabelled), _WORTH_LABELLING)]
