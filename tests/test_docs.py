"""The manual's code runs.

Each page runs from top to bottom in an empty folder: a block with `title="NAME"` is written to that
file, `python` blocks share one namespace, and `sh run` blocks go to the shell.
"""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import recog

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *ROOT.glob("examples/*/*.md")]
BLOCK = re.compile(r"^( *)```(.*?)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def blocks(page):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(heading, textwrap.dedent(body)) for _, heading, body in found]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def has_code(page):
    return "examples" not in page.parts and any(h in ("python", "sh run") for h, _ in blocks(page))


@pytest.mark.parametrize("page", list(filter(has_code, PAGES)), ids=name_of)
def test_the_code_on_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    namespace = {"__name__": "__main__"}
    for heading, body in blocks(page):
        if title := re.search(r'title="(.+)"', heading):
            Path(title[1]).write_text(body, encoding="utf-8")
        elif heading == "python":
            exec(compile(body, name_of(page), "exec"), namespace)  # noqa: S102
        elif heading == "sh run":
            done = subprocess.run(["bash", "-ec", body], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in recog.__all__ if not re.search(rf"`{name}\b", reference)] == []
