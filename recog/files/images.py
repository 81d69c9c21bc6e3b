"""Folders of images, as tables."""

import os
import re
from pathlib import Path

from recog.core.disk import PathLike, existing
from recog.core.errors import RecogError
from recog.core.table import Table

IMAGE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".pbm", ".pgm", ".ppm"}
)


def is_image(path: PathLike) -> bool:
    """Whether a path is named like an image."""
    return Path(path).suffix.lower() in IMAGE_SUFFIXES


def read_image_folder(path: PathLike) -> Table:
    """List the images in a folder and its subfolders, or a single image. No file is opened yet.

    Hidden files and folders are passed over. Numbers in names sort by value: 2.png before 10.png.

    Returns
    -------
    Table
        `image` is the path, and `file` the path within the folder. If any image is in a subfolder,
        `label` is the name of its outermost subfolder, and is empty for the others.

    Examples
    --------
    >>> folder = getfixture("tmp_path")
    >>> (folder / "bolt").mkdir()
    >>> (folder / "bolt" / "1.png").touch()
    >>> images = read_image_folder(folder)
    >>> images.strings("file"), images.strings("label")
    (['bolt/1.png'], ['bolt'])
    """
    path = existing(path)
    if not path.is_dir():
        return Table.of({"image": [str(path)], "file": [path.name]})
    files = _images_under(path, frozenset())
    if not files:
        raise RecogError(f"{path} holds no images ({', '.join(sorted(IMAGE_SUFFIXES))}).")
    columns = {"image": [f"{path}{os.sep}{file}" for file in files], "file": files}
    labels = [file.partition("/")[0] if "/" in file else "" for file in files]
    return Table.of(columns | {"label": labels} if any(labels) else columns)


def _images_under(folder: Path, above: frozenset[Path]) -> list[str]:
    """Return relative paths. Links are followed, unless they lead back to a folder `above`."""
    if (real := folder.resolve()) in above:
        return []
    with os.scandir(folder) as entries:
        shown = [entry for entry in entries if not entry.name.startswith((".", "__MACOSX"))]
    files: list[str] = []
    for entry in sorted(shown, key=lambda entry: (_natural(entry.name), entry.name)):
        if entry.is_dir():
            inside = _images_under(folder / entry.name, above | {real})
            files += [f"{entry.name}/{file}" for file in inside]
        elif is_image(entry.name):
            files.append(entry.name)
    return files


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())
