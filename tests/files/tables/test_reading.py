import csv
import gzip
import io
import random
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from recog import LimitError, RecogError, read_table, stream_table
from recog.files.tables import delimited, json_records, pieces, text

CLEAN = """length,width,chain,name,species
5.1,3.5,0012,Größe Süd,NA
4.9,3.0,00224466,Müller,None
7.0,3.25,1357,Old quarry,007
"""
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


def contents(table):
    return {name: table.strings(name) for name in table.names}


SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "cp1252": CLEAN.encode("cp1252"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "semicolons and decimal commas": GERMAN,
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "quoted decimal commas": '"' + GERMAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "bars": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "spaces before quotes": CLEAN.replace(",Müller", ', "Müller"'),
    "no-break space": CLEAN.replace("Old ", "Old\u00a0"),
    "title": "Field survey, May\n\n" + CLEAN,
    "padded title": "Messreihe 3;;;;\n;;;;\n" + GERMAN,
    "details above": "Date,2020\nSite,7\n" + CLEAN,
    "comments": "# one, two, three, four, five\n# made by hand\n" + CLEAN,
    "commented header": "# " + CLEAN,
    "group names": "Size,,Shape,Place,Class\n" + CLEAN,
    "sep line": "sep=;\n" + GERMAN,
    "blank rows": CLEAN.replace("NA\n", "NA\n\n,,,,\n   \n") + ",,,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "offset": ",,,,,\n" + "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "header in capitals": HEADER.upper().replace(",", " , ") + "\n" + BODY,
    "totals": "id," + CLEAN.replace("\n", "\na,").removesuffix("a,") + "Total,17,9.75,,,\n",
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("name", ["data.csv", "DATA.TXT", "data"])
@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_clean_table(read, form, name):
    table = read(SAVED[form], name)
    assert table.select(["length", "width"]).matrix().tolist() == [[5.1, 3.5], [4.9, 3], [7, 3.25]]
    assert table.strings("chain") == ["0012", "00224466", "1357"]
    assert table.strings("name") == ["Größe Süd", "Müller", "Old quarry"]
    assert table.strings("species") == ["NA", "None", "007"]


@pytest.mark.parametrize("start", ["BMI", "ID3", "MZ", "RIFF", "a+b-c", "~{x~}", "PAR1"])
def test_a_header_that_starts_like_a_binary_file_is_text(read, start):
    assert read(f"{start},age\n21.5,30\n22,31\n").names == (start, "age")


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("Größe Süd", "cp1252"),
        ("Größe Süd", "utf-8"),
        ("Größe Süd", "utf-16"),
        ("Северный луг", "cp1251"),
        ("北の草原と川のほとり", "cp932"),
    ],
)
@pytest.mark.parametrize("block", [1001, 2**22])
def test_the_first_accent_may_come_late(read, monkeypatch, word, encoding, block):
    monkeypatch.setattr(text, "BLOCK_BYTES", block)
    table = read(("x,name\n" + "1.5,plain\n" * 30_000 + f"2,{word}\n").encode(encoding))
    assert (len(table), table.strings("name")[-1]) == (30_001, word)


def test_a_change_of_encoding_is_reported(read, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 100)
    with pytest.raises(RecogError, match="not utf-8 text throughout"):
        read(CLEAN.encode() + BODY.encode() * 5 + BODY.encode("cp1252"))


def test_options_win_over_what_is_found(read):
    table = read(
        "a:b\n1.234:Łódź\n".encode("cp1250"), separator=":", decimal=",", encoding="cp1250"
    )
    assert (table.numbers("a").tolist(), table.strings("b")) == ([1234], ["Łódź"])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", " 2 ", "", "NA", "n/a"], [1, 2, np.nan, np.nan, np.nan]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1.234", "2.000"], [1.234, 2]),
        (["1.234,5", "1 234,5", "1.234.567"], [1234.5, 1234.5, 1234567]),
        (["1,234.5", "1'234.5", "+.5"], [1234.5, 1234.5, 0.5]),
        (["−1,5", "５,１", "1,5E-3", "-inf"], [-1.5, 5.1, 0.0015, -np.inf]),
    ],
)
def test_numbers_as_people_write_them(read, cells, expected):
    table = read("id\tx\n" + "".join(f"a\t{cell}\n" for cell in cells))
    assert_array_equal(table.numbers("x"), expected)


