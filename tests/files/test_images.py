from pathlib import Path

import pytest

from recog import RecogError, read_image_folder


def folder_of(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def test_subfolders_are_labels_and_other_files_are_passed_over(tmp_path):
    images = ["007/2.png", "007/10.PNG", "écrou/old/a.jpg", "loose.tif"]
    others = ["007/._2.png", ".cache/a.png", "__MACOSX/007/2.png", "007/Thumbs.db", "notes.txt"]
    table = read_image_folder(folder_of(tmp_path, *images, *others))
    found = dict(zip(table.strings("file"), table.strings("label"), strict=True))
    assert found == dict(zip(images, ["007", "007", "écrou", ""], strict=True))
    assert list(found)[:2] == images[:2]
    assert all(Path(path).is_file() for path in table.strings("image"))


def test_a_flat_folder_or_a_file_has_no_labels(tmp_path):
    folder_of(tmp_path, "a.png")
    for path in (tmp_path, tmp_path / "a.png"):
        table = read_image_folder(path)
        assert table.names == ("image", "file") and table.strings("file") == ["a.png"]


def test_links_are_followed_but_not_in_circles(tmp_path):
    folder_of(tmp_path, "store/a.png", "set/b/b.png")
    (tmp_path / "set/a").symlink_to(tmp_path / "store")
    (tmp_path / "set/b/back").symlink_to(tmp_path / "set")
    assert read_image_folder(tmp_path / "set").strings("file") == ["a/a.png", "b/b.png"]


def test_a_folder_without_images(tmp_path):
    with pytest.raises(RecogError, match="holds no images"):
        read_image_folder(folder_of(tmp_path, "a.csv"))
