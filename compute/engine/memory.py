"""Results in memory. Many analyses share each one, so its arrays are read-only."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from typing import Any

from cachetools import LRUCache

from clusterdeck.compute.engine import config

MISSING: Any = object()


def freeze(value: Any, lock: bool = True) -> int:
    """Make the arrays in a result read-only. Returns about how many bytes it holds."""
    if hasattr(value, "setflags"):
        if lock:
            value.setflags(write=False)
        return value.nbytes
    if hasattr(value, "indptr"):  # sparse
        return value.data.nbytes + value.indices.nbytes + value.indptr.nbytes
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    elif isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list | tuple):
        return 8 * value.size if hasattr(value, "columns") else 50
    # Graphs and trees are named tuples that go to kernels, which numba would compile again for read-only arrays.
    return sum(freeze(item, lock and not hasattr(value, "_fields")) for item in value)


class MemoryCache:
    """In place of the store, for data that must never reach the disk. It ends with its last user."""

    def __init__(self, elsewhere: Callable[[str], Any] = lambda key: MISSING):
        """`elsewhere` gives a value that another process has computed, or MISSING."""
        self._values: LRUCache = LRUCache(config.current().memory_limit / 2, getsizeof=lambda entry: entry[1])
        self._elsewhere, self._lock = elsewhere, threading.Lock()

    def get(self, key: str) -> Any:
        with self._lock:
            if entry := self._values.get(key):
                return entry[0]
        if (value := self._elsewhere(key)) is not MISSING:
            self.put(key, value)
        return value

    def put(self, key: str, value: Any) -> None:
        self.remember(key, value, freeze(value))

    def remember(self, key: str, value: Any, size: int) -> None:
        with self._lock, suppress(ValueError):  # raised for a value larger than the whole memory
            self._values[key] = value, size
