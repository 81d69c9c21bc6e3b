"""The entry point. Each command is the function of its name in the module of its name."""

import importlib
import io
import os
import sys
import warnings

import click

from recog.core.disk import protecting_inputs
from recog.core.errors import RecogError, suggest

COMMANDS = (
    "classify", "explain", "fit", "evaluate", "check", "learn", "infer", "find", "convert",
    "cluster", "segment", "draw", "init",
)  # fmt: skip

_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            if not ctx.resilient_parsing:
                ctx.fail(f'No such command "{cmd_name}".{suggest(cmd_name, COMMANDS)}')
            return None
        command: click.Command = getattr(importlib.import_module(f"recog.cli.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> None:
        # Arrow's own allocator is no quicker here, and reserves a gigabyte of address space.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        try:
            with protecting_inputs(), warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: click.echo(message, err=True)
                super().invoke(ctx)
        except KeyboardInterrupt:
            sys.exit(_INTERRUPTED)
        except BrokenPipeError:
            raise  # click ends quietly.
        except RecogError as error:
            sys.exit(_failure(str(error)))
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            sys.exit(_failure(f"{place}{error.strerror or error}."))
        except MemoryError:
            sys.exit(_failure("There is not enough memory. Try fewer rows."))


def _failure(message: str) -> int:
    click.echo(message, err=True)
    return 1


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="recog")
def main() -> None:
    """Classify with grammars, fuzzy rules, decision graphs and statistical learners."""
