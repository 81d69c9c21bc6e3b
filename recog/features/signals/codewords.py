"""Sequences of frames as sequences of symbols, by vector quantisation."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from recog.core.arrays import Data
from recog.core.errors import RecogError
from recog.core.estimator import Estimator, clone
from recog.core.extractor import Extractor
from recog.core.table import Table
from recog.features.ragged import Ragged, lengths_of
from recog.features.signals.primitives import MISSING
from recog.features.signals.samples import signals_of


class Codewords(Extractor):
    """Each signal as a list of tokens: for each frame, the number of its nearest codeword.

    A frame with a missing value gives "?".

    Parameters
    ----------
    quantizer : a clusterer, such as `LBG`
        It is fitted to the frames of all rows together.

    Attributes
    ----------
    quantizer_ : the fitted clusterer

    Examples
    --------
    >>> import recog
    >>> words = Codewords(recog.LBG(2)).fit([[0, 1, 9, 8], [9, 0]])
    >>> first, second = words.extract([[1, 8], [9, 0]])["codewords"]
    >>> sorted(first), first == second[::-1]
    (['0', '1'], True)
    """

    _needs_fit = True

    def __init__(self, quantizer: Estimator) -> None:
        self.quantizer = quantizer

    def fit(self, X: Data, y: Any = None) -> Self:
        """Learn the codewords."""
        if not (hasattr(self.quantizer, "fit") and hasattr(self.quantizer, "predict")):
            raise RecogError(f"quantizer must be a clusterer such as LBG, not {self.quantizer!r}.")
        quantizer: Any = clone(self.quantizer)
        frames = _frames(X).values
        self.quantizer_ = quantizer.fit(frames[np.isfinite(frames).all(axis=1)])
        return self

    def output_names(self) -> Sequence[str]:
        return ("codewords",)

    def extract(self, X: Data) -> Table:
        self._check_fitted()
        frames = _frames(X)
        known: Any = np.isfinite(frames.values).all(axis=1)
        codes = np.full(len(known), -1)
        if known.any():
            codes[known] = self.quantizer_.predict(frames.values.compress(known, axis=0))
        tokens = np.array([*map(str, range(codes.max(initial=0) + 1)), MISSING], dtype=object)
        return Table.of({"codewords": frames.cut(tokens[codes].tolist())})


def _frames(X: Data) -> Ragged:
    """Return the rows, with their frames as (total, channels)."""
    signals = signals_of(X)
    filled = [signal.reshape(len(signal), -1) for signal in signals if len(signal)]
    if len({signal.shape[1] for signal in filled}) > 1:
        raise RecogError("The signals differ in their number of channels.")
    return Ragged(np.concatenate(filled or [np.empty((0, 1))]), lengths_of(signals))
