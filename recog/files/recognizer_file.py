"""Recognizer files: TOML whose options are the parameters of the kinds that it names."""

import re
import tomllib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, get_type_hints

import msgspec

from recog import dispatch, syntax
from recog.core.disk import read_text
from recog.core.errors import Problem, RecogError, Source, SourceError, quoted, suggest
from recog.core.estimator import Estimator, parameters
from recog.core.extractor import Extractor, Postprocessor, Segmenter
from recog.core.member import Member
from recog.files.kinds import all_kinds, find_kind

FORMAT = 1
SECTIONS = ("format", "segment", "features", "members", "dispatch", "post", "reject", "risk")

#: The keys that lead to a value, such as ("members", "learned", "kind").
Keys = tuple[str, ...]


def read_recognizer(path: Path, load: Callable[..., Any]) -> "dispatch.Recognizer":
    """Read a recognizer file. `load` reads the files that it names."""
    source = Source(path.name, read_text(path))
    try:
        document = tomllib.loads(source.text)
    except tomllib.TOMLDecodeError as error:
        raise _syntax_error(source, str(error)) from None
    except RecursionError:
        raise source.error("The values are nested too deeply.") from None
    return _Reader(source, path.parent, load).recognizer(document)


def _syntax_error(source: Source, message: str) -> SourceError:
    cause, _, place = message.partition(" (at ")
    lines = source.text.rstrip().split("\n")
    line, column = map(int, re.findall(r"\d+", place) or (len(lines), len(lines[-1]) + 1))
    hint = ""
    if cause == "Invalid value":
        hint = (
            ' Text goes in straight quotes, as in kind = "linear"; true and false are lower case.'
        )
    elif "Unescaped" in cause or "hex value" in cause:
        hint = " Write paths with forward slashes."
    return source.error(f"{cause}.{hint}", line, column)


def _position(problem: Problem) -> tuple[str, int]:
    return (problem.location.file, problem.location.line) if problem.location else ("", 0)


