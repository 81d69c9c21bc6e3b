"""A scene with a box and a tag on each object."""

from pathlib import Path
from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.core.disk import PathLike, replacing
from recog.core.errors import check_choice, require
from recog.core.evidence import Decision
from recog.core.table import Table
from recog.features.images.reading import read_image

#: With more objects than this, tags would hide the scene, and the legend alone names the colours.
MAX_TAGS = 300

_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".svg", ".pdf")
_COLOURS = (
    *("#56b4e9", "#e69f00", "#2fd6a4", "#f0e442", "#e895c3"),
    *("#ff7043", "#b39ddb", "#aed581", "#80deea", "#d7b899"),
)
_REJECTED = "#bbbbbb"
_MOST_PIXELS_ACROSS = 2400
_MOST_IN_LEGEND = 24


def draw_scene(scene: Any, objects: Table, decision: Decision, path: PathLike) -> None:
    """Write a picture of a scene in which each object is boxed and tagged with its decision.

    Parameters
    ----------
    scene : path or array
    objects : Table
        What `SceneObjects` found in it.
    decision : Decision
        One for each object. A rejected object gets a dashed grey box, tagged with the cause.
    path : path
        The suffix chooses the format.

    Examples
    --------
    >>> import numpy as np, recog
    >>> scene = np.pad(np.ones((10, 10)), 20)
    >>> objects = recog.SceneObjects().split(scene)
    >>> decision = recog.Decision.of(np.array(["crate"]), np.array([0]), np.array([0.9]), {})
    >>> draw_scene(scene, objects, decision, getfixture("tmp_path") / "tagged.png")
    """
    check_choice("The picture's suffix", Path(path).suffix.lower(), _SUFFIXES)
    axes = _backdrop(read_image(scene, colour=True))
    boxes = objects.select(["left", "top", "right", "bottom"]).matrix()
    boxes = boxes + np.array([-1.5, -1.5, 0.5, 0.5])
    kept = ~decision.rejected
    for number, label in enumerate(np.unique(decision.labels[kept])):
        rows = kept & (decision.labels == label)
        tags = [f"{label} {confidence:.2f}" for confidence in decision.confidence[rows]]
        _mark(axes, boxes[rows], str(label), tags, _COLOURS[number % len(_COLOURS)], len(boxes))
    if not kept.all():
        _mark(axes, boxes[~kept], "rejected", list(decision.cause[~kept]), _REJECTED, len(boxes))
    _legend(axes)
    with replacing(path) as scratch:
        axes.figure.savefig(scratch, bbox_inches="tight", pad_inches=0.05)


def _backdrop(pixels: Array) -> Any:
    height, width = pixels.shape[:2]
    longest = max(height, width)
    shown = pixels[:: -(-longest // _MOST_PIXELS_ACROSS), :: -(-longest // _MOST_PIXELS_ACROSS)]
    # The brightest few pixels of a radar or a microscope would leave all the rest black.
    low, high = np.quantile(shown.astype(np.float32), [0, 0.999])
    levels = (shown - low) / ((high if high > low else shown.max()) - low or 1)
    inches = np.clip(longest / 100, 8, _MOST_PIXELS_ACROSS / 100) / longest
    size = max(width * inches, 1), max(height * inches, 1)
    axes = require("matplotlib.figure", "plot").Figure(size, dpi=100).add_axes((0, 0, 1, 1))
    extent = -0.5, width - 0.5, height - 0.5, -0.5
    axes.imshow(levels.clip(0, 1), cmap="gray", vmin=0, vmax=1, extent=extent)
    axes.set_axis_off()
    return axes


def _mark(axes: Any, boxes: Array, name: str, tags: list[str], colour: str, total: int) -> None:
    from matplotlib.collections import LineCollection

    corners = boxes[:, [0, 1, 2, 1, 2, 3, 0, 3, 0, 1]].reshape(-1, 5, 2)
    style = "--" if colour == _REJECTED else "-"
    lines = LineCollection(list(corners), colors=colour, linewidths=1.2, linestyles=style)
    lines.set_label(f"{name} ({len(boxes):,})")
    axes.add_collection(lines, autolim=False)
    if total <= MAX_TAGS:
        plate = {"facecolor": colour, "edgecolor": "none", "pad": 1}
        for (left, top, _, _), tag in zip(boxes, tags, strict=True):
            axes.text(left, top, tag, size=8, va="bottom", bbox=plate, parse_math=False)


def _legend(axes: Any) -> None:
    if shown := axes.collections[-_MOST_IN_LEGEND:]:
        # Blank labels are filled in afterwards: matplotlib drops those that start with "_".
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "ncols": 6, "frameon": False}
        legend = axes.legend(shown, [" "] * len(shown), **place)
        for text, lines in zip(legend.get_texts(), shown, strict=True):
            text.set(text=lines.get_label(), parse_math=False)
