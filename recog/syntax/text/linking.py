"""A whole grammar from its files: imports resolved, names checked and classes found."""

import pkgutil
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from recog.core.errors import LimitError, Problem, RecogError, Source, SourceError, suggest
from recog.core.garbage import collector_paused
from recog.core.labels import sort_names
from recog.syntax.graph import components, reachable
from recog.syntax.text.annotations import annotate
from recog.syntax.text.model import (
    Alternative,
    Choice,
    Expression,
    Pattern,
    Reference,
    Repeat,
    Rule,
    Syntax,
    is_terminal,
    lists_classes,
    mentions,
    part_name,
)
from recog.syntax.text.regexes import regex_expression
from recog.syntax.text.statements import Definition, Import, located, place, read_statements
from recog.syntax.text.words import has_more_words

MAX_GRAMMAR_CHARACTERS = 16_000_000
MAX_GRAMMAR_SIZE = 1_000_000
MAX_IMPORTS = 200
MAX_IMPORT_DEPTH = 30
MAX_PROBLEMS = 20

#: Gives the text of a file from its path relative to the grammar, or None if there is none.
Fetch = Callable[[str], str | None]

# Two of Lark's common terminals depend on a lexer's lazy matching. These are their languages.
_WITHOUT_LEXER = r"""
%override _STRING_ESC_INNER: /([^"\\\n]|\\.)*/
%override C_COMMENT: /\/\*([^*]|\*+[^*\/])*\*+\//
"""


@dataclass
class _Module:
    rules: dict[str, Rule] = field(default_factory=dict)
    ignored: list[Choice] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)


@collector_paused()
def read_syntax(name: str, text: str, fetch: Fetch) -> Syntax:
    """Read a grammar and the files that it imports, and report all its mistakes."""
    source = clean_source(name, text)
    module = _Linker(fetch).load(source, ("",), standard=False)
    rules = module.rules
    problems = list(_name_problems(source, module)) or list(_terminal_problems(rules))
    if "start" not in rules or rules["start"].parameters:
        problems.append(_no_start(source, rules))
    if problems:
        raise SourceError(problems[:MAX_PROBLEMS])
    weighted = any(each.weight is not None for rule in rules.values() for each in rule.alternatives)
    classes = _classes(source, rules)
    return Syntax(source, rules, classes, tuple(module.ignored), module.options, weighted)


def clean_source(name: str, text: str) -> Source:
    """Drop a byte-order mark, and make line ends plain."""
    if len(text) > MAX_GRAMMAR_CHARACTERS:
        raise LimitError(f"{name} is over the limit of {MAX_GRAMMAR_CHARACTERS:,} characters.")
    if has_more_words(text, MAX_GRAMMAR_SIZE):
        raise LimitError(f"{name} is over the limit of {MAX_GRAMMAR_SIZE:,} symbols in its rules.")
    return Source(name, re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))


def used_rules(rules: Mapping[str, Rule], names: Iterable[str]) -> list[str]:
    """Return the given rules, and all that they refer to."""
    return reachable(names, lambda name: _referred(rules, rules[name].alternatives))


def _referred(rules: Mapping[str, Rule], alternatives: tuple[Alternative, ...]) -> list[str]:
    names = (item.name for item in mentions(alternatives) if isinstance(item, Reference))
    return [name for name in names if name in rules]


