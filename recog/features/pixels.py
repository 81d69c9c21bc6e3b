"""A row for each pixel, so that any member can classify the pixels of an image."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import RecogError, quoted
from recog.core.extractor import Segmenter
from recog.core.table import Table
from recog.features.images.reading import read_image

_AXES = ("x", "y", "z")


class Pixels(Segmenter):
    """Make a row of each pixel, with its place (`x`, `y`, and `z` in a volume) and its channels.

    The input is a picture's path or an array, or a dict of these with a channel under each name. A
    dict may also hold a map of labels, which becomes a column like the others.

    Parameters
    ----------
    channels : the names of a single input's channels. If there are several, they lie along its
        last axis. By default they are "red", "green" and "blue" for an array of shape (H, W, 3) or
        a colour picture, and otherwise "intensity".
    background : leave out the pixels that have this value in every channel. In a dict, only the
        entries named in `channels` count, if any are.

    Examples
    --------
    >>> image = np.array([[0, 80], [0, 200]])
    >>> rows = Pixels(background=0).split(image)
    >>> rows, rows["intensity"].tolist()
    (Table(2 rows; "x", "y", "intensity"), [80, 200])
    >>> Pixels.paint(rows, ["grey", "white"], image.shape, outside="").tolist()
    [['', 'grey'], ['', 'white']]
    """

    def __init__(
        self, channels: Sequence[str] | None = None, background: float | None = None
    ) -> None:
        self.channels = channels
        self.background = background

    def split(self, raw: Any) -> Table:
        names = [self.channels] if isinstance(self.channels, str) else list(self.channels or ())
        if isinstance(raw, Mapping):
            layers = {str(name): _array(layer, colour=False) for name, layer in raw.items()}
        else:
            layers = _channels(_array(raw, colour=len(names) != 1), names)
        if missing := [name for name in names if name not in layers]:
            raise RecogError(f"The input lacks {quoted(missing)}: it has {quoted(layers)}.")
        if taken := [name for name in layers if name in _AXES]:
            raise RecogError(
                f"A channel cannot be called {quoted(taken)}: that is a pixel's place."
            )
        shapes = {layer.shape for layer in layers.values()}
        if len(shapes) != 1 or len(shape := shapes.pop()) not in (2, 3):
            found = ", ".join(f'"{name}" is {layer.shape}' for name, layer in layers.items())
            raise RecogError(f"Channels must be images or volumes of one shape: {found}.")
        kept = np.full(shape, self.background is None)
        if self.background is not None:
            for name in names or layers:
                kept |= layers[name] != self.background
        places = dict(zip(_AXES, np.nonzero(kept)[::-1], strict=False))
        return Table.of(places | {name: layer[kept] for name, layer in layers.items()})

    @staticmethod
    def paint(rows: Table, values: Any, shape: Sequence[int], outside: Any = 0) -> Array:
        """Put a value for each row back in its pixel, in an image of `shape`."""
        values = np.asarray(values)
        both = np.result_type(values, np.asarray(outside))
        image = np.full((*shape, *values.shape[1:]), outside, dtype=both)
        places = [rows.numbers(axis).astype(np.intp) for axis in _AXES[: len(shape)]]
        image[tuple(places[::-1])] = values
        return image


def _array(raw: Any, colour: bool) -> Array:
    if isinstance(raw, str | os.PathLike) or hasattr(raw, "getbands"):
        return read_image(raw, colour=colour)
    return np.asarray(raw)


def _channels(image: Array, names: list[str]) -> dict[str, Array]:
    if not names:
        names = ["red", "green", "blue"] if image.shape[2:] == (3,) else ["intensity"]
    if len(names) == 1:
        return {names[0]: image}
    if image.ndim == 2:
        # A colour file whose pixels all happen to be grey is read as one channel.
        if names == ["red", "green", "blue"]:
            return dict.fromkeys(names, image)
    elif image.shape[-1:] == (len(names),):
        return {name: image[..., index] for index, name in enumerate(names)}
    raise RecogError(f"The last axis must hold {quoted(names)}, but the shape is {image.shape}.")
