"""Post-processing: revising each row's evidence in the light of its neighbours."""

from collections.abc import Iterator, Sequence
from math import prod

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import LimitError, RecogError, check_choice, check_number, quoted
from recog.core.estimator import check_finite
from recog.core.evidence import Evidence
from recog.core.extractor import Postprocessor
from recog.core.table import Table

#: The places in the box around one image's pixels, counting those that have no row.
MAX_GRID_CELLS = 2**27
#: In pixels.
MAX_SIGMA = 100

_METHODS = ("mean", "vote")
#: A row's extra weight in its own window.
_TIE_BREAK = 1e-7


class SmoothSequence(Postprocessor):
    """Average each row's evidence with that of the rows just before and after it.

    Parameters
    ----------
    radius : how far to look each way: in rows, or in the units of `time`
    time : the column that orders the rows. Without it they are taken as they come.
    group : a column that tells recordings apart. Nothing passes from one to another.
    method : "mean" averages the support; "vote" counts decisions, and a tie leaves a row's own.
    fill : whether a row without evidence takes its neighbours', instead of staying rejected

    Examples
    --------
    >>> support = np.array([[0.9, 0.1], [0.4, 0.6], [0.8, 0.2]])
    >>> evidence = Evidence.telling_apart(np.array(["walk", "run"]), support)
    >>> SmoothSequence(1).revise(evidence, Table.of(support)).decision().labels.tolist()
    ['walk', 'walk', 'walk']
    """

    def __init__(
        self,
        radius: float = 2,
        *,
        time: str | None = None,
        group: str | None = None,
        method: str = "mean",
        fill: bool = False,
    ) -> None:
        self.radius = radius
        self.time = time
        self.group = group
        self.method = method
        self.fill = fill

    def _check_parameters(self) -> None:
        check_number("radius", self.radius)
        check_choice("method", self.method, _METHODS)

    def revise(self, evidence: Evidence, rows: Table) -> Evidence:
        self._check_parameters()
        layers = _layers(evidence, self.method)
        totals = np.empty_like(layers)
        for order, when in _sequences(rows, self.time, self.group):
            # The margin keeps 0.1 + 0.2 within 0.2 of 0.1.
            reach = self.radius + 4 * np.spacing(float(np.abs(when).max()))
            first, last = when.searchsorted(when - reach), when.searchsorted(when + reach, "right")
            running = np.zeros(len(order) + 1)
            for layer, total in zip(layers, totals, strict=True):
                np.cumsum(layer[order], out=running[1:])
                total[order] = running[last] - running[first]
        return _averaged(evidence, totals + _TIE_BREAK * layers, self.fill)


class SmoothPixels(Postprocessor):
    """Average each pixel's evidence with its neighbours', under a Gaussian.

    Parameters
    ----------
    sigma : the Gaussian's standard deviation, in pixels
    position : the columns of whole numbers that place a pixel; add "z" for a volume
    group : a column that tells images or slices apart
    method, fill : as for `SmoothSequence`

    Examples
    --------
    >>> support = np.array([[0.9, 0.1], [0.4, 0.6], [0.8, 0.2]])
    >>> evidence = Evidence.telling_apart(np.array(["land", "sea"]), support)
    >>> rows = Table.of({"x": [0, 1, 1], "y": [0, 0, 1]})
    >>> SmoothPixels().revise(evidence, rows).decision().labels.tolist()
    ['land', 'land', 'land']
    """

    def __init__(
        self,
        sigma: float = 1.0,
        *,
        position: Sequence[str] = ("x", "y"),
        group: str | None = None,
        method: str = "mean",
        fill: bool = False,
    ) -> None:
        self.sigma = sigma
        self.position = position
        self.group = group
        self.method = method
        self.fill = fill

    def _check_parameters(self) -> None:
        check_number("sigma", self.sigma, 0, MAX_SIGMA)
        check_choice("method", self.method, _METHODS)

    def revise(self, evidence: Evidence, rows: Table) -> Evidence:
        from scipy.ndimage import gaussian_filter

        self._check_parameters()
        layers = _layers(evidence, self.method)
        totals = np.empty_like(layers)
        for members, grid, cells in _images(rows, self.position, self.group):
            image = np.zeros(grid.shape)
            for layer, total in zip(layers, totals, strict=True):
                image.ravel()[cells] = layer[members]
                blurred = gaussian_filter(image, self.sigma, mode="constant", truncate=3)
                total[members] = blurred.ravel()[cells]
        return _averaged(evidence, totals, self.fill)


