import pytest

import recog
from tests.cli.running import column, refusal, run, write
from tests.cli.running import folder as folder


def examples(label="kind", extra=""):
    rows = [f"{n},{n % 4},{1 + n / 5},{n % 3},{'short' if n < 12 else 'long'}" for n in range(24)]
    write(rows_csv="\n".join([f"id,site,length,width,{label}", *rows, extra]))


def learned_columns():
    return recog.load("a.recog").model_.members_["learned"].feature_names_in_.tolist()


@pytest.mark.parametrize("options", ["", "--label KIND", "--unlabelled"])
def test_the_learner_sees_no_labels_groups_or_identifiers(options):
    examples()
    run(f"fit size.toml rows.csv --out a.recog --group site {options}")
    assert learned_columns() == ["length", "width"]
    assert column(run("classify a.recog -", "width,length\n1,1\n1,6\n")) == ["short", "long"]


def test_unlabelled_hides_the_labels():
    examples()
    assert "0 of them labelled" in run("fit size.toml rows.csv -o a.recog --unlabelled").stderr


def test_missing_labels_are_not_guessed():
    write(rows_csv="length,width,note\n1,1,x\n5,2,x\n6,2,x\n")
    assert "--unlabelled" in refusal("fit size.toml rows.csv --out a.recog")


def test_a_stray_spelling_of_a_known_class_is_that_class():
    examples(extra="24,0,6,1,Long.")
    run("fit size.toml rows.csv --out a.recog")
    assert recog.load("a.recog").classes_.tolist() == ["long", "short"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out a.csv", 'ends in ".recog"'),
        ("--out none/a.recog", "does not exist"),
        ("--out a.recog --label knd", 'Did you mean "kind"'),
        ("--out a.recog --label length", "cannot be the labels"),
    ],
)
def test_mistakes(options, message):
    assert message in refusal(f"fit size.toml rows.csv {options}")


def test_na_among_known_classes_is_no_class():
    examples(extra="24,0,6,1,NA")
    assert "24 of them labelled" in run("fit size.toml rows.csv --out a.recog").stderr
    examples(extra="24,0,6,1,NA\n25,0,6,1,EU")
    assert "26 of them labelled" in run("fit size.toml rows.csv --out a.recog").stderr
