import csv

import pytest
from click.testing import CliRunner

import recog
from recog.cli.main import main


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, given=None):
    return CliRunner().invoke(main, arguments, input=given)


def test_infer_leaves_a_cell_empty_where_no_rule_fires():
    meals = "Meal;Food;Service\nlunch;0;0\ntea;;\ndinner;10;9,5\n"
    result = run("infer", "recog:tipping.rules", "-", "--keep", "meal", given=meals)
    rows = list(csv.DictReader(result.stdout.splitlines()))
    assert [row["Meal"] for row in rows] == ["lunch", "tea", "dinner"]
    assert [row["tip"] for row in rows] == ["5", "", "25"]


def test_the_previous_value_is_carried_through_a_long_stream(tmp_path):
    (tmp_path / "hold.rules").write_text(
        "output y (no_rule = previous): a = 7\nif x > 0 then y is a"
    )
    (tmp_path / "rows.csv").write_text("x,note\n1,first\n" + f"0,{'-' * 90}\n" * 200_000)
    assert run("infer", "hold.rules", "rows.csv", "-j", "2").stdout.endswith("\n200000,7\n")


def test_infer_needs_outputs():
    result = run("infer", "recog:age.rules", "-", given="age\n3\n")
    assert result.exit_code == 1
    assert "no numeric output" in result.stderr


def test_convert_goes_round_every_format_and_says_what_changed():
    first = run("convert", "recog:tipping.rules", "a.fis")
    assert "beyond its range" in first.stderr
    for step in (
        "a.fis b.fll",
        "b.fll c.fcl --dialect jfuzzylogic",
        "c.fcl d.rules",
        "d.rules e.recog",
    ):
        assert run("convert", *step.split()).exit_code == 0
    expected = recog.load("recog:tipping.rules").infer([[3, 7]])["tip"]
    assert recog.load("e.recog").infer([[3, 7]])["tip"] == pytest.approx(expected)


def test_convert_writes_nothing_when_it_refuses(tmp_path):
    (tmp_path / "a.rules").write_text('if colour == "red" then ripe')
    for target in ("a.fll", "a.txt", "a.rules"):
        assert run("convert", "a.rules", target).exit_code == 1
    assert [path.name for path in tmp_path.iterdir()] == ["a.rules"]
