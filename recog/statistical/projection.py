"""Linear projections to fewer columns: principal components and Fisher's discriminants."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import RecogError, check_number
from recog.core.extractor import Extractor
from recog.core.labels import UNLABELLED, encode_labels
from recog.core.member import row_weights
from recog.core.table import Table
from recog.statistical import covariance as estimates
from recog.statistical.moments import BLOCK_CELLS, Moments, slices
from recog.statistical.reading import ReadsNumbers


class Projection(ReadsNumbers, Extractor):
    """Centres the rows and multiplies them by `components_`, which is in the user's units.

    A row with a gap in a column that had none in training, or with only gaps, comes out as NaN.
    """

    _reads = "numbers"
    _needs_fit = True
    _prefix: ClassVar[str]

    n_components: float | None
    components_: Array

    def __sklearn_is_fitted__(self) -> bool:
        return "components_" in self.__dict__

    def _check_parameters(self) -> None:
        if isinstance(self.n_components, Integral):
            check_number("n_components", self.n_components, 1)
        elif self.n_components is not None:
            check_number("n_components, unless whole,", self.n_components, 0, 1, above=True)

    def output_names(self) -> Sequence[str]:
        """Return the names of the components, numbered from 1."""
        self._check_fitted()
        return [f"{self._prefix}{number + 1}" for number in range(len(self.components_))]

    def extract(self, X: Data) -> Table:
        """Return a column for each component."""
        return Table.of_matrix(self.transform(X), self.output_names())

    def transform(self, X: Data) -> Array:
        """Return the (n, components) coordinates of the rows."""
        self._check_fitted()
        count, blocks = self._blocks(X, max(BLOCK_CELLS // self.n_features_in_, 64))
        projected = np.empty((len(self.components_), count))
        for start, block in blocks:
            rows, unknown = self._complete(block, start)
            part = projected[:, start : start + len(rows)]
            np.subtract(self.components_ @ rows.T, self._origin, out=part)
            if unknown is not None:
                part[:, unknown] = np.nan
        return projected.T

    def _compile(self) -> None:
        self._origin = self.components_ @ self.columns_["mean"][:, None]

    def _keep(self, axes: Array, variances: Array) -> Array:
        """Return the leading `axes`, each with its largest entry positive; note their shares."""
        wanted, shares = self.n_components, variances / (variances.sum() or 1)
        if wanted is None:
            count = len(axes)
        elif isinstance(wanted, Integral):
            check_number("n_components, for this data,", wanted, 1, len(axes), whole=True)
            count = int(wanted)
        else:
            count = int(np.searchsorted(np.cumsum(shares), wanted - 1e-12)) + 1
        axes, self.explained_variance_ratio_ = axes[:count], shares[: len(axes)][:count]
        largest = np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], axis=1)
        signed: Array = np.where(largest < 0, -axes, axes)
        return signed


class PCA(Projection):
    """Project onto the directions of greatest variance. The columns are `pc1`, `pc2` and so on.

    Parameters
    ----------
    n_components : int, a share of the variance between 0 and 1, or None for all
    scale : bool
        Whether to standardise the columns first. Do so if their units differ.
    whiten : bool
        Whether to give each component a variance of 1.

    Attributes
    ----------
    components_ : (components, d)
    explained_variance_ratio_ : (components,)

    Examples
    --------
    >>> PCA(n_components=1).fit_transform([[0, 0], [3, 4], [6, 8]]).round(6).ravel().tolist()
    [-5.0, 0.0, 5.0]
    """

    _prefix = "pc"

    def __init__(
        self, n_components: float | None = None, scale: bool = False, whiten: bool = False
    ) -> None:
        self.n_components = n_components
        self.scale = scale
        self.whiten = whiten

    def fit(self, X: Data, y: Any = None) -> Self:
        """Find the components. Labels are not used."""
        self._check_parameters()
        table = self._begin_fit(X)
        rows = self._filled(self._survey(table, np.ones(len(table))))
        gain, mean = self._columns.gain(self.scale), self._columns.mean
        if len(rows) >= rows.shape[1]:
            estimates.check_matrices(1, rows.shape[1], "Use fewer columns.")
            centred = (rows[part] - mean for part in slices(len(rows), len(mean), least=1024))
            scatter = sum(block.T @ block for block in centred)
            squares, axes = np.linalg.eigh(scatter * gain * gain[:, None])
            squares, axes = np.maximum(squares[::-1], 0), axes.T[::-1]
        else:
            _, lengths, axes = np.linalg.svd((rows - mean) * gain, full_matrices=False)
            squares = lengths**2
        axes = self._keep(axes, squares)
        if self.whiten:
            variances = squares[: len(axes), None] / max(len(rows) - 1, 1)
            axes /= np.sqrt(np.where(variances > 1e-13 * variances[0], variances, np.inf))
        self.components_ = axes * gain
        self._compile()
        return self


class FisherProjection(Projection):
    """Project onto the directions that part the classes best: `fisher1`, `fisher2` and so on.

    Within a class, each has a variance of about 1.

    Parameters
    ----------
    n_components : int, a share of the variance between classes, or None for all
        There are at most one fewer than there are classes.
    shrinkage : "auto", or a number from 0 to 1
        As in `GaussianBayes`.

    Examples
    --------
    >>> rows = {"signal": [0, 1, 8, 9], "noise": [5, -5, 5, -5]}
    >>> FisherProjection().fit(rows, ["a", "a", "b", "b"]).get_feature_names_out().tolist()
    ['fisher1']
    """

    _prefix = "fisher"
    _needs_labels = True

    def __init__(self, n_components: float | None = None, shrinkage: float | str = "auto") -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage

    def _check_parameters(self) -> None:
        super()._check_parameters()
        estimates.check_shrinkage(self.shrinkage)

    def fit(self, X: Data, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the directions from the labelled rows."""
        self._check_parameters()
        if y is None:
            raise RecogError("FisherProjection requires y to be passed, but the target y is None.")
        table = self._begin_fit(X)
        codes = encode_labels(y, len(table))[1]
        weights = row_weights(sample_weight, len(table)) * (codes != UNLABELLED)
        present, codes = np.unique(codes[weights > 0], return_inverse=True)
        if len(present) < 2:
            raise RecogError(f"FisherProjection needs 2 classes, but y has {len(present)} class.")
        estimates.check_matrices(1, len(table.names), "Apply PCA first.")
        rows, weights = self._weighted_rows(table, weights)
        gain = self._columns.gain()
        if not gain.any():
            raise RecogError("FisherProjection needs a column that varies, but all are constant.")
        moments = Moments.of(rows, codes, weights, len(present), "pooled")
        within = estimates.pooled_covariance(moments, gain, self.shrinkage)
        whiten = estimates.whitener(within)[0]
        apart = ((moments.means - self._columns.mean) * gain)[:, gain > 0] @ whiten.T
        _, lengths, axes = np.linalg.svd(
            apart * np.sqrt(moments.weights)[:, None], full_matrices=False
        )
        axes = self._keep(axes[: len(present) - 1] @ whiten, lengths**2)
        self.components_ = estimates.widened(axes, gain)
        self._compile()
        return self
