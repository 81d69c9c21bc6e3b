"""Derivations as Lark's trees, shaped as Lark would shape them."""

from collections.abc import Iterator, Sequence
from typing import Any

from lark import Token, Tree

from recog.syntax.compiled import Compiled
from recog.syntax.derivations import Derivation
from recog.syntax.engines.stack import StackMachine, build_stack_machine
from recog.syntax.productions import Production


class ParseTree(Tree[Token]):
    """A `lark.Tree` that can be printed however deep it is."""

    def _pretty(self, level: int, indent_str: str) -> Iterator[str]:
        pending: list[tuple[int, Any]] = [(level, self)]
        while pending:
            depth, item = pending.pop()
            if not isinstance(item, Tree):
                yield f"{indent_str * depth}{item}\n"
            elif len(item.children) == 1 and not isinstance(item.children[0], Tree):
                yield f"{indent_str * depth}{item.data}\t{item.children[0]}\n"
            else:
                yield f"{indent_str * depth}{item.data}\n"
                pending += [(depth + 1, child) for child in reversed(item.children)]

    def __repr__(self) -> str:
        pieces: list[str] = []
        pending: list[Any] = [self]
        while pending:
            if isinstance(item := pending.pop(), Tree):
                pieces.append(f"Tree({item.data!r}, [")
                pending.append("])")
                pending += [each for child in item.children[::-1] for each in (", ", child)][1:]
            else:
                pieces.append(item if type(item) is str else repr(item))
        return "".join(pieces)


class _Builder:
    """Builds a tree from the bottom up. What has no parent yet waits in `values`."""

    def __init__(self, compiled: Compiled, symbols: Sequence[str]) -> None:
        self.values: list[Any] = []
        self._meanings, self._joiner, self._symbols = (
            compiled.plain.symbols,
            compiled.joiner,
            symbols,
        )

    def close(self, symbol: int, way: Production | None, mark: int, start: int, end: int) -> None:
        """Finish a symbol that covers `start:end`, whose children are the values from `mark`."""
        kind, _, rule, blanks, kept = self._meanings[symbol]
        values = self.values
        if kept:
            text = self._joiner.join(self._symbols[start:end])
            values.append(Token(rule.name if rule else "__ANON", text, start, end_pos=end))
        elif blanks and way and not way.body:
            values += [None] * blanks
        elif kind == "rule" and rule and rule.name[0] != "_":
            alias = way.alternative.alias if way and way.alternative else None
            if alias or "?" not in rule.modifiers or len(values) != mark + 1:
                tree = ParseTree(alias or rule.name, values[mark:])
                meta = tree.meta
                meta.start_pos, meta.end_pos, meta.empty = start, end, False
                values[mark:] = [tree]


def tree_of(compiled: Compiled, derivation: Derivation) -> Any:
    """Return the tree of a derivation."""
    builder = _Builder(compiled, derivation.symbols)
    pending = [(derivation.root, -1)]
    while pending:
        node, mark = pending.pop()
        if mark < 0:
            pending.append((node, len(builder.values)))
            pending += [(child, -1) for child in reversed(node.children)]
        else:
            builder.close(node.symbol, node.production, mark, node.start, node.end)
    return builder.values[0]


def deterministic_tree(compiled: Compiled, row: Sequence[str], columns: Sequence[int]) -> Any:
    """Return the tree of a row that a deterministic class derives exactly, or else None."""
    codes = compiled.codes(row)
    for column in () if compiled.options.cyclic else columns:
        if machine := compiled.built(_parsing_machine, column):
            builder = _Builder(compiled, row)
            if machine.parse(codes, builder.values, builder.close):
                return builder.values[0]
    return None


def _parsing_machine(compiled: Compiled, column: int) -> StackMachine | None:
    """Return a machine that reports each symbol that leaves a trace in the tree."""
    if column in compiled.conditioned:
        return None
    plain = compiled.plain.trimmed()
    shown = {
        number
        for number, symbol in enumerate(plain.symbols)
        if symbol.kept or symbol.blanks or symbol.kind == "rule"
    }
    return build_stack_machine(plain, plain.roots[column], shown)
