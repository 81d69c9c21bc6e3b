"""The statements of one `.lark` file, in the notation of Lark.

Lark's own loader drops the places of names, expands repeats and is slow on learned grammars of
100,000 lines. So the notation is stated here, for Lark's LALR parser to read.
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedToken

from recog.core.errors import LimitError, RecogError, Source
from recog.syntax.text.model import (
    Alternative,
    Choice,
    Expression,
    Literal,
    Pattern,
    Reference,
    Repeat,
)
from recog.syntax.text.regexes import MAX_NESTING, repeat, too_deep
from recog.syntax.text.words import STRAY, WORDS, Mistake, Words, unquote

_NOTATION = f"""
start: (_statement? _NEWLINE)*
_statement: definition | directive
definition: [MODIFIERS] NAME [parameters] [DOT NUMBER] COLON alternative (BAR alternative)*
parameters: _LBRACE NAME (_COMMA NAME)* _RBRACE
directive: CHANGE definition                                  -> change
         | _IGNORE choice                                     -> ignore
         | _DECLARE NAME+                                     -> declare
         | _IMPORT [DOT] path [_ARROW NAME]                   -> import_one
         | _IMPORT [DOT] path _LPAR NAME (_COMMA NAME)* _RPAR -> import_many
path: NAME (DOT NAME)*
choice: alternative (BAR alternative)*
alternative: item* (_ARROW NAME)?
?item: STRING                                                 -> literal
     | REGEX                                                  -> pattern
     | reference
     | span
     | _LPAR choice _RPAR
     | _LSQB choice _RSQB                                     -> bracketed
     | item OPERATOR                                          -> repeated
     | item TILDE NUMBER [DOTS NUMBER]                        -> counted
reference: NAME (_LBRACE value (_COMMA value)* _RBRACE)?
?value: STRING -> literal | REGEX -> pattern | reference | span
span: STRING DOTS STRING
%declare {" ".join(WORDS)}
"""


@dataclass(frozen=True)
class Definition:
    """A rule or terminal. `change` is "", "%override" or "%extend"."""

    name: Token
    alternatives: tuple[Alternative, ...]
    parameters: tuple[str, ...] = ()
    modifiers: str = ""
    change: str = ""


@dataclass(frozen=True)
class Import:
    """Names taken from another file, each with its name here."""

    module: tuple[Token, ...]
    relative: bool
    names: dict[Token, str]


Statement = Definition | Import | Choice


def read_statements(source: Source) -> list[Statement]:
    """Return definitions, imports and, for each `%ignore`, its choice."""
    try:
        statements: Any = _parser().parse(source.text + "\n")
    except UnexpectedToken as error:
        raise source.error(*_misplaced(error, source)) from None
    except Mistake as mistake:
        raise located(mistake.error, source, *place(mistake.token)) from None
    return list(statements)


def located(error: str | RecogError, source: Source, line: int, column: int) -> RecogError:
    """Give an error its place in a file. A limit stays a `LimitError`."""
    placed = source.error(str(error), line, column)
    return LimitError(str(placed)) if isinstance(error, LimitError) else placed


def place(token: Token) -> tuple[int, int]:
    """Return a token's line and column."""
    return token.line or 0, token.column or 0


@cache
def _parser() -> Lark:
    return Lark(_NOTATION, parser="lalr", lexer=Words, transformer=_Builder())


def _misplaced(error: UnexpectedToken, source: Source) -> tuple[str, int, int]:
    token, (line, column) = error.token, place(error.token)
    ended = token.type in ("_NEWLINE", "$END")
    choices = error.accepts or error.expected
    if "COLON" in choices:
        message = 'Expected a colon after the name. A line that continues a rule starts with "|".'
    elif ended and (closing := choices & {"_RPAR", "_RSQB", "_RBRACE"}):
        bracket = {"_RPAR": ")", "_RSQB": "]", "_RBRACE": "}"}[min(closing)]
        message = f'A closing "{bracket}" is missing.'
    elif "_IMPORT" in choices:
        message = 'Expected the name of a rule. A line that continues a rule starts with "|".'
    elif choices <= {"NUMBER", "NAME", "STRING"}:
        message = f"Expected a {' or '.join(sorted(choices)).lower()} here."
    elif token.type == "NUMBER":
        message = f'To match a digit, put it in quotes: "{token}". To repeat, write item~{token}.'
    elif token.type == "COLON":
        message = "Unexpected colon. Each rule starts on a line of its own."
    else:
        message = "The line ends too soon." if ended else f'Unexpected "{token.strip()}".'
    return message, line, column


