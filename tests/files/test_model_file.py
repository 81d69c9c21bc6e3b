import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import recog
from recog import RecogError
from recog.files import model_file
from tests.dispatch.blobs import blobs, hybrid, rules

X, y = blobs()
MODEL = recog.Rejector(hybrid(), false_reject_rate=0.05).fit(X, y)


@pytest.fixture
def saved(tmp_path):
    MODEL.save(tmp_path / "model.recog")
    return tmp_path / "model.recog"


def rewrite(path, change, sign=True):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    entries["model.json"] = change(entries["model.json"].decode()).encode()
    if sign:
        del entries["sha256"]
        entries["sha256"] = model_file.digest(entries)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in entries.items():
            archive.writestr(name, data)


def test_a_new_process_gives_the_same_answers_without_scikit_learn(saved):
    np.savez(saved.with_name("rows.npz"), **X)
    program = (
        "import json, sys, numpy, recog;"
        "answers = recog.load('model.recog').predict_proba(dict(numpy.load('rows.npz')));"
        "print(json.dumps([answers.tolist(), 'sklearn' in sys.modules]))"
    )
    output = subprocess.check_output([sys.executable, "-c", program], cwd=saved.parent)
    assert json.loads(output) == [MODEL.predict_proba(X).tolist(), False]


def test_authored_text_is_stored_once_and_readably(saved):
    with zipfile.ZipFile(saved) as archive:
        (name,) = [name for name in archive.namelist() if name.endswith("hint.rules")]
        assert archive.read(name).decode() == rules().text


def test_truncated_foreign_and_newer_files_get_a_clear_message(saved):
    whole = saved.read_bytes()
    rewrite(saved, lambda text: text.replace('"format":1', '"format":2'))
    with pytest.raises(RecogError, match="newer recog"):
        recog.load(saved)
    for data, message in ((whole[:-200], "damaged or incomplete"), (b"\x80\x04", "not a recog")):
        saved.write_bytes(data)
        with pytest.raises(RecogError, match=message):
            recog.load(saved)
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("model.json", "{}")
    with pytest.raises(RecogError, match="not a recog"):
        recog.load(saved)


@pytest.mark.parametrize(("old", "new"), [('"linear"', '"load"'), ('"coef_"', '"__class__"')])
def test_a_file_can_name_only_kinds_and_fitted_state(saved, old, new):
    rewrite(saved, lambda text: text.replace(old, new))
    with pytest.raises(RecogError):
        recog.load(saved)


def test_an_edited_file_is_refused(saved):
    rewrite(saved, lambda text: text.replace('"bias_"', '"other_"'), sign=False)
    with pytest.raises(RecogError, match="changed after it was saved"):
        recog.load(saved)


def test_any_damage_gives_a_recog_error_or_the_same_model(saved):
    random, whole = np.random.default_rng(0), saved.read_bytes()
    for place in random.integers(0, len(whole), 150):
        saved.write_bytes(whole[:place] + random.bytes(3) + whole[place + 3 :])
        try:
            loaded = recog.load(saved)
        except RecogError:
            continue
        np.testing.assert_equal(loaded.predict_proba(X), MODEL.predict_proba(X))


def test_a_failed_save_leaves_the_old_file_whole(saved, monkeypatch):
    before = saved.read_bytes()
    with pytest.raises(RecogError, match=r"members\.learned.*LogisticRegression"):
        hybrid(learner=LogisticRegression()).fit(X, y).save(saved)

    def full(*args, **options):
        raise OSError("No space left on device")

    monkeypatch.setattr(zipfile.ZipFile, "writestr", full)
    with pytest.raises(OSError, match="No space"):
        MODEL.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_the_unpacked_size_is_limited(saved, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(recog.LimitError, match="over the limit"):
        recog.load(saved)
