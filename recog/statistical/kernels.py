"""Classifiers whose scores are weighted sums of kernels: potential functions and RBF networks."""

import numpy as np

from recog.core.arrays import Array, in_blocks
from recog.core.errors import LimitError, check_choice, check_number
from recog.core.progress import track
from recog.core.reason import Reason
from recog.statistical.calibration import sample, sharpness
from recog.statistical.distances import Points, VectorPoints, gaussian_kernel, neighbour_distance
from recog.statistical.moments import slices
from recog.statistical.numeric import SHOWN
from recog.statistical.prototypes import PrototypeLearner

MAX_CENTERS = 5000
#: No row gathers more charge than this, so a wrong label does limited harm.
_MOST_CHARGE = 3.0


class KernelSum(PrototypeLearner):
    """Log probabilities of the form `kernel(rows, prototypes_) @ coef_ + intercept_`.

    Attributes
    ----------
    coef_ : (m, k)
    intercept_ : (k,)
    gamma_ : the factor on squared distances
    """

    gamma: float | str
    gamma_: float
    coef_: Array
    intercept_: Array

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.gamma != "auto":
            check_number('gamma, unless "auto",', self.gamma, 1e-100, 1e100)

    def _measured(self) -> Points:
        return VectorPoints(self.prototypes_, self._metric(), -self.gamma_)

    def _kernel(self, rows: Array) -> Array:
        return gaussian_kernel(self._points.squares(rows))

    def _scores(self, rows: Array) -> Array:
        scores: Array = self._kernel(rows) @ self.coef_ + self.intercept_
        return scores

    def _calibrate(self, scores: Array, codes: Array, weights: Array) -> None:
        factor = sharpness(scores, codes, weights, self.class_weights_)
        self.coef_, self.intercept_ = self.coef_ * factor, self.intercept_ * factor

    def _why(self, row: Array, scores: Array) -> list[Reason]:
        if len(scores) == 1:
            return super()._why(row, scores)
        best, rival = np.argsort(-scores, kind="stable")[:2]
        effects = self._kernel(row[None])[0] * (self.coef_[:, best] - self.coef_[:, rival])
        shown = np.argsort(-np.abs(effects), kind="stable")[:SHOWN]
        text = f"what {self._noun}s add to {self._label(best)} against {self._label(rival)}"
        return [self._listing(text, shown, effects[shown])]


