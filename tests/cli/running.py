"""Running commands in the current folder."""

import csv
import io
from pathlib import Path

import pytest
from click.testing import CliRunner

from recog.cli.main import main

RULES = "if length < 3 then short\nif length > 4 and width < 9 then long\n"
GRAMMAR = 'start: ups | downs\nups: "0"+ "1"*\ndowns: "2"+\n'
ROWS = "name,length,width,kind\na,1.5,1,short\nb,3.5,2,long\n=c,5,3,long\n"
RECOGNIZER = '[members.rules]\nfile = "size.rules"\n\n[members.learned]\nkind = "gaussian_bayes"\n'


def write(**files):
    """Write each keyword's text to the file of that name, with a dot for the last underscore."""
    for name, text in files.items():
        Path(".".join(name.rsplit("_", 1))).write_text(text, encoding="utf-8")


def run(command, stdin=None):
    result = CliRunner().invoke(main, command.split(), stdin, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


def refusal(command):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code != 0
    return result.stderr


def column(result, name="predicted"):
    return [row[name] for row in csv.DictReader(io.StringIO(result.stdout))]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(size_rules=RULES, size_toml=RECOGNIZER, rows_csv=ROWS, slopes_lark=GRAMMAR)
