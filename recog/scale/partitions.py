"""Dask frames and arrays. Each partition goes through the model's own methods."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import RecogError
from recog.core.estimator import clone
from recog.core.labels import encode_labels, labels_at
from recog.scale.workers import needs_all_rows

#: The rows on which C-means chooses its start.
_SAMPLE_ROWS = 10_000
_MERGED_AT_ONCE = 16


def is_dask(X: Any) -> bool:
    """Whether `X` is a Dask collection."""
    return hasattr(X, "__dask_graph__")


def predict(model: Any, X: Any) -> Any:
    """Return lazy labels."""
    if _is_frame(X):
        return decide(model, X)["predicted"]
    meta = np.empty(0, _label_type(model))
    return _map_blocks(_labels, model, X, meta, ())


def predict_proba(model: Any, X: Any) -> Any:
    """Return lazy probabilities."""
    if _is_frame(X):
        meta = dict.fromkeys(model.classes_.tolist(), "float64")
        return X.map_partitions(_probability_frame, _shared(model), meta=meta)
    return _map_blocks(_probabilities, model, X, np.empty((0, 0)), ((len(model.classes_),),))


def decide(model: Any, X: Any) -> Any:
    """Return a lazy frame of decisions."""
    import dask.dataframe

    frame = X if _is_frame(X) else dask.dataframe.from_dask_array(_by_rows(X))
    labels = _label_type(model)
    meta = {"predicted": object if labels.kind == "U" else labels}
    meta |= {"confidence": "float64", "cause": object}
    return frame.map_partitions(partial(_decision_frame, types=meta), _shared(model), meta=meta)


def _is_frame(X: Any) -> bool:
    return hasattr(X, "map_partitions")


def _label_type(model: Any) -> Any:
    """Return a type for the labels of all partitions, with or without rejected rows."""
    return labels_at(model.classes_, np.array([-1])).dtype


def _shared(model: Any) -> Any:
    """Make the model one task, so that it travels to each worker once."""
    import dask

    model._check_fitted()
    if needs_all_rows(model):
        raise RecogError(
            "This model's post-processing reads neighbouring rows, so it cannot work on partitions."
        )
    return dask.delayed(model, traverse=False)


def _by_rows(X: Any) -> Any:
    """Return an array whose chunks hold whole rows."""
    return X.rechunk(dict.fromkeys(range(1, X.ndim), -1))


def _map_blocks(function: Callable[..., Array], model: Any, X: Any, meta: Array, more: Any) -> Any:
    """Map whole rows to rows of the chunk sizes `more`."""
    return _by_rows(X).map_blocks(
        function,
        _shared(model),
        drop_axis=range(1, X.ndim),
        new_axis=range(1, meta.ndim),
        chunks=(X.chunks[0], *more),
        meta=meta,
    )


def _labels(rows: Any, model: Any) -> Array:
    return np.asarray(model.predict(rows), _label_type(model))


def _probabilities(rows: Any, model: Any) -> Array:
    return np.asarray(model.predict_proba(rows))


def _probability_frame(rows: Any, model: Any) -> Any:
    import pandas as pd

    return pd.DataFrame(model.predict_proba(rows), rows.index, model.classes_.tolist())


def _decision_frame(rows: Any, model: Any, types: dict[str, Any]) -> Any:
    import pandas as pd

    decision = model.decide(rows)
    columns = zip(types, (decision.labels, decision.confidence, decision.cause), strict=True)
    return pd.DataFrame(dict(columns), rows.index).astype(types)


def fit(model: Any, X: Any, y: Any) -> Any:
    """Fit `model` from statistics that are merged over the partitions."""
    if hasattr(model, "fit_partitions"):
        if y is not None:
            raise RecogError("On Dask, clusters are fitted without y. Then call name_clusters.")
        held = X.persist()  # The workers keep the rows for as long as this name lives.
        return _fit_clusters(model, _partitions(held))
    if not hasattr(model, "merge"):
        raise RecogError(
            f"A {type(model).__name__} cannot be fitted on Dask, as GaussianBayes and FuzzyCMeans "
            "can. Fit it to a sample in memory, and predict on Dask."
        )
    if isinstance(y, str):
        X, y = X.drop(columns=y), X[y]
    if not is_dask(y):
        raise RecogError("y must be a Dask series or array, or the name of a column of X.")
    if not (_is_frame(X) or _is_frame(y) or np.isnan(X.shape[0])):
        y = y.rechunk({0: X.chunks[0]})
    if len(rows := _partitions(X)) != len(labels := _partitions(y)):
        raise RecogError(f"X has {len(rows)} partitions, but y has {len(labels)}.")
    return _fit_merging(model, rows, labels)


def _partitions(X: Any) -> list[Any]:
    return list(X.to_delayed() if _is_frame(X) else _by_rows(X).to_delayed().ravel())


def _fit_merging(model: Any, rows: list[Any], labels: list[Any]) -> Any:
    from dask import delayed

    blank = delayed(clone(model), traverse=False)
    fits = [delayed(_fitted)(blank, X, y) for X, y in zip(rows, labels, strict=True)]
    while len(fits) > 1:
        starts = range(0, len(fits), _MERGED_AT_ONCE)
        fits = [delayed(_merged)(*fits[start : start + _MERGED_AT_ONCE]) for start in starts]
    if (fitted := fits[0].compute()) is None:
        raise RecogError(f"{type(model).__name__} needs labelled rows, but y has no label.")
    vars(model).clear()
    vars(model).update(vars(fitted))
    return model


def _fitted(model: Any, X: Any, y: Any) -> Any:
    return clone(model).fit(X, y) if len(encode_labels(y)[0]) else None


def _merged(*models: Any) -> Any:
    from copy import deepcopy

    first, *others = [model for model in models if model is not None] or [None]
    # A task may be run again, so its inputs must stay as they are.
    return deepcopy(first).merge(*others) if others else first


def _fit_clusters(model: Any, partitions: list[Any]) -> Any:
    import dask
    import pandas as pd

    def each(function: Callable[[Any], Any]) -> Any:
        task = dask.delayed(function)
        return dask.compute(*map(task, partitions))

    share = _SAMPLE_ROWS / max(sum(each(len)), 1)
    parts = each(partial(_some_rows, share=share))
    sample = np.concatenate(parts) if isinstance(parts[0], np.ndarray) else pd.concat(parts)
    return model.fit_partitions(sample, lambda summarise: sum(each(summarise)))


def _some_rows(rows: Any, share: float) -> Any:
    count = min(len(rows), int(np.ceil(share * len(rows))))
    chosen = np.sort(np.random.default_rng(0).choice(len(rows), count, replace=False))
    return rows.take(chosen, axis=0)