def _depth(item: Expression) -> int:
    match item:
        case Repeat(inner):
            return _depth(inner)
        case Reference(_, arguments) if arguments:
            return 1 + max(map(_depth, arguments))
        case Choice(alternatives):
            return 1 + max((_depth(i) for each in alternatives for i in each.items), default=0)
    return 0


def _shallow(item: Any) -> Any:
    if _depth(item) > MAX_NESTING:
        raise too_deep()
    return item


class _Builder(Transformer[Token, Any]):
    """Builds the plain model while Lark parses."""

    def start(self, statements: list[Any]) -> list[Statement]:
        return [one for each in statements for one in (each if type(each) is list else [each])]

    def definition(self, children: list[Any]) -> Definition:
        modifiers, name, parameters, _, _, *body = children
        for opening, alternative in zip(body[::2], body[1::2], strict=True):
            alternative.line, alternative.offset = opening.line, opening.start_pos
        return Definition(name, tuple(body[1::2]), parameters or (), str(modifiers or ""))

    def parameters(self, names: list[Token]) -> tuple[str, ...]:
        return tuple(map(str, names))

    def change(self, children: list[Any]) -> Definition:
        keyword, rule = children
        return Definition(
            rule.name, rule.alternatives, rule.parameters, rule.modifiers, keyword.lower()
        )

    def ignore(self, children: list[Any]) -> Any:
        return children[0]

    def declare(self, children: list[Token]) -> list[Definition]:
        return [Definition(name, (Alternative((Literal(str(name)),)),)) for name in children]

    def import_one(self, children: list[Any]) -> Import:
        dot, (*module, name), alias = children
        if not module:
            raise Mistake("Name the file and what to take from it: %import common.INT", name)
        return Import(tuple(module), bool(dot), {name: str(alias or name)})

    def import_many(self, children: list[Any]) -> Import:
        dot, module, *names = children
        return Import(tuple(module), bool(dot), {name: str(name) for name in names})

    def path(self, names: list[Token]) -> list[Token]:
        return names[::2]

    def choice(self, children: list[Any]) -> Any:
        return _shallow(Choice(tuple(children[::2])))

    def alternative(self, items: list[Any]) -> Alternative:
        alias = str(items.pop()) if items and type(items[-1]) is Token else None
        return Alternative(tuple(items), alias)

    def bracketed(self, children: list[Choice]) -> Repeat:
        return Repeat(children[0], 0, 1, bracketed=True)

    def repeated(self, children: list[Any]) -> Repeat:
        item, sign = children
        return self._repeat(item, sign, int(sign == "+"), 1 if sign == "?" else None)

    def counted(self, children: list[Any]) -> Repeat:
        item, sign, least, _, most = children
        return self._repeat(item, sign, int(least), int(most or least))

    def _repeat(self, item: Expression, sign: Token, least: int, most: int | None) -> Repeat:
        if isinstance(item, Repeat) and not item.bracketed:
            raise Mistake("To repeat a repeat, put the first in parentheses.", sign)
        try:
            return repeat(item, least, most)
        except RecogError as error:
            raise Mistake(error, sign) from None

    def reference(self, children: list[Any]) -> Any:
        name, *arguments = children
        reference = Reference(str(name), tuple(arguments), name.line, name.column)
        return _shallow(reference) if arguments else reference

    def span(self, children: list[Any]) -> Pattern:
        first, dots, last = self.literal(children[:1]), children[1], self.literal(children[2:])
        if len(first.text) != 1 or len(last.text) != 1 or first.text > last.text:
            raise Mistake('A range runs from one character up to another: "a".."z".', dots)
        return Pattern(f"[{re.escape(first.text)}-{re.escape(last.text)}]", "", *place(dots))

    def literal(self, children: list[Token]) -> Literal:
        (token,) = children
        any_case = token[-1] == "i"
        quoted = token[:-1] if any_case else token
        if len(quoted) == 2:
            raise Mistake(
                "Quotes cannot be empty. For nothing, leave the alternative blank.", token
            )
        try:
            return Literal(unquote(quoted) if "\\" in quoted else quoted[1:-1], any_case)
        except RecogError as error:
            raise Mistake(error, token) from None

    def pattern(self, children: list[Token]) -> Pattern:
        (token,) = children
        regex, _, flags = token[1:].rpartition("/")
        if "\n" in regex and "x" not in flags:
            raise Mistake(STRAY["/"], token)
        return Pattern(regex, flags, *place(token))
