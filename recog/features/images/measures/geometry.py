"""Size, place, axes and moments."""

import numpy as np

from recog.features.images.measures.group import NOTHING, PLACE, ROTATION, SIZE, Columns, Group
from recog.features.images.shapes import Shapes

_ORDERS = ((2, 0), (1, 1), (0, 2), (3, 0), (2, 1), (1, 2), (0, 3))


def _geometry(shapes: Shapes) -> Columns:
    area, centre = shapes.area, shapes.centre
    yy, xy, xx = (shapes.moments[:, y, 2 - y] / area for y in (2, 1, 0))
    mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    major, minor = 4 * np.sqrt(mean + spread), 4 * np.sqrt(np.maximum(mean - spread, 0))
    _, _, height, width = shapes.box
    mass_y, mass_x = shapes.in_box(np.arange(len(area)), centre.imag, centre.real)
    return {
        "area": area,
        "perimeter": shapes.perimeter,
        "major_axis": major,
        "minor_axis": minor,
        "centroid_x": centre.real - 1,
        "centroid_y": centre.imag - 1,
        "width": width,
        "height": height,
        "orientation": np.degrees(np.arctan2(-2 * xy, xx - yy) / 2) % 180,
        "aspect": width / height,
        "extent": area / (width * height),
        "mass_x": mass_x,
        "mass_y": mass_y,
        "axis_ratio": np.divide(minor, major, out=np.ones(len(area)), where=major > 0),
        "roundness": np.minimum(4 * np.pi * area / shapes.perimeter**2, 1),
    }


def _moments(shapes: Shapes) -> Columns:
    """Scaled central moments, and the seven invariants of Hu (1962) from their complex forms."""
    m = {
        f"moment_x{x}y{y}": shapes.moments[:, y, x] / shapes.area ** (1 + (x + y) / 2)
        for x, y in _ORDERS
    }
    xx, xy, yy, xxx, xxy, xyy, yyy = m.values()
    c20 = yy - xx + 2j * xy
    c30 = yyy - 3 * xxy + 1j * (3 * xyy - xxx)
    c21 = yyy + xxy + 1j * (xyy + xxx)
    third = c30 * c21.conj() ** 3
    second = c20 * c21.conj() ** 2
    hu = xx + yy, abs(c20) ** 2, abs(c30) ** 2, abs(c21) ** 2, third.real, second.real, third.imag
    return m | {f"hu_{number}": value for number, value in enumerate(hu, 1)}


GEOMETRY = Group(
    _geometry,
    dict.fromkeys(("area", "perimeter", "major_axis", "minor_axis"), SIZE)
    | dict.fromkeys(("centroid_x", "centroid_y"), PLACE)
    | dict.fromkeys(("width", "height"), SIZE | ROTATION)
    | dict.fromkeys(("orientation", "aspect", "extent", "mass_x", "mass_y"), ROTATION)
    | dict.fromkeys(("axis_ratio", "roundness"), NOTHING),
)
MOMENTS = Group(
    _moments,
    {f"moment_x{x}y{y}": ROTATION for x, y in _ORDERS}
    | {f"hu_{number}": NOTHING for number in range(1, 8)},
)
