import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from recog import LimitError, RecogError, ThresholdImage, read_image
from tests.features.images.pictures import ARROW, polygon

GREY = polygon(ARROW)


def ink_on_nothing(colour):
    return Image.fromarray(np.dstack([np.full((*GREY.shape, 3), colour, np.uint8), GREY]))


def page_with_clear_corner():
    alpha = np.full_like(GREY, 255)
    alpha[:20, :20] = 0
    return Image.fromarray(np.dstack([(255 - GREY) & alpha, alpha]))


def palette(colours):
    picture = Image.fromarray(GREY // 255).convert("P")
    picture.putpalette(colours)
    return picture


def sideways():
    exif = Image.Exif()
    exif[0x0112] = 6
    return {"exif": exif}


@pytest.mark.parametrize(
    ("name", "picture", "options"),
    [
        ("plain.png", Image.fromarray(GREY), {}),
        ("dark on light.BMP", Image.fromarray(255 - GREY), {}),
        ("one-bit.png", Image.fromarray(GREY == 0), {}),
        ("16-bit.png", Image.fromarray(GREY * np.uint16(4) + np.uint16(300)), {}),
        ("16-bit.tif", Image.fromarray(GREY * np.uint16(257)), {}),
        ("16-bit.pgm", Image.fromarray(GREY * np.uint16(257)), {}),
        ("float.tif", Image.fromarray(GREY / np.float32(1e4)), {}),
        ("palette.gif", palette([250, 250, 200, 0, 0, 160]), {}),
        ("clear palette.png", palette([0, 0, 0, 0, 0, 0]), {"transparency": 0}),
        ("black ink.png", ink_on_nothing(0), {}),
        ("white ink.png", ink_on_nothing(255), {}),
        ("red ink.webp", ink_on_nothing((255, 0, 0)), {"lossless": True}),
        ("page.png", page_with_clear_corner(), {}),
        ("print.jpg", Image.fromarray(255 - GREY).convert("CMYK"), {"quality": 95}),
        ("phone.jpg", Image.fromarray(np.rot90(GREY)), {"quality": 95, **sideways()}),
    ],
)
def test_every_way_of_saving_gives_the_same_object(tmp_path, name, picture, options):
    picture.save(tmp_path / name, **options)
    with Image.open(tmp_path / name) as opened:
        masks = ThresholdImage().extract([tmp_path / name, str(tmp_path / name), opened])["image"]
    assert all((mask == (GREY > 0)).all() for mask in masks)


def test_units_and_colour_are_kept():
    deep = GREY * np.uint16(200)
    assert (read_image(Image.fromarray(deep)) == deep).all()
    assert read_image(np.dstack([GREY, GREY, 0 * GREY]), colour=True).shape == (*GREY.shape, 3)
    assert read_image(np.dstack([GREY] * 3), colour=True).shape == GREY.shape


@pytest.mark.parametrize("side", [9_000, 12_000, 100_000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side, recwarn):
    Image.new("L", (1, 1)).save(tmp_path / "huge.png")
    data = bytearray((tmp_path / "huge.png").read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "huge.png").write_bytes(data)
    with pytest.raises(LimitError, match="80,000,000 pixels"):
        read_image(tmp_path / "huge.png")
    assert not recwarn


def test_several_frames_are_not_cut_to_one(tmp_path):
    first, second = Image.fromarray(GREY), Image.fromarray(GREY.T)
    first.save(tmp_path / "stack.tif", save_all=True, append_images=[second])
    with pytest.raises(RecogError, match="several frames"):
        read_image(tmp_path / "stack.tif")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", ["png", "jpg", "gif", "tif", "bmp"])
def test_a_damaged_file_gives_an_image_or_a_message(tmp_path, suffix):
    path, rng = tmp_path / f"damaged.{suffix}", np.random.default_rng(0)
    Image.fromarray(GREY[::4, ::4]).save(path)
    whole, refused = np.frombuffer(path.read_bytes(), np.uint8), 0
    for _ in range(40):
        data = whole[: rng.integers(1, 2 * len(whole))].copy()
        data[rng.integers(len(data), size=2)] = rng.integers(256, size=2)
        path.write_bytes(data.tobytes())
        try:
            assert read_image(path).ndim == 2
        except RecogError as error:
            refused += path.name in str(error)
    assert refused


@pytest.mark.parametrize("channels", [3, 4])
def test_one_colour_image_is_not_taken_for_a_stack_of_its_rows(channels):
    image = np.dstack([GREY] * channels)
    with pytest.raises(RecogError, match="single image in a list"):
        ThresholdImage().extract(image)
    assert len(ThresholdImage().extract([image])) == 1
    assert len(ThresholdImage().extract(np.zeros((10, 5, channels)))) == 10
