import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from recog import LimitError, RecogError, read_table, stream_table
from recog.files.tables import binary

ROWS = [["width", "chain", "label"], [1.234, "0012", "NA"], [2, 246, None]]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_sheet_with_a_title_an_offset_and_blank_rows(tmp_path):
    rows = [["Survey"], [], *([None, *row] for row in ROWS), [], [None, "oops", "1", "x"]]
    table = read_table(workbook(tmp_path / "a.xlsx", data=rows))
    assert table.names == ("width", "chain", "label")
    assert table.strings("chain") == ["0012", "246", "1"]
    assert table.take([0, 1]).numbers("width").tolist() == [1.234, 2]
    with pytest.raises(RecogError, match=r'a\.xlsx:7: column "width", row 2: "oops"'):
        table.numbers("width")


def test_the_sheet_is_chosen_aloud(tmp_path, caplog):
    other = [["x", "y"], [1, 2]]
    path = workbook(tmp_path / "a.xlsx", notes=[["Read me"]], data=ROWS, other=other)
    assert read_table(path).names == ("width", "chain", "label")
    assert 'reading the sheet "data", not "notes", "other"' in caplog.text
    assert (
        read_table(path, expect=["Y"]).names == read_table(path, sheet="other").names == ("x", "y")
    )
    with pytest.raises(RecogError, match='Did you mean "other"'):
        read_table(path, sheet="othr")


def test_a_workbook_is_judged_by_its_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr(binary, "MAX_WORKBOOK_BYTES", 1000)
    with pytest.raises(LimitError):
        read_table(workbook(tmp_path / "a.xlsx", data=ROWS))


def test_parquet_keeps_its_types(tmp_path):
    frame = pd.DataFrame(
        {
            "x": [1.5, None],
            "n": pd.array([8, None], "Int64"),
            "chain": ["0012", None],
            "kind": pd.Categorical(["a", "b"]),
            "flag": [True, False],
            "tokens": [["a", "b"], []],
        },
        index=[7, 3],
    )
    frame.to_parquet(tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet")
    assert table.names == tuple(frame.columns)
    assert_array_equal(
        table.select(["x", "n", "flag"]).matrix(), [[1.5, 8, 1], [np.nan, np.nan, 0]]
    )
    assert [table.strings(name) for name in ("n", "chain", "kind")] == [
        ["8", ""],
        ["0012", ""],
        ["a", "b"],
    ]
    assert table["tokens"] == [["a", "b"], []]


def test_parquet_comes_in_pieces_and_may_be_gzipped(tmp_path):
    data = pd.DataFrame({"x": np.arange(70_000)}).to_parquet()
    (tmp_path / "a.parquet.gz").write_bytes(gzip.compress(data, 1))
    parts = [table.numbers("x") for table in stream_table(tmp_path / "a.parquet.gz")]
    assert len(parts) > 1
    assert_array_equal(np.concatenate(parts), np.arange(70_000))


def test_parquet_that_is_cut_short(tmp_path):
    (tmp_path / "a.parquet").write_bytes(pd.DataFrame({"x": [1]}).to_parquet()[:-20])
    with pytest.raises(RecogError, match="cannot be read as Parquet"):
        read_table(tmp_path / "a.parquet")