class RemoveOutliers(Postprocessor):
    """Overrule runs of rows, or patches of pixels, that are too small to be believed.

    Such a region takes the mean evidence of the rows of larger regions that touch it. If there is
    none, or with ``action="reject"``, its rows are rejected. Rows without evidence stay so.

    Parameters
    ----------
    min_size : the fewest rows in a run or patch of one class that is kept
    time : the column that orders a sequence. Without it rows are taken as they come.
    position : for pixels, the columns that place them, such as ["x", "y"]. Corners touch.
    group : a column that tells recordings or images apart
    action : "relabel" or "reject"

    Examples
    --------
    >>> support = np.eye(2)[[0, 0, 1, 0, 0, 1, 1]]
    >>> evidence = Evidence.telling_apart(np.array(["a", "b"]), support)
    >>> "".join(RemoveOutliers(2).revise(evidence, Table.of(support)).decision().labels)
    'aaaaabb'
    """

    def __init__(
        self,
        min_size: int = 2,
        *,
        time: str | None = None,
        position: Sequence[str] | None = None,
        group: str | None = None,
        action: str = "relabel",
    ) -> None:
        self.min_size = min_size
        self.time = time
        self.position = position
        self.group = group
        self.action = action

    def _check_parameters(self) -> None:
        check_number("min_size", self.min_size, 1, whole=True)
        check_choice("action", self.action, ("relabel", "reject"))
        if self.time is not None and self.position is not None:
            raise RecogError("time is for a sequence and position for pixels: not both.")

    def revise(self, evidence: Evidence, rows: Table) -> Evidence:
        self._check_parameters()
        layers = _layers(evidence, "mean")
        decided = np.where(layers[-1] > 0, evidence.ranking()[0], -1)
        totals = layers.copy()
        for members, grid, cells in self._grids(rows):
            regions = _regions(np.append(decided[members], -1)[grid]).ravel()[cells]
            small = (np.bincount(regions)[regions] < self.min_size) & (regions > 0)
            outliers = members[small]
            totals[:, outliers] = 0
            if self.action == "relabel":
                touching = np.append(members, -1)[_neighbours(grid, cells[small])]
                for total in totals:
                    around = np.where(touching >= 0, total[touching], 0).sum(axis=0)
                    total[outliers] = np.bincount(regions[small], around)[regions[small]]
        return _averaged(evidence, totals, fill=False)

    def _grids(self, rows: Table) -> Iterator[tuple[Array, Array, Array]]:
        """Yield each group's rows, with what `_grid` makes of them. A sequence has one axis."""
        if self.position is not None:
            yield from _images(rows, self.position, self.group)
            return
        for order, _ in _sequences(rows, self.time, self.group):
            yield order, *_grid(np.arange(len(order))[None])


def _layers(evidence: Evidence, method: str) -> Array:
    """Return (k + 2, n) numbers to add up: the support, `other`, and 1 for a row with evidence."""
    count = len(evidence.classes)
    layers = np.vstack([evidence.support.T, evidence.other, np.ones(len(evidence))])
    speaks = ~evidence.abstained & layers[:count].any(axis=0)
    if method == "vote":
        layers[:count] = evidence.ranking()[0] == np.arange(count)[:, None]
    layers *= speaks
    return layers


