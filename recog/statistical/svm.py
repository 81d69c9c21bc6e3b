"""Support vector machines, trained by scikit-learn and run as matrix products."""

import numpy as np

from recog.core.arrays import Array, in_blocks
from recog.core.errors import check_choice, check_number
from recog.statistical.calibration import sample, sharpness
from recog.statistical.distances import Metric, VectorPoints, gaussian_kernel
from recog.statistical.numeric import NumericLearner


class SVM(NumericLearner):
    """A support vector machine for each pair of classes. Labels are those of scikit-learn's `SVC`.

    A class's log probability follows its worst margin against any other class, so the most
    probable class is always the predicted one.

    Parameters
    ----------
    C, gamma, degree, coef0 : as in scikit-learn
    kernel : "rbf", "linear" or "poly"
    scale : bool
        Whether to standardise the columns first.

    Attributes
    ----------
    support_vectors_ : (m, d) in the user's units, in the order of their classes
    n_support_ : (k,)
    dual_coef_ : (k, m) how much each vector adds to its own class against each other class
    intercept_ : (k, k) the constant in the margin of each class against each other

    Examples
    --------
    >>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> SVM(C=10).fit(corners, ["even", "odd", "odd", "even"]).predict([[0.1, 0.9]]).tolist()
    ['odd']
    """

    def __init__(
        self,
        C: float = 1.0,
        gamma: float | str = "scale",
        kernel: str = "rbf",
        degree: int = 3,
        coef0: float = 0.0,
        scale: bool = True,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.kernel = kernel
        self.degree = degree
        self.coef0 = coef0
        self.scale = scale

    def _check_parameters(self) -> None:
        check_number("C", self.C, 0, 1e100, above=True)
        if self.gamma not in ("scale", "auto"):
            check_number('gamma, unless "scale" or "auto",', self.gamma, 1e-100, 1e100)
        check_choice("kernel", self.kernel, ("rbf", "linear", "poly"))
        check_number("degree", self.degree, 1, 20, whole=True)
        check_number("coef0", self.coef0, -1e100, 1e100)

    def _learn(self, rows: Array, codes: Array, weights: Array) -> None:
        self._check_paired_rows(len(rows))
        scaled, count = Metric(*self._columns.scaling(self.scale)).embed(rows), len(self.classes_)
        variance = 1.0 if self.gamma == "auto" else scaled.var() or 1.0
        by_size = isinstance(self.gamma, str)
        self.gamma_ = float(1 / (rows.shape[1] * variance) if by_size else self.gamma)
        self.dual_coef_, self.intercept_ = np.zeros((1, 1)), np.zeros((1, 1))
        support, self.n_support_ = np.array([0]), np.array([1])
        if count > 1:
            support = self._solve(scaled, codes, weights)
        self.support_vectors_ = rows[support].astype(np.float64)
        self.sharpness_ = 1.0
        self._compile()
        some = sample(len(rows), 500)
        scores = in_blocks(self._scores, rows[some], self._block_rows)
        self.sharpness_ = sharpness(scores, codes[some], weights[some], self.class_weights_)

    def _solve(self, scaled: Array, codes: Array, weights: Array) -> Array:
        """Set the coefficients, and return the indices of the support vectors."""
        from sklearn.svm import SVC

        machine = SVC(
            C=self.C,
            kernel=self.kernel,
            gamma=self.gamma_,
            degree=self.degree,
            coef0=self.coef0,
            random_state=0,
        ).fit(scaled, codes, sample_weight=weights)
        count = len(self.classes_)
        owners = codes[machine.support_]
        # libsvm leaves out a vector's own class, and signs each pair in favour of the earlier.
        others = np.arange(count) != owners[:, None]
        self.dual_coef_ = np.zeros((count, len(owners)))
        self.dual_coef_.T[others] = np.abs(machine.dual_coef_.T).ravel()
        upper = np.zeros((count, count))
        upper[np.triu_indices(count, 1)] = machine.intercept_ * (-1 if count == 2 else 1)
        self.intercept_, self.n_support_ = upper - upper.T, np.bincount(owners, minlength=count)
        support: Array = machine.support_
        return support

    def _row_cells(self) -> int:
        vectors = 0 if self.kernel == "linear" else len(self.support_vectors_) // 2
        return self.n_features_in_ + vectors + len(self.classes_) ** 2

    def _compile(self) -> None:
        super()._compile()
        self._metric = Metric(*self._columns.scaling(self.scale))
        self._points = VectorPoints(self.support_vectors_, self._metric, -self.gamma_)
        self._vectors = self._metric.embed(self.support_vectors_)
        edges = np.cumsum([0, *self.n_support_]).tolist()
        self._groups = list(map(slice, edges, edges[1:]))
        self._duals = [np.ascontiguousarray(self.dual_coef_[:, group]) for group in self._groups]
        if self.kernel == "linear":
            pairs = zip(self._duals, self._groups, strict=True)
            self._duals = [duals @ self._vectors[group] for duals, group in pairs]
            self._groups = [slice(None)] * len(self._groups)
        # A class never loses to itself.
        against_itself = np.inf if len(self._groups) > 1 else 1.0
        self._offsets = (self.intercept_ + np.diag([against_itself] * len(self._groups)))[..., None]

    def _kernel(self, rows: Array) -> Array:
        """Return (m, n) kernel values; for the linear kernel, the (d, n) coordinates."""
        if self.kernel == "rbf":
            return gaussian_kernel(self._points.squares(rows)).T
        coordinates = self._metric.embed(rows).T
        if self.kernel == "linear":
            return coordinates
        products = self.gamma_ * (self._vectors @ coordinates) + self.coef0
        powers: Array = products.copy()
        for _ in range(self.degree - 1):
            powers *= products
        return powers

    def _scores(self, rows: Array) -> Array:
        kernel, count = self._kernel(rows), len(self._groups)
        pulls = np.empty((count, count, len(rows)))
        for code, group in enumerate(self._groups):
            np.matmul(self._duals[code], kernel[group], out=pulls[code])
        margins = pulls - pulls.transpose(1, 0, 2)
        margins += self._offsets
        scores: Array = margins.min(axis=1)
        top = scores.max(axis=0)
        if top.min() <= 1e-9:
            # No class beats all others here. Votes decide, and a drawn pair goes to the later.
            (split,) = np.nonzero(top <= 1e-9)
            contested, later = margins[:, :, split], np.tri(count, dtype=bool)[..., None]
            votes = ((contested > 0) | ((contested == 0) & later)).sum(axis=1)
            scores[votes.argmax(axis=0), split] = top[split] + 1e-6
        scores *= self.sharpness_
        return scores.T
