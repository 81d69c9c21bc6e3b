"""Model files: a zip of `model.json`, arrays and authored sources. Nothing in one is run.

In `model.json`, a JSON object with one key is a tagged value (`array`, `objects`, `text`,
`float`, `tuple`, `dict`), and one with `kind`, `params` and `state` is an estimator.
"""

import hashlib
import io
import json
import math
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from recog.core.disk import PathLike, replacing
from recog.core.errors import LimitError, RecogError
from recog.core.estimator import Estimator, clone, columns_read, fitted_state, is_estimator
from recog.core.written import Written
from recog.files.kinds import find_kind, kind_name

FORMAT = 1
MANIFEST, DIGEST = "model.json", "sha256"
MAX_UNPACKED_BYTES = 2**30
MAX_MANIFEST_BYTES = 64 * 2**20


def save_model(model: Estimator, path: PathLike) -> None:
    """Write `model` atomically. The same model always gives the same bytes."""
    if Path(path).suffix.lower() != ".recog":
        raise RecogError(f'{path}: the name of a model file ends in ".recog".')
    packer = _Packer()
    manifest = {
        "application": "recog",
        "format": FORMAT,
        "columns": columns_read(model),
        "classes": np.asarray(getattr(model, "classes_", [])).tolist(),
        "model": packer.pack(model, ()),
    }
    entries = {MANIFEST: json.dumps(manifest, separators=(",", ":")).encode(), **packer.entries}
    entries[DIGEST] = digest(entries)
    _check_size(path, len(entries[MANIFEST]), sum(map(len, entries.values())))
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, data in entries.items():
            entry = zipfile.ZipInfo(name)  # Dated 1980, whenever it is written.
            entry.create_system, entry.external_attr = 3, 0o644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=1)


def load_model(path: PathLike) -> Estimator:
    """Read a model file."""
    with Path(path).open("rb") as file:
        if file.read(2) != b"PK":
            raise RecogError(f"{path} is not a recog model file.")
        try:
            with zipfile.ZipFile(file) as archive:
                manifest = _manifest(archive, path)
                entries = {name: archive.read(name) for name in archive.namelist()}
            if entries.pop(DIGEST, None) != digest(entries):
                raise ValueError("it was changed after it was saved")
            return _Unpacker(entries, path).estimator(manifest["model"])
        except RecogError:
            raise
        except Exception as error:
            # Damage surfaces as almost any error from zipfile, zlib, json, NumPy or a constructor.
            raise RecogError(f"{path} is damaged or incomplete: {error}") from error


def digest(entries: dict[str, bytes]) -> bytes:
    """Return a checksum of the entries, by which an edit is noticed before it can mislead."""
    checksum = hashlib.sha256()
    for name in sorted(entries):
        checksum.update(entries[name])
    return checksum.hexdigest().encode()


def _manifest(archive: zipfile.ZipFile, path: PathLike) -> dict[str, Any]:
    manifest: dict[str, Any] = {}
    if MANIFEST in archive.namelist():
        total = sum(entry.file_size for entry in archive.infolist())
        _check_size(path, archive.getinfo(MANIFEST).file_size, total)
        manifest = json.loads(archive.read(MANIFEST))
    if not isinstance(manifest, dict) or manifest.get("application") != "recog":
        raise RecogError(f"{path} is a zip file, but not a recog model file.")
    if manifest["format"] > FORMAT:
        raise RecogError(
            f"{path} was written by a newer recog, in format {manifest['format']}. "
            f"This one reads up to format {FORMAT}: upgrade recog."
        )
    return manifest


def _check_size(path: PathLike, manifest: int, total: int) -> None:
    for what, size, limit in (
        ("the model", total, MAX_UNPACKED_BYTES),
        (MANIFEST, manifest, MAX_MANIFEST_BYTES),
    ):
        if size > limit:
            raise LimitError(
                f"{path}: {what} unpacks to {size >> 20} MB, over the limit of {limit >> 20} MB."
            )


