"""From the text of a .tree file to the plain model."""

from collections.abc import Sequence
from graphlib import CycleError
from typing import Any

from lark import Token

from recog.conditions.language import MAX_PROBLEMS
from recog.conditions.model import Condition, Input
from recog.conditions.parsing import (
    NORM_CHOICES,
    ROLE_CHOICES,
    Builder,
    Setting,
    language,
    norms_of,
    number,
    place,
)
from recog.conditions.validation import mistakes, repeated
from recog.core.errors import Source, suggest
from recog.core.labels import label_name
from recog.graphs.model import Branch, Goto, Graph, Node, Target, Use, Verdict

_LANGUAGE = language(
    """
_statement: input | setting | node branch? | branch
node: "node" label ":"
branch: IF condition "then" _target
      | OTHERWISE _target              -> otherwise
_target: goto | use | verdict
goto: "goto" label
use: "use" name ("on" name ("," name)*)?
verdict: share (("," | "and") share)*
share: label ["with" NUMBER]
IF: "if"
OTHERWISE: "otherwise"
"""
)
_CHOICES = {**NORM_CHOICES, **ROLE_CHOICES}


def parse(source: Source) -> Graph:
    """Return the model of a .tree file, or raise a SourceError with all of its mistakes."""
    builder = _GraphBuilder(source)
    statements = builder.statements(_LANGUAGE)
    settings = builder.chosen([one for one in statements if isinstance(one, Setting)], _CHOICES)
    graph = Graph(
        tuple(one for one in statements if isinstance(one, Input)),
        builder.grouped(statements),
        norms_of(settings),
        settings.get("role", "tell_apart"),
    )
    builder.complain_of(mistakes(graph.inputs, graph.conditions()))
    builder.complain_of(repeated(graph.nodes, "The node"))
    builder.check_links(graph)
    builder.finish()
    return graph


class _GraphBuilder(Builder):
    def node(self, name: Token) -> Node:
        return Node(str(name), at=place(name))

    def branch(self, word: Token, condition: Condition, target: Target) -> Branch:
        return Branch(condition, target, at=place(word))

    def otherwise(self, word: Token, target: Target) -> Branch:
        return Branch(None, target, at=place(word))

    def goto(self, name: Token) -> Goto:
        return Goto(str(name), at=place(name))

    def use(self, member: Token, *columns: Token) -> Use:
        return Use(str(member), tuple(map(str, columns)), at=place(member))

    def share(self, label: Token, weight: Token | None) -> tuple[Token, Token | None]:
        if weight is not None and not 0 <= number(weight) <= 1:
            self.complain(f"A share must be from 0 to 1, not {weight}.", place(weight))
        return label, weight

    def verdict(self, *written: tuple[Token, Token | None]) -> Verdict:
        shares: dict[str, float] = {}
        for label, weight in written:
            if (name := label_name(label)) in shares:
                self.complain(f'This leaf names "{label}" twice.', place(label))
            shares[name] = number(weight or "1")
        first, last = written[0][0], written[-1][1] or written[-1][0]
        return Verdict(tuple(shares.items()), (first.start_pos or 0, last.end_pos or 0))

    def grouped(self, statements: Sequence[Any]) -> tuple[Node, ...]:
        """Put each branch in the node that stands above it."""
        groups: list[tuple[Node, list[Branch]]] = []
        for one in statements:
            if isinstance(one, Node):
                groups.append((one, []))
            elif isinstance(one, Branch) and not groups:
                self.complain('A branch needs a node. Write "node start:" above it.', one.at)
                groups.append((Node(""), [one]))
            elif isinstance(one, Branch):
                branches = groups[-1][1]
                if branches and branches[-1].condition is None:
                    self.complain('No row gets past the "otherwise" above this branch.', one.at)
                branches.append(one)
        if not groups:
            self.complain('There is no node. Begin one with "node start:".')
        for node, branches in groups:
            if not branches:
                self.complain(f'The node "{node.name}" has no branch.', node.at)
        return tuple(Node(node.name, tuple(branches), at=node.at) for node, branches in groups)

    def check_links(self, graph: Graph) -> None:
        """Complain of each `goto` that leads nowhere, and of a cycle."""
        gotos = [one.target for one in graph.branches() if isinstance(one.target, Goto)]
        for goto in [goto for goto in gotos if goto.node not in graph.named][:MAX_PROBLEMS]:
            hint = suggest(goto.node, graph.named if len(graph.named) <= 1000 else ())
            self.complain(f'There is no node "{goto.node}".{hint}', goto.at)
        try:
            _ = self.problems or graph.order
        except CycleError as error:
            names = error.args[1][::-1]
            closing = graph.named[names[-2]].branches
            at = next(one.target.at for one in closing if one.target == Goto(names[-1]))
            shown = names if len(names) <= 8 else [*names[:4], "...", *names[-3:]]
            self.complain(f"This closes a cycle: {' -> '.join(shown)}.", at)
