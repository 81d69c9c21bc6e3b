"""A picture of any model: its terms, its graph, its parse trees, or its members."""

from typing import Any

from recog import dispatch, fuzzy, graphs, syntax
from recog.core.arrays import Data
from recog.core.disk import PathLike
from recog.core.errors import RecogError
from recog.core.estimator import columns_read
from recog.dispatch.composite import Ensemble, Wrapper
from recog.graphs.diagram import Arrow, Box, visible
from recog.report.graph_drawing import draw_diagram, draw_graph
from recog.report.rule_drawing import draw_rules

_SHOWN_COLUMNS = 8


def draw(model: Any, path: PathLike, X: Data = None) -> None:
    """Draw a model, as a .png or .svg file.

    A rule base shows its terms, over the rows `X` if they are given. A decision graph shows its
    branches, a grammar the parse of a sample of each class, and a recognizer its members.

    Examples
    --------
    >>> import recog
    >>> draw(recog.Grammar('start: pair\\npair: "a" "b"'), getfixture("tmp_path") / "parse.png")
    """
    for learned in ("rules_", "graph_", "grammar_"):
        model = getattr(model, learned, model)
    if isinstance(model, fuzzy.RuleBase):
        draw_rules(model, path, X)
    elif isinstance(model, graphs.DecisionGraph):
        draw_graph(model, path)
    elif isinstance(model, syntax.Grammar):
        draw_diagram(*_parses(model), path, model.source)
    elif isinstance(model, Ensemble | Wrapper):
        boxes, arrows = list[Box](), list[Arrow]()
        _add_model(model, boxes, arrows)
        draw_diagram(boxes, arrows, path, "The model")
    else:
        raise RecogError(f"There is no picture of a {type(model).__name__}.")


def _parses(grammar: "syntax.Grammar") -> tuple[list[Box], list[Arrow]]:
    boxes, arrows = [Box("node", visible(grammar.source))], []
    for label in grammar.classes_:
        try:
            (sample,) = grammar.sample(label, 1)
        except RecogError:
            continue  # An `otherwise` class, or an empty one, has no strings.
        pending = [(0, f"{label}, such as {sample}", grammar.parse(sample, label))]
        while pending:
            tail, text, tree = pending.pop()
            arrows.append(Arrow(tail, len(boxes), visible(text)))
            if isinstance(tree, str):
                boxes.append(Box("leaf", visible(tree), str(label)))
                continue
            pending += [(len(boxes), "", child) for child in reversed(_joined(tree.children))]
            boxes.append(Box("node", visible(str(tree.data))))
    return boxes, arrows


def _joined(children: list[Any]) -> list[Any]:
    """Join neighbouring tokens, so that a long run is one box."""
    joined: list[Any] = []
    for child in filter(None, children):
        if isinstance(child, str) and joined and isinstance(joined[-1], str):
            joined[-1] += " " * (len(child) > 1) + child
        else:
            joined.append(child)
    return joined


def _add_model(model: Any, boxes: list[Box], arrows: list[Arrow], columns: Any = None) -> None:
    """Add a model's box, and beneath it those of the members inside."""
    place, kind = len(boxes), type(model).__name__
    if isinstance(model, dispatch.Recognizer | dispatch.Frozen):
        _add_model(model._inner, boxes, arrows)
    elif isinstance(model, Wrapper):
        boxes.append(Box("node", kind))
        arrows.append(Arrow(place, place + 1, ""))
        _add_model(model._inner, boxes, arrows)
    elif isinstance(model, Ensemble):
        boxes.append(Box("node", kind))
        weights = getattr(model, "weights_", {})
        for seat in model._seats():
            weight = f", weight {weights[seat.name]:.2f}" if weights else ""
            arrows.append(Arrow(place, len(boxes), visible(seat.name + weight)))
            _add_model(seat.member, boxes, arrows, seat.columns)
    else:
        read = columns_read(model, columns)
        shown = ", ".join(read[:_SHOWN_COLUMNS]) + ", ..." * (len(read) > _SHOWN_COLUMNS)
        lines = [getattr(model, "source", kind), f"reads {shown or 'all columns'}"]
        boxes.append(Box("leaf", "\n".join(map(visible, lines)), kind))
