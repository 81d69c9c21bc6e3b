import csv
import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from recog import RecogError, read_table, write_table


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "＝1", '="a,b"']
)
def test_a_formula_stays_text(tmp_path, text):
    write_table(tmp_path / "a.csv", {text: [text]})
    assert rows_of(tmp_path / "a.csv") == [["'" + text]] * 2


def test_numbers_and_bare_signs_are_left_alone(tmp_path):
    cells = ["-1", "+2.5", "-1e-3", "-", "+", "a-b", "", "0012"]
    write_table(tmp_path / "a.csv", {"x": cells})
    assert rows_of(tmp_path / "a.csv")[1:] == [[cell] for cell in cells]


def test_any_text_reads_back(tmp_path):
    rng = random.Random(0)
    cells = ["".join(rng.choices('ab,;"\n\r\té😀', k=rng.randrange(5))) for _ in range(500)]
    write_table(tmp_path / "a.csv", ({"a": [cell], "b": [cell]} for cell in cells))
    assert rows_of(tmp_path / "a.csv") == [["a", "b"], *([cell, cell] for cell in cells)]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.csv.gz", "A.PARQUET"])
def test_each_format_reads_back(tmp_path, name):
    numbers = np.array([0.1 + 0.2, np.nan, -1e-300])
    piece = {"x": numbers, "label": np.array(["a b", "", "é"])}
    write_table(tmp_path / name, [piece, {"x": numbers[:0], "label": []}, piece])
    table = read_table(tmp_path / name)
    assert_array_equal(table.take([0, -1]).numbers("x"), numbers[[0, -1]])
    assert table.strings("label")[-1] == "é"


def test_a_failure_midway_leaves_the_old_file(tmp_path):
    def pieces():
        yield {"x": ["new"]}
        raise RecogError("late")

    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(RecogError, match="late"):
        write_table(tmp_path / "a.csv", pieces())
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.csv", "old")]
