"""A graph as the text of a .rules file: a rule for each path and class."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from recog.conditions.model import And, Compare, Condition, Input, Is, Missing, Norms, Not, Or
from recog.conditions.operators import DUAL_NORMS
from recog.conditions.printing import condition_text, name_text, number_text
from recog.conditions.reader import Reader
from recog.core.errors import LimitError, RecogError
from recog.graphs.model import OPPOSITES, Goto, Graph, Node, Use, Verdict, is_crisp
from recog.graphs.printing import declarations_text

#: Branches passed, over all paths. Shared nodes can make this exponential in the file's size.
MAX_PATH_STEPS = 200_000


def rules_text(graph: Graph, reader: Reader) -> str:
    """Return rules whose degrees are the graph's support, with missing values too."""
    for use in graph.uses():
        message = "A graph that hands rows to another member cannot be written as rules."
        raise reader.source.error(message, *use.at)
    _check_size(graph, reader.source.name)
    inputs: Iterable[Input] = reader.inputs.values()
    crisp = is_crisp(graph.conditions())
    # Degrees multiply along a path, and the paths to a class add up.
    norms = Norms() if crisp else replace(graph.norms, conjunction="product")
    lines = [declarations_text(replace(graph, inputs=tuple(inputs), norms=norms))]
    if not crisp:
        lines.insert(0, "set aggregation = sum")
    for tests, verdict in _paths(graph):
        premise = f"if {condition_text(And(tests))} then" if tests else "always"
        for label, share in verdict.shares:
            weight = "" if share == 1 else f" with {number_text(share)}"
            lines.append(f"{premise} {name_text(label)}{weight}")
    return "\n".join(lines) + "\n"


def _check_size(graph: Graph, name: str) -> None:
    sizes: dict[str, tuple[int, int]] = {}  # The rules from each node, and the steps in them.
    for node in reversed(graph.order):
        rules = steps = 0
        for passed, branch in enumerate(node.branches, 1):
            target = branch.target
            leaf_rules = len(getattr(target, "shares", ()))
            more, further = sizes[target.node] if isinstance(target, Goto) else (leaf_rules, 0)
            rules, steps = rules + more, steps + further + more * passed
        sizes[node.name] = rules, steps
        if steps > MAX_PATH_STEPS:
            raise LimitError(
                f"As rules, {name} would have over {MAX_PATH_STEPS:,} conditions, the limit."
            )


def _paths(graph: Graph) -> Iterator[tuple[tuple[Condition, ...], Verdict]]:
    """Yield what must hold on each path, in written order, and its leaf."""
    guards = {node.name: _guards(node, graph.norms) for node in graph.order}
    pending: list[tuple[tuple[Condition, ...], Goto | Verdict | Use]]
    pending = [((), Goto(graph.nodes[0].name))]
    while pending:
        tests, target = pending.pop()
        if isinstance(target, Verdict):
            yield _simplified(tests), target
        elif isinstance(target, Goto):
            ways = zip(guards[target.node], graph.named[target.node].branches, strict=True)
            pending += reversed([((*tests, *guard), branch.target) for guard, branch in ways])


def _guards(node: Node, norms: Norms) -> list[list[Condition]]:
    """Return, for each branch, the conditions whose product is its share of the node's weight."""
    conditions = [_under_product(condition, norms) for condition in node.conditions]
    passed = [_negated(_settled(condition)) for condition in conditions]
    guards = [[*passed[:place], own] for place, own in enumerate(conditions)]
    return [*guards, list(map(_negated, conditions))][: len(node.branches)]


def _under_product(condition: Condition, norms: Norms) -> Condition:
    """Rewrite, by De Morgan's law, each `and` whose degree would change if it were a product."""
    if isinstance(condition, Not):
        return Not(_under_product(condition.operand, norms))
    if not isinstance(condition, And | Or):
        return condition
    operands = tuple(_under_product(operand, norms) for operand in condition.operands)
    fuzzy = sum(not is_crisp([operand]) for operand in operands)
    if isinstance(condition, Or) or norms.conjunction == "product" or fuzzy < 2:
        return type(condition)(operands)
    if (dual := DUAL_NORMS[norms.conjunction]) != norms.disjunction:
        raise RecogError(f'As rules, "set and = {norms.conjunction}" needs "set or = {dual}".')
    return Not(Or(tuple(map(_negated, operands))))


def _settled(condition: Condition, positive: bool = True) -> Condition:
    """Return a condition that fails, rather than being unknown, as far as values are missing."""
    if isinstance(condition, Not):
        return Not(_settled(condition.operand, not positive))
    if isinstance(condition, And | Or):
        return type(condition)(tuple(_settled(one, positive) for one in condition.operands))
    if isinstance(condition, Missing):
        return condition
    gap = Missing(condition.input)
    return And((condition, Not(gap))) if positive else Or((condition, gap))


def _negated(condition: Condition) -> Condition:
    """Return the opposite, with `not` moved inward wherever that keeps the degree."""
    match condition:
        case Not(operand):
            return operand
        case Compare(name, operator, value):
            return Compare(name, OPPOSITES[operator], value)
        case Is(name, term, hedges):
            return Is(name, term, hedges[1:] if hedges[:1] == ("not",) else ("not", *hedges))
        case And(operands) | Or(operands) if sum(not is_crisp([one]) for one in operands) < 2:
            return (Or if isinstance(condition, And) else And)(tuple(map(_negated, operands)))
    return Not(condition)


def _conjuncts(conditions: Iterable[Condition]) -> Iterator[Condition]:
    for condition in conditions:
        yield from _conjuncts(condition.operands) if isinstance(condition, And) else [condition]


def _simplified(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """Drop what the rest of a conjunction implies: looser bounds, and the care for gaps."""
    conjuncts = list(_conjuncts(conditions))
    tests = (one.operand if isinstance(one, Not) else one for one in conjuncts)
    present = {Missing(t.input) for t in tests if not isinstance(t, And | Or | Not | Missing)}
    kept: dict[object, Condition] = {}
    for place, one in enumerate(conjuncts):
        if isinstance(one, Or) and (rest := tuple(o for o in one.operands if o not in present)):
            one = Or(rest) if len(rest) > 1 else rest[0]
        if isinstance(one, Compare) and one.operator[0] in "<>":
            other = kept.setdefault(key := (one.input, one.operator), one)
            assert isinstance(other, Compare)
            kept[key] = (min if "<" in one.operator else max)(one, other, key=lambda t: t.value)
        elif not (isinstance(one, Not) and one.operand in present):
            kept[one if is_crisp([one]) else place] = one
    return tuple(kept.values())
