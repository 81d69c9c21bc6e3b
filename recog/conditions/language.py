"""A Lark grammar as a language for people: keywords in any case, and mistakes explained."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from functools import cached_property

from lark import Lark, Token, Tree
from lark.exceptions import UnexpectedInput, UnexpectedToken
from lark.lexer import PatternRE, TerminalDef

from recog.core.errors import LimitError, Problem, Source, SourceError

MAX_CHARACTERS = 8_000_000
MAX_NESTING = 100
#: Reading stops after this many mistakes.
MAX_PROBLEMS = 30

#: Symbols on the parser's stack. No text within MAX_NESTING needs more.
_MOST_PENDING = 8 * MAX_NESTING
#: Each try at mending a keyword parses the statement again, so long ones are not tried.
_MOST_MENDED = 100_000
_WORD = re.compile(r"[^\W\d]\w*")
_DESCRIPTIONS = {
    "NAME": "a name",
    "NUMBER": "a number",
    "STRING": "text in quotes",
    "OPERATOR": "a comparison",
    "_NL": "the end of the line",
    "$END": "the end of the file",
}


class Language:
    """An LALR parser that is built on first use.

    Parameters
    ----------
    grammar : Lark text. Each literal that is a word matches a whole word, in any case.
    statement_end : a pattern for the line break between two statements, where each statement can
        be parsed alone. Reading then goes on after a mistake, so that all are reported at once.
    hints : advice, under a pattern that is searched for in a faulty line with "\\0" at the fault
    """

    def __init__(
        self, grammar: str, statement_end: str | None = None, hints: Mapping[str, str] | None = None
    ) -> None:
        self._grammar, self._statement_end, self._hints = grammar, statement_end, hints or {}

    @cached_property
    def _parser(self) -> Lark:
        return Lark(self._grammar, parser="lalr", edit_terminals=_match_whole_word)

    def parse(self, source: Source) -> Tree[Token]:
        """Return the tree of a text, or raise a SourceError with its mistakes of syntax."""
        if len(source.text) > MAX_CHARACTERS:
            raise LimitError(f"{source.name} is over the limit of {MAX_CHARACTERS:,} characters.")
        text = source.text + "\n"
        try:
            parser, token = self._parser.parse_interactive(text), None
            pending = parser.parser_state.state_stack
            for token in parser.iter_parse():  # noqa: B007
                if len(pending) > _MOST_PENDING:
                    raise too_deep(source)
            tree: Tree[Token] = parser.feed_eof(token)  # type: ignore[no-untyped-call]
        except UnexpectedInput as error:
            raise SourceError(self._problems(source, text, error)) from None
        return tree

    def _problems(self, source: Source, text: str, first: UnexpectedInput) -> Iterator[Problem]:
        breaks = re.finditer(self._statement_end, text) if self._statement_end else ()
        ends = [*(found.end() for found in breaks), len(text)]
        start = count = 0
        for end in ends:
            statement = text[start:end]
            if end >= (first.pos_in_stream or 0) and (error := self._fault(statement)):
                message, position = self._explain(statement, error)
                position += start
                column = position - text.rfind("\n", 0, position)
                yield source.problem(message, text.count("\n", 0, position) + 1, column)
                if (count := count + 1) == MAX_PROBLEMS:
                    return
            start = end
        if not count:  # Each statement is sound alone, but not in this order.
            yield source.problem(
                self._explain(text, self._fault(text) or first)[0], first.line, first.column
            )

    def _fault(self, text: str) -> UnexpectedInput | None:
        try:
            self._parser.parse(text)
        except UnexpectedInput as error:
            return error
        return None

    def _explain(self, text: str, error: UnexpectedInput) -> tuple[str, int]:
        """Return the message for a mistake, and the position to point at."""
        position = error.pos_in_stream or 0
        start, end = text.rfind("\n", 0, position) + 1, text.find("\n", position)
        line = text[max(start, position - 200) : position] + "\0" + text[position:end][:200]
        hints = [advice for pattern, advice in self._hints.items() if re.search(pattern, line)]
        if len(text) < _MOST_MENDED and (mended := self._misspelt_keyword(text, start, position)):
            return mended
        kind = error.token.type if isinstance(error, UnexpectedToken) else ""
        if kind in ("_NL", "$END"):
            found = _DESCRIPTIONS[kind]
        else:
            word = re.match(r"\w{1,40}|[<>=!&|]{1,2}|(?s:.)", text[position:])
            found = f'"{word[0]}"' if word and word[0].isprintable() else repr(text[position])
        expected = error.interactive_parser.accepts()  # type: ignore[no-untyped-call]
        message = f"Expected {self._either(expected)}, but found {found}."
        return " ".join([message, *hints[:1]]), position

    def _misspelt_keyword(self, text: str, start: int, position: int) -> tuple[str, int] | None:
        """Find a word at or just before a mistake that a keyword can replace to get past it."""
        keywords = list(filter(None, map(_keyword, self._parser.terminals)))
        words = _WORD.finditer(text, max(start, position - 200), position + 40)
        best, furthest = None, 1.0
        for word in reversed([word for word in words if word.start() <= position][-3:]):
            for keyword in _alike(word[0].lower(), keywords):
                error = self._fault(text[: word.start()] + keyword + text[word.end() :])
                passed = max(position, word.end()) + len(keyword) - len(word[0])
                gain = (error.pos_in_stream or 0) - passed if error else math.inf
                if gain > furthest:
                    shown = keyword.upper() if word[0].isupper() else keyword
                    best = f'Unexpected "{word[0]}". Did you mean "{shown}"?', word.start()
                    furthest = gain
        return best

    def _either(self, names: Iterable[str]) -> str:
        choices = sorted({self._describe(name) for name in names if name != "$END"})
        return " or ".join(filter(None, [", ".join(choices[:-1]), *choices[-1:]])) or "nothing more"

    def _describe(self, name: str) -> str:
        terminal = self._parser.get_terminal(name)
        if literal := _keyword(terminal) or (
            terminal.pattern.type == "str" and terminal.pattern.value
        ):
            return f'"{literal}"'
        return _DESCRIPTIONS.get(name, name.strip("_").replace("_", " ").lower())


def _alike(word: str, keywords: list[str]) -> list[str]:
    swapped = [keyword for keyword in keywords if sorted(keyword) == sorted(word)]
    close = get_close_matches(word, keywords, n=3, cutoff=0.6)
    return [keyword for keyword in dict.fromkeys(swapped + close) if keyword != word]


def _match_whole_word(terminal: TerminalDef) -> None:
    if terminal.pattern.type == "str" and _WORD.fullmatch(terminal.pattern.value):
        terminal.pattern = PatternRE(rf"(?i:{terminal.pattern.value})\b")
        terminal.priority = 2


def _keyword(terminal: TerminalDef) -> str | None:
    found = re.fullmatch(r"\(\?i:(\w+)\)\\b", terminal.pattern.value)
    return found[1].lower() if found else None


def too_deep(source: Source) -> LimitError:
    """Make the error for conditions or formulas that nest past the limit."""
    return LimitError(f"{source.name} nests deeper than the limit of {MAX_NESTING}.")


def source_of(text: str, name: str) -> Source:
    """Wrap authored text, without a byte-order mark and with plain line ends."""
    return Source(name, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