class _Linker:
    def __init__(self, fetch: Fetch) -> None:
        self._fetch, self._loaded = fetch, 0

    def load(self, source: Source, chain: tuple[str, ...], standard: bool) -> _Module:
        """Read one file. `chain` holds the paths of the files that import it, and then its own."""
        statements = read_statements(source)
        module = _Module(ignored=[each for each in statements if isinstance(each, Choice)])
        imports: dict[tuple[str, ...], Import] = {}
        for statement in statements:
            if isinstance(statement, Import):
                imports.setdefault(statement.module, statement).names.update(statement.names)
        for statement in imports.values():
            module.rules |= self._imported(statement, source, chain, module.rules)
        definitions = [each for each in statements if isinstance(each, Definition)]
        rules = [_rule(definition, source, standard) for definition in definitions]
        module.options = annotate(source, rules)
        for definition, rule in zip(definitions, rules, strict=True):
            if definition.change == "%override":
                _keep_for_imports(module.rules, rule.name, source)
            _define(module.rules, rule, definition.change)
        return module

    def _imported(
        self, statement: Import, source: Source, chain: tuple[str, ...], taken: Mapping[str, Rule]
    ) -> dict[str, Rule]:
        rules = self._open(statement, source, chain).rules
        prefix = "__".join(statement.module)
        for name, alias in statement.names.items():
            if name not in rules:
                message = f'{statement.module[-1]}.lark has no "{name}".{suggest(name, rules)}'
                raise source.error(message, *place(name))
            if alias in taken:
                raise source.error(f'"{alias}" is imported twice.', *place(name))
        aliases = {str(name): alias for name, alias in statement.names.items()}
        used = used_rules(rules, aliases)
        names = {name: f"{'_' * name.startswith('_')}{prefix}__{name}" for name in used} | aliases
        return {names[name]: _renamed_rule(rules[name], names) for name in used}

    def _open(self, statement: Import, source: Source, chain: tuple[str, ...]) -> _Module:
        at = place(statement.module[0])
        file = "/".join(statement.module) + ".lark"
        path = posixpath.join(posixpath.dirname(chain[-1]), file)
        self._loaded += 1
        if self._loaded > MAX_IMPORTS or len(chain) > MAX_IMPORT_DEPTH:
            message = f"A grammar may import {MAX_IMPORTS} files, {MAX_IMPORT_DEPTH} deep."
            raise located(LimitError(message), source, *at)
        if path in chain:
            raise source.error(f"{file} imports itself, directly or through others.", *at)
        if statement.relative and (text := self._fetch(path)) is not None:
            return self.load(clean_source(path, text), (*chain, path), standard=False)
        try:
            text = (pkgutil.get_data("lark", f"grammars/{file}") or b"").decode()
        except (OSError, ValueError):
            advice = "" if statement.relative else " For a file of your own, write %import .name"
            raise source.error(f"Cannot find {file}.{advice}", *at) from None
        text += _WITHOUT_LEXER if file == "common.lark" else ""
        return self.load(Source(file, text), (*chain, path), standard=True)


def _rule(definition: Definition, source: Source, standard: bool) -> Rule:
    name = definition.name
    if name.lower() != name != name.upper():
        message = (
            f'"{name}" mixes cases. Write "{name.lower()}" for a rule, '
            f'or "{name.upper()}" for a terminal.'
        )
        raise source.error(message, *place(name))
    parts = (definition.parameters, definition.modifiers)
    return Rule(str(name), definition.alternatives, source, *place(name), *parts, standard=standard)


def _keep_for_imports(rules: dict[str, Rule], name: str, source: Source) -> None:
    """Let imported terminals go on using a terminal that is about to be overridden, as in Lark."""
    kept = f"overridden__{name}"
    if name not in rules or kept in rules:
        return
    for user in [rule for rule in rules.values() if rule.source is not source]:
        if is_terminal(user.name) and name in _referred(rules, user.alternatives):
            rules[kept] = replace(rules[name], name=kept)
            rules[user.name] = _renamed_rule(user, {user.name: user.name, name: kept})


def _define(rules: dict[str, Rule], rule: Rule, change: str) -> None:
    earlier = rules.get(rule.name)
    if earlier and not change:
        message = f'"{rule.name}" is already defined at {earlier.location}. Join the two with "|".'
        raise rule.source.error(message, rule.line, rule.column)
    if change and not earlier:
        message = f'There is no "{rule.name}" to {change[1:]}.{suggest(rule.name, rules)}'
        raise rule.source.error(message, rule.line, rule.column)
    if earlier and change == "%extend":
        # Their places are dropped: these alternatives were written elsewhere.
        inherited = tuple(replace(each, line=0) for each in earlier.alternatives)
        rule.alternatives += inherited
        rule.modifiers, rule.label = earlier.modifiers, rule.label or earlier.label
        rule.exact |= earlier.exact
    rules[rule.name] = rule


def _renamed_rule(rule: Rule, names: Mapping[str, str]) -> Rule:
    alternatives = tuple(_renamed_alternative(each, names) for each in rule.alternatives)
    return replace(rule, name=names[rule.name], alternatives=alternatives, label=None)


def _renamed_alternative(alternative: Alternative, names: Mapping[str, str]) -> Alternative:
    return replace(
        alternative,
        items=tuple(_renamed(item, names) for item in alternative.items),
        conditions=tuple(
            replace(condition, names=tuple(names.get(name, name) for name in condition.names))
            for condition in alternative.conditions
        ),
    )


