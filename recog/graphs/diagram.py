"""A graph as boxes and arrows, for any drawing, and as DOT."""

from typing import NamedTuple

from recog.graphs.model import Goto, Graph, Use, Verdict
from recog.graphs.printing import guard_text

#: A drawn leaf lists its leading class, and others of at least this share, up to this many.
LEAST_SHARE, SHOWN_CLASSES = 0.05, 3
_SHAPES = {"node": "ellipse", "leaf": "box", "use": "component"}


class Box(NamedTuple):
    """`kind` is "node", "leaf" or "use", and `label` is a leaf's leading class."""

    kind: str
    text: str
    label: str = ""


class Arrow(NamedTuple):
    """A branch, between the positions of two boxes."""

    tail: int
    head: int
    text: str


def diagram(graph: Graph) -> tuple[list[Box], list[Arrow]]:
    """Return the nodes, in written order, followed by the leaves; and the branches."""
    boxes = [Box("node", visible(node.name)) for node in graph.nodes]
    positions = {node.name: position for position, node in enumerate(graph.nodes)}
    arrows = []
    for tail, node in enumerate(graph.nodes):
        for number, branch in enumerate(node.branches, 1):
            if isinstance(branch.target, Goto):
                head = positions[branch.target.node]
            else:
                head = len(boxes)
                boxes.append(_leaf(branch.target))
            # The order matters only between conditions.
            ordered = branch.condition is not None and len(node.branches) > 1 + (
                node.branches[-1].condition is None
            )
            text = visible(guard_text(branch))
            arrows.append(Arrow(tail, head, f"{number}. {text}" if ordered else text))
    return boxes, arrows


def _leaf(leaf: Verdict | Use) -> Box:
    if isinstance(leaf, Use):
        columns = f" on {', '.join(leaf.columns)}" if leaf.columns else ""
        return Box("use", visible(leaf.member + columns))
    shares = sorted(leaf.shares, key=lambda share: -share[1])
    lines = [
        visible(label) + ("" if share == 1 else f": {share:.3g}")
        for place, (label, share) in enumerate(shares[:SHOWN_CLASSES])
        if not place or share >= LEAST_SHARE
    ]
    return Box("leaf", "\n".join(lines), leaf.label)


def visible(text: str) -> str:
    """Spell out control characters, which neither DOT nor SVG can hold."""
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text)


def dot_text(boxes: list[Box], arrows: list[Arrow]) -> str:
    """Return the graph in Graphviz's language. Users' names stand only in quoted labels."""
    lines = [
        "rankdir=LR; ordering=out;",
        'node [fontname="Helvetica"]; edge [fontname="Helvetica", fontsize=11];',
        *(
            f"n{number} [shape={_SHAPES[box.kind]}, label={_quoted(box.text)}];"
            for number, box in enumerate(boxes)
        ),
        *(f"n{tail} -> n{head} [label={_quoted(text)}];" for tail, head, text in arrows),
    ]
    return "digraph decisions {\n" + "".join(f"    {line}\n" for line in lines) + "}\n"


def _quoted(text: str) -> str:
    # Graphviz reads entities such as &lt; even in a plain label.
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"}
    return '"' + text.translate(str.maketrans(escapes)) + '"'
