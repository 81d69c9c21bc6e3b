import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.running import folder as folder
from tests.cli.running import refusal, run, write

RECOG = [sys.executable, "-m", "recog"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "recog", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_help_loads_nothing_heavy():
    assert imported_by("--help") & {"click", "numpy", "lark", "rich", "chardet"} == {"click"}


def test_classifying_with_a_saved_model_loads_nothing_heavy():
    run("fit size.toml rows.csv --out a.recog --group name")
    heavy = {"numpy", "pandas", "scipy", "sklearn", "networkx"}
    assert imported_by("classify", "a.recog", "rows.csv", "--keep", "name") & heavy == {"numpy"}


def test_a_closed_pipe_ends_quietly():
    write(rows_csv="length,width\n" + "1,1\n" * 200_000)
    with subprocess.Popen([*RECOG, "classify", "size.rules", "rows.csv"], **PIPES) as process:
        assert process.stdout.readline().startswith(b"row,")
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_ends_quietly_and_leaves_no_file():
    command = [*RECOG, "classify", "size.rules", "-", "--out", "out.csv"]

    def listen():  # A test run in the background inherits an ignored SIGINT.
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with subprocess.Popen(command, preexec_fn=listen, **PIPES) as process:
        process.stdin.write(b"length,width\n" + b"1,1\n" * 100_000)  # Returns once it is reading.
        process.send_signal(signal.SIGINT)
        assert process.communicate() == (b"", b"")
    assert process.returncode == 130
    assert not list(Path().glob("*out.csv"))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("clasify", "classify"),
        ("classify size.rules row.csv", 'Did you mean "rows.csv"'),
        ("classify size.rules rows.csv --set nonsense", "NAME=VALUE"),
        ("classify size.rules rows.csv --encoding nonsense", "not an encoding"),
        ("classify size.rules rows.csv --out a.xlsx", "written as .csv"),
        (f"classify size.rules {'x' * 300}", "too long"),
    ],
)
def test_a_mistake_is_a_short_message(command, message):
    assert message in refusal(command)


def test_a_file_on_standard_input_is_not_overwritten():
    with Path("rows.csv").open("rb") as rows:
        command = [*RECOG, "classify", "size.rules", "-", "--out", "rows.csv"]
        assert b"it is an input" in subprocess.run(command, stdin=rows, capture_output=True).stderr
    assert Path("rows.csv").read_text().startswith("name,")
