import pytest

from recog import LimitError, RecogError
from recog.core import disk

TEXT = "# Käfer – “groß”\nif größe is groß then Käfer\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_authored_text_reads_alike_however_it_was_saved(tmp_path, encoding, line_end):
    (tmp_path / "a.rules").write_bytes(TEXT.replace("\n", line_end).encode(encoding))
    assert disk.read_text(tmp_path / "a.rules") == TEXT


def test_an_authored_file_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "MAX_AUTHORED_BYTES", 10)
    (tmp_path / "a.rules").write_text("x" * 11)
    with pytest.raises(LimitError):
        disk.read_text(tmp_path / "a.rules")


def test_a_missing_file_is_offered_its_neighbour(tmp_path):
    (tmp_path / "iris.rules").touch()
    with pytest.raises(RecogError, match=r'Did you mean "iris\.rules"'):
        disk.read_text(tmp_path / "irsi.rules")


def test_an_input_is_protected_under_any_name(tmp_path):
    source = tmp_path / "a.rules"
    source.write_text("old")
    (tmp_path / "link").symlink_to(source)
    with disk.protecting_inputs():
        disk.read_text(source)
        with pytest.raises(RecogError, match="it is an input"):
            disk.write_text(tmp_path / "link", "new")
    assert source.read_text() == "old"
    disk.write_text(source, "new")
    assert source.read_text() == "new"


def test_an_input_that_is_read_while_writing_is_protected(tmp_path):
    source = tmp_path / "a.csv"
    source.write_text("old")
    with disk.protecting_inputs(), pytest.raises(RecogError), disk.replacing(source) as scratch:
        scratch.write_text(disk.read_text(source) + "er")
    assert source.read_text() == "old"
