"""A column of images, as stacks that NumPy can work on whole."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import RecogError
from recog.core.progress import track
from recog.core.table import Table
from recog.features.images.reading import check_size, read_image

#: Row numbers, and the (n, height, width) images at those rows.
Stack: TypeAlias = tuple[Array, Array]

STACK_PIXELS = 2**18
_WAITING_PIXELS = 2**24


def image_column(X: Data) -> Table:
    """Return the column that holds the images: the only one, or else the one called `image`."""
    table = Table.of(X)
    return table.select(["image"]) if len(table.names) > 1 and "image" in table else table


def stacks(column: Table) -> Iterator[Stack]:
    """Yield the images in stacks of one shape and type. Files are read as they are needed."""
    cells = column.cells()
    if isinstance(cells, np.ndarray) and cells.ndim == 3 and cells.dtype.kind in "biuf":
        _check_stack(cells)
        step = max(1, STACK_PIXELS // (cells.shape[1] * cells.shape[2]))
        for start in track(range(0, len(cells), step), "Measuring images"):
            images = cells[start : start + step]
            yield np.arange(start, start + len(images)), images
    else:
        yield from regrouped(_one_by_one(cells), lambda side: side)


def regrouped(pieces: Iterable[Stack], padded: Callable[[int], int]) -> Iterator[Stack]:
    """Join small stacks whose sides, once `padded` with zeros below and to the right, are equal."""
    waiting: dict[tuple[int, int, str], list[Stack]] = {}
    pixels: dict[tuple[int, int, str], int] = {}
    total = 0
    for rows, images in pieces:
        key = padded(images.shape[1]), padded(images.shape[2]), images.dtype.char
        waiting.setdefault(key, []).append((rows, images))
        pixels[key] = pixels.get(key, 0) + images.size
        total += images.size
        if pixels[key] > STACK_PIXELS / 2 or total > _WAITING_PIXELS:
            for full in list(waiting) if total > _WAITING_PIXELS else [key]:
                total -= pixels.pop(full)
                yield _joined(waiting.pop(full))
    yield from map(_joined, waiting.values())


def size_class(side: int) -> int:
    """Round a side up by at most a half, so that shapes of similar size share a stack."""
    step = max(16, 1 << side.bit_length() >> 2)
    return -(-side // step) * step


def _check_stack(images: Array) -> None:
    _, height, width = images.shape
    check_size(height, width)
    if width in (3, 4) and height > 3 * width:
        raise RecogError(
            f"An array of the shape {images.shape} looks like one colour image, not a stack of "
            "images. Put a single image in a list."
        )


def _one_by_one(cells: Array) -> Iterator[Stack]:
    for row, cell in enumerate(track(cells, "Measuring images")):
        try:
            yield np.array([row]), read_image(cell)[None]
        except RecogError as error:
            if isinstance(cell, str) and cell.strip():
                raise
            raise type(error)(f"Row {row}: {error}") from None


def _joined(pieces: list[Stack]) -> Stack:
    if len(pieces) == 1:
        return pieces[0]
    rows = np.concatenate([rows for rows, _ in pieces])
    height, width = (max(images.shape[axis] for _, images in pieces) for axis in (1, 2))
    joined = np.zeros((len(rows), height, width), dtype=pieces[0][1].dtype)
    start = 0
    for _, images in pieces:
        joined[start : start + len(images), : images.shape[1], : images.shape[2]] = images
        start += len(images)
    return rows, joined
