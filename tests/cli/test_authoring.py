"""The commands of the authoring loop: init, check, evaluate and draw."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from recog.cli.main import main
from tests.dispatch.blobs import blobs, rules


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = blobs(120)
    pd.DataFrame(X | {"label": y}).to_csv("blobs.csv", index=False)


def run(*arguments, status=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def accuracy(*arguments):
    return json.loads(run("evaluate", *arguments, "--json").stdout)["accuracy"]


def test_the_plain_starter_works_and_is_never_overwritten():
    run("init", "new")
    assert accuracy("new/recognizer.toml", "new/data.csv") > 0.9
    Path("new/knowledge.rules").write_text("mine")
    assert "already exists" in run("init", "new", status=1).stderr
    assert Path("new/knowledge.rules").read_text() == "mine"


def tables():
    random = np.random.default_rng(0)
    labels = ["a", "b"] * 30
    chains = [
        "".join(random.choice(list("01" if c == "a" else "23"), 5 + i % 7))
        for i, c in enumerate(labels)
    ]
    mixed = {
        'size "cm"': np.arange(60) % 2 + random.random(60),
        "colour": ["red", "red", "tan"] * 20,
    }
    return [pd.DataFrame(own | {"label": labels}) for own in (mixed, {"chain": chains})]


@pytest.mark.parametrize("table", tables(), ids=["mixed", "strings"])
def test_a_starter_is_drafted_from_data_with_or_without_labels(table):
    table.to_csv("labelled.csv", index=False)
    run("init", "one", "--from", "labelled.csv")
    assert accuracy("one/recognizer.toml", "labelled.csv") > 0.9
    table.assign(label="").to_csv("bare.csv", index=False)
    run("init", "two", "--from", "bare.csv")
    run("fit", "two/recognizer.toml", "bare.csv", "--unlabelled", "--out", "two.recog")
    assert len(run("classify", "two.recog", "bare.csv").stdout.splitlines()) == 61


def test_check_audits_and_strict_fails_on_a_warning():
    rules().save("good.rules")
    rules(swapped=True).save("bad.rules")
    assert "No problems found" in run("check", "good.rules", "blobs.csv", "--strict").stdout
    assert "look swapped" in run("check", "bad.rules", "blobs.csv", "--strict", status=1).stdout
    assert len(json.loads(run("check", "bad.rules", "blobs.csv", "--json").stdout)["clauses"]) == 3


def test_evaluate_scores_knowledge_as_it_is_and_writes_a_report():
    rules().save("good.rules")
    assert accuracy("good.rules", "blobs.csv") == rules().score(*blobs(120))
    assert "Confusion" in run("evaluate", "good.rules", "blobs.csv", "--report", "r.html").stdout
    assert "Calibration" in Path("r.html").read_text(encoding="utf-8")


def test_draw_a_recognizer_or_one_of_its_members():
    run("init", "new")
    run("draw", "new/recognizer.toml", "--out", "all.dot")
    assert "knowledge.rules" in Path("all.dot").read_text()
    run("draw", "new/recognizer.toml", "--member", "rules", "--out", "terms.png")
    assert Path("terms.png").read_bytes().startswith(b"\x89PNG")
    failed = run("draw", "new/recognizer.toml", "--member", "rule", "--out", "x.png", status=1)
    assert 'Did you mean "rules"' in failed.stderr
