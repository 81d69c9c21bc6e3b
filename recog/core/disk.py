"""Reading authored text, and writing files so that a failure loses nothing."""

import io
import os
import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TypeAlias

from recog.core.errors import LimitError, RecogError, suggest

PathLike: TypeAlias = str | os.PathLike[str]

MAX_AUTHORED_BYTES = 32 * 2**20

#: The status of each file read so far, while inputs are protected.
_inputs: ContextVar[list[os.stat_result] | None] = ContextVar("inputs", default=None)


@contextmanager
def protecting_inputs() -> Iterator[None]:
    """Within this block, refuse to write over any file that has been read, under any name."""
    token = _inputs.set([])
    try:
        yield
    finally:
        _inputs.reset(token)


def protect(status: os.stat_result) -> None:
    """Count a file among the inputs."""
    if (inputs := _inputs.get()) is not None:
        inputs.append(status)


def existing(path: PathLike) -> Path:
    """Return `path`, which is about to be read, or say that nothing is there."""
    path = Path(path)
    if not path.exists():
        neighbours = sorted(p.name for p in path.parent.glob("*") if p.suffix == path.suffix)
        raise RecogError(f"{path}: no such file.{suggest(path.name, neighbours)}")
    protect(path.stat())
    return path


def encoding_of(data: bytes, name: object) -> str:
    """Return the encoding of the text in `data`, which comes from the file `name`."""
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(data, encoding_era=era, max_bytes=len(data) + 1, prefer_superset=False)
    if (encoding := found["encoding"]) is None:
        raise RecogError(f"{name} is not a text file.")
    return encoding


def read_text(path: PathLike) -> str:
    """Read an authored file in whatever encoding it was saved, with plain line ends."""
    path = existing(path)
    if path.is_dir():
        raise RecogError(f"{path} is a folder, not a file.")
    with path.open("rb") as file:
        data = file.read(MAX_AUTHORED_BYTES + 1)
    if len(data) > MAX_AUTHORED_BYTES:
        raise LimitError(f"{path} is over the limit of {MAX_AUTHORED_BYTES >> 20} MB.")
    text = io.TextIOWrapper(io.BytesIO(data), encoding_of(data, path), errors="replace").read()
    return unicodedata.normalize("NFC", text)


def writable(path: PathLike) -> Path:
    """Return `path`, or say why no file may be written there."""
    path = Path(path)
    if path.is_dir():
        raise RecogError(f"Cannot write {path}: it is a folder.")
    if not path.parent.is_dir():
        raise RecogError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.is_file() and any(os.path.samestat(path.stat(), s) for s in _inputs.get() or ()):
        raise RecogError(f"Cannot write {path}: it is an input. Choose another name.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise RecogError(f"Cannot write {path}: permission is denied.")
    return path


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path to write, and move it over `path` once the block has succeeded."""
    target = writable(path)
    if target.exists() and not target.is_file():
        yield target  # A pipe or a device is written to, never replaced.
        return
    target = target.resolve()
    # The suffix stays last because many writers choose their format by it.
    scratch = target.with_name(f".{os.urandom(4).hex()}.{target.name}")
    try:
        scratch.touch()
        if target.exists():
            shutil.copymode(target, scratch)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        writable(path)  # It may have been read in the meantime.
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
