import json

from tests.cli.running import folder as folder
from tests.cli.running import refusal, run


def test_a_row_is_numbered_as_classify_numbers_it():
    shown = run("explain size.rules rows.csv --row 2").stdout
    assert shown.startswith("row 2: long")
    assert "size.rules:2" in shown


def test_json_for_every_row():
    lines = run("explain size.rules rows.csv --json").stdout.splitlines()
    assert [(row["row"], row["text"]) for row in map(json.loads, lines)] == [
        (0, "short"),
        (1, "rejected: no evidence"),
        (2, "long"),
    ]


def test_a_row_past_the_end():
    assert "its rows are 0 to 2" in refusal("explain size.rules rows.csv --row 3")
