import pytest

import recog
from tests.cli.running import column, refusal, run, write
from tests.cli.running import folder as folder


@pytest.mark.parametrize("kind", ["rules", "tree"])
def test_a_learned_file_classifies_and_ignores_the_index(kind):
    rows = [f"{n},{n * 7 % 10 + 20 * (n > 19)},{n},{'NA' if n < 20 else '007'}" for n in range(40)]
    write(rows_csv="\n".join([",length,stamp,kind", *rows]))
    assert "100.0%" in run(f"learn {kind} rows.csv --out a.{kind} --ignore stamp").stderr
    assert list(recog.load(f"a.{kind}").columns) == ["length"]
    assert column(run(f"classify a.{kind} -", "length\n2\n27\n")) == ["NA", "007"]


def test_a_grammar_with_labels():
    rows = [f"{'0' * n}1,up\n{'2' * n},down" for n in range(1, 9)]
    write(rows_csv="\n".join(["code,label", *rows]))
    write(a_lark=run("learn grammar rows.csv").stdout)
    assert column(run("classify a.lark -", "0001\n222\n")) == ["up", "down"]


def test_a_grammar_without_labels_is_named_after_its_file():
    run("learn grammar - --out runs.lark", "ab\naab\naaab\naaaab\n")
    assert recog.load("runs.lark").classes_.tolist() == ["runs"]


def test_tuning_keeps_the_rules():
    write(
        a_rules="# Mine\ninput x: low = below(1, 2)\nif x is low then a\nif x is not low then b\n"
    )
    write(rows_csv="x,label\n" + "".join(f"{n / 10},{'ab'[n > 30]}\n" for n in range(60)))
    tuned = run("learn rules rows.csv --tune a.rules").stdout
    assert tuned.startswith("# Mine")
    assert recog.RuleBase(tuned).predict({"x": [2.2]}).tolist() == ["a"]


def test_the_wrong_ending_is_refused_at_once():
    assert '".tree"' in refusal("learn tree rows.csv --out a.lark")


def test_keys_are_neither_learned_from_nor_taken_for_labels():
    rows = [f"{n},{n * 7 % 10 + 20 * (n > 19)},part-{n},{'ab'[n > 19]}" for n in range(40)]
    write(rows_csv="\n".join(["Serial No,length,name,kind", *rows]))
    assert '"Serial No", "name"' in run("learn tree rows.csv").stderr
    assert "no column of labels" in refusal("learn tree rows.csv --ignore kind")