@pytest.mark.parametrize("cells", [["1,234", "2,500"], ["1.234", "0,5"], ["1,234", "0.5"]])
def test_an_ambiguous_number_is_not_guessed(read, cells):
    table = read("id;x\n" + "".join(f"a;{cell}\n" for cell in cells))
    with pytest.raises(RecogError, match=r"data.csv:2: .* may mean .* --decimal"):
        table.numbers("x")


@pytest.mark.parametrize("cell", ["abc", "5 cm", "1_000", "0x10", "10²", "1.2.3", "12%", "#DIV/0!"])
def test_a_cell_that_is_no_number_names_its_place(read, cell):
    table = read(f'Title\n\nx,note\n1,"two\nlines"\n\n2,a\n3,a\n{cell},b\n')
    with pytest.raises(RecogError, match=r'data.csv:9: column "x", row 3: ".*" is not a number'):
        table.take([3, 0]).numbers("x")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", r":3: the table has 3 columns, but this row has 2"),
        ("a,b\n1,2\n3,4,5\n6,7\n", r":3: the table has 2 columns, but this row has 3"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", r":2: the table has 2 columns, but this row has 4"),
        ('a,b\n1,x\n2,"y\n3,z\n', r":3: a quote"),
        ('a,b\n1,"x\n2,y\n3,"z"\n', r":2: a quote"),
        ("ACGT,1\nGGTT,0\nTTAA,1\n", "--header or --no-header"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "Save it as .xlsx"),
        (b"\x89PNG\r\n\x1a\n" + bytes(100), "not a text file"),
        (b"PK\x03\x04" + bytes(100), "cannot be read as an .xlsx"),
    ],
)
def test_a_broken_file_gets_its_cause(read, content, message):
    with pytest.raises(RecogError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "5.1,3,a\n4.9,2,a\n", {"x0": ["5.1", "4.9"], "x1": ["3", "2"], "x2": ["a", "a"]}),
        ("a.csv", "GT,EI\nAG,IE\nTT,EI\n", {"x0": ["GT", "AG", "TT"], "x1": ["EI", "IE", "EI"]}),
        ("a.csv", "name\nanna\nemmy\n", {"name": ["anna", "emmy"]}),
        ("a.csv", "chain\n0 1 2\n3 4 5\n", {"chain": ["0 1 2", "3 4 5"]}),
        ("a.txt", "mv\n0,5\n-1\n", {"mv": ["0,5", "-1"]}),
        ("a.csv", "1,2\n", {"x0": ["1"], "x1": ["2"]}),
        (
            "a.csv",
            "1,,\n2,3,4\n5,6,7\n",
            {"x0": list("125"), "x1": ["", "3", "6"], "x2": ["", "4", "7"]},
        ),
        ("a.csv", "0,1\n5.5,3\n4,2\n", {"0": ["5.5", "4"], "1": ["3", "2"]}),
        ("a.csv", "a,b\n", {"a": [], "b": []}),
        ("a.csv", "a,b\n1,\n2,\n3,x\n", {"a": ["1", "2", "3"], "b": ["", "", "x"]}),
        ("a.csv", "id,label\nx,\ny,\n", {"id": ["x", "y"], "label": ["", ""]}),
        ("a.csv", ",a\n0,5\n1,6\n", {"(column 1)": ["0", "1"], "a": ["5", "6"]}),
        ("a.csv", "#,a\n0,5\n1,6\n", {"#": ["0", "1"], "a": ["5", "6"]}),
        ("a.csv", "#id,a\nx,p\ny,q\n", {"id": ["x", "y"], "a": ["p", "q"]}),
        ("a.csv", "c,n\n#f00,1\n#0f0,2\n", {"c": ["#f00", "#0f0"], "n": ["1", "2"]}),
        ("a.csv", "a,a\n1,2\n", {"a (column 1)": ["1"], "a (column 2)": ["2"]}),
        ("a.csv", "a,b\nx;y,1\nz;w,2\n", {"a": ["x;y", "z;w"], "b": ["1", "2"]}),
        ("a.csv", "mv\n0,5\n-1,25\n", {"mv": ["0,5", "-1,25"]}),
        ("a.csv", 'mv\n1\n""\n\n2\n', {"mv": ["1", "", "2"]}),
        ("a.csv", "Survey\n\nmv\n1.5\n2\n", {"mv": ["1.5", "2"]}),
        ("a.csv", "dna\nACGT\nGGTA\n", {"dna": ["ACGT", "GGTA"]}),
        ("a.csv", "ACGT\nGGTAC\n", {"x0": ["ACGT", "GGTAC"]}),
        ("a.csv", "ACGT\n", {"x0": ["ACGT"]}),
        ("a.csv", "text\nthe dog\na cat\n", {"text": ["the dog", "a cat"]}),
        ("a.txt", "abba\r\n\r\n0012 \r\n", {"x0": ["abba", "0012"]}),
        ("a.txt", "f(a,b)\ng(c,d)\n", {"x0": ["f(a,b)", "g(c,d)"]}),
        ("a.txt", "a,b\nc,d\n", {"a": ["c"], "b": ["d"]}),
        ("a.txt", "the dog barks\na cat sits\n", {"x0": ["the dog barks", "a cat sits"]}),
        ("a.txt", "1 + 2\n3 * 4\n", {"x0": ["1 + 2", "3 * 4"]}),
        ("a.txt", "mv\n0.5\n1\n", {"mv": ["0.5", "1"]}),
        ("a.txt", "  1.5  2\n 10.5  3 \n", {"x0": ["1.5", "10.5"], "x1": ["2", "3"]}),
        ("a.dat", "# a b\n1.5 2\n2.5 3\n", {"a": ["1.5", "2.5"], "b": ["2", "3"]}),
    ],
)
def test_headers_and_plain_lines(read, name, content, expected):
    table = read(content, name)
    assert contents(table) == expected
    assert table.named == ("x0" not in expected)


