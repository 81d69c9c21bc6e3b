"""How far the true error can lie above the training error, whatever the distribution.

The bounds hold with probability `confidence` over the draw of independent training rows.
"""

import math

from recog.core.errors import RecogError, check_number


def vc_bound(
    training_error: float, n_samples: int, vc_dimension: float, confidence: float = 0.95
) -> float:
    """Return Vapnik's upper bound on the true error, for two classes.

    A hyperplane in d dimensions has a VC dimension of d + 1.

    >>> round(vc_bound(0.02, n_samples=10_000, vc_dimension=5), 3)
    0.091
    """
    _check_sample(training_error, n_samples)
    check_number("vc_dimension", vc_dimension, 1)
    surprise = _surprise(confidence) + math.log(4)
    if n_samples <= vc_dimension:
        return 1.0
    growth = vc_dimension * (math.log(2 * n_samples / vc_dimension) + 1)
    return min(training_error + math.sqrt((growth + surprise) / n_samples), 1.0)


def pac_bound(
    training_error: float, n_samples: int, n_hypotheses: int = 1, confidence: float = 0.95
) -> float:
    """Return an upper bound on the true error of a classifier chosen from a finite set.

    With no training error this is the bound for a consistent learner, and otherwise Hoeffding's.
    One hypothesis gives the bound for a test set, or for knowledge written without seeing the rows.

    >>> round(pac_bound(0.0, n_samples=1000, n_hypotheses=3**10), 4)
    0.014
    """
    _check_sample(training_error, n_samples)
    slack = (_log_count(n_hypotheses) + _surprise(confidence)) / n_samples
    return min(training_error + math.sqrt(slack / 2) if training_error else slack, 1.0)


def pac_sample_size(
    error: float,
    n_hypotheses: int | None = None,
    vc_dimension: float | None = None,
    confidence: float = 0.95,
) -> int:
    """Return how many rows ensure that a classifier which fits them all errs at most `error`.

    Give either `n_hypotheses`, or `vc_dimension` for the bound of Blumer, Ehrenfeucht, Haussler
    and Warmuth.

    >>> pac_sample_size(0.1, n_hypotheses=3**10)
    140
    """
    check_number("error", error, 1e-100, 1)
    surprise = _surprise(confidence)
    if n_hypotheses is not None and vc_dimension is None:
        return math.ceil((_log_count(n_hypotheses) + surprise) / error)
    if vc_dimension is None or n_hypotheses is not None:
        raise RecogError("Give either n_hypotheses or vc_dimension.")
    check_number("vc_dimension", vc_dimension, 1, 1e100)
    for_confidence = 4 * (1 + surprise / math.log(2))
    return math.ceil(max(for_confidence, 8 * vc_dimension * math.log2(13 / error)) / error)


def _check_sample(training_error: float, n_samples: int) -> None:
    check_number("training_error", training_error, 0, 1)
    check_number("n_samples", n_samples, 1, whole=True)


def _log_count(n_hypotheses: int) -> float:
    # A count such as 2 ** 2000 has a logarithm, but is too large for a float.
    huge = isinstance(n_hypotheses, int) and n_hypotheses > 1e300
    check_number("n_hypotheses", 1e300 if huge else n_hypotheses, 1, 1e300)
    return math.log(n_hypotheses)


def _surprise(confidence: float) -> float:
    check_number("confidence", confidence, 0, 1, above=True)
    if confidence == 1:
        raise RecogError("confidence must be below 1.")
    return -math.log1p(-confidence)
