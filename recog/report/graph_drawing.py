"""Pictures of decision graphs. The root is on the left, and each branch has a line of its own."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from graphlib import TopologicalSorter
from itertools import accumulate
from pathlib import Path
from typing import Any

from recog.core.disk import PathLike, replacing, write_text
from recog.core.errors import LimitError, RecogError, quoted, require
from recog.graphs.diagram import Arrow, Box, diagram, dot_text
from recog.graphs.graph import DecisionGraph

#: In an SVG picture, and in a PNG picture. DOT has no limit.
MAX_SVG_BRANCHES, MAX_PNG_BRANCHES = 5000, 1000

_SUFFIXES = (".svg", ".png", ".dot")
#: Lengths are in points.
_FONT, _LINE, _GAP = 9.0, 11.0, 10.0
_WRAP, _MOST_CHARACTERS = 44, 400
_MOST_PIXELS, _LONGEST_SIDE = 60e6, 32000
_INK, _SHARED = "#444444", "#1f5fa8"


def draw_graph(graph: Any, path: PathLike) -> None:
    """Draw a `DecisionGraph`, or a fitted `TreeLearner`'s, as an .svg, .png or .dot file.

    Examples
    --------
    >>> import tempfile
    >>> graph = DecisionGraph("node start:\\n if x < 0 then low\\n otherwise high")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     draw_graph(graph, Path(folder, "graph.svg"))
    """
    if hasattr(type(graph), "graph_"):
        graph = graph.graph_
    if not isinstance(graph, DecisionGraph):
        raise RecogError(f"Expected a decision graph, not a {type(graph).__name__}.")
    draw_diagram(*diagram(graph.model), path, graph.source)


def draw_diagram(boxes: list[Box], arrows: list[Arrow], path: PathLike, name: str) -> None:
    """Draw boxes joined by arrows, without cycles, from the first box. Errors call it `name`."""
    if (suffix := Path(path).suffix.lower()) not in _SUFFIXES:
        raise RecogError(f"{path}: a graph is drawn as {quoted(_SUFFIXES)}.")
    if suffix == ".dot":
        write_text(path, dot_text(boxes, arrows))
        return
    limit = MAX_SVG_BRANCHES if suffix == ".svg" else MAX_PNG_BRANCHES
    if len(arrows) > limit:
        raise LimitError(
            f"{name} has {len(arrows):,} branches, over the limit of {limit:,} for "
            f"{suffix}. Write it as .dot, or learn a smaller tree."
        )
    layout = _Layout(boxes, arrows)
    width, height = layout.width / 72, layout.height / 72
    dpi = min(144, (_MOST_PIXELS / width / height) ** 0.5, _LONGEST_SIDE / max(width, height))
    if suffix == ".png" and dpi < 50:
        raise LimitError(f"{name} is too large to be read in a .png. Draw it as .svg.")
    settings = {"svg.fonttype": "none", "svg.hashsalt": "recog", "text.usetex": False}
    with require("matplotlib", "plot").rc_context(settings), replacing(path) as scratch:
        figure = require("matplotlib.figure", "plot").Figure((width, height))
        _paint(figure.add_axes((0, 0, 1, 1)), layout)
        figure.savefig(scratch, dpi=dpi, metadata={"Date": None})


def _wrapped(text: str) -> str:
    short = text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "..."
    return "\n".join(textwrap.fill(line, _WRAP) for line in short.split("\n"))


def _width(text: str) -> float:
    """Estimate the width of text in matplotlib's default font."""
    ems = (
        sum(
            1 if c in "mwMW@%<=>" or c > "\u2e7f" else 0.4 if c in " .,:ijlft" else 0.66
            for c in line
        )
        for line in text.split("\n")
    )
    return _FONT * max(ems)


