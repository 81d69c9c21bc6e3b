"""Reading authored text, and writing files so that a failure loses nothing."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from recog.core.errors import LimitError, RecogError, suggest

PathLike: TypeAlias = str | os.PathLike[str]

MAX_AUTHORED_BYTES = 32 * 2**20


def existing(path: PathLike) -> Path:
    """Return `path`, or say that nothing is there and offer a neighbour's name."""
    path = Path(path)
    if not path.exists():
        neighbours = sorted(p.name for p in path.parent.glob(f"*{path.suffix}"))
        raise RecogError(f"{path}: no such file.{suggest(path.name, neighbours)}")
    return path


def read_text(path: PathLike) -> str:
    """Read an authored file in whatever encoding it was saved, with plain line ends."""
    import chardet

    path = existing(path)
    if path.is_dir():
        raise RecogError(f"{path} is a folder, not a file.")
    if path.stat().st_size > MAX_AUTHORED_BYTES:
        raise LimitError(f"{path} is over the limit of {MAX_AUTHORED_BYTES >> 20} MB.")
    data = path.read_bytes()
    encoding = chardet.detect(data, max_bytes=len(data) + 1)["encoding"]
    if encoding is None:
        raise RecogError(f"{path} is not a text file.")
    return path.read_text(encoding=encoding)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path to write, and move it over `path` once the block has succeeded."""
    target = Path(path)
    if target.is_dir():
        raise RecogError(f"Cannot write {path}: it is a folder.")
    if target.exists() and not target.is_file():
        yield target  # A pipe or a device is written to, never replaced.
        return
    target = target.resolve()
    if not target.parent.is_dir():
        raise RecogError(f"Cannot write {path}: the folder {Path(path).parent} does not exist.")
    # The suffix stays last because many writers choose their format by it.
    scratch = target.with_name(f".{os.urandom(4).hex()}.{target.name}")
    try:
        scratch.touch()
        if target.exists():
            shutil.copymode(target, scratch)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
