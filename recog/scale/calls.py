"""A model's own methods, spread over threads or over a Dask collection's partitions."""

import time
from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np

from recog.core.arrays import Data
from recog.core.evidence import Decision
from recog.core.table import Table
from recog.scale import partitions
from recog.scale.workers import Workers, counting_from, needs_all_rows

Result = TypeVar("Result")

_TRIAL_ROWS = 256
#: The work that a thread is given at once. Less would not repay starting it.
_PIECE_SECONDS = 0.01


def predict(model: Any, X: Data, n_jobs: int | None = -1) -> Any:
    """Return `model.predict(X)`, computed on threads or, for a Dask collection, lazily.

    Parameters
    ----------
    model : any member that is ready to answer
    X : rows in memory, or a Dask frame or array. These give a Dask series or array.
    n_jobs : the threads for rows in memory; -1 is one for each core. A short job uses none.

    Examples
    --------
    >>> import recog
    >>> model = recog.GaussianBayes().fit([[0], [1], [8], [9]], ["a", "a", "b", "b"])
    >>> predict(model, [[2], [7]], n_jobs=2).tolist()
    ['a', 'b']
    """
    if partitions.is_dask(X):
        return partitions.predict(model, X)
    return np.concatenate(_in_pieces(model, model.predict, X, n_jobs))


def predict_proba(model: Any, X: Data, n_jobs: int | None = -1) -> Any:
    """Return `model.predict_proba(X)`, as `predict` does. A Dask frame has a column a class.

    Examples
    --------
    >>> import recog
    >>> model = recog.GaussianBayes().fit([[0], [1], [8], [9]], ["a", "a", "b", "b"])
    >>> predict_proba(model, [[2]]).round().tolist()
    [[1.0, 0.0]]
    """
    if partitions.is_dask(X):
        return partitions.predict_proba(model, X)
    return np.concatenate(_in_pieces(model, model.predict_proba, X, n_jobs))


def decide(model: Any, X: Data, n_jobs: int | None = -1) -> Any:
    """Return `model.decide(X)`, as `predict` does.

    A Dask collection gives a Dask frame of predicted, confidence and cause.

    Examples
    --------
    >>> import recog
    >>> model = recog.GaussianBayes().fit([[0], [1], [8], [9]], ["a", "a", "b", "b"])
    >>> decide(model, [[2], [7]]).rejected.tolist()
    [False, False]
    """
    if partitions.is_dask(X):
        return partitions.decide(model, X)
    parts = _in_pieces(model, model.decide, X, n_jobs)
    return Decision(
        *(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Decision))
    )


def fit(model: Any, X: Data, y: Any = None) -> Any:
    """Fit a model and return it. On a Dask collection, only statistics leave the workers.

    Parameters
    ----------
    model : for a Dask collection, a `GaussianBayes` or a `FuzzyCMeans`
    X : a Dask frame or array
    y : for `GaussianBayes`, a Dask series or array, or the name of a column of `X`

    Examples
    --------
    >>> import dask.array as da, recog
    >>> X, y = da.from_array([[0.0], [2], [8], [10]], chunks=1), da.from_array([0, 0, 1, 1])
    >>> fit(recog.GaussianBayes(), X, y).means_.tolist()
    [[1.0], [9.0]]
    """
    return partitions.fit(model, X, y) if partitions.is_dask(X) else model.fit(X, y)


def _in_pieces(
    model: Any, method: Callable[[Data], Result], X: Data, n_jobs: int | None
) -> list[Result]:
    """Time a few rows, and share out the rest if that is worth it."""
    workers, table = Workers(n_jobs), Table.of(X)
    if workers.threads == 1 or len(table) <= 2 * _TRIAL_ROWS or needs_all_rows(model):
        return [method(X)]

    def answer(rows: slice) -> Result:
        with counting_from(rows.start):
            return method(table.take(rows))

    results, done, size = [], 0, _TRIAL_ROWS
    while done < len(table):
        started = time.perf_counter()
        results.append(answer(slice(done, done + size)))
        done += size
        if time.perf_counter() - started > _PIECE_SECONDS:
            break
        size *= 4
    size = max(size, (len(table) - done) // (4 * workers.threads) + 1)
    pieces = [slice(start, start + size) for start in range(done, len(table), size)]
    return [*results, *(workers.map if len(pieces) > 1 else map)(answer, pieces)]
