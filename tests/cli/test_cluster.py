import pytest

from tests.cli.running import column, refusal, run, write
from tests.cli.running import folder as folder

ROWS = "id;name;size;kind\n1;a;9,1;big\n2;b;1,0;small\n3;c;8,9;\n4;d;1,2;\n"


def test_text_and_identifiers_are_left_out_with_a_note():
    write(rows_csv=ROWS)
    result = run("cluster rows.csv --keep name")
    assert column(result, "cluster") == ["1", "0", "1", "0"]
    assert column(result, "name") == list("abcd")
    assert float(column(result, "membership_1")[0]) > 0.99
    assert 'Not clustering by "id", "kind"' in result.stderr
    assert "0: 2 rows around size = 1.1" in result.stderr


def test_labels_name_the_clusters_of_a_saved_model():
    write(rows_csv=ROWS)
    result = run("cluster rows.csv --clusters 2 --label kind --save m.recog --set tol=1e-8")
    assert column(result) == ["big", "small", "big", "small"]
    assert column(run("classify m.recog -", "size\n7\n")) == ["big"]


def test_a_column_that_outweighs_the_others_is_named():
    write(rows_csv="grams,metres\n1000,1\n2000,1.1\n1100,5\n2100,5.1\n")
    assert '"grams" outweighs' in run("cluster rows.csv -k 2").stderr
    assert "outweighs" not in run("cluster rows.csv -k 2 --scale").stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--m 1", "m must be a number above 1"),
        ("-k 9", "9 clusters need"),
        ("--ignore size", "no column of measurements"),
        ("--label knid", 'Did you mean "kind"'),
        ("--save m.csv", ".recog"),
    ],
)
def test_mistakes(options, message):
    write(rows_csv=ROWS)
    assert message in refusal(f"cluster rows.csv {options}")
