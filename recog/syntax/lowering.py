"""From the grammar as written to plain productions, over characters or over tokens."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from recog.core.errors import LimitError
from recog.syntax.productions import Production, Productions, Symbol
from recog.syntax.text.linking import MAX_GRAMMAR_SIZE, wrong_arguments
from recog.syntax.text.model import (
    Alternative,
    Characters,
    Choice,
    Expression,
    Literal,
    Pattern,
    Reference,
    Repeat,
    Rule,
    Syntax,
    is_terminal,
    part_name,
    shares,
)
from recog.syntax.text.regexes import character, regex_expression

MAX_REPEATED = 200_000
MAX_TEMPLATE_USES = 5_000

#: What one input symbol is tested against: a set of characters, or a description of a token.
Atom: TypeAlias = Expression


@dataclass(frozen=True, eq=False)
class _Use:
    """A rule with its arguments. Equal uses are one object, so that they hash at once."""

    rule: Rule
    arguments: tuple["_Use | Expression", ...]


@dataclass(frozen=True)
class _Context:
    rule: Rule
    exact: bool
    #: Inside a terminal, where nothing is ignored.
    lexical: bool
    bound: Mapping[str, "_Use | Expression"]

    def keeps(self, usually: bool) -> bool:
        """Whether a terminal that stands here is a token in the tree."""
        return not self.lexical and (usually or "!" in self.rule.modifiers)


class Lowering:
    """Collects symbols and productions. Their leaves are atoms until there is an alphabet."""

    def __init__(self, syntax: Syntax, tokens: bool, ignore_case: bool) -> None:
        self.atoms: dict[int, Atom] = {}
        self._syntax, self._tokens, self._ignore_case = syntax, tokens, ignore_case
        self._symbols: list[Symbol] = []
        self._of: list[list[Production]] = []
        self._known: dict[Hashable, int] = {}
        self._uses: dict[Hashable, _Use] = {}
        self._pending: list[tuple[int, tuple[Alternative, ...], _Context]] = []
        self._size = self._repeated = self._templates = 0

    def classes(self) -> list[int]:
        """Lower the whole grammar, and return a root for each class."""
        start = self._syntax.rules["start"]
        context = _Context(start, start.exact, False, {})
        roots = []
        for alternatives in self._syntax.classes.values():
            symbol = self._add(Symbol("rule", start.exact, start))
            self._pending.append((symbol, alternatives, context))
            # No edit at all is allowed in an exact class, not even before or after it.
            exact = all(self._all_exact(each, start) for each in alternatives)
            roots.append(self._part([Production((*self._gap(context), symbol))], exact))
        self._finish()
        return roots

    def terminals(self, expressions: Iterable[Expression]) -> list[int]:
        """Lower some terminals alone, and return a root for each."""
        context = _Context(self._syntax.rules["start"], False, True, {})
        roots = [self._part([Production(self._body(item, context))], False) for item in expressions]
        self._finish()
        return roots

    def productions(
        self, roots: Sequence[int], chances: Callable[[Atom], dict[int, float]], n_codes: int
    ) -> Productions:
        """Return what has been lowered, given each atom's chances in an alphabet."""
        leaves = {symbol: chances(atom) for symbol, atom in self.atoms.items()}
        return Productions(self._symbols, self._of, leaves, roots, n_codes)

    def _all_exact(self, alternative: Alternative, start: Rule) -> bool:
        match alternative.items:
            case [Reference(name)] if self._syntax.rules[name].exact:
                return True
        return start.exact

    def _finish(self) -> None:
        while self._pending:
            symbol, alternatives, context = self._pending.pop()
            self._of[symbol] = self._alternatives(alternatives, context)

    def _add(self, symbol: Symbol, productions: Iterable[Production] = ()) -> int:
        self._symbols.append(symbol)
        self._of.append(list(productions))
        return len(self._symbols) - 1

    def _part(self, productions: Iterable[Production], exact: bool) -> int:
        return self._add(Symbol("part", exact), productions)

    def _once(self, key: Hashable, make: Callable[[], int]) -> int:
        if key not in self._known:
            self._known[key] = make()
        return self._known[key]

    def _alternatives(
        self, alternatives: tuple[Alternative, ...], context: _Context
    ) -> list[Production]:
        productions = []
        for alternative, weight in zip(alternatives, shares(alternatives), strict=True):
            bodies = [self._body(item, context) for item in alternative.items]
            body = bodies[0] if len(bodies) == 1 else tuple(s for each in bodies for s in each)
            parts = None
            if alternative.conditions:
                names = map(part_name, alternative.items)
                parts = tuple(name for name, each in zip(names, bodies, strict=True) for _ in each)
            productions.append(Production(body, weight, alternative, parts))
            self._size += len(body) + 1
            if self._size > MAX_GRAMMAR_SIZE:
                raise self._too_large(f"more than {MAX_GRAMMAR_SIZE:,} symbols in its rules")
        return productions

    def _body(self, item: Expression | _Use, context: _Context) -> tuple[int, ...]:
        if isinstance(item, Reference):
            item = self._resolved(item, context)
        if isinstance(item, Literal | Pattern):
            kept = context.keeps(isinstance(item, Pattern))
            if (key := (item, context.exact, kept)) not in self._known:
                self._known[key] = self._text(item, context, kept)
            return (self._known[key], *self._gap(context))
        if isinstance(item, _Use):
            gap = self._gap(context) if is_terminal(item.rule.name) else ()
            return (self._rule(item, context), *gap)
        if isinstance(item, Repeat):
            return (self._repeat(item, context),)
        if isinstance(item, Choice):
            ways = self._alternatives(item.alternatives, context)
            return ways[0].body if len(ways) == 1 else (self._part(ways, context.exact),)
        return (self._atom(item, Symbol("text", context.exact)),)

    def _resolved(self, item: Reference, context: _Context) -> _Use | Expression:
        value = context.bound.get(item.name)
        if value is not None and not (item.arguments and isinstance(value, _Use)):
            return value
        rule = value.rule if isinstance(value, _Use) else self._syntax.rules[item.name]
        arguments = tuple(
            self._resolved(each, context) if isinstance(each, Reference) else each
            for each in item.arguments
        )
        if (rule, arguments) not in self._uses:
            self._uses[rule, arguments] = _Use(rule, arguments)
            self._templates += bool(arguments)
            if self._templates > MAX_TEMPLATE_USES:
                raise self._too_large(f"more than {MAX_TEMPLATE_USES:,} uses of templates")
        return self._uses[rule, arguments]

    def _rule(self, use: _Use, context: _Context) -> int:
        rule, exact = use.rule, context.exact or use.rule.exact
        terminal = is_terminal(rule.name)
        kept = terminal and context.keeps(not rule.name.startswith("_"))
        if (use, exact, kept) in self._known:
            return self._known[use, exact, kept]
        if len(use.arguments) != len(rule.parameters):
            raise context.rule.source.error(
                wrong_arguments(rule, len(use.arguments)), context.rule.line
            )
        meaning = Symbol("terminal" if terminal else "rule", exact, rule, kept=kept)
        symbol = self._known[use, exact, kept] = self._add(meaning)
        if terminal and rule.standard and self._tokens:
            self.atoms[symbol] = Reference(rule.name)  # A NUMBER is one token, not several digits.
        else:
            bound = dict(zip(rule.parameters, use.arguments, strict=True))
            inner = _Context(rule, exact, terminal, bound)
            self._pending.append((symbol, rule.alternatives, inner))
        return symbol

    def _atom(self, atom: Atom, meaning: Symbol) -> int:
        symbol = self._once((atom, meaning), lambda: self._add(meaning))
        self.atoms[symbol] = atom
        return symbol

    def _text(self, item: Literal | Pattern, context: _Context, kept: bool) -> int:
        meaning = Symbol("text", context.exact, kept=kept)
        if self._tokens:
            if isinstance(item, Literal) and item.any_case and not self._ignore_case:
                item = Pattern(re.escape(item.text), "i", 0, 0)
            return self._atom(item, meaning)
        if isinstance(item, Pattern):
            inside = regex_expression(item.regex, item.flags + "i" * self._ignore_case)
        else:
            self._count_repeated(len(item.text) if len(item.text) > 1000 else 0)
            letters = [character(each, item.any_case or self._ignore_case) for each in item.text]
            inside = Choice((Alternative(tuple(letters)),))
        match inside.alternatives:
            case [Alternative([Characters() as only])]:
                return self._atom(only, meaning)
        lexical = _Context(context.rule, context.exact, True, {})
        return self._add(meaning, self._alternatives(inside.alternatives, lexical))

    def _repeat(self, item: Repeat, context: _Context) -> int:
        body, exact = self._body(item.item, context), context.exact
        if item.bracketed:
            blanks = 0 if context.lexical else _children(item.item, context.keeps(False))
            ways = [Production((), 0.5), Production(body, 0.5)]
            return self._add(Symbol("part", exact, blanks=blanks), ways)
        if item.most is None:
            loop = self._once((body, "+", exact), lambda: self._loop(body, exact))
            if item.least == 0:
                return self._up_to((loop,), 1, exact)
            least, rest = item.least - 1, (loop,)
        else:
            least, spare = item.least, item.most - item.least
            rest = (self._up_to(body, spare, exact),) if spare else ()  # type: ignore[assignment]
        if not least and rest:
            return rest[0]
        self._count_repeated(least * len(body))
        return self._part([Production(body * least + rest)], exact)

    def _loop(self, body: tuple[int, ...], exact: bool) -> int:
        loop = len(self._symbols)
        return self._part([Production(body, 0.5), Production((loop, *body), 0.5)], exact)

    def _up_to(self, body: tuple[int, ...], most: int, exact: bool) -> int:
        """Return a symbol for 0 to `most` bodies, each count as likely as any other."""
        self._count_repeated(most * (len(body) + 1))
        rest: tuple[int, ...] = ()
        for count in range(1, most + 1):
            if (key := (body, count, exact)) not in self._known:
                stop = 1 / (count + 1)
                ways = [Production((), stop), Production(body + rest, 1 - stop)]
                self._known[key] = self._part(ways, exact)
            rest = (self._known[key],)
        return rest[0]

    def _gap(self, context: _Context) -> tuple[int, ...]:
        """Return the symbol for whatever is ignored after a terminal, if anything is."""
        if context.lexical or not self._syntax.ignored:
            return ()
        return (self._once(("ignored", context.exact), lambda: self._ignored(context)),)

    def _ignored(self, context: _Context) -> int:
        lexical = _Context(context.rule, context.exact, True, {})
        ways = tuple(Alternative((self._unrepeated(item),)) for item in self._syntax.ignored)
        loop = self._loop(self._body(Choice(ways), lexical), context.exact)
        return self._add(Symbol("ignored", context.exact), [Production(()), Production((loop,))])

    def _unrepeated(self, item: Expression) -> Expression:
        """Return x for x+. Any number of either is the same, but x+ would be ambiguous."""
        inner = item
        while True:
            match inner:
                case Choice([Alternative([only])]):
                    inner = only
                case Reference(name) if not self._tokens:
                    inner = Choice(self._syntax.rules[name].alternatives)
                case Pattern(regex, flags) if not self._tokens:
                    inner = regex_expression(regex, flags + "i" * self._ignore_case)
                case Repeat(repeated, 0 | 1, None):
                    return repeated
                case _:
                    return item

    def _count_repeated(self, count: int) -> None:
        self._repeated += count
        if self._repeated > MAX_REPEATED:
            raise self._too_large(f"more than {MAX_REPEATED:,} symbols in its counted repeats")

    def _too_large(self, what: str) -> LimitError:
        return LimitError(f"{self._syntax.source.name} is over the limit: it has {what}.")


def _children(item: Expression, keep_all: bool) -> int:
    """Return the most children that an item gives a tree, counting none for + and *."""
    match item:
        case Choice(alternatives):
            return max(sum(_children(i, keep_all) for i in each.items) for each in alternatives)
        case Repeat(inner, _, most):
            return _children(inner, keep_all) * (most or 0)
        case Reference(name):
            return not name.startswith("_") or (keep_all and is_terminal(name))
    return keep_all or isinstance(item, Pattern)