class _Reader:
    """Builds the parts of a recognizer, and collects every mistake on the way."""

    def __init__(self, source: Source, folder: Path, load: Callable[..., Any]) -> None:
        self._source, self._folder, self._load = source, folder, load
        self._problems: list[Problem] = []

    def recognizer(self, document: dict[str, Any]) -> "dispatch.Recognizer":
        version = document.get("format", FORMAT)
        if version != FORMAT:
            newer = isinstance(version, int) and version > FORMAT
            hint = "upgrade recog" if newer else f"write format = {FORMAT}"
            raise self._error(("format",), f"This recog reads format {FORMAT}: {hint}.", value=True)
        with self._collecting(()):
            self._check_keys((), document, SECTIONS)
        parts: dict[str, Any] = {}
        for section, kind, taken in (
            ("dispatch", dispatch.Dispatcher, "members"),
            ("reject", dispatch.Rejector, "model"),
            ("risk", dispatch.MinimumRisk, "model"),
        ):
            with self._collecting((section,)):
                if section in document:
                    parts[section] = self._options((section,), document[section], kind, [taken])
                    self._built((section,), kind, {taken: None, **parts[section]})
        with self._collecting(("segment",)):
            if "segment" in document:
                parts["segmenter"] = self._of_kind(("segment",), document["segment"], Segmenter)
        features = self._each(document, "features", self._feature)
        members = self._each(document, "members", self._member)
        post = self._each(document, "post", partial(self._of_kind, base=Postprocessor))
        if self._problems:
            raise SourceError(sorted(self._problems, key=_position))
        if not members:
            raise self._source.error("There is no member. Add a section such as [members.rules].")
        model = dispatch.Dispatcher(members, **parts.pop("dispatch", {}))
        if "risk" in parts and not model._learns:
            with self._at(("risk",)):
                dispatch.MinimumRisk(model, **parts["risk"])._loss()
        return dispatch.Recognizer(model, features=features, post=post, **parts)

    def _each(
        self, document: dict[str, Any], section: str, build: Callable[[Keys, Any], Any]
    ) -> dict[str, Any]:
        built = {}
        with self._collecting((section,)):
            for name, table in self._table((section,), document.get(section, {})).items():
                with self._collecting((section, name)):
                    if not isinstance(table, dict):
                        example = f"[{section}.NAME]"
                        raise self._error((section, name), f'"{name}" belongs under {example}.')
                    built[name] = build((section, name), table)
        return built

    def _member(self, keys: Keys, table: dict[str, Any]) -> Any:
        if "file" not in table:
            member = self._of_kind(keys, table, Member, ["columns", "file"])
        else:
            member = self._of_file(keys, table, "columns")
            if table["file"].lower().endswith(".recog"):
                member = dispatch.Frozen(member)
        return self._with_columns((*keys, "columns"), member, table.get("columns"))

    def _feature(self, keys: Keys, table: dict[str, Any]) -> Any:
        if "file" not in table:
            feature = self._of_kind(keys, table, Extractor, ["from", "file"])
        elif isinstance(feature := self._of_file(keys, table, "from"), syntax.Grammar):
            feature = syntax.GrammarFeatures(feature)
        elif not isinstance(feature, Extractor):
            message = "Features come from a .lark file, or from a saved feature extractor."
            raise self._error((*keys, "file"), message, value=True)
        return self._with_columns((*keys, "from"), feature, table.get("from"))

    def _with_columns(self, keys: Keys, part: Any, columns: Any) -> Any:
        if columns is None:
            return part
        columns = [columns] if isinstance(columns, str) else columns
        return part, self._typed(keys, columns, list[str])

    def _of_file(self, keys: Keys, table: dict[str, Any], own_key: str) -> Any:
        if "kind" in table:
            raise self._error((*keys, "kind"), 'Give "file" or "kind", not both.')
        name = self._typed((*keys, "file"), table["file"], str)
        with self._at((*keys, "file")):
            part = self._load(self._folder / name.replace("\\", "/"))
        options = self._options(keys, table, type(part), ["text"], ["file", own_key])
        if options and name.lower().endswith(".recog"):
            message = f"{name} was fitted with its options, so they cannot change here."
            raise self._error((*keys, next(iter(options))), message)
        return part.set_params(**options)

    def _of_kind(self, keys: Keys, table: Any, base: type, own_keys: Collection[str] = ()) -> Any:
        if "kind" not in self._table(keys, table):
            from difflib import get_close_matches

            wanted = [key for key in ("kind", "file") if key == "kind" or key in own_keys]
            for key in table:
                if get_close_matches(key, wanted, cutoff=0.7):
                    raise self._error((*keys, key), f'Unknown key "{key}".{suggest(key, wanted)}')
            raise self._error(keys, f"[{'.'.join(keys)}] needs one of {quoted(wanted)}.")
        name = self._typed((*keys, "kind"), table["kind"], str)
        kind = find_kind(name.lower())
        if kind is None or not issubclass(kind, base):
            known = [other for other, found in all_kinds().items() if issubclass(found, base)]
            message = f'[{keys[0]}] has no kind "{name}".{suggest(name, known)}'
            raise self._error((*keys, "kind"), message, value=True)
        return self._built(keys, kind, self._options(keys, table, kind, (), ["kind", *own_keys]))

    def _built(self, keys: Keys, kind: Callable[..., Estimator], options: dict[str, Any]) -> Any:
        try:
            estimator = kind(**options)
            estimator._check_parameters()
        except SourceError:
            raise
        except RecogError as error:
            # Such a message begins with the name of the parameter at fault.
            name = re.split(r"\W", str(error))[0]
            raise self._error((*keys, name), str(error), value=True) from None
        return estimator

    def _options(
        self,
        keys: Keys,
        table: Any,
        kind: type,
        taken: Collection[str],
        own_keys: Collection[str] = (),
    ) -> dict[str, Any]:
        """Check a section against the constructor's parameters, less those already `taken`."""
        allowed = {name: p for name, p in parameters(kind).items() if name not in taken}
        self._check_keys(keys, self._table(keys, table), [*own_keys, *allowed])
        if "file" not in table:
            for name, parameter in allowed.items():
                if parameter.default is parameter.empty and name not in table:
                    raise self._error(keys, f'[{".".join(keys)}] needs the option "{name}".')
        hints = get_type_hints(kind.__init__)  # type: ignore[misc]
        if issubclass(kind, Member) and "model" in allowed:
            hints["model"] = Member
        return {
            name: self._typed((*keys, name), value, hints.get(name, Any))
            for name, value in table.items()
            if name not in own_keys
        }

    def _table(self, keys: Keys, value: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise self._error(keys, f"This must be a section: [{'.'.join(keys)}].")
        return value

    def _typed(self, keys: Keys, value: Any, hint: Any) -> Any:
        if isinstance(value, dict) and isinstance(hint, type) and issubclass(hint, Estimator):
            part = (
                self._of_file(keys, value, "file")
                if "file" in value
                else self._of_kind(keys, value, hint)
            )
            if not isinstance(part, hint):
                raise self._error(keys, f'"{keys[-1]}" must be a {hint.__name__}.', value=True)
            return part
        try:
            msgspec.inspect.type_info(hint)
        except TypeError:
            return value  # msgspec cannot describe this parameter; its own class checks it.
        try:
            msgspec.convert(value, hint)
        except msgspec.ValidationError as error:
            message = f'"{keys[-1]}": {str(error).replace(" | null", "")}.'
            raise self._error(keys, message, value=True) from None
        return value

    def _check_keys(self, keys: Keys, table: dict[str, Any], known: Collection[str]) -> None:
        problems = [
            problem
            for key in table
            if key not in known
            for problem in self._error(
                (*keys, key), f'Unknown key "{key}".{suggest(key, known)}'
            ).problems
        ]
        if problems:
            raise SourceError(problems)

    @contextmanager
    def _collecting(self, keys: Keys) -> Iterator[None]:
        try:
            with self._at(keys):
                yield
        except SourceError as error:
            self._problems += error.problems

    @contextmanager
    def _at(self, keys: Keys) -> Iterator[None]:
        """Give a place in this file to the errors that have none."""
        try:
            yield
        except SourceError:
            raise
        except RecogError as error:
            raise self._error(keys, str(error), value=True) from None

    def _error(self, keys: Keys, message: str, value: bool = False) -> SourceError:
        return self._source.error(message, *locate(self._source.text, keys, value))


def locate(text: str, keys: Keys, value: bool = False) -> tuple[int, int]:
    """Return the line and column of a key, or of its value. tomllib keeps no positions.

    >>> locate('[members.a]\\nkind = "x"', ("members", "a", "kind"), value=True)
    (2, 8)
    """
    section: Keys = ()
    best, place = 0, (0, 0)
    for number, line in enumerate(text.split("\n"), 1):
        header = re.match(r"\s*\[+([^\]=,]*)\]", line)
        found = header or re.match(r"([^=#]+)=\s*", line)
        if not found:
            continue
        names = tuple(name.strip(" \t\"'") for name in found[1].split("."))
        if header:
            section = names
        path = names if header else section + names
        shared = min(len(path), len(keys))
        if shared > best and path[:shared] == keys[:shared]:
            at_value = value and not header and len(path) == len(keys)
            column = found.end() if at_value else line.find(keys[-1])
            best, place = shared, (number, max(column, 0) + 1)
    return place
