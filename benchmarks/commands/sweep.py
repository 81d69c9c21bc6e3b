"""Every command, on 1, 1,000 and 1,000,000 generated rows or the most that make sense."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.datasets import load_iris

import recog
from benchmarks.commands.shell import Shell
from benchmarks.harness import Result, duration

_SPLICE = Path(__file__).parents[2] / "examples" / "splice"
_ALL, _LEARNING, _MODEST = (1, 1000, 10**6), (30, 1000, 10**6), (30, 1000, 10**5)

_COMMANDS = (
    ("classify iris.recog N.csv", _ALL),
    ("classify splice.recog N.dna.csv", _ALL),
    ("explain iris.recog N.csv --row LAST", _ALL),
    ("infer area.rules N.csv", _ALL),
    ("find donor.lark N.dna.csv", _ALL),
    ("check iris.toml N.csv", _ALL),
    ("evaluate iris.recog N.csv", _ALL),
    ("fit iris.toml N.csv --out out.recog", _LEARNING),
    ("learn rules N.csv", _LEARNING),
    ("learn tree N.csv", _LEARNING),
    ("learn grammar N.dna.csv", (30, 1000)),
    ("cluster N.csv --clusters 3", _LEARNING),
    ("segment N.png", _LEARNING),
    ("init startN --from N.csv", _MODEST),
    ("convert area.rules out.fll", ()),
    ("draw recog:iris.rules --out out.png", ()),
)

_FILES = {
    "iris.toml": '[members.rules]\nfile = "recog:iris.rules"\n[members.learned]\nkind = "linear"',
    "donor.lark": 'start: "AGGT" /[AG]/ "AG"',
    "area.rules": """
input length from "petal length (cm)" -2..9: short = below(2, 5), long = above(2, 5)
output area 0..16: small = triangle(0, 2, 6), large = triangle(4, 12, 16)
if length is short then area is small
if length is long then area is large
""",
}


def prepare(shell: Shell) -> None:
    """Write the data and the models."""
    folder, random, iris = shell.folder, np.random.default_rng(0), load_iris()
    shutil.copytree(_SPLICE, folder, dirs_exist_ok=True)
    for name, text in _FILES.items():
        (folder / name).write_text(text)
    splice = recog.read_table(folder / "splice.csv")
    for count in {*_ALL, *_LEARNING, *_MODEST}:
        chosen = random.integers(150, size=count)
        rows = (iris.data[chosen] + random.normal(0, 0.15, (count, 4))).round(2)
        columns = dict(zip(iris.feature_names, rows.T, strict=True))
        columns["species"] = iris.target_names[iris.target[chosen]]
        recog.write_table(folder / f"{count}.csv", columns)
        some = splice.take(random.integers(len(splice), size=count))
        recog.write_table(folder / f"{count}.dna.csv", {name: some[name] for name in some.names})
        side = round(count**0.5)
        pixels = np.resize(np.sort(rows[:, 2]) * 30, (side, side)).clip(0, 255)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{count}.png")
    shell.recog("fit iris.toml 1000.csv --out iris.recog")
    shell.recog("fit splice.toml splice.csv --out splice.recog")


def run(shell: Shell) -> Iterator[Result]:
    for command, counts in _COMMANDS:
        lines = [
            command.replace("N", str(count)).replace("LAST", str(count - 1)) for count in counts
        ] or [command]
        shell.recog(lines[0].replace("start", "warm"))  # Fills the cache of bytecode.
        runs = [shell.recog(line) for line in lines]
        sizes = f", N = {' / '.join(f'{count:,}' for count in counts)}" if counts else ""
        times = " / ".join(duration(run.seconds) for run in runs)
        yield Result(f"`{command}`{sizes}", f"{times}; {runs[-1].megabytes:.0f} MB")
