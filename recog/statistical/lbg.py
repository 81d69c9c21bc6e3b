"""Vector quantisation: from vectors to codes, and from sequences of frames to strings."""

import string
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.cells import is_missing
from recog.core.errors import LimitError, RecogError, check_number
from recog.core.extractor import Extractor
from recog.core.member import row_weights
from recog.core.table import Table
from recog.statistical.codebook import cell_means, nearest_codes, split_into_cells
from recog.statistical.distances import Metric
from recog.statistical.moments import BLOCK_CELLS
from recog.statistical.reading import ReadsNumbers

MAX_CODES = 16_384
_FIRST_SYMBOLS = string.ascii_lowercase + string.ascii_uppercase + string.digits
#: Further symbols are CJK ideographs: there are many, and they have no case or other spelling.
_FURTHER_SYMBOLS = 0x4E00


class LBG(ReadsNumbers, Extractor):
    """Learn a codebook by the Linde-Buzo-Gray algorithm, and give the nearest code.

    A table of vectors gives the number of a code for each row. A single column whose cells are
    (frames, d) arrays gives a string for each row, with a symbol a frame, ready for a grammar.
    Only gaps, or one in a column that had none in training, give the code NaN or the symbol "?".

    Parameters
    ----------
    n_clusters : int
        The number of codes; fewer if the data has fewer distinct vectors.
    scale : bool
        Whether to standardise the columns first.
    tol : float
        Refinement stops when it lowers the distortion by less than this share.

    Attributes
    ----------
    cluster_centers_ : (codes, d) in the user's units
    symbols_ : the symbol of each code: a to z, A to Z, 0 to 9, then ideographs

    Examples
    --------
    >>> frames = [np.array([[0.0], [0.1], [5.0]]), np.array([[5.1], [0.2]])]
    >>> LBG(n_clusters=2).fit_transform(frames).ravel().tolist()
    ['aab', 'ba']
    """

    _reads = "numbers"
    _needs_fit = True

    def __init__(self, n_clusters: int = 16, scale: bool = False, tol: float = 1e-3) -> None:
        self.n_clusters = n_clusters
        self.scale = scale
        self.tol = tol

    def __sklearn_is_fitted__(self) -> bool:
        return "cluster_centers_" in self.__dict__

    def _check_parameters(self) -> None:
        check_number("n_clusters", self.n_clusters, 1, whole=True)
        check_number("tol", self.tol)
        if self.n_clusters > MAX_CODES:
            raise LimitError(f"n_clusters is {self.n_clusters:,}, and the limit is {MAX_CODES:,}.")

    def fit(self, X: Data, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn the codebook from all the vectors or frames. Labels are not used."""
        self._check_parameters()
        given = Table.of(X)
        frames, lengths = _frames(given) if _holds_frames(given) else (given, None)
        table = self._begin_fit(frames)
        weights = row_weights(sample_weight, len(given))
        if lengths is not None:
            weights = np.repeat(weights, lengths)
            self.frames_column_ = given.names[0] if given.named else ""
        rows, weights = self._weighted_rows(table, weights)
        cells = split_into_cells(self._metric().embed(rows), weights, self.n_clusters, self.tol)
        self.cluster_centers_ = cell_means(rows, weights, cells)[0]
        further = map(chr, range(_FURTHER_SYMBOLS, _FURTHER_SYMBOLS + self.n_clusters))
        self.symbols_ = (_FIRST_SYMBOLS + "".join(further))[: len(self.cluster_centers_)]
        self._compile()
        return self

    def _metric(self) -> Metric:
        return Metric(self.columns_["mean"], self._columns.gain(self.scale))

    def _compile(self) -> None:
        self._space = self._metric()
        self._codes = self._space.embed(self.cluster_centers_)
        self._letters = np.array(list(map(ord, self.symbols_ + "?")), dtype="<u4")

    def output_names(self) -> Sequence[str]:
        """Return the name of the one output column."""
        return ["code"]

    def extract(self, X: Data) -> Table:
        """Return the column `code`: a number for each vector, or a string for each sequence."""
        self._check_fitted()
        if not hasattr(self, "frames_column_"):
            codes = self.predict(X)
            return Table.of_matrix(np.where(codes < 0, np.nan, codes)[:, None], ["code"])
        table = Table.of(X)
        if table.named and len(table.names) > 1 and self.frames_column_:
            table = table.select([self.frames_column_])
        frames, lengths = _frames(table, self.n_features_in_)
        text = self._letters[self.predict(frames)].tobytes().decode("utf-32-le")
        ends = np.cumsum(lengths).tolist()
        strings = [text[end - size : end] for end, size in zip(ends, lengths, strict=True)]
        return Table.of({"code": strings})

    def predict(self, X: Data) -> Array:
        """Return the number of the nearest code for each row of a table of vectors, or -1."""
        self._check_fitted()
        count, blocks = self._blocks(X, max(BLOCK_CELLS // self.n_features_in_, 16))
        codes = np.empty(count, dtype=np.intp)
        for start, block in blocks:
            rows, unknown = self._complete(block, start)
            found = nearest_codes(self._space.embed(rows), self._codes)
            codes[start : start + len(rows)] = (
                found if unknown is None else np.where(unknown, -1, found)
            )
        return codes


def _holds_frames(table: Table) -> bool:
    if len(table.names) != 1:
        return False
    first = next((cell for cell in table.cells() if not is_missing(cell)), None)
    return isinstance(first, np.ndarray | list | tuple)


def _frames(table: Table, width: int | None = None) -> tuple[Array, list[int]]:
    """Return the frames of all the rows as one array, and how many each row has."""
    sequences, lengths = [], []
    for row, cell in enumerate(table.cells()):
        try:
            frames = np.asarray(() if is_missing(cell) else cell, dtype=np.float64)
        except (TypeError, ValueError):
            raise RecogError(f"Row {row} is not an array of frames of numbers.") from None
        frames = frames[:, None] if frames.ndim == 1 else frames
        if frames.size:
            width = width or (frames.shape[1] if frames.ndim == 2 else None)
            if frames.shape[1:] != (width,):
                raise RecogError(
                    f"Row {row} has the shape {frames.shape}, "
                    f"but LBG needs (frames, {width or 'features'})."
                )
            sequences.append(frames)
        lengths.append(len(frames) if frames.size else 0)
    return np.concatenate([np.empty((0, width or 1)), *sequences]), lengths