def _averaged(evidence: Evidence, totals: Array, fill: bool) -> Evidence:
    """Turn sums of layers back into evidence."""
    silent = totals[-1] == 0
    if not fill:
        silent |= evidence.abstained | ~evidence.support.any(axis=1)
    means = np.where(silent, 0, np.minimum(totals[:-1] / np.where(silent, 1, totals[-1]), 1))
    other = np.where(silent, evidence.other, means[-1])
    return Evidence(evidence.classes, means[:-1].T, other, silent)


def _groups(rows: Table, group: str | None) -> list[Array]:
    """Return the indices of each group's rows, in their order."""
    if group is None or not len(rows):
        return [np.arange(len(rows))] if len(rows) else []
    cells = rows[group]
    numeric = isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf"
    _, codes = np.unique(cells if numeric else rows.strings(group), return_inverse=True)
    return np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])


def _numbers(rows: Table, names: Sequence[str]) -> Array:
    """Return (len(names), n) finite numbers."""
    columns = np.array([rows.numbers(name) for name in names])
    check_finite(columns.T, list(names))
    return columns


def _sequences(rows: Table, time: str | None, group: str | None) -> Iterator[tuple[Array, Array]]:
    """Yield the indices of each group's rows in order of time, and their times."""
    times = None if time is None else _numbers(rows, [time])[0]
    for members in _groups(rows, group):
        if times is None:
            yield members, np.arange(len(members), dtype=np.float64)
        else:
            order = members[times[members].argsort(kind="stable")]
            yield order, times[order]


def _images(
    rows: Table, position: Sequence[str], group: str | None
) -> Iterator[tuple[Array, Array, Array]]:
    """Yield the indices of each group's rows, with what `_grid` makes of them."""
    if isinstance(position, str) or not 1 <= len(position) <= 3:
        raise RecogError(f'position must list 1 to 3 columns, like ["x", "y"], not {position!r}.')
    places = _numbers(rows, position)[::-1]
    if (places != places.round()).any():
        raise RecogError(
            f"The columns {quoted(position)} place pixels, so they need whole numbers."
        )
    for members in _groups(rows, group):
        grid, cells = _grid(places[:, members])
        if np.count_nonzero(grid >= 0) < len(cells):
            raise RecogError(
                f"Two rows have the same {quoted(position)}. If they belong to different images or "
                "slices, name the column that tells those apart as group."
            )
        yield members, grid, cells


def _grid(places: Array) -> tuple[Array, Array]:
    """Lay rows out by their (axes, n) places, in an array with a border of one cell.

    Return that array, which holds each row's index or else -1, and each row's flat index in it.
    """
    places = places - (places.min(axis=1, keepdims=True) - 1)
    shape = [int(size) + 2 for size in places.max(axis=1)]
    if prod(shape) > MAX_GRID_CELLS:
        raise LimitError(f"The rows span {prod(shape):,} places; the limit is {MAX_GRID_CELLS:,}.")
    cells = np.ravel_multi_index(tuple(places.astype(np.intp)), shape)
    grid = np.full(shape, -1, dtype=np.int32)
    grid.ravel()[cells] = np.arange(len(cells))
    return grid, cells


def _regions(decided: Array) -> Array:
    """Give a number from 1 to each connected region of one class, and 0 to cells that hold -1."""
    from scipy.ndimage import label

    regions, found = np.zeros(decided.shape, dtype=np.intp), 0
    for code in np.flatnonzero(np.bincount(decided.ravel() + 1)[1:]):
        numbers, count = label(decided == code, np.ones((3,) * decided.ndim))
        np.add(numbers, found, out=regions, where=numbers > 0)
        found += count
    return regions


def _neighbours(grid: Array, cells: Array) -> Array:
    """Return (3 ** axes, n): what the grid holds at and around each of `cells`."""
    steps = np.array(grid.strides) // grid.itemsize
    offsets = steps @ (np.indices((3,) * grid.ndim).reshape(grid.ndim, -1) - 1)
    around: Array = grid.ravel()[cells + offsets[:, None]]
    return around
