"""The wheel, built from the sdist, works outside the checkout."""

import subprocess
import sys
import zipfile
from pathlib import Path

from sklearn.datasets import load_iris

ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_the_library_and_classifies(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    installed = tmp_path / "installed"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(installed)
    sources = {p.relative_to(ROOT) for p in ROOT.glob("recog/**/*.*") if p.suffix != ".pyc"}
    assert [source for source in sources if not (installed / source).exists()] == []
    load_iris(as_frame=True).data[:1].to_csv(tmp_path / "iris.csv", index=False)
    program = (
        "import recog; print(recog.bundled()['recog:iris.rules']);"
        "from recog.cli.main import main; main(['classify', 'recog:iris.rules', '../iris.csv'])"
    )
    output = subprocess.check_output([sys.executable, "-c", program], cwd=installed, text=True)
    assert output.startswith(str(installed))
    assert "0,setosa" in output
