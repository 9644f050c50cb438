"""Array work in blocks, spread over the cores that BLAS is allowed.

BLAS itself is held to one thread meanwhile. NumPy and SciPy each bring a pool of spinning threads,
and on small matrices or a busy machine the two pools slow each other tenfold.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from milviz._utils.arrays import Array, row_blocks

Task = TypeVar("Task")
Result = TypeVar("Result")

_TASKS_AT_ONCE = 64  # bounds the results held, and the wait after a cancellation
_WORKER = "milviz blocks"
_lock = threading.Lock()
_holders: list[Any] = []  # for each open `own_threads`, the limits that the first one found


@cache
def _pools() -> ThreadpoolController:
    import sklearn  # noqa: F401  (it loads SciPy's BLAS and OpenMP, which must be found)

    return ThreadpoolController()


def _set_for_process(limits: Any) -> None:
    shared = _pools().select(threading_layer=["pthreads", "windows"])
    shared.limit(limits=limits)
    with shared.limit(limits=limits):  # leaving the block lets another thread set the next limit
        pass


@contextmanager
def own_threads() -> Iterator[int]:
    """Within this block, or decorated function, only `in_threads` runs in parallel.

    OpenBLAS has one limit for the whole process, so the first to enter sets it and the last to
    leave restores it. Gives the number of threads that BLAS had.
    """
    with _lock:
        before = _holders[0] if _holders else _pools().info()
        if not _holders:
            _set_for_process(1)
        _holders.append(before)
    try:
        with _pools().limit(limits=1):
            yield _allowed_threads(before)
    finally:
        with _lock:
            _holders.pop()
            if not _holders:
                _set_for_process(before)


def _allowed_threads(pools: list[dict[str, Any]]) -> int:
    """Apple's Accelerate shows no pool. OpenMP's limit then stands for the user's wish."""
    of_blas = [pool for pool in pools if pool["user_api"] == "blas"]
    return max((pool["num_threads"] for pool in of_blas or pools), default=0) or cpu_count()


def in_threads(work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """``map(work, tasks)``, in order, so that sums do not depend on the number of cores."""
    for start in range(0, len(tasks), _TASKS_AT_ONCE):
        batch = tasks[start : start + _TASKS_AT_ONCE]
        with own_threads() as cores, ThreadPoolExecutor(cores, _WORKER) as pool:
            is_nested = threading.current_thread().name.startswith(_WORKER)
            is_alone = is_nested or min(cores, len(batch)) == 1
            results = list(map(work, batch) if is_alone else pool.map(work, batch))
        yield from results


def in_blocks(
    work: Callable[[slice], Result], n_rows: int, n_columns: int
) -> Iterator[tuple[slice, Result]]:
    """Each of `row_blocks`, with what ``work`` makes of it."""
    blocks = list(row_blocks(n_rows, n_columns))
    return zip(blocks, in_threads(work, blocks), strict=True)


def joined_blocks(work: Callable[[slice], Array], n_rows: int, n_columns: int) -> Array:
    """For results that are much narrower than the ``n_columns`` that they are made from."""
    return np.concatenate([part for _, part in in_blocks(work, n_rows, n_columns)])
