"""From flat arrays, learned or frozen from scikit-learn, to the plain model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from recog.conditions.model import And, Compare, Condition, Input, Missing, Not, OneOf, Or
from recog.core.arrays import Array
from recog.core.errors import RecogError
from recog.core.labels import label_name
from recog.core.trees.arrays import LEAF, Trees, freeze
from recog.core.trees.learner import Feature
from recog.graphs.model import Branch, Goto, Graph, Node, Target, Verdict

#: Significant digits in the shares of a learned leaf, and of one copied from scikit-learn.
LEARNED_DIGITS, COPIED_DIGITS = 3, 10


def rounded(shares: Array, digits: int = LEARNED_DIGITS) -> Array:
    """Shorten a leaf's (k,) shares. The first of the greatest stays, or becomes, the only one."""
    short = np.array([share and float(f"{share:.{digits}g}") for share in shares.tolist()])
    best = shares.argmax()
    if short[best] and (short == short[best]).sum() > 1:
        short[best] = round(short[best] + 10.0**-digits, 2 * digits)
    return short


def verdict_of(shares: Array, classes: Sequence[str], digits: int = LEARNED_DIGITS) -> Verdict:
    """Make a leaf of (k,) shares, the greatest first."""
    short = rounded(shares, digits)
    order = np.argsort(-short, kind="stable")[: np.count_nonzero(short)]
    return Verdict(tuple((classes[code], short.item(code)) for code in order.tolist()))


def sklearn_graph(tree: Any, names: Sequence[str] | None) -> Graph:
    """Return the model of a fitted scikit-learn classification tree."""
    if not (hasattr(tree, "tree_") and hasattr(tree, "classes_") and tree.n_outputs_ == 1):
        raise RecogError(
            f"Expected a fitted scikit-learn classification tree with one output, not {tree!r}."
        )
    count = tree.n_features_in_
    if names is None:
        names = getattr(tree, "feature_names_in_", [f"x{index}" for index in range(count)])
    if not len(set(names)) == len(names) == count:
        raise RecogError(
            f"feature_names must be {count} different names, as the tree has features."
        )
    names = list(map(str, names))
    return graph_of(freeze([tree]), names, [(name, None) for name in names], tree.classes_)


def graph_of(
    trees: Trees,
    names: Sequence[str],
    features: Sequence[Feature],
    classes: Array,
    guarded: bool = False,
) -> Graph:
    """Return the model of one tree, with equal subtrees merged. `names` are all columns.

    If `guarded`, a first node stops the rows in which every feature is missing.
    """
    labels = list(map(label_name, classes))
    leaves = [verdict_of(shares, labels, COPIED_DIGITS) for shares in trees.values]
    column, children = trees.column.tolist(), trees.children.tolist()
    targets: dict[int, Target] = {}
    nodes: dict[tuple[Branch, ...], Goto] = {}
    for node in reversed(range(len(column))):
        if column[node] == LEAF:
            targets[node] = leaves[trees.outcome[node]]
            continue
        sides = [targets[child] for child in children[node]]
        if len(set(sides)) == 1:
            targets[node] = sides[0]
            continue
        name, category = features[column[node]]
        branches = _branches(name, category, trees.threshold.item(node), *sides)
        targets[node] = nodes.setdefault(branches, Goto(str(len(nodes))))
    inputs = tuple(map(Input, names))
    root = targets[0]
    if guarded:
        gaps = tuple(dict.fromkeys(Missing(name) for name, _ in features))
        guard = Branch(Not(And(gaps) if gaps[1:] else gaps[0]), root)
        root = nodes.setdefault((guard,), Goto(str(len(nodes))))
    if not isinstance(root, Goto):
        return Graph(inputs, (Node("start", (Branch(None, root),)),))
    return Graph(inputs, _numbered(root, {goto: branches for branches, goto in nodes.items()}))


def _branches(
    name: str, category: str | None, threshold: float, low: Target, high: Target, missing: Target
) -> tuple[Branch, ...]:
    """Spell a fork. A missing value joins one side, or leads nowhere."""
    gap = Missing(name)
    if threshold == np.inf:  # The fork asks only whether there is a value.
        return Branch(gap, missing), Branch(None, low)
    tests: tuple[Condition, Condition]
    if category is None:
        tests = Compare(name, "<=", threshold), Compare(name, ">", threshold)
    else:
        tests, low, high = (OneOf(name, (category,)), Not(OneOf(name, (category,)))), high, low
    if missing == low:
        return Branch(Or((tests[0], gap)), low), Branch(None, high)
    if missing == high:
        return Branch(Or((tests[1], gap)), high), Branch(None, low)
    return Branch(tests[0], low), Branch(None, high)


def _numbered(root: Goto, branches_of: dict[Target, tuple[Branch, ...]]) -> tuple[Node, ...]:
    """Name the nodes in the order in which a reader meets them."""
    renamed: dict[Target, Goto] = {}
    pending: list[Target] = [root]
    while pending:
        if isinstance(goto := pending.pop(), Goto) and goto not in renamed:
            renamed[goto] = Goto(f"n{len(renamed)}" if renamed else "start")
            pending += [branch.target for branch in reversed(branches_of[goto])]
    return tuple(
        Node(
            new.node,
            tuple(Branch(b.condition, renamed.get(b.target, b.target)) for b in branches_of[old]),
        )
        for old, new in renamed.items()
    )
