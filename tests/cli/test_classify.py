from pathlib import Path

import numpy as np
import pytest

import recog
from recog.files.tables import text
from tests.cli.running import column, refusal, run, write
from tests.cli.running import folder as folder


def test_the_result_has_a_row_for_each_row():
    assert run("classify size.rules rows.csv --keep NAME").stdout == (
        "row,predicted,confidence,cause,name\n0,short,1,,a\n"
        "1,reject,0,no evidence,b\n2,long,1,,'=c\n"
    )


def test_probabilities():
    assert column(run("classify size.rules rows.csv --probabilities"), "p(long)") == [
        "0",
        "0.5",
        "1",
    ]


def test_a_header_alone_gives_a_header_alone():
    write(rows_csv="length,width\n")
    assert run("classify size.rules rows.csv").stdout == "row,predicted,confidence,cause\n"


def test_a_kept_column_hides_none_of_the_result():
    write(rows_csv="row,length,width\n7,1,1\n")
    result = run("classify size.rules rows.csv --keep row --keep length")
    assert [column(result, name) for name in ("row", "row_", "length")] == [["0"], ["7"], ["1"]]


@pytest.mark.parametrize("option", ["", "--n-jobs 2"])
def test_pieces_are_numbered_through(monkeypatch, option):
    monkeypatch.setattr(text, "BLOCK_BYTES", 100)
    write(rows_csv="length,width\n" + "1,1\n5,1\n" * 200)
    result = run(f"classify size.rules rows.csv {option}")
    assert column(result, "row") == list(map(str, range(400)))
    assert column(result) == ["short", "long"] * 200


@pytest.mark.parametrize("cell", ["inf", "x"])
def test_a_late_mistake_names_its_row_and_leaves_no_file(monkeypatch, cell):
    monkeypatch.setattr(text, "BLOCK_BYTES", 100)
    recog.FuzzyCMeans(2).fit({"x": [1, 2, 9]}).save("a.recog")
    write(rows_csv="x,y\n" + "1,1\n" * 300 + f"{cell},1\n")
    assert "row 300:" in refusal("classify a.recog rows.csv --out out.csv")
    assert "row 300:" in refusal("explain a.recog rows.csv --row 300")
    assert not list(Path().glob("*out.csv"))


@pytest.mark.parametrize("name", ["rows.csv", "size.toml", "size.rules"])
def test_an_input_is_never_overwritten(name):
    before = Path(name).read_bytes()
    assert "it is an input" in refusal(f"classify size.toml rows.csv --out ./{name}")
    assert Path(name).read_bytes() == before


def test_a_file_without_a_header_binds_by_order():
    assert column(run("classify size.rules -", "1,20\n5,2\n")) == ["short", "long"]
    write(rows_csv="1,20,0\n5,2,0\n")
    assert "has no header" in refusal("classify size.rules rows.csv")
    assert column(run("classify size.rules rows.csv --keep x2")) == ["short", "long"]


@pytest.mark.parametrize(
    "content",
    [
        "001\n22\n",
        "id,size,code,label\na,0.5,001,x\nb,1,22,y\n",
        "a,chain\nx,001\ny,22\n",
        "a,b\nups,001\ndowns,22\n",
    ],
)
def test_a_grammar_finds_its_column(content):
    assert column(run("classify slopes.lark -", content)) == ["ups", "downs"]


def test_keeping_the_strings_does_not_hide_them():
    result = run("classify slopes.lark - --keep code", "id,code\n22,001\n0,22\n")
    assert column(result) == ["ups", "downs"]


def test_a_grammar_reads_fasta():
    write(reads_fasta=">a\n00\n1\n>b\n22\n")
    assert column(run("classify slopes.lark reads.fasta --keep id")) == ["ups", "downs"]


def test_a_grammar_does_not_guess_between_columns():
    write(rows_csv="left,right\n001,22\n")
    assert "--column" in refusal("classify slopes.lark rows.csv")
    assert column(run("classify slopes.lark rows.csv --column right")) == ["downs"]


@pytest.mark.parametrize("option", ["--max-edits 1", "--set max_edits=1"])
def test_options_reach_the_loaded_file(option):
    assert column(run("classify slopes.lark -", "2232\n")) == ["reject"]
    assert column(run(f"classify slopes.lark - {option}", "2232\n")) == ["downs"]


