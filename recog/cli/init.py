"""`recog init`."""

import shlex
from pathlib import Path

import click

from recog.cli.options import label_option
from recog.core.errors import RecogError


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--from", "data", metavar="DATA", help="Draft the recognizer from this data.")
@label_option
def init(folder: Path, data: str | None, label: str | None) -> None:
    """Write a commented, working starter recognizer in FOLDER.

    Without --from, it recognises Fisher's irises, which it writes to FOLDER as data.csv.
    """
    from recog.cli.source import DataSource
    from recog.core.disk import write_text
    from recog.files.starter import RECOGNIZER, draft, iris_starter

    if data is None:
        files, data, labelled = iris_starter(), str(folder / "data.csv"), True
    else:
        examples = DataSource(data, None, {}).examples(None, label, labels=None)
        files, label = draft(examples.X, examples.y), examples.label
        labelled = label is not None
    if taken := [name for name in files if (folder / name).exists()]:
        raise RecogError(f"{folder / taken[0]} already exists. Nothing was written.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        write_text(folder / name, text)
    arguments = shlex.join([str(folder / RECOGNIZER), data, *(["--label", label] if label else [])])
    steps = ["check", "evaluate" if labelled else "classify"]
    commands = "".join(f"\n  recog {step} {arguments}" for step in steps)
    click.echo(f"Wrote {', '.join(files)} in {folder}. Next:{commands}", err=True)
