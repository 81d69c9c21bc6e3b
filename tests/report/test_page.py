import base64
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

import recog

SCRIPT = "<script>document.title='ran'</script>"
QUOTE = 'a"b $x^$'
ESCAPED = QUOTE.replace('"', '\\"')
RULES = f'input "{ESCAPED}": low = below(0, 1)\nif "{ESCAPED}" is low then "{SCRIPT}"\n'
GRAPH = f'node start:\n if "{ESCAPED}" < 0.5 then "{SCRIPT}"\n if "{ESCAPED}" < 3 then "{ESCAPED}"'
VALUES = np.linspace(-2, 4, 60)
X, y = {QUOTE: VALUES}, np.where(VALUES < 0.2, SCRIPT, QUOTE)
MODEL = recog.Dispatcher({SCRIPT: recog.RuleBase(RULES), QUOTE: recog.DecisionGraph(GRAPH)})


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    curve = recog.learning_curve(MODEL, X, y, sizes=[0, None], folds=2)
    recog.write_report(path, MODEL, X, y, curve=curve, title=QUOTE)
    return path


def test_the_page_is_self_contained_and_its_pictures_are_well_formed(page):
    text = page.read_text(encoding="utf-8")
    addresses = re.findall(r'(?:src|href)="([^#"]+)"', text)
    assert len(addresses) == 6
    for address in addresses:
        picture = ElementTree.fromstring(base64.b64decode(address.partition(";base64,")[2]))
        assert not [element for element in picture.iter() if element.tag.endswith("script")]
    assert "<script" not in text
    assert all(heading in text for heading in ("Wrong, the most", "Rejected", "Right, from"))


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed.")
def test_in_a_browser_names_are_text_and_decisions_open(page, tmp_path):
    # The page forbids scripts, so a frame round it does the clicking.
    (tmp_path / "frame.html").write_text(
        f"""<iframe src="{page.as_uri()}" onload="
        const d = this.contentDocument, first = d.querySelector('details.case');
        const closed = first.offsetHeight;
        first.querySelector('summary').click();
        document.body.textContent = ['RESULT', d.scripts.length, first.offsetHeight > closed,
            [...d.images].every(image => image.naturalWidth > 0),
            d.body.innerText.includes('<script>'), d.title].join('|')"></iframe>""",
        encoding="utf-8",
    )
    command = [
        "chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
        "--disable-background-networking", "--disable-component-update", "--disable-sync",
        "--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom",
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
        (tmp_path / "frame.html").as_uri(),
    ]  # fmt: skip
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert f"RESULT|0|true|true|true|recog report: {QUOTE}" in dom


@pytest.mark.parametrize(
    "model", [MODEL, recog.Grammar(f'start: a\na: "<b>" a? //! class "{SCRIPT}"')], ids=type
)
def test_names_are_text_in_drawings(model, tmp_path):
    recog.draw(model, tmp_path / "model.svg")
    assert SCRIPT[:14] in "".join(ElementTree.parse(tmp_path / "model.svg").getroot().itertext())
