"""`recog convert`."""

from itertools import takewhile
from pathlib import Path

import click

from recog.core.errors import RecogError


@click.command()
@click.argument("source", metavar="IN")
@click.argument("target", metavar="OUT")
@click.option(
    "--dialect",
    type=click.Choice(["fuzzylite", "jfuzzylogic"], case_sensitive=False),
    help="The tool that is to read an .fcl file. The default is fuzzylite.",
)
def convert(source: str, target: str, dialect: str | None) -> None:
    """Translate fuzzy rules between .rules, .fcl, .fll and .fis files.

    The endings choose the formats. What OUT's format cannot express is refused by name. Any other
    model can be written as .recog, and a written one back as its own kind of file.
    """
    from recog.core.disk import writable, write_text
    from recog.files import load
    from recog.fuzzy import RuleBase

    model, suffix = load(source), Path(target).suffix.lower()
    writable(target)
    if isinstance(model, RuleBase) and suffix in model.suffixes:
        text = model.to_text(suffix, dialect)
        write_text(target, text)
        if text != model.text:  # The comments that open a translation say what has changed.
            for note in takewhile(lambda line: line.startswith(("#", "%", "//")), text.split("\n")):
                click.echo(f"note: {note.partition(' ')[2]}", err=True)
    elif dialect:
        raise RecogError("Only an .fcl file has a dialect.")
    else:
        model.save(target)
