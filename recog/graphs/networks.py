"""Decision graphs as networkx graphs, and back. All attributes but `members` are plain values."""

from collections.abc import Mapping
from typing import Any

import networkx

from recog.conditions.printing import name_text
from recog.core.errors import RecogError, quoted
from recog.core.labels import label_name
from recog.core.member import Member
from recog.graphs.model import Goto, Graph, Verdict
from recog.graphs.printing import declarations_text, guard_text, target_text


def network_of(graph: Graph, members: Mapping[str, Member]) -> Any:
    """Return the graph with a node for each leaf, named after its parent and its place."""
    network = networkx.MultiDiGraph(root=graph.nodes[0].name, declarations=declarations_text(graph))
    if members:
        network.graph["members"] = dict(members)
    network.add_nodes_from(graph.named, kind="node")
    for node in graph.nodes:
        for order, branch in enumerate(node.branches):
            target = branch.target
            if isinstance(target, Goto):
                head = target.node
            else:
                head = f"{node.name}/{order}"
                while head in network:
                    head += "'"
                network.add_node(head, **_leaf_attributes(target))
            network.add_edge(node.name, head, condition=guard_text(branch), order=order)
    return network


def _leaf_attributes(target: Any) -> dict[str, str]:
    if not isinstance(target, Verdict):
        return {"kind": "use", "then": target_text(target)}
    plain = target.shares == ((target.label, 1),)
    return {"kind": "leaf", "label": target.label} | (
        {} if plain else {"then": target_text(target)}
    )


def network_text(network: Any) -> str:
    """Return a directed networkx graph as the text of a .tree file."""
    if not isinstance(network, networkx.DiGraph):
        raise RecogError(f"Expected a directed networkx graph, not a {type(network).__name__}.")
    root = _root(network)
    inner = [root, *(node for node, degree in network.out_degree if degree and node != root)]
    lines = [network.graph.get("declarations", "")]
    for node in inner:
        lines.append(f"node {name_text(str(node))}:")
        edges = [
            (_line(data.get("condition", "otherwise")), data.get("order", 0), _then(network, head))
            for _, head, data in network.out_edges(node, data=True)
        ]
        for condition, _, then in sorted(edges, key=lambda e: (e[0].lower() == "otherwise", e[1])):
            guard = "otherwise" if condition.lower() == "otherwise" else f"if {condition} then"
            lines.append(f"    {guard} {then}")
    return "\n".join(lines).lstrip() + "\n"


def _root(network: Any) -> Any:
    if (root := network.graph.get("root")) in network:
        return root
    roots = [node for node, degree in network.in_degree if not degree]
    if len(roots) != 1:
        found = f"Each of {quoted(roots)} could be the root" if roots else "The graph has no root"
        raise RecogError(f'{found}. Name it in graph.graph["root"], and leave no cycle.')
    return roots[0]


def _then(network: Any, head: Any) -> str:
    if network.out_degree(head):
        return f"goto {name_text(str(head))}"
    data = network.nodes[head]
    return _line(data.get("then") or name_text(label_name(data.get("label", head))))


def _line(text: Any) -> str:
    if not isinstance(text, str) or "\n" in text or "\r" in text:
        raise RecogError(f'A "condition" or a "then" is one line of text, not {text!r}.')
    return text.strip()