def _renamed(item: Expression, names: Mapping[str, str]) -> Expression:
    match item:
        case Reference(name, arguments):
            arguments = tuple(_renamed(argument, names) for argument in arguments)
            return replace(item, name=names.get(name, name), arguments=arguments)
        case Repeat(inner):
            return replace(item, item=_renamed(inner, names))
        case Choice(alternatives):
            return Choice(tuple(_renamed_alternative(each, names) for each in alternatives))
    return item


def _name_problems(source: Source, module: _Module) -> Iterator[Problem]:
    ignoring = [Rule("%IGNORE", choice.alternatives, source, 0) for choice in module.ignored]
    found = 0
    for rule in (*module.rules.values(), *ignoring):
        for item in mentions(rule.alternatives):
            if message := _mistake(item, rule, module.rules):
                yield rule.source.problem(message, item.line, item.column)
                if (found := found + 1) >= MAX_PROBLEMS:
                    return


def _mistake(item: Reference | Pattern, rule: Rule, rules: Mapping[str, Rule]) -> str | None:
    if isinstance(item, Pattern):
        try:
            regex_expression(item.regex, item.flags)
        except LimitError as error:
            raise located(error, rule.source, item.line, item.column) from None
        except RecogError as error:
            return str(error)
    elif item.name in rule.parameters:
        return None
    elif item.name not in rules:
        hint = suggest(item.name, (name for name in rules if name != rule.name))
        return f'"{item.name}" is not defined.{hint or " To match it, put it in quotes."}'
    elif is_terminal(rule.name) and not is_terminal(item.name):
        return (
            f'"{rule.name}" is a terminal, as names in capitals are in Lark, so it cannot use the '
            f'rule "{item.name}".'
        )
    elif item.arguments and len(item.arguments) != len(rules[item.name].parameters):
        return wrong_arguments(rules[item.name], len(item.arguments))
    return None


def wrong_arguments(template: Rule, given: int) -> str:
    """Say that a template was used with the wrong number of arguments."""
    return f'"{template.name}" takes {len(template.parameters)} arguments in braces, not {given}.'


def _terminal_problems(rules: Mapping[str, Rule]) -> Iterator[Problem]:
    inner = {
        name: _referred(rules, rule.alternatives)
        for name, rule in rules.items()
        if is_terminal(name)
    }
    for group in components(inner, inner.__getitem__):
        rule = rules[group[0]]
        if len(group) > 1 or rule.name in inner[rule.name]:
            message = (
                f'"{rule.name}" refers to itself, but names in capitals are terminals in Lark, '
                f'and only rules may be recursive. Write "{rule.name.lower()}".'
            )
            yield rule.source.problem(message, rule.line, rule.column)


def _no_start(source: Source, rules: Mapping[str, Rule]) -> Problem:
    own = [rule for rule in rules.values() if rule.source is source]
    if not own:
        return source.problem('There is no rule. A grammar begins with one like: start: "a"+')
    message = f'There is no rule called "start". Add one, such as: start: {own[0].name.lower()}'
    if is_terminal(own[0].name):
        message += ". Names in capitals are terminals in Lark: write rules in lower case."
    return source.problem(message, own[0].line, own[0].column)


def _classes(source: Source, rules: Mapping[str, Rule]) -> dict[str, tuple[Alternative, ...]]:
    start = rules["start"]
    classes: dict[str, tuple[Alternative, ...]] = {}
    named = [start]
    if lists_classes(start):
        named = [rules[part_name(each.items[0]) or ""] for each in start.alternatives]
        for rule, alternative in zip(named, start.alternatives, strict=True):
            label = rule.label or (start.label if len(named) == 1 else None) or rule.name
            classes[label] = (*classes.get(label, ()), alternative)
        named += [start] * (len(named) == 1)
    else:
        classes[start.label or PurePath(source.name.strip("<>")).stem] = start.alternatives
    for rule in rules.values():
        if rule.label and rule not in named:
            message = (
                f'"{rule.name}" is not a class. The classes are the alternatives of "start", '
                "if each is the name of one rule."
            )
            raise source.error(message, rule.line, rule.column)
    return {label: classes[label] for label in sort_names(classes)}