@pytest.mark.parametrize("option", ["--max-edits 1", "--set a.max_edits=1"])
def test_options_reach_the_parts_of_a_recognizer(option):
    write(a_toml='[members.a]\nfile = "slopes.lark"\ncolumns = ["code"]\n')
    assert column(run(f"classify a.toml - {option}", "2232\n")) == ["downs"]
    assert 'Did you mean "max_edits"' in refusal("classify a.toml rows.csv --set max_edit=1")


def test_unfitted_learners_are_refused():
    write(a_toml='[members.a]\nkind = "linear"\n')
    assert "recog fit" in refusal("classify a.toml rows.csv")


def test_a_signal_is_segmented():
    signal = np.zeros(600)
    signal[[100, 200, 260, 400, 500]] = [1, 1, 2, 1, 1]
    labels = np.where(signal > 1, "big", "usual")
    recog.write_table("signal.csv", {"time": np.arange(600) / 100, "mv": signal, "label": labels})
    write(
        a_rules="if size > 1.5 then big\notherwise usual",
        a_toml='[segment]\nkind = "events"\nduration = 5\n[members.a]\nfile = "a.rules"\n'
        '[members.b]\nkind = "linear"\ncolumns = ["wave"]',
    )
    result = run("classify a.toml signal.csv")
    assert column(result, "sample") == ["100", "200", "260", "400", "500"]
    assert column(result) == ["usual", "usual", "big", "usual", "usual"]
    assert "5 rows, 5 of them labelled" in run("fit a.toml signal.csv --out a.recog").stderr
    assert column(run("classify a.toml signal.csv --keep label"), "label") == column(result)


def test_a_segmenter_gets_the_columns_that_it_names():
    write(
        rows_csv="id,time,level,label\na,0,1,low\na,1,2,low\nb,0,8,high\nb,1,9,high\n",
        a_toml='[segment]\nkind = "traces"\nby = "id"\n'
        '[features.level]\nkind = "statistics"\nfrom = "wave"\n'
        '[members.a]\nkind = "nearest_mean"\ncolumns = ["mean"]',
    )
    run("fit a.toml rows.csv --out a.recog")
    result = run("classify a.recog -", "id,level\nq,9\nq,7\nr,1\nr,1\n")
    assert (column(result, "id"), column(result)) == (["q", "r"], ["high", "low"])


@pytest.fixture
def pictures():
    image = pytest.importorskip("PIL.Image")
    squares = {
        name: np.pad(np.full((n, n), 255, np.uint8), 30 - n // 2)
        for name, n in (("big", 30), ("small", 10))
    }
    for name, pixels in squares.items():
        Path("set", name).mkdir(parents=True)
        image.fromarray(pixels).save(f"set/{name}/1.png")
    image.fromarray(np.hstack(list(squares.values()))).save("scene.png")
    write(
        a_rules="if area > 400 then big\notherwise small",
        a_toml='[segment]\nkind = "scene_objects"\n[members.a]\nfile = "a.rules"\n'
        '[features.shape]\nkind = "shape_features"\nfrom = "image"\ninvariance = []',
    )


@pytest.mark.usefixtures("pictures")
def test_a_folder_of_images_and_a_table_of_their_paths(monkeypatch):
    monkeypatch.setattr("recog.cli.source._IMAGES_AT_ONCE", 1)
    result = run("classify a.toml set")
    assert (column(result), column(result, "file")) == (
        ["big", "small"],
        ["big/1.png", "small/1.png"],
    )
    Path("set/list.csv").write_text("image\nsmall\\1.png\nset/big/1.png\n")
    assert column(run("classify a.toml set/list.csv")) == ["small", "big"]
    assert '2 of them labelled with "big", "small"' in run("fit a.toml set --out a.recog").stderr


@pytest.mark.usefixtures("pictures")
def test_each_scene_in_a_folder_is_segmented():
    Path("scene.png").rename("set/scene.png")
    assert column(run("classify a.toml set"), "file").count("scene.png") == 2


@pytest.mark.usefixtures("pictures")
def test_a_scene_is_tagged():
    pytest.importorskip("matplotlib")
    assert column(run("classify a.toml scene.png --out tagged.png")) == ["big", "small"]
    assert Path("tagged.png").read_bytes().startswith(b"\x89PNG")


def test_a_threshold_of_confidence():
    write(a_rules="if length < 3 then short with 0.5\nif length > 3 then long")
    result = run("classify a.rules rows.csv --min-confidence 0.6")
    assert column(result) == ["reject", "long", "long"]


def test_a_doubtful_header_is_announced(caplog):
    write(rows_csv="ab\ncd\n")
    assert column(run("classify slopes.lark rows.csv"), "row") == ["0"]
    assert 'taking "ab" for the header' in caplog.text