class _Packer:
    """Turns values into JSON, setting arrays and sources aside as entries of the zip."""

    def __init__(self) -> None:
        self.entries: dict[str, bytes] = {}
        self._names: dict[bytes, str] = {}

    def pack(self, value: Any, trail: tuple[str, ...]) -> Any:
        """`trail` is the keys that lead to `value`, for naming it."""
        if hasattr(value, "tolist") and not isinstance(value, np.ndarray):
            value = value.tolist()  # A NumPy scalar, or a pandas index.
        if isinstance(value, str) and "\n" in value:
            name = re.sub(r"[^\w.-]", "_", trail[-1])
            return {"text": self._entry("sources", f"-{name}", value.encode())}
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, np.ndarray):
            return self._array(value, trail)
        if isinstance(value, list | tuple | range):
            items = [self.pack(item, trail) for item in value]
            return items if isinstance(value, list) else {"tuple": items}
        if isinstance(value, dict):
            pairs = value.items()
            return {
                "dict": [[self.pack(k, trail), self.pack(v, (*trail, str(k)))] for k, v in pairs]
            }
        kind = kind_name(type(value).__name__)
        if is_estimator(value) and find_kind(kind) is type(value):
            return self._estimator(kind, value, trail)
        raise RecogError(
            f'Cannot save "{".".join(trail) or "the model"}": a model file holds recog\'s own '
            f"kinds only, and this is a {type(value).__module__}.{type(value).__name__}."
        )

    def _estimator(self, kind: str, value: Estimator, trail: tuple[str, ...]) -> dict[str, Any]:
        def packed(values: dict[str, Any]) -> dict[str, Any]:
            names = {"text": value.source} if isinstance(value, Written) else {}
            return {k: self.pack(v, (*trail, names.get(k, k))) for k, v in values.items()}

        params, state = value.get_params(deep=False), dict(sorted(fitted_state(value).items()))
        return {"kind": kind, "params": packed(params), "state": packed(state)}

    def _array(self, array: Any, trail: tuple[str, ...]) -> dict[str, Any]:
        if array.dtype == object:
            return {"objects": self.pack([list(array.shape), array.ravel().tolist()], trail)}
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        return {"array": self._entry("arrays", ".npy", buffer.getvalue())}

    def _entry(self, folder: str, ending: str, data: bytes) -> str:
        name = self._names.setdefault(data, f"{folder}/{len(self._names)}{ending}")
        self.entries[name] = data
        return name


class _Unpacker:
    """The reverse of `_Packer`."""

    def __init__(self, entries: dict[str, bytes], path: PathLike) -> None:
        self._entries, self._path = entries, path
        self._written: dict[str, Estimator] = {}
        self._bytes_read = 0

    def unpack(self, value: Any) -> Any:
        match value:
            case list():
                return [self.unpack(item) for item in value]
            case {"array": name}:
                return np.lib.format.read_array(io.BytesIO(self._read(name)), allow_pickle=False)
            case {"objects": [shape, items]}:
                return np.fromiter(self.unpack(items), dtype=object).reshape(shape)
            case {"text": name}:
                return self._read(name).decode()
            case {"float": text}:
                return float(text)
            case {"tuple": items}:
                return tuple(self.unpack(items))
            case {"dict": pairs}:
                return dict(self.unpack(pairs))
            case dict():
                return self.estimator(value)
        return value

    def estimator(self, packed: dict[str, Any]) -> Estimator:
        kind = find_kind(packed["kind"])
        if kind is None:
            raise RecogError(
                f'{self._path} holds the kind "{packed["kind"]}", '
                "which this recog does not have: upgrade recog."
            )
        # A written member stands in a model as given and as fitted; it is parsed once.
        key = json.dumps([packed["kind"], packed["params"]])
        if key in self._written:
            estimator = clone(self._written[key])
        else:
            estimator = kind(**{name: self.unpack(v) for name, v in packed["params"].items()})
            if isinstance(estimator, Written):
                self._written[key] = estimator
        vars(estimator).update({name: self.unpack(v) for name, v in packed["state"].items()})
        if fitted_state(estimator).keys() != packed["state"].keys():
            raise ValueError(f"unexpected state in a {packed['kind']}")
        if packed["state"].keys() - {"labels_"}:
            estimator._compile()
        return estimator

    def _read(self, name: str) -> bytes:
        # Counted as it is read, because one entry can be named many times.
        self._bytes_read += len(self._entries[name])
        _check_size(self._path, 0, self._bytes_read // 2)
        return self._entries[name]
