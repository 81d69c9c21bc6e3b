import numpy as np
import pytest

from recog import ChainCode
from recog.features.images.chain_code import _least_rotation
from tests.features.images.pictures import ARROW, blobs, largest_piece, polygon, sketch

MOVES = [(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)]


def traced(mask):
    """Moore's neighbour tracing, a pixel at a time."""
    mask = np.pad(largest_piece(mask), 1)
    start = here = tuple(np.argwhere(mask)[0])
    codes, search = [], 4
    while True:
        turns = [(search + turn) % 8 for turn in range(8)]
        free = [code for code in turns if mask[tuple(np.add(here, MOVES[code]))]]
        if not free or (codes and here == start and free[0] == codes[0]):
            return "".join(map(str, codes))
        codes.append(free[0])
        here, search = tuple(np.add(here, MOVES[free[0]])), free[0] + 6


def chains(images, **options):
    return ChainCode(denoise=0, **options).extract(images).strings("chain")


def test_agrees_with_tracing_pixel_by_pixel():
    masks = [*blobs(150), sketch("#"), sketch("###"), sketch(".#. #.#")]
    assert chains(masks) == [traced(mask) for mask in masks]


@pytest.mark.parametrize("start", ["top_left", "farthest", "least"])
def test_another_start_gives_the_same_loop(start):
    masks = [*blobs(60), sketch("#")]
    for moved, plain in zip(chains(masks, start=start), chains(masks), strict=True):
        assert len(moved) == len(plain) and moved in plain * 2


def test_top_left_start():
    assert chains([sketch("...# #### ####")], start="top_left") == ["600022544"]


def test_four_directions_close_the_loop():
    for chain in chains(blobs(60), directions=4):
        assert (chain.count("0"), chain.count("1")) == (chain.count("2"), chain.count("3"))
    assert chains([sketch("#. ##")], directions=4) == ["3021"]


def test_turns_from_the_least_start_ignore_rotation():
    turned = [np.rot90(polygon(ARROW), quarter) for quarter in range(4)]
    assert len(set(chains(turned, differential=True, start="least"))) == 1
    assert len(set(chains(turned, differential=True, start="farthest"))) == 1


def test_resampling_ignores_size_and_batch():
    assert set(chains([np.ones((n, n), bool) for n in (5, 41, 300)], length=8)) == {"66002244"}
    masks = blobs(40)
    assert chains(masks, length=24) == [chains([mask], length=24)[0] for mask in masks]


def test_blank_image():
    assert chains([np.zeros((4, 4))], length=8) == [""]


def test_least_rotation():
    rng = np.random.default_rng(0)
    for _ in range(500):
        text = "".join(rng.choice(list("01"), rng.integers(1, 12)))
        assert _least_rotation(text) == min(text[i:] + text[:i] for i in range(len(text)))
