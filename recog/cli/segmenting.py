"""Giving a recognizer's segmenter the raw inputs in a command's DATA."""

import copy
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import click
import numpy as np

from recog.cli.columns import LABEL_NAMES, identifiers
from recog.core.errors import quoted
from recog.core.progress import track
from recog.core.table import Table, fold_name

_CLOCK = re.compile(r"(t|time|timestamp|seconds|sample)(\(.*\)|s|ms)?")


def named_by(segmenter: Any, *options: str) -> list[str]:
    """Return the columns that these options of a segmenter name."""
    values = (getattr(segmenter, option, None) or () for option in options)
    return [name for value in values for name in ([value] if isinstance(value, str) else value)]


def split_scenes(segmenter: Any, folder: Table) -> Table:
    """Return the objects in all images of a folder, each with its image's file and label."""
    scenes = [segmenter.split(path) for path in track(folder.strings("image"), "Scenes")]
    counts = np.array(list(map(len, scenes)))
    if empty := folder.take(counts == 0).strings("file"):
        click.echo(f"Found no object in {quoted(empty)}.", err=True)
    objects = {name: np.concatenate([scene[name] for scene in scenes]) for name in scenes[0].names}
    sources = folder.without(["image"]).take(np.repeat(np.arange(len(folder)), counts))
    return Table.of(objects | {name: sources[name] for name in sources.names})


def split_signal(segmenter: Any, table: Table, column: str | None, wanted: Sequence[str]) -> Table:
    """Return the events or stretches of a recording, with its labels and `wanted` columns."""
    clocks = [name for name in table.names if _CLOCK.fullmatch(fold_name(name))]
    carried = [name for name in (*LABEL_NAMES, *wanted) if name in table.without(clocks)]
    if column:
        channels = [column]
    else:
        rest = table.without([*clocks, *identifiers(table), *carried])
        channels = [*(rest.names or table.names), *_present(table, segmenter, "column", "columns")]
    if hasattr(segmenter, "keep"):
        keep = table.select([*_present(table, segmenter, "keep"), *carried]).names
        segmenter, carried = copy.copy(segmenter).set_params(keep=keep), []
    signal = table.select([*channels, *_present(table, segmenter, "by", "keep")])
    # A lone channel serves whatever name the segmenter asks for.
    rows: Table = segmenter.split(signal.unnamed() if len(signal.names) == 1 else signal)
    for name in carried:
        rows = rows.derive(name, [name], partial(_at_events, table.select([name])))
    return rows


def _at_events(cells: Table, events: Table) -> Table:
    return cells.take(events["sample"])


def _present(table: Table, segmenter: Any, *options: str) -> list[str]:
    return [name for name in named_by(segmenter, *options) if name in table]
