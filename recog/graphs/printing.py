"""The plain model as the text of a .tree file."""

from recog.conditions.printing import (
    condition_text,
    input_text,
    name_text,
    norms_text,
    number_text,
    string_text,
)
from recog.graphs.model import Branch, Goto, Graph, Target, Use


def target_text(target: Target) -> str:
    """Spell where a branch leads."""
    if isinstance(target, Goto):
        return f"goto {name_text(target.node)}"
    if isinstance(target, Use):
        columns = ", ".join(map(name_text, target.columns))
        return f"use {string_text(target.member)}" + (f" on {columns}" if columns else "")
    return ", ".join(
        name_text(label) + ("" if share == 1 else f" with {number_text(share)}")
        for label, share in target.shares
    )


def guard_text(branch: Branch) -> str:
    """Spell a branch's condition, or "otherwise"."""
    return "otherwise" if branch.condition is None else condition_text(branch.condition)


def branch_text(branch: Branch) -> str:
    """Spell a branch."""
    head = "otherwise" if branch.condition is None else f"if {guard_text(branch)} then"
    return f"{head} {target_text(branch.target)}"


def declarations_text(graph: Graph) -> str:
    """Spell the settings and the inputs."""
    role = [] if graph.role == "tell_apart" else [f"set role = {graph.role}"]
    lines = (*role, *norms_text(graph.norms), *map(input_text, graph.inputs))
    return "".join(f"{line}\n" for line in lines)


def graph_text(graph: Graph) -> str:
    """Spell a whole file."""
    lines = [declarations_text(graph)]
    for node in graph.nodes:
        lines.append(f"node {name_text(node.name)}:")
        lines += [f"    {branch_text(branch)}" for branch in node.branches]
    return "\n".join(lines).lstrip() + "\n"
