"""The words of Lark's notation. One pass of one expression finds them in a long learned file."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from lark import Token
from lark.lexer import Lexer

from recog.core.errors import RecogError, suggest

STRING = r'"(?:[^"\\\n]++|\\.)*+"|\u201c(?:[^"\u201d\\\n]++|\\.)*+\u201d'
REGEX = r"/(?!/)(?:[^/\\]++|\\[\s\S])*+/"
COMMENT = r"(?://|#)[^\n]*+"

#: Blank lines and comments may stand before a bar, which continues the rule above them.
WORDS = {
    "STRING": rf"(?:{STRING})i?",
    "NAME": r"[^\W\d]\w*",
    "BAR": rf"(?:\s++|{COMMENT})*+\|",
    "_NEWLINE": rf"(?:{COMMENT})?\n(?:\s++|{COMMENT})*+",
    "COLON": ":",
    "REGEX": rf"{REGEX}[imslux]*",
    "NUMBER": r"[+-]?[0-9]{1,18}",
    "MODIFIERS": r"(?:!\??|\?!?)(?=[^\W\dA-Z])",
    "OPERATOR": r"[+*?]",
    "TILDE": "~",
    "DOTS": r"\.\.",
    "DOT": r"\.",
    "CHANGE": r"%(?i:override|extend)\b",
    **{f"_{name}": rf"%(?i:{name})\b" for name in ("IGNORE", "DECLARE", "IMPORT")},
    "_LPAR": r"\(",
    "_RPAR": r"\)",
    "_LSQB": r"\[",
    "_RSQB": r"\]",
    "_LBRACE": r"\{",
    "_RBRACE": r"\}",
    "_COMMA": ",",
    "_ARROW": "->",
}
STRAY = {
    '"': "This quote is never closed.",
    "'": "Text goes in double quotes.",
    "\u2018": "Text goes in double quotes.",
    "/": "This regular expression is never closed. A comment starts with //.",
    "=": "A rule is written with a colon: name: ...",
    ";": "A rule ends with its line, and needs no semicolon.",
}

_WORD = re.compile(
    r"(?:[^\S\n]++|\\[ ]*\n)*+(?:"
    + "|".join(f"(?P<{name}>{pattern})" for name, pattern in WORDS.items())
    + r"|(?P<stray>%\w*|.))"
)
_DIRECTIVES = ("%import", "%ignore", "%declare", "%override", "%extend")
_ESCAPE = re.compile(r'\\(x\w{0,2}|u\w{0,4}|U\w{0,8}|[nftr"\\])')


class Mistake(Exception):
    """An error at a word, on its way to where the file is known."""

    def __init__(self, error: str | RecogError, token: Token) -> None:
        self.error, self.token = error, token


class Words(Lexer):
    """Gives Lark the words of a text that ends with a line break."""

    def __init__(self, conf: Any) -> None:
        """Lark passes its configuration, which is not needed."""

    def lex(self, text: str) -> Iterator[Token]:  # type: ignore[override]
        line, line_start, counted = 1, 0, 0
        for found in _WORD.finditer(text):
            kind = found.lastgroup or ""
            start, end = found.span(kind)
            start = end - 1 if kind == "BAR" else start
            if breaks := text.count("\n", counted, start):
                line, line_start = line + breaks, text.rfind("\n", counted, start) + 1
            token = Token(kind, text[start:end], counted := start, line, start - line_start + 1)
            if kind == "stray":
                raise Mistake(_stray(token), token)
            yield token


def has_more_words(text: str, most: int) -> bool:
    """Whether a text has over `most` names, literals and bars. It is far quicker than reading."""
    if len(text) <= most:
        return False
    words = re.finditer(rf'(?:{COMMENT}|[^\w"|/#])*+(?:{STRING}|\w+|.|$)', text)
    return next(islice(words, most + 1, None), None) is not None


def _stray(word: str) -> str:
    if word.startswith("%"):
        return f'There is no directive "{word}".{suggest(word, _DIRECTIVES)}'
    return STRAY.get(word, f"Unexpected {quote(word)}. To match it, put it in quotes.")


def unquote(quoted: str) -> str:
    """Return the text between quotes. As in Lark, an unknown escape keeps its backslash."""
    try:
        return _ESCAPE.sub(lambda found: found[0].encode().decode("unicode_escape"), quoted[1:-1])
    except UnicodeError:
        raise RecogError(r"An escape such as \x41 or \u0041 is incomplete.") from None


def quote(text: str) -> str:
    """Return the literal that stands for `text`."""
    escaped = (
        symbol if symbol.isprintable() and symbol != "\\" else ascii(symbol)[1:-1]
        for symbol in text
    )
    return '"' + "".join(escaped).replace('"', '\\"') + '"'