def test_an_expected_name_marks_a_header_among_lines(read):
    assert contents(read("DNA\nACGT\n", "a.txt", expect=["dna"])) == {"DNA": ["ACGT"]}
    assert contents(read("form\na|b\nc|d\n", expect=["form"])) == {"form": ["a|b", "c|d"]}
    assert contents(read("a,b\nx,label\n", expect=["label"])) == {"a": ["x"], "b": ["label"]}


@pytest.mark.parametrize("name", ["reads.fasta", "reads"])
@pytest.mark.parametrize("block", [20, 2**22])
def test_fasta(read, monkeypatch, name, block):
    monkeypatch.setattr(text, "BLOCK_BYTES", block)
    table = read("\n>one first, read\r\nACGT \r\nac gt\r\n\n>two\n;note\n>three\tx>y\nTT", name)
    assert contents(table) == {
        "id": ["one", "two", "three"],
        "description": ["first, read", "", "x>y"],
        "sequence": ["ACGTacgt", "", "TT"],
    }


def test_fasta_without_a_title_is_refused(read):
    with pytest.raises(RecogError, match='must start with ">"'):
        read("ACGT\n>two\nGG\n", "a.fa")


@pytest.mark.parametrize(
    "content",
    [
        '{"x": 1.50, "c": "0012"}\n\n{"c": null, "x": 2, "t": ["a", "b"], "ok": true}\n',
        '[\n{"x": 1.50, "c": "0012"},\n{"c": null, "x": 2, "t": ["a", "b"], "ok": true}]',
    ],
)
def test_json(read, content):
    table = read(content, "rows")
    assert table.numbers("x").tolist() == [1.5, 2]
    assert (table.strings("c"), table.strings("ok")) == (["0012", ""], ["", "true"])
    assert table["t"][1] == ["a", "b"]


