"""Array work in blocks, spread over the cores that BLAS is allowed.

BLAS itself is held to one thread meanwhile. NumPy and SciPy each bring a pool of spinning threads,
and on small matrices or a busy machine the two pools slow each other tenfold.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from milviz._utils.arrays import Array, row_blocks

Task = TypeVar("Task")
Result = TypeVar("Result")

_TASKS_AT_ONCE = 64  # bounds the results held, and the wait after a cancellation
_cores_in_use = threading.Lock()


@cache
def _pools(api: str) -> ThreadpoolController:
    import sklearn  # noqa: F401  (it loads SciPy's BLAS and OpenMP, which must be found)

    return ThreadpoolController().select(user_api=api)


class _BlasLimit:
    """The limit is the whole process's: the first holder sets it, and the last restores it."""

    def __init__(self) -> None:
        self._lock, self._holders, self._restore = threading.Lock(), 0, ExitStack()
        self.allowed_cores = 1

    def __enter__(self) -> None:
        with self._lock:
            if self._holders == 0:
                counts = [pool["num_threads"] for pool in _pools("blas").info()]
                self.allowed_cores = max(counts, default=1)
                self._restore.enter_context(_pools("blas").limit(limits=1))
            self._holders += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                self._restore.close()


_blas_limit = _BlasLimit()


@contextmanager
def own_threads() -> Iterator[None]:
    """Within this block, or decorated function, only `in_threads` runs in parallel."""
    with _blas_limit, _pools("openmp").limit(limits=1):
        yield


def in_threads(work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """``map(work, tasks)``, in order, so that sums do not depend on the number of cores."""
    for start in range(0, len(tasks), _TASKS_AT_ONCE):
        yield from _run(work, tasks[start : start + _TASKS_AT_ONCE])


def in_blocks(
    work: Callable[[slice], Result], n_rows: int, n_columns: int
) -> Iterator[tuple[slice, Result]]:
    """Each of `row_blocks`, with what ``work`` makes of it."""
    blocks = list(row_blocks(n_rows, n_columns))
    return zip(blocks, in_threads(work, blocks), strict=True)


def joined_blocks(work: Callable[[slice], Array], n_rows: int, n_columns: int) -> Array:
    """For results that are much narrower than the ``n_columns`` that they are made from."""
    return np.concatenate([part for _, part in in_blocks(work, n_rows, n_columns)])


def _run(work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    with _blas_limit:
        if len(tasks) > 1 and _blas_limit.allowed_cores > 1 and _cores_in_use.acquire(False):
            try:
                with ThreadPoolExecutor(_blas_limit.allowed_cores) as pool:
                    return list(pool.map(work, tasks))
            finally:
                _cores_in_use.release()
        return [work(task) for task in tasks]
