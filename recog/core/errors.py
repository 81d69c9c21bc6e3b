"""Errors that say where a mistake is, what was found and how to mend it."""

import importlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from types import ModuleType
from typing import Literal


class RecogError(ValueError):
    """A mistake in a user's files, data or options. The message is complete without a traceback."""


class LimitError(RecogError):
    """Input beyond one of recog's stated limits."""


class NotFittedError(RecogError, AttributeError):
    """A learner was asked for an answer before `fit`."""


class DataTypeError(RecogError, TypeError):
    """Data of a type that recog cannot read."""


@dataclass(frozen=True)
class Location:
    """A place in an authored file. Lines and columns count from 1; 0 means unknown."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True)
class Problem:
    """One finding about an authored file. It prints with its line and a caret."""

    message: str
    location: Location | None = None
    excerpt: str = ""
    severity: Literal["error", "warning", "note"] = "error"

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        kind = "" if self.severity == "error" else f"{self.severity}: "
        lines = [place + kind + self.message]
        if self.excerpt.strip():
            column = self.location.column if self.location else 0
            start = max(0, column - 80)
            shown = self.excerpt[start : start + 120].replace("\t", " ")
            lines.append(f"    {shown}")
            if column:
                lines.append(f"    {' ' * (column - 1 - start)}^")
        return "\n".join(lines)


@dataclass(frozen=True)
class Source:
    """The name and text of an authored file."""

    name: str
    text: str

    def problem(
        self,
        message: str,
        line: int = 0,
        column: int = 0,
        severity: Literal["error", "warning", "note"] = "error",
    ) -> Problem:
        """Describe a finding at a place in this file."""
        lines = self.text.split("\n")
        excerpt = lines[line - 1].rstrip() if 0 < line <= len(lines) else ""
        return Problem(message, Location(self.name, line, column), excerpt, severity)

    def error(self, message: str, line: int = 0, column: int = 0) -> "SourceError":
        """Make the error for one mistake in this file."""
        return SourceError([self.problem(message, line, column)])


class SourceError(RecogError):
    """All the mistakes found in an authored file."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def suggest(word: str, known: Iterable[object]) -> str:
    """Return a sentence, with a leading space, that offers what `word` may have meant.

    >>> suggest("lwo", ["low", "high"])
    ' Did you mean "low"?'
    >>> suggest("x", ["low", "high"])
    ' Choose from "low", "high".'
    """
    from difflib import get_close_matches

    names = {str(name).casefold(): str(name) for name in known}
    if close := get_close_matches(word.casefold(), names, n=1):
        return f' Did you mean "{names[close[0]]}"?'
    return f" Choose from {quoted(names.values())}." if names else ""


def quoted(names: Iterable[object], most: int = 12) -> str:
    """List names in quotes, cut short after `most` of them."""
    shown = [f'"{name}"' for name in names]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def check_choice(parameter: str, given: object, allowed: Collection[object]) -> None:
    """Refuse a parameter whose value is not one of `allowed`."""
    if given not in list(allowed):
        hint = suggest(str(given), allowed)
        hint = hint if "Did you mean" in hint else ""
        raise RecogError(f"{parameter} must be one of {quoted(allowed)}, not {given!r}.{hint}")


def check_number(
    parameter: str,
    given: object,
    low: float = 0,
    high: float = float("inf"),
    *,
    whole: bool = False,
    above: bool = False,
) -> None:
    """Refuse a parameter that is not a number from `low` (or `above` it) up to `high`."""
    from numbers import Integral, Real

    if isinstance(given, Real) and not isinstance(given, bool):
        value = float(given)
        fits = (value > low if above else value >= low) and value <= high
        if fits and (not whole or isinstance(given, Integral)):
            return
    bounds = f"above {low:g}" if above else f"of at least {low:g}"
    if high < float("inf"):
        bounds += f" and at most {high:g}"
    kind = "a whole number" if whole else "a number"
    raise RecogError(f"{parameter} must be {kind} {bounds}, not {given!r}.")


def require(module: str, extra: str) -> ModuleType:
    """Import a module that comes with one of recog's extras, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise RecogError(
            f'This needs {error.name}, which comes with recog\'s "{extra}" extra. '
            f'In the recog folder, run: pip install ".[{extra}]"'
        ) from error