class _Layout:
    """A spanning tree set out as a dendrogram. Any other branch ends in a link to its node.

    Attributes
    ----------
    left, right, y : each box's sides and middle
    bend, end : where the branches of each box turn, and where their own lines end
    links : the height of each branch that is not in the spanning tree, by its position
    """

    def __init__(self, boxes: Sequence[Box], arrows: Sequence[Arrow]) -> None:
        self.boxes = [box._replace(text=_wrapped(box.text)) for box in boxes]
        self.arrows = [arrow._replace(text=_wrapped(arrow.text)) for arrow in arrows]
        self._into, self._out = defaultdict(list), defaultdict(list)
        for position, arrow in enumerate(arrows):
            self._into[arrow.head].append(position)
            self._out[arrow.tail].append(position)
        tails = {box: [arrows[one].tail for one in self._into[box]] for box in range(len(boxes))}
        self._depth: dict[int, int] = {}
        for box in TopologicalSorter(tails).static_order():
            self._depth[box] = max((self._depth[tail] + 1 for tail in tails[box]), default=0)
        self._set_columns()
        self._set_rows()

    def _set_columns(self) -> None:
        depths = [self._depth[box] for box in range(len(self.boxes))]
        sizes = [_width(box.text) + _GAP for box in self.boxes]
        # Each depth has a column of boxes, and then one of the branches that leave them.
        widths = [0.0] * (2 * max(depths) + 2)
        for tail, _, text in self.arrows:
            column = 2 * depths[tail]
            widths[column] = max(widths[column], sizes[tail] + _GAP)
            widths[column + 1] = max(widths[column + 1], _width(text) + 2 * _GAP)
        starts = list(accumulate(widths, initial=_GAP))
        self.left, self.bend, self.end = ([starts[2 * d + n] for d in depths] for n in range(3))
        self.right = [left + size for left, size in zip(self.left, sizes, strict=True)]
        self.width = max(self.right) + _GAP

    def _set_rows(self) -> None:
        self.y: dict[int, float] = {}
        self.links: dict[int, float] = {}
        self.height = _GAP / 2
        main = {
            box: max(into, key=lambda one: self._depth[self.arrows[one].tail])
            for box, into in self._into.items()
            if into
        }
        roots = [box for box, depth in sorted(self._depth.items()) if not depth]
        pending = [(root, iter(self._out[root])) for root in reversed(roots)]
        while pending:
            box, branches = pending[-1]
            if (position := next(branches, None)) is None:
                heights = list(map(self.height_of, self._out[box]))
                self.y[pending.pop()[0]] = (heights[0] + heights[-1]) / 2
                continue
            _, head, text = self.arrows[position]
            if main[head] != position:
                self.links[position] = self._new_row(text, "")
            elif self._out[head]:
                self.height += _LINE * text.count("\n")
                pending.append((head, iter(self._out[head])))
            else:
                self.y[head] = self._new_row(text, self.boxes[head].text)
        self.height += _GAP / 2

    def _new_row(self, above: str, centred: str) -> float:
        half = _LINE * (centred.count("\n") + 1) / 2 + 3
        y = self.height + max(_LINE * (above.count("\n") + 1) + 3, half)
        self.height = y + half
        return y

    def height_of(self, position: int) -> float:
        """Return the height of a branch's own line."""
        return self.links.get(position) or self.y[self.arrows[position].head]


def _paint(axes: Any, layout: _Layout) -> None:
    from matplotlib import colormaps
    from matplotlib.collections import LineCollection, PatchCollection
    from matplotlib.patches import FancyBboxPatch

    axes.set(xlim=(0, layout.width), ylim=(layout.height, 0))
    axes.set_axis_off()
    plain = {"fontsize": _FONT, "parse_math": False, "linespacing": 1.15}
    lines = []
    for position, (tail, head, text) in enumerate(layout.arrows):
        y, bend, end = layout.height_of(position), layout.bend[tail], layout.end[tail]
        corner = (bend, layout.y[tail])
        lines.append([(layout.right[tail], layout.y[tail]), corner, (bend, y), (end, y)])
        axes.text(bend + _GAP / 2, y - 1, text, va="bottom", **plain)
        if position in layout.links:
            _paint_link(axes, (end, y), layout, head)
    axes.add_collection(LineCollection(lines, colors=_INK, linewidths=0.8))
    labels = sorted({box.label for box in layout.boxes if box.label})
    fills = {label: colormaps["Set3"](code % 12) for code, label in enumerate(labels)}
    frames = []
    for number, box in enumerate(layout.boxes):
        left, right, y = layout.left[number], layout.right[number], layout.y[number]
        height = _LINE * (box.text.count("\n") + 1) + 4
        shape = f"round, pad=0, rounding_size={7 if box.kind == 'node' else 0.1}"
        fill, line = fills.get(box.label, "white"), "--" if box.kind == "use" else "-"
        corner = left, y - height / 2
        frames.append(FancyBboxPatch(corner, right - left, height, shape, fc=fill, ls=line))
        axes.text((left + right) / 2, y, box.text, ha="center", va="center_baseline", **plain)
    axes.add_collection(PatchCollection(frames, match_original=True, zorder=2.5))


def _paint_link(axes: Any, start: tuple[float, float], layout: _Layout, head: int) -> None:
    """Draw an arrow to the near side of a shared node, behind everything else."""
    from matplotlib.patches import FancyArrowPatch

    side = _LINE / 2 + 2 if start[1] > layout.y[head] else -_LINE / 2 - 2
    end = (layout.left[head] + layout.right[head]) / 2, layout.y[head] + side
    style: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 9, "shrinkA": 0, "shrinkB": 0}
    corner = "angle, angleA=0, angleB=90, rad=6"
    axes.add_artist(FancyArrowPatch(start, end, connectionstyle=corner, color=_SHARED, **style))
