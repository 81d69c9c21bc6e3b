"""Named measures of the object in each image."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from recog.core.arrays import Data
from recog.core.errors import RecogError, check_choice, check_number, suggest
from recog.core.extractor import Extractor
from recog.core.table import Table
from recog.features.images.contrast import check_contrast, masks_in
from recog.features.images.measures import GROUPS
from recog.features.images.shapes import Shapes
from recog.features.images.stacks import image_column

_CHANGES = ("position", "size", "rotation")
#: Skeletons and mirror axes can jump when a few pixels change, so they are given on request only.
_STEADY = [key for key in GROUPS if key not in ("strokes", "mirror")]
_GROUP_OF = {name: key for key, group in GROUPS.items() for name in group.changes_with}


class ShapeFeatures(Extractor):
    """Measures of the one object in each image. By default they ignore its pose and size.

    An image with nothing in it gives NaN, on which no rule fires.

    Parameters
    ----------
    invariance : list of "position", "size" and "rotation"
        The changes that must make no difference. Measures that they would alter are left out.
    measures : list of str, optional
        Single measures, which are given whatever the invariance, and groups: "geometry",
        "moments", "topology", "hull", "bays", "sides", "fourier", "polar", "strokes" and "mirror".
        The default is every group but the last two.
    threshold, background, denoise
        As in `ThresholdImage`.
    min_part : float
        Pieces below this share of the largest piece's area are dirt, and are dropped.
    min_hole : float
        Holes below this share of the object's area are filled.

    Examples
    --------
    >>> import numpy as np
    >>> frame = np.pad(np.pad(np.zeros((4, 6)), 2, constant_values=255), 1)
    >>> ShapeFeatures(measures=["area", "holes", "aspect"]).transform([frame])
    array([[56.  ,  1.  ,  1.25]])
    """

    def __init__(
        self,
        invariance: Sequence[str] = _CHANGES,
        measures: Sequence[str] | None = None,
        threshold: float = 0.5,
        background: str = "auto",
        denoise: Any = "auto",
        min_part: float = 0.05,
        min_hole: float = 0.01,
    ) -> None:
        self.invariance = invariance
        self.measures = measures
        self.threshold = threshold
        self.background = background
        self.denoise = denoise
        self.min_part = min_part
        self.min_hole = min_hole

    def _check_parameters(self) -> None:
        self.output_names()
        check_number("min_part", self.min_part, 0, 1)
        check_number("min_hole", self.min_hole, 0, 1)
        check_contrast(self.background, self.denoise, threshold=self.threshold)

    def output_names(self) -> list[str]:
        """Return the names of the chosen measures."""
        ignored = _listed(self.invariance)
        for change in ignored:
            check_choice("invariance", change, _CHANGES)
        names: list[str] = []
        for wanted in _STEADY if self.measures is None else _listed(self.measures):
            if wanted in GROUPS:
                offered = GROUPS[wanted].changes_with
                names += [name for name in offered if offered[name].isdisjoint(ignored)]
            elif wanted in _GROUP_OF:
                names.append(wanted)
            else:
                hint = suggest(wanted, [*GROUPS, *_GROUP_OF])
                raise RecogError(f'measures names "{wanted}", which is not a shape measure.{hint}')
        if not names:
            raise RecogError(f"measures holds nothing with the invariance {ignored}.")
        return list(dict.fromkeys(names))

    def extract(self, X: Data) -> Table:
        """Measure each image: an array or a file."""
        self._check_parameters()
        names, column = self.output_names(), image_column(X)
        groups = [GROUPS[key] for key in dict.fromkeys(map(_GROUP_OF.__getitem__, names))]
        features = np.full((len(column), len(names)), np.nan)
        for rows, masks in masks_in(column, self.threshold, self.background, self.denoise):
            shapes = Shapes(masks, self.min_part, self.min_hole)
            measured = {name: v for group in groups for name, v in group.measure(shapes).items()}
            features[rows] = np.array([measured[name] for name in names]).T
        return Table.of_matrix(features, names)


def _listed(names: Any) -> list[str]:
    return [str(name) for name in (names if isinstance(names, list | tuple) else [names])]
