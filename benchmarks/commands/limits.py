"""Input past the stated limits, under a cap of 2 GB on the address space."""

import gzip
import struct
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.commands.shell import Shell
from benchmarks.harness import Result, duration

_CAP = 2 * 10**9
_MEGABYTE = 2**20

_CLASSIFY = "classify donor.lark "
_COMMANDS = {
    "A line of 1 GB, gzipped": _CLASSIFY + "line.txt.gz",
    "A FASTA sequence of 1 GB, gzipped": _CLASSIFY + "long.fasta.gz",
    "A CSV row of 20 MB": _CLASSIFY + "row.csv",
    "A quote left open for 1 GB, gzipped": _CLASSIFY + "quote.csv.gz",
    "5,000,000 columns": _CLASSIFY + "wide.csv",
    "A JSON array of 1 GB, gzipped": _CLASSIFY + "array.json.gz",
    "JSON nested 1,000,000 deep": _CLASSIFY + "deep.jsonl",
    "A workbook that unpacks to 1.1 GB": _CLASSIFY + "packed.xlsx",
    "A model file that unpacks to 1.1 GB": "check packed.recog",
    "An authored file of 40 MB": "check huge.rules",
    "A rule file of 9,000,000 characters": "check long.rules",
    "A condition nested 100,000 deep": "check deep.rules",
    "2,000 terms of one output": "check terms.rules",
    "A grammar of 17,000,000 characters": "check long.lark",
    "Brackets in a grammar nested 100,000 deep": "check deep.lark",
    "A repeat of 1,000,000,000": "check repeat.lark",
    "Repeats of repeats": "classify repeats.lark string.txt",
    "A string of 1,000,000 symbols for the chart parser": "classify ambiguous.lark string.txt",
    "The same string, explained": "explain ambiguous.lark string.txt",
    "An image of 50,000 x 50,000": "segment huge.png",
    "A scene of 1,000,000 objects": "classify scene.toml dots.png",
    "Grammars imported 100 deep": "check import0.lark",
    "A profile of 1,000,000 symbols": "learn grammar string.txt --set method=profile",
    "A grammar learned with k = 1,000": "learn grammar 30.dna.csv --set k=1000",
    "One-hot columns for 1,000,000 symbols": "fit hot.toml string.csv --out out.recog",
    "1,000,000 radial basis functions": "fit radial.toml 1000.csv --out out.recog",
    "100,000 clusters": "cluster 1000.csv --clusters 100000",
    "1,000,000 learned rules": "learn rules 1000.csv --set max_rules=1000000",
    "A network of 1e10 weights": "fit network.toml 1000.csv --out out.recog",
    "The covariances of 10,000 columns": "fit gaussian.toml columns.csv --out out.recog",
}


def run(shell: Shell) -> Iterator[Result]:
    _write_texts(shell.folder)
    _write_packed(shell.folder)
    for what, command in _COMMANDS.items():
        done = shell.recog(command, _CAP)
        said = done.messages.strip()
        refused = done.failed and "Traceback" not in said and "memory" not in said and bool(said)
        outcome = f"{duration(done.seconds)}; {done.megabytes:.0f} MB"
        met = refused and done.seconds < 2
        yield Result(
            f"Refusing: {what}", outcome if refused else "no refusal", target="2 s", met=met
        )


def _write_texts(folder: Path) -> None:
    terms = ", ".join(f"t{n} = triangle({n}, {n + 1}, {n + 2})" for n in range(2000))
    names = ",".join(f"c{n}" for n in range(10_000))
    rows = "".join(f"{f'{n},' * 10_000}{'ab'[n % 2]}\n" for n in range(4))
    texts = {
        "row.csv": "id,sequence\n1," + "A" * 20 * _MEGABYTE,
        "wide.csv": "ab," * 5_000_000,
        "deep.jsonl": '{"a": ' + "[" * 10**6,
        "huge.rules": "# a comment\n" * 3_500_000,
        "long.rules": "if x > 1 then abc\n" * 500_000,
        "deep.rules": f"if {'x > 1 or (x < 2 and (' * 50_000}x > 1{')' * 10**5} then a",
        "terms.rules": f"output y 0..2002: {terms}\nif x > 1 then y is t1",
        "long.lark": "start: " + '"abc" | ' * 2_200_000 + '"d"',
        "deep.lark": f'start: {"(" * 10**5}"a"{")" * 10**5}',
        "repeat.lark": 'start: "a"~1000000000',
        "repeats.lark": 'start: (("a"~1..999 "b"?)~1..999 "c"?)~1..999',
        "ambiguous.lark": 'start: s\ns: s s | "a" s "b" | "b" s "a" | "a"',
        "string.txt": "aab" * 333_334,
        "string.csv": f"sequence,label\n{'ab' * 500_000},a\nba,b\n",
        "hot.toml": '[features.f]\nkind = "one_hot"\nfrom = "sequence"\n'
        '[members.a]\nkind = "linear"\ncolumns = ["f"]',
        "scene.toml": '[segment]\nkind = "scene_objects"\nmin_area = 1\ndenoise = 0\n'
        '[members.a]\nfile = "area.rules"',
        "radial.toml": '[members.a]\nkind = "rbf_network"\nn_centers = 1000000',
        "network.toml": '[members.a]\nkind = "mlp"\nhidden_layer_sizes = [100000, 100000]',
        "gaussian.toml": '[members.a]\nkind = "gaussian_bayes"\ncovariance = "full"',
        "columns.csv": f"{names},label\n{rows}",
    }
    for depth in range(100):
        texts[f"import{depth}.lark"] = f"%import .import{depth + 1}.start -> next\nstart: next"
    for name, text in texts.items():
        (folder / name).write_text(text)


def _write_packed(folder: Path) -> None:
    for name, (start, repeated) in {
        "line.txt.gz": (b"", b"ACGT"),
        "long.fasta.gz": (b">one\n", b"ACGT" * 15 + b"\n"),
        "quote.csv.gz": (b'id,sequence\n1,"', b"2," + b"ACGT" * 15 + b"\n"),
        "array.json.gz": (b"[", b'{"sequence": "ACGT"},\n'),
    }.items():
        megabyte = gzip.compress(repeated * (_MEGABYTE // len(repeated)))
        (folder / name).write_bytes(gzip.compress(start) + megabyte * 1024)
    with zipfile.ZipFile(
        folder / "packed.recog", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as file:
        file.writestr("model.json", zipfile.ZipFile(folder / "iris.recog").read("model.json"))
        with file.open("zeros.npy", "w") as part:
            part.writelines([bytes(_MEGABYTE)] * 1100)
    (folder / "packed.xlsx").hardlink_to(folder / "packed.recog")
    chunks = (b"IHDR" + struct.pack(">IIBBBBB", 50_000, 50_000, 8, 0, 0, 0, 0), b"IDAT", b"IEND")
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    Image.fromarray(np.tile(np.array([[255, 0], [0, 0]], np.uint8), (1000, 1000))).save(
        folder / "dots.png"
    )
    (folder / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