class Potential(KernelSum):
    """The method of potential functions, of Aizerman, Braverman and Rozonoer.

    Each training row at which its own class does not clearly lead gets a charge that raises that
    class's potential and lowers the leader's. Only charged rows are kept.

    Parameters
    ----------
    kernel : "exponential" or "inverse"
        The potential at a distance r: exp(-gamma r²), or 1 / (1 + gamma r²).
    gamma : "auto", or float
        "auto" lets the potential fall by about half from a row to its nearest neighbour.
    max_iter : int
        The most passes over the rows.
    metric : "euclidean", "cityblock", "maximum", "standardized" or "mahalanobis"
    scale : bool
        Whether to standardise the columns first.
    random_state : int or None
        Seeds the order of the rows.

    Examples
    --------
    >>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> Potential().fit(corners, ["even", "odd", "odd", "even"]).predict([[0.9, 0.1]]).tolist()
    ['odd']
    """

    _noun = "charge"

    def __init__(
        self,
        kernel: str = "exponential",
        gamma: float | str = "auto",
        max_iter: int = 10,
        metric: str = "euclidean",
        scale: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.max_iter = max_iter
        self.metric = metric
        self.scale = scale
        self.random_state = random_state

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("kernel", self.kernel, ("inverse", "exponential"))
        check_number("max_iter", self.max_iter, 1, whole=True)

    def _kernel(self, rows: Array) -> Array:
        if self.kernel == "exponential":
            return super()._kernel(rows)
        potentials = self._points.squares(rows)
        np.subtract(1, potentials, out=potentials)
        return np.reciprocal(potentials, out=potentials)

    def _learn(self, rows: Array, codes: Array, weights: Array) -> None:
        self._check_paired_rows(len(rows))
        self._keep(rows, codes, weights)
        some = sample(len(rows))
        if self.gamma == "auto":
            apart = VectorPoints(rows[some], self._metric()).distances(rows[some[:200]])
            self.gamma_ = (1 if self.kernel == "inverse" else 0.5) / neighbour_distance(apart) ** 2
        else:
            self.gamma_ = float(self.gamma)
        self._compile()
        # In many dimensions every potential is well above 0, and that common part slows learning.
        ground = 0.9 * min(self._kernel(rows[[row]]).min() for row in some[:20])
        charges, potentials = self._charge(weights / weights.mean() * _MOST_CHARGE, ground)
        kept = np.unique(np.nonzero(charges)[0]) if charges.any() else some[:1]
        self._keep(rows[kept], codes[kept], weights[kept])
        self.coef_, self.intercept_ = charges[kept], -ground * charges.sum(axis=0)
        self._calibrate(potentials.T[some], codes[some], weights[some])

    def _charge(self, budgets: Array, ground: float) -> tuple[Array, Array]:
        """Return (n, k) charges on the prototypes, and the (k, n) potentials that they make.

        Both are summed over the passes, which evens out the accidents of the last few charges.
        """
        rows, codes = self.prototypes_, self.prototype_codes_
        potentials = np.zeros((len(self.classes_), len(rows)))
        charges, random = potentials.T.copy(), np.random.default_rng(self.random_state)
        all_charges, all_potentials = charges.copy(), potentials.copy()
        for done in track(range(self.max_iter), "Placing charges"):
            self.n_iter_ = done + 1
            due = np.flatnonzero((_leads(potentials, codes)[0] < 0.5) & (budgets > 0))
            random.shuffle(due)
            for part in slices(len(due), len(rows) // 8):
                batch = due[part]
                batch = batch[_leads(potentials[:, batch], codes[batch])[0] < 0.5]
                for row, field in zip(batch, self._kernel(rows[batch]) - ground, strict=True):
                    (lead,), (rival,) = _leads(potentials[:, row, None], codes[row, None])
                    charge = min(max(1 - lead, 0) / (2 - 2 * ground), budgets[row])
                    budgets[row] -= charge
                    for code, signed in (codes[row], charge), (rival, -charge):
                        charges[row, code] += signed
                        potentials[code] += signed * field
            all_charges += charges
            all_potentials += potentials
        return all_charges, all_potentials


def _leads(potentials: Array, codes: Array) -> tuple[Array, Array]:
    """Return by how much each row's class leads its strongest rival, and that rival."""
    index, others = np.arange(len(codes)), potentials.copy()
    others[codes, index] = -np.inf
    rivals = others.argmax(axis=0)
    return potentials[codes, index] - others[rivals, index], rivals


class RBFNetwork(KernelSum):
    """A radial basis function network: Gaussian units on a codebook, then least squares.

    Parameters
    ----------
    n_centers : "auto", or int
        The number of units, shared among the classes. "auto" is 5 times the square root of the
        number of rows, and at most 1,000.
    gamma : "auto", or float
        A unit's response at a distance r is exp(-gamma r²).
    alpha : float
        The penalty on the output weights.
    metric : "euclidean", "cityblock", "maximum", "standardized" or "mahalanobis"
    scale : bool
        Whether to standardise the columns first.

    Examples
    --------
    >>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> RBFNetwork().fit(corners, ["even", "odd", "odd", "even"]).predict([[0.9, 0.8]]).tolist()
    ['even']
    """

    _noun = "centre"

    def __init__(
        self,
        n_centers: int | str = "auto",
        gamma: float | str = "auto",
        alpha: float = 0.03,
        metric: str = "euclidean",
        scale: bool = True,
    ) -> None:
        self.n_centers = n_centers
        self.gamma = gamma
        self.alpha = alpha
        self.metric = metric
        self.scale = scale

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("alpha", self.alpha, 1e-10, 1e100)
        if self.n_centers != "auto":
            check_number('n_centers, unless "auto",', self.n_centers, 1, whole=True)
            if int(self.n_centers) > MAX_CENTERS:
                raise LimitError(f"n_centers is {self.n_centers:,}; the limit is {MAX_CENTERS:,}.")

    def _learn(self, rows: Array, codes: Array, weights: Array) -> None:
        wanted = min(5 * np.sqrt(len(rows)), 1000) if self.n_centers == "auto" else self.n_centers
        # By square roots, so that a rare class is not left with a single unit.
        shares = np.sqrt(np.bincount(codes))
        ends = np.round(np.cumsum(shares) / shares.sum() * float(wanted))
        sizes = np.maximum(np.diff(ends, prepend=0), 1)
        self._keep(*self._codebooks(rows, codes, weights, sizes))
        spread = self._spread(rows, weights)
        self.gamma_ = float(1 / spread if self.gamma == "auto" else self.gamma)
        self._compile()
        self._solve(rows, codes, weights)
        some = sample(len(rows))
        scores = in_blocks(self._scores, rows[some], self._block_rows)
        self._calibrate(scores, codes[some], weights[some])

    def _spread(self, rows: Array, weights: Array) -> float:
        """Return the mean square distance of the rows from their mean."""
        metric, some = self._metric(), sample(len(rows))
        squares = metric.between(rows[some], metric.center) ** 2
        return float(np.average(squares, weights=weights[some])) or 1.0

    def _solve(self, rows: Array, codes: Array, weights: Array) -> None:
        units, classes = len(self.prototypes_), len(self.classes_)
        gram, moments = np.zeros((units + 1, units + 1)), np.zeros((units + 1, classes))
        for part in slices(len(rows), units, least=1024):
            roots = np.sqrt(weights[part])[:, None]
            responses = np.hstack([self._kernel(rows[part]) * roots, roots])
            gram += responses.T @ responses
            moments += responses.T @ ((codes[part, None] == np.arange(classes)) * roots)
        gram[np.arange(units), np.arange(units)] += self.alpha
        solution = np.linalg.solve(gram, moments)
        self.coef_, self.intercept_ = solution[:-1], solution[-1]
