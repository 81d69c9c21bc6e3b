"""The arguments and options that commands share. Importing this loads nothing heavy."""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import click

from recog.core.disk import existing, writable
from recog.core.errors import RecogError, suggest

Command: TypeAlias = Callable[..., Any]
Decorator: TypeAlias = Callable[[Command], Command]

_READING = {
    "format": click.option(
        "--format",
        type=click.Choice(["csv", "xlsx", "parquet", "json", "fasta", "lines"]),
        help="DATA's format. Like the next five, it is found from the file by default.",
    ),
    "separator": click.option("--separator", metavar="CHAR", help='Such as ";" or "tab".'),
    "decimal": click.option("--decimal", type=click.Choice(".,"), help="The decimal mark."),
    "encoding": click.option("--encoding", metavar="NAME", help='Such as "cp1250".'),
    "header": click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns."
    ),
    "sheet": click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
}

label_option = click.option(
    "--label", metavar="COLUMN", help="The column of true classes. Found by default."
)
group_option = click.option(
    "--group",
    metavar="COLUMN",
    help="Rows that share this value, such as a patient, stay together.",
)
keep_option = click.option(
    "--keep", metavar="COLUMN", multiple=True, help="Copy this column to the result. Repeatable."
)


def _settings(context: click.Context, option: click.Parameter, given: Any) -> dict[str, Any]:
    import tomllib

    settings = {}
    for setting in given:
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not (name and equals):
            raise click.BadParameter(f'write NAME=VALUE, as in max_edits=2, not "{setting}".')
        try:
            value = tomllib.loads(f"value = {text.lower() if text in ('True', 'False') else text}")
        except tomllib.TOMLDecodeError:
            value = {"value": text}
        settings[name.replace("-", "_")] = value["value"]
    return settings


#: Gives `settings`, a dict of keyword arguments.
set_option = click.option(
    "--set",
    "settings",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_settings,
    help="Set an option of the model, as in Python. Repeatable.",
)


def out_option(
    help: str = "Write here, not to standard output.", required: bool = False
) -> Decorator:
    """Give `out`, a path or None. A bad place is refused before the work starts."""

    def decorate(command: Command) -> Command:
        @click.option("--out", "-o", metavar="FILE", required=required, help=help)
        @functools.wraps(command)
        def checked(out: str | None, **others: Any) -> Any:
            if out is not None:
                writable(out)
            return command(out=out, **others)

        return checked

    return decorate


def workers_option(command: Command) -> Command:
    """Give `workers`, from --n-jobs and --scheduler."""

    @click.option("--n-jobs", "-j", type=int, metavar="N", help="Threads; -1 is one a core.")
    @click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster.")
    @functools.wraps(command)
    def choosing(n_jobs: int | None, scheduler: str | None, **others: Any) -> Any:
        from recog.scale.workers import Workers

        return command(workers=Workers(n_jobs, scheduler), **others)

    return choosing


def model_argument(metavar: str = "MODEL") -> Decorator:
    """Give `model`, loaded with the options of --set and --max-edits."""

    def decorate(command: Command) -> Command:
        @click.argument("model", metavar=metavar)
        @click.option(
            "--max-edits", type=click.IntRange(0), help="For a grammar: the edits to allow."
        )
        @set_option
        @functools.wraps(command)
        def loading(
            model: str, max_edits: int | None, settings: dict[str, Any], **others: Any
        ) -> Any:
            if max_edits is not None:
                settings["max_edits"] = max_edits
            return command(model=_load(model, settings), **others)

        return loading

    return decorate


def _load(path: str, settings: dict[str, Any]) -> Any:
    """Load a model. In a recognizer file, a setting goes to each part that has that option."""
    from recog.files import load

    if not (settings and path.lower().endswith(".toml")):
        return load(path, **settings)
    model = load(path)
    known = list(model.get_params())
    for name, value in settings.items():
        keys = [key for key in known if f"__{key}".endswith("__" + name.replace(".", "__"))]
        if not keys:
            hint = suggest(name, {key.rpartition("__")[2]: None for key in known})
            raise RecogError(f'No part of {path} has the option "{name}".{hint}')
        model.set_params(**dict.fromkeys(keys, value))
    return model


def data_argument(required: bool = True) -> Decorator:
    """Give `data`, a `DataSource`; or None, if it is optional and left out."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def opening(data: str | None, column: str | None, **others: Any) -> Any:
            from recog.cli.source import DataSource

            options = {name: others.pop(name) for name in _READING}
            if options["separator"] in ("tab", "\\t"):
                options["separator"] = "\t"
            if data not in (None, "-"):
                existing(str(data))
            source = None if data is None else DataSource(data, column, options)
            return command(data=source, **others)

        decorated: Command = opening
        for option in reversed(_READING.values()):
            decorated = option(decorated)
        decorated = click.option(
            "--column", metavar="COLUMN", help="The column to read, for a model that reads one."
        )(decorated)
        return click.argument("data", required=required)(decorated)

    return decorate
