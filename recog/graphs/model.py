"""A decision graph as plain frozen data."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import TopologicalSorter
from typing import TypeAlias

from recog.conditions.model import Condition, Input, Is, Norms, Placed, tests_in

#: The comparison that holds for just those known values for which another fails.
OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


def is_crisp(conditions: Iterable[Condition]) -> bool:
    """Whether the conditions use no fuzzy term, so that each holds fully or not at all."""
    return not any(isinstance(test, Is) for one in conditions for test in tests_in(one))


@dataclass(frozen=True)
class Verdict:
    """A leaf, such as `a with 0.9, b with 0.1`. `span` is where it stands in the text."""

    shares: tuple[tuple[str, float], ...]
    span: tuple[int, int] = field(default=(0, 0), compare=False, repr=False)

    @property
    def label(self) -> str:
        """The class with the greatest share."""
        return max(self.shares, key=lambda share: share[1])[0]


@dataclass(frozen=True)
class Goto(Placed):
    """`goto node`."""

    node: str


@dataclass(frozen=True)
class Use(Placed):
    """`use "strokes.lark" on chain`: a leaf that hands its rows to another member."""

    member: str
    columns: tuple[str, ...] = ()


Target: TypeAlias = Verdict | Goto | Use


@dataclass(frozen=True)
class Branch(Placed):
    """`if condition then target`, or `otherwise target` where there is no condition."""

    condition: Condition | None
    target: Target


@dataclass(frozen=True)
class Node(Placed):
    """Branches, tried in order. Only the last can be `otherwise`."""

    name: str
    branches: tuple[Branch, ...] = ()

    @property
    def conditions(self) -> list[Condition]:
        """The conditions of all branches but `otherwise`."""
        return [branch.condition for branch in self.branches if branch.condition is not None]

    @property
    def successors(self) -> list[str]:
        """The nodes that it leads to."""
        return [branch.target.node for branch in self.branches if isinstance(branch.target, Goto)]


@dataclass(frozen=True)
class Graph:
    """Declarations and nodes. The first node is the root.

    Attributes
    ----------
    role : "tell_apart", or "detect" where a leaf that is reached counts against every other class
    """

    inputs: tuple[Input, ...]
    nodes: tuple[Node, ...]
    norms: Norms = field(default_factory=Norms)
    role: str = "tell_apart"

    @cached_property
    def named(self) -> dict[str, Node]:
        """The nodes by name."""
        return {node.name: node for node in self.nodes}

    @cached_property
    def order(self) -> list[Node]:
        """The nodes that the root leads to, each before its successors. A cycle is a CycleError."""
        sorter = TopologicalSorter({node.name: node.successors for node in self.nodes})
        reached, order = {self.nodes[0].name}, []
        for name in reversed(list(sorter.static_order())):
            if name in reached:
                order.append(self.named[name])
                reached.update(self.named[name].successors)
        return order

    def branches(self) -> Iterator[Branch]:
        """Yield every branch, in written order."""
        for node in self.nodes:
            yield from node.branches

    def conditions(self) -> list[Condition]:
        """Return every condition, in written order."""
        return [condition for node in self.nodes for condition in node.conditions]

    def uses(self) -> list[Use]:
        """Return the distinct leaves that hand rows over."""
        targets = (branch.target for branch in self.branches())
        return list(dict.fromkeys(target for target in targets if isinstance(target, Use)))
