"""From a file or standard input to blocks of whole lines."""

import codecs
import gzip
import io
import os
import sys
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from recog.core.disk import PathLike, encoding_of, existing, protect
from recog.core.errors import LimitError, RecogError
from recog.core.progress import track
from recog.files.tables.pieces import Reading

STANDARD_INPUT = "-"
BLOCK_BYTES = 4 * 2**20
#: The longest line or FASTA record. The longest human chromosome has 249 million bases.
MAX_STRING_LENGTH = 256 * 2**20


@contextmanager
def opened(path: PathLike) -> Iterator[Any]:
    """Yield the bytes of a file or of standard input, unpacked if they are gzipped."""
    with ExitStack() as stack:
        stream: Any
        if path == STANDARD_INPUT:
            stream = sys.stdin.buffer
            with suppress(OSError):  # A stand-in, as in a notebook, is no file.
                protect(os.fstat(stream.fileno()))
        elif existing(path).is_dir():
            raise RecogError(f"{path} is a folder, not a file.")
        else:
            stream = stack.enter_context(existing(path).open("rb"))
        if not hasattr(stream, "peek"):
            stream = io.BufferedReader(stream)
        try:
            gzipped = stream.peek(2).startswith(b"\x1f\x8b")
            yield stack.enter_context(gzip.open(stream)) if gzipped else stream
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise RecogError(f"{path}: the gzip data is damaged or cut short ({error}).") from None


def blocks(stream: Any, reading: Reading) -> Iterator[str]:
    """Yield the text in blocks that each end with "\\n", whatever the file's own line ends."""
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    unfinished: list[str] = []
    for decoded in _decoded(stream, reading):
        text = line_ends.decode(decoded)
        cut = text.rfind("\n") + 1
        if cut:
            yield unicodedata.normalize("NFC", "".join([*unfinished, text[:cut]]))
            unfinished = []
        unfinished.append(text[cut:])
        check_length(sum(map(len, unfinished)), f"{reading.file}: a line")
    if rest := "".join(unfinished):
        yield unicodedata.normalize("NFC", rest + "\n")


def check_length(length: int, what: str) -> None:
    """Refuse a line or a sequence that is too long."""
    if length > MAX_STRING_LENGTH:
        raise LimitError(f"{what} is over the limit of {MAX_STRING_LENGTH:,} characters.")


def _raw_blocks(stream: Any, file: str) -> Iterator[bytes]:
    raw = iter(lambda: stream.read(BLOCK_BYTES) + stream.readline(BLOCK_BYTES), b"")
    # The first block is not tracked, so that slow work on a small file can show its own bar.
    yield from islice(raw, 1)
    sized = not isinstance(stream, gzip.GzipFile) and Path(file).is_file()
    yield from track(raw, file, Path(file).stat().st_size // BLOCK_BYTES if sized else None)


def _decoded(stream: Any, reading: Reading) -> Iterator[str]:
    encoding, decoder = "ascii", None
    try:
        for data in _raw_blocks(stream, reading.file):
            # A stream cannot be read twice, and ASCII leaves the encoding of the rest open.
            if decoder is None or encoding == "ascii":
                encoding = reading.encoding or encoding_of(_from_first_accent(data), reading.file)
                decoder = _decoder(encoding)
            yield decoder.decode(data).removeprefix("\ufeff")
        yield decoder.decode(b"", final=True) if decoder else ""
    except UnicodeError as error:
        raise RecogError(
            f"{reading.file} is not {encoding} text throughout ({error}). "
            "Save it again as UTF-8, or give --encoding."
        ) from None


def _from_first_accent(data: bytes) -> bytes:
    """chardet weighs only the start of its input, which in a long table may be all ASCII."""
    first = int((np.frombuffer(data, np.uint8) > 127).argmax())
    return data if first < 8192 else data[first // 4 * 4 - 16 :]


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "a".encode(encoding)  # Refuses codecs that are not for text, too.
    except LookupError:
        raise RecogError(f'"{encoding}" is not an encoding. Try "utf-8" or "cp1252".') from None
    return codecs.getincrementaldecoder(encoding)()
