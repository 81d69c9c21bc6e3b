"""The entry point. Each command is the function of its name in the module of its name."""

import importlib
import sys

import click

from recog.core.errors import RecogError

COMMANDS = (
    "classify", "explain", "fit", "evaluate", "check", "learn", "infer", "find", "convert",
    "cluster", "segment", "draw", "init",
)  # fmt: skip


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"recog.cli.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except RecogError as error:
            click.echo(error, err=True)
            sys.exit(1)


@click.group(cls=_Commands)
@click.version_option(package_name="recog")
def main() -> None:
    """Classify with grammars, fuzzy rules, decision graphs and statistical learners."""
