"""Parallel work on plain threads. Numba's own parallel layer aborts when two threads enter it."""

import functools
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from clusterdeck.compute.engine.steps import progress

A = TypeVar("A")
B = TypeVar("B")

_one_at_a_time = threading.Lock()  # the limit on BLAS threads belongs to the whole process


@functools.cache
def _pool() -> tuple[ThreadPoolExecutor, ThreadpoolController]:
    import joblib
    import scipy.linalg  # noqa: F401  (loads the second BLAS, so that the controller sees it)

    return ThreadPoolExecutor(joblib.cpu_count()), ThreadpoolController()


def in_parallel(function: Callable[[A], B], items: Sequence[A], report: bool = True) -> list[B]:
    """Map over all cores. The function must release the GIL to gain, and must not call this again."""
    if len(items) < 2:
        return [function(item) for item in items]
    pool, libraries = _pool()
    results = []
    with _one_at_a_time, libraries.limit(limits=1, user_api="blas"):
        for result in pool.map(function, items):
            results.append(result)
            if report:
                progress(len(results) / len(items))
    return results


def blocks(count: int, size: int = 256) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
