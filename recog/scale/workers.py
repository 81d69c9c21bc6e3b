"""Applying a function to a stream of pieces: here, on threads or on a Dask cluster."""

import operator
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from recog.core.errors import RecogError, check_number, require

Piece = TypeVar("Piece")
Result = TypeVar("Result")

MAX_THREADS = 1024
#: How long to wait for a scheduler to answer, and then for its first worker.
PATIENCE_SECONDS = 30

_ROW = re.compile(r"(?<=\b[Rr]ow )\d+")


def needs_all_rows(model: Any) -> bool:
    """Whether a row's decision depends on its neighbours, so that rows cannot be split up."""
    return bool(getattr(model, "needs_all_rows", False))


@contextmanager
def counting_from(first: int) -> Iterator[None]:
    """Make an error about a row of a piece count from the start of the whole data."""
    try:
        yield
    except RecogError as error:
        if isinstance(error.args[0], str) and not getattr(error, "counts_in_file", False):
            error.args = (_ROW.sub(lambda row: str(int(row[0]) + first), str(error), count=1),)
        raise


@dataclass(frozen=True)
class Workers:
    """Who does the work: `n_jobs` threads (-1 for all cores), or the cluster at `scheduler`."""

    n_jobs: int | None = None
    scheduler: str | None = None

    @property
    def threads(self) -> int:
        """The number of threads. As in scikit-learn, -2 is all cores but one."""
        n_jobs = 1 if self.n_jobs is None else self.n_jobs
        check_number("n_jobs", n_jobs, -MAX_THREADS, MAX_THREADS, whole=True)
        if n_jobs == 0:
            raise RecogError("n_jobs must not be 0. Give a number of threads, or -1 for all cores.")
        affinity = getattr(os, "sched_getaffinity", None)
        cores = len(affinity(0)) if affinity else os.cpu_count() or 1
        return n_jobs if n_jobs > 0 else max(1, cores + 1 + n_jobs)

    def map(self, function: Callable[[Piece], Result], pieces: Iterable[Piece]) -> Iterator[Result]:
        """Yield the results in order, drawing only a few pieces ahead."""
        if self.scheduler is not None:
            return _on_cluster(function, pieces, self.scheduler)
        if self.threads == 1:
            return map(function, pieces)
        return _on_threads(function, pieces, self.threads)


def _in_order(submit: Callable[[Any], Any], pieces: Iterable[Any], ahead: int) -> Iterator[Any]:
    futures: deque[Any] = deque()
    try:
        for piece in pieces:
            futures.append(submit(piece))
            if len(futures) > ahead:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()
    finally:
        for future in futures:
            future.cancel()


def _on_threads(function: Callable[[Any], Any], pieces: Iterable[Any], count: int) -> Iterator[Any]:
    from concurrent.futures import ThreadPoolExecutor

    from threadpoolctl import threadpool_limits

    # BLAS's own threads would compete with ours for the same cores.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(count) as pool:
        yield from _in_order(lambda piece: pool.submit(function, piece), pieces, count)


def _on_cluster(
    function: Callable[[Any], Any], pieces: Iterable[Any], address: str
) -> Iterator[Any]:
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RecogError(f'Cannot reach a Dask scheduler at "{address}": {error}') from None
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError:
            raise RecogError(f'The Dask scheduler at "{address}" has no workers.') from None
        # The model travels once. As a task, unlike scattered data, it outlives its worker.
        shared = client.submit(lambda: function, pure=False)
        submit = partial(client.submit, operator.call, shared, pure=False)
        try:
            yield from _in_order(submit, pieces, 2 * sum(client.nthreads().values()))
        except (distributed.KilledWorker, distributed.CancelledError, ImportError) as error:
            raise RecogError(
                f'The Dask cluster at "{address}" failed. Its workers need this version of recog, '
                f"and memory for the model. It said: {error}"
            ) from None