def test_broken_json_names_its_line(read):
    with pytest.raises(RecogError, match=r"a\.jsonl:3: this is not JSON"):
        read('{"x": 1}\n\n{"x": }\n', "a.jsonl")
    with pytest.raises(LimitError, match="nested"):
        read('{"x": ' + "[" * 100_000, "a.jsonl")


def test_standard_input(monkeypatch):
    data = io.BytesIO(gzip.compress(GERMAN.encode("cp1252")))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(data))
    assert read_table("-").numbers("width").tolist() == [3.5, 3, 3.25]


@pytest.mark.parametrize(
    ("module", "limit", "name", "content"),
    [
        (text, "MAX_STRING_LENGTH", "a.txt", "a" * 900),
        (text, "MAX_STRING_LENGTH", "a.fa", ">a\n" + "ACGT\n" * 200),
        (delimited, "MAX_ROW_LENGTH", "a.csv", "a,b\n1," + "x" * 900),
        (pieces, "MAX_COLUMNS", "a.csv", "a," * 900),
        (json_records, "MAX_JSON_ARRAY_LENGTH", "a.json", "[" + '{"a": 1},\n' * 90 + "{}]"),
    ],
    ids=["line", "sequence", "row", "columns", "array"],
)
def test_limits(read, monkeypatch, module, limit, name, content):
    monkeypatch.setattr(text, "BLOCK_BYTES", 50 if module is text else 5000)
    monkeypatch.setattr(module, limit, 100)
    with pytest.raises(LimitError, match="limit"):
        read(content, name)


@pytest.mark.parametrize("seed", range(30))
def test_pieces_hold_what_the_csv_module_wrote(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(text, "BLOCK_BYTES", rng.choice([200, 500, 5000]))
    odd = ["a,b", "a;b", 'say "x"', "two\nlines", "", "é", "a\tb"]
    rows = [
        [str(row), *(rng.choice(odd if rng.random() < 0.1 else "xyz") for _ in range(2))]
        for row in range(300)
    ]
    with (tmp_path / "a.csv").open("w", newline="", encoding="utf-8") as file:
        quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
        writer = csv.writer(file, delimiter=rng.choice(",;\t"), quoting=quoting)
        writer.writerows([["n", "p", "q"], *rows])
    tables = stream_table(tmp_path / "a.csv")
    assert [list(row) for t in tables for row in zip(*contents(t).values(), strict=True)] == rows


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.fasta", "a.jsonl"])
def test_any_bytes_give_a_table_or_a_recog_error(read, name):
    rng = random.Random(name)
    starts = [
        CLEAN,
        GERMAN,
        ">a b\nACGT\n>c\nGG\n",
        '{"a": 1, "b": [2]}\n{"a": "x"}\n',
        "1 2\n",
        "",
    ]
    bits = [*(bytes([b]) for b in b',;\t "\n\r#>{}[]:1.a\0\x1f\xff'), b"\\ud800", b"sep=", b"null"]
    outcomes = set()
    for _ in range(400):
        data = bytearray(rng.choice(starts).encode())
        for _ in range(rng.randrange(8)):
            at = rng.randrange(len(data) + 1)
            data[at : at + rng.choice([0, 1, 20])] = rng.choice(bits)
        try:
            table = read(bytes(data), name)
            assert all(len(cells) == len(table) for cells in contents(table).values())
            outcomes.add("table")
            table.matrix()
        except RecogError:
            outcomes.add("error")
    assert outcomes == {"table", "error"}
