import numpy as np
import pandas as pd
import polars as pl
import pytest

from recog import RecogError, Table

COLUMNS = {"Petal Length": [1.4, 4.7, None], "chain": ["0012", "", "246"]}


@pytest.mark.parametrize(
    "X",
    [
        COLUMNS,
        pd.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).to_dict("records"),
    ],
    ids=["dict", "pandas", "polars", "records"],
)
def test_every_container_reads_alike(X):
    table = Table.of(X)
    np.testing.assert_equal(table.numbers("petal_length"), [1.4, 4.7, np.nan])
    assert table.take([2, 0]).strings("CHAIN") == ["246", "0012"]
    assert table.take(np.array([False, True, True])).strings("chain") == ["", "246"]


def test_a_bare_array_binds_by_order_and_is_not_copied():
    X = np.arange(6.0).reshape(3, 2)
    table = Table.of(X).bind(["a", "b"])
    assert table.numbers("b").tolist() == [1, 3, 5]
    assert np.shares_memory(table.matrix(), X)
    with pytest.raises(RecogError, match=r"X has 2 features, but .* expecting 3"):
        Table.of(X).bind(["a", "b", "c"])


def test_all_missing_columns_are_reported_with_suggestions():
    with pytest.raises(RecogError, match=r'(?s)Did you mean "chain".*no column "other"'):
        Table.of(COLUMNS).bind(["chian", "other"])


def test_names_that_differ_by_case_alone_must_be_exact():
    table = Table.of({"ab": [1], "AB": [2]})
    assert table.numbers("AB").tolist() == [2]
    with pytest.raises(RecogError, match="could mean any"):
        table.numbers("Ab")


def test_a_bad_cell_names_its_column_and_row():
    with pytest.raises(RecogError, match='Column "x", row 1: "tall" is not a number'):
        Table.of({"x": ["1", "tall"]}).matrix()


def test_token_lists_come_back_as_rows_whether_or_not_they_are_equally_long():
    for rows in ([["a", "b"], ["c", "d"]], [["a"], ["c", "d"]]):
        assert [list(row) for row in Table.of(rows).cells()] == rows


def test_derived_columns_are_computed_late_and_only_for_the_rows_asked():
    seen = []

    def compute(source):
        seen.append(len(source))
        return Table.of({"double": 2 * source.numbers("x"), "half": source.numbers("x") / 2})

    table = Table.of({"x": np.arange(10.0)}).derive("made", ["double", "half"], compute)
    assert table.numbers("x").sum() == 45 and table.pending("half") and not seen
    assert table.take([1, 4]).numbers("double").tolist() == [2, 8]
    assert table.computed().take([3]).select(["made"]).matrix().tolist() == [[6, 1.5]]
    assert seen == [2, 10]


def test_matrix_agrees_with_reading_each_column():
    random = np.random.default_rng(0)
    table = Table.of({"a": random.random(5), "block": random.random((5, 4)), "b": list("12345")})
    for _ in range(30):
        names = random.permutation(table.names)[: random.integers(1, 7)].tolist()
        expected = np.column_stack([table.numbers(name) for name in names])
        np.testing.assert_equal(table.select(names).matrix(), expected)


def test_columns_of_different_lengths_are_refused():
    with pytest.raises(RecogError, match="differ in length"):
        Table.of({"a": [1, 2], "b": [1]})


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
def test_times_are_seconds_whatever_their_unit(unit):
    times = np.array(["1970-01-01T00:01", "NaT"], dtype=f"M8[{unit}]")
    np.testing.assert_equal(Table.of(pd.DataFrame({"at": times})).numbers("at"), [60, np.nan])
