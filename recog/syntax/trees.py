"""Derivations as Lark's trees, shaped as Lark would shape them."""

from collections.abc import Iterator
from typing import Any

from lark import Token, Tree

from recog.syntax.derivations import Derivation, Node
from recog.syntax.productions import Productions, Symbol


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


def lark_tree(grammar: Productions, derivation: Derivation, joiner: str) -> Any:
    """Return the tree of a derivation. `joiner` goes between the symbols of a token."""
    top: list[Any] = []
    # Each entry is a node, the list that takes what it yields, whether quoted text is kept there,
    # and, once the node has been opened, its own list of children.
    pending: list[tuple[Node, list[Any], bool, list[Any] | None]]
    pending = [(derivation.root, top, False, None)]
    while pending:
        node, siblings, keep_all, children = pending.pop()
        symbol = grammar.symbols[node.symbol]
        if children is not None:
            siblings.append(_branch(symbol, node, children))
        elif symbol.kind in ("terminal", "literal", "pattern"):
            if keep_all or _is_kept(symbol):
                text = joiner.join(derivation.symbols[node.start : node.end])
                name = symbol.rule.name if symbol.rule else "__ANON"
                siblings.append(Token(name, text, node.start, end_pos=node.end))
        elif symbol.blanks and not node.children:
            siblings += [None] * symbol.blanks
        elif symbol.kind != "ignored":
            if symbol.rule:
                keep_all = "!" in symbol.rule.modifiers
                if not symbol.rule.name.startswith("_"):
                    pending.append((node, siblings, keep_all, siblings := []))
            pending += [(child, siblings, keep_all, None) for child in reversed(node.children)]
    return top[0]


def _is_kept(symbol: Symbol) -> bool:
    return not symbol.rule.name.startswith("_") if symbol.rule else symbol.kind == "pattern"


def _branch(symbol: Symbol, node: Node, children: list[Any]) -> Any:
    assert symbol.rule and node.production and node.production.alternative
    alias = node.production.alternative.alias
    if "?" in symbol.rule.modifiers and len(children) == 1 and not alias:
        return children[0]
    tree = ParseTree(alias or symbol.rule.name, children)
    tree.meta.start_pos, tree.meta.end_pos, tree.meta.empty = node.start, node.end, False
    return tree
