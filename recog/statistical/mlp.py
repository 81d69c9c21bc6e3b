"""Multilayer perceptrons, trained by scikit-learn and run as matrix products."""

import warnings
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from recog.core.arrays import Array, in_blocks
from recog.core.errors import LimitError, check_choice, check_number
from recog.statistical.calibration import sample, sharpness
from recog.statistical.distances import Metric
from recog.statistical.numeric import NumericLearner

MAX_WEIGHTS = 20_000_000


class MLP(NumericLearner):
    """A feed-forward neural network. Labels are those of scikit-learn's `MLPClassifier`.

    Its probabilities are softened where the labels are too few to bear them out.

    Parameters
    ----------
    hidden_layer_sizes, alpha, learning_rate_init, max_iter, random_state : as in scikit-learn
    activation : "relu", "tanh" or "logistic"
    solver : "adam", "lbfgs" or "sgd"
    scale : bool
        Whether to standardise the columns first.

    Attributes
    ----------
    coefs_ : an (inputs, outputs) matrix for each layer; the first reads the user's units
    intercepts_ : an (outputs,) vector for each layer

    Examples
    --------
    >>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> MLP().fit(corners, ["even", "odd", "odd", "even"]).predict([[0, 1]]).tolist()
    ['odd']
    """

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = (100,),
        activation: str = "relu",
        solver: str = "adam",
        alpha: float = 1e-4,
        learning_rate_init: float = 1e-3,
        max_iter: int = 200,
        scale: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.solver = solver
        self.alpha = alpha
        self.learning_rate_init = learning_rate_init
        self.max_iter = max_iter
        self.scale = scale
        self.random_state = random_state

    @property
    def _hidden(self) -> list[int]:
        sizes: list[int] = np.array(self.hidden_layer_sizes, dtype=object, ndmin=1).tolist()
        return sizes

    def _check_parameters(self) -> None:
        for size in self._hidden:
            check_number("hidden_layer_sizes, for each layer,", size, 1, whole=True)
        check_choice("activation", self.activation, ("relu", "tanh", "logistic"))
        check_choice("solver", self.solver, ("adam", "lbfgs", "sgd"))
        check_number("alpha", self.alpha, 0, 1e100)
        check_number("learning_rate_init", self.learning_rate_init, 0, 1e100, above=True)
        check_number("max_iter", self.max_iter, 1, whole=True)

    def _learn(self, rows: Array, codes: Array, weights: Array) -> None:
        widths = [rows.shape[1], *map(int, self._hidden), len(self.classes_)]
        if (size := sum(inputs * outputs for inputs, outputs in pairwise(widths))) > MAX_WEIGHTS:
            raise LimitError(f"This network has {size:,} weights; the limit is {MAX_WEIGHTS:,}.")
        metric = Metric(*self._columns.scaling(self.scale))
        coefs, intercepts = self._train(metric.embed(rows), codes, weights)
        if len(self.classes_) == 2:  # scikit-learn gives only the log odds of the second class.
            coefs[-1], intercepts[-1] = coefs[-1] * [0, 1], intercepts[-1] * [0, 1]
        slopes, offsets = metric.fold(coefs[0].T)
        self.coefs_ = [np.ascontiguousarray(slopes.T), *coefs[1:]]
        self.intercepts_ = [intercepts[0] + offsets, *intercepts[1:]]
        self._compile()
        some = sample(len(rows))
        scores = in_blocks(self._scores, rows[some], self._block_rows)
        softer = min(sharpness(scores, codes[some], weights[some], self.class_weights_), 1)
        self.coefs_[-1] *= softer
        self.intercepts_[-1] *= softer

    def _train(
        self, scaled: Array, codes: Array, weights: Array
    ) -> tuple[list[Array], list[Array]]:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        options = self.get_params()
        del options["scale"]
        if self.random_state is None:  # scikit-learn would draw from the global state.
            options["random_state"] = int(np.random.default_rng().integers(1 << 31))
        network = MLPClassifier(**options)
        with warnings.catch_warnings():
            # Stopping at max_iter is the usual way to regularise a network.
            warnings.simplefilter("ignore", ConvergenceWarning)
            network.fit(scaled, codes, None if (weights == 1).all() else weights)
        self.n_iter_ = int(network.n_iter_)
        return network.coefs_, network.intercepts_

    def _row_cells(self) -> int:
        return sum(len(coefs) for coefs in self.coefs_) + len(self.classes_)

    def _compile(self) -> None:
        super()._compile()
        self._slopes = [coefs.T.copy() for coefs in self.coefs_]
        self._offsets = [intercepts[:, None] for intercepts in self.intercepts_]
        for layer in range(len(self._slopes) - 1):
            if self.activation == "relu":
                # max(z + b, 0) is max(z, -b) + b, and the next layer takes over the last b.
                shift = self._offsets[layer]
                self._offsets[layer] = np.tile(-shift, self._block_rows)
            elif self.activation == "logistic":
                # This is (1 + tanh(z / 2)) / 2, which cannot overflow.
                self._slopes[layer] /= 2
                self._slopes[layer + 1] /= 2
                self._offsets[layer] = self._offsets[layer] / 2
                shift = np.ones_like(self._offsets[layer])
            else:
                continue
            self._offsets[layer + 1] = self._offsets[layer + 1] + self._slopes[layer + 1] @ shift

    def _scores(self, rows: Array) -> Array:
        signal = self._slopes[0] @ rows.T
        for layer in range(1, len(self._slopes)):
            if self.activation == "relu":
                np.maximum(signal, self._offsets[layer - 1][:, : len(rows)], out=signal)
            else:
                signal += self._offsets[layer - 1]
                np.tanh(signal, out=signal)
            signal = self._slopes[layer] @ signal
        signal += self._offsets[-1]
        scores: Array = signal.T
        return scores
