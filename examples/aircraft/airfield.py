"""Generated radar-like pictures of an airfield, with the truth about each object in them."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

CLUTTER = "clutter"
PLOT = 160  # Each object stands on its own square of this many pixels.
LOOKS = 4  # Fewer looks give heavier speckle.

# Each planform's ranges. The length is in pixels, and the rest are percentages of it. `root` and
# `tip` are where the wing's leading edge meets the body and where it ends; each has its chord.
PLANFORMS = [  # kind, engines a side, length, span, body width, root, chord, tip, chord, tail span
    ("fighter", 0, (48, 70), (58, 76), (12, 17), (36, 46), (32, 42), (66, 75), (6, 10), (32, 44)),
    ("fighter", 0, (48, 70), (54, 70), (10, 14), (30, 42), (50, 56), (82, 88), (3, 6), (10, 14)),
    ("bomber", 2, (85, 108), (110, 128), (6, 8), (20, 28), (19, 24), (60, 72), (5, 8), (30, 38)),
    ("transport", 2, (65, 95), (115, 140), (9, 15), (33, 40), (15, 20), (37, 45), (7, 9), (38, 52)),
    ("transport", 1, (75, 115), (86, 99), (10, 13), (32, 39), (19, 24), (56, 66), (4, 6), (32, 38)),
]


def generate(seed, plots=(4, 6)):
    """Return a 16-bit scene, and the kind of object on each plot, as a (rows, columns) array."""
    rng = np.random.default_rng(seed)
    kinds = np.empty(plots, dtype=object)
    echo = np.zeros(np.multiply(plots, PLOT), dtype=np.float32)
    for row, column in np.ndindex(plots):
        kinds[row, column], outlines = clutter(rng) if rng.random() < 0.3 else aircraft(rng)
        plot = echo[row * PLOT : (row + 1) * PLOT, column * PLOT : (column + 1) * PLOT]
        plot += rng.uniform(0.8, 1.1) * posed(outlines, rng)
    ground = np.full_like(echo, 0.2)
    for row in range(1, plots[0], 2):
        ground[row * PLOT - 14 : row * PLOT + 14] = 0.08  # Smooth runways send little back.
    echo = ndimage.gaussian_filter(np.maximum(echo, ground), 0.6)
    return (4000 * echo * rng.gamma(LOOKS, 1 / LOOKS, echo.shape)).astype(np.uint16), kinds


def outcomes(kinds, objects, decision):
    """Return (truth, answer) for each object found, and for each aircraft that was not.

    The right answer for clutter is to reject it. A second tag on one aircraft is a mistake.
    """
    left, pairs = dict(np.ndenumerate(kinds)), []
    answers = np.where(decision.rejected, CLUTTER, decision.labels)
    for index in np.argsort([-mask.sum() for mask in objects["mask"]]):
        plot = int(objects["y"][index] // PLOT), int(objects["x"][index] // PLOT)
        pairs.append((left.pop(plot, CLUTTER), str(answers[index])))
    return pairs + [(kind, "missed") for kind in left.values() if kind != CLUTTER]


def aircraft(rng):
    """Return a kind, and polygons with the nose at 0 and the tail along the real axis."""
    kind, engines, lengths, *ranges = PLANFORMS[
        rng.choice(len(PLANFORMS), p=np.array([1, 1, 2, 1, 1]) / 6)
    ]
    length = rng.uniform(*lengths)
    span, body, root, chord, tip, tip_chord, tail = (rng.uniform(*r) / 100 for r in ranges)
    wing = [
        root + 0.5j * body,
        tip + 0.5j * span,
        tip + tip_chord + 0.5j * span,
        root + chord + 0.5j * body,
    ]
    nose = 0.3 if kind == "fighter" else 0.1
    halves = [
        [0, nose / 3 + 0.3j * body, nose + 0.5j * body, 0.75 + 0.5j * body, 1 + 0.2j * body, 1],
        wing,
        [0.82, 0.93 + 0.5j * tail, 0.99 + 0.5j * tail, 0.97],
    ]
    for share in (0.28, 0.56)[:engines]:
        halves.append(wing[0] + share * (wing[1] - wing[0]) + box(0.12, 0.04) - 0.02)
    halves = [length * (np.array(half) - 0.5) for half in halves]
    return kind, halves + [half.conj() for half in halves]


def clutter(rng):
    """Return a hangar, a tank, a lorry, an L- or T-shaped building, or a copse."""
    size, turn = rng.uniform(30, 80), np.linspace(0, 2 * np.pi, 60)
    ragged = 1 + sum(
        rng.uniform(0, 0.16) * np.cos(k * turn + rng.uniform(0, 7)) for k in range(2, 8)
    )
    wing = box(size / 4, size * rng.uniform(0.6, 0.9)) + size * 3 / 8
    choices = [
        [box(size, size * rng.uniform(0.3, 1))],
        [size / 3 * np.exp(1j * turn)],
        [box(rng.uniform(14, 26), rng.uniform(6, 9))],
        [box(size, size / 4), wing + 0.25j * size],
        [box(size, size / 4), wing],
        [size / 2.5 * ragged * np.exp(1j * turn)],
    ]
    return CLUTTER, choices[rng.integers(len(choices))]


def box(length, width):
    return (length * np.array([-1, 1, 1, -1]) + 1j * width * np.array([-1, -1, 1, 1])) / 2


def posed(outlines, rng, fineness=3):
    """Draw polygons on a plot, at a random heading, with soft edges."""
    heading, shift = np.exp(2j * np.pi * rng.random()), complex(*rng.uniform(-6, 6, 2))
    picture = Image.new("L", (PLOT * fineness,) * 2)
    for outline in outlines:
        points = fineness * (outline * heading + shift + PLOT * (0.5 + 0.5j))
        ImageDraw.Draw(picture).polygon(list(zip(points.real, points.imag, strict=True)), 255)
    return np.asarray(picture.reduce(fineness)) / 255
