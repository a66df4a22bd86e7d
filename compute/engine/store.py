"""The result cache: diskcache, or Redis across machines, with the most recent values kept in memory.

Every key ends in the tag of its source, and so does the name of all else that holds that source's rows.
"""

import hashlib
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any, Protocol
from weakref import WeakSet

from cachetools import LRUCache

from clusterdeck.compute.engine import config, disk, packing, remote, scratch
from clusterdeck.compute.engine.memory import MISSING, freeze
from clusterdeck.compute.problem import Problem

TAG_LENGTH = 16
TOUCH_SECONDS = 60  # how often a value that is served from memory tells the disk that it is in use
MAPPED_VALUES = 40  # each holds a file open, and macOS allows a process 256


class Holder(Protocol):
    """Something outside the cache that keeps text from sources, such as messages that quote cells."""

    def forget(self, tag: str) -> None: ...


@dataclass
class _Entry:
    value: Any
    size: int
    touched: float


def _room(size: float) -> LRUCache:
    return LRUCache(min(size, config.current().memory_limit / 4), getsizeof=lambda entry: entry.size)


_memory = _room(800e6)
_lock = threading.RLock()
_last_deletion = 0
holders: WeakSet[Holder] = WeakSet()
also_clear: list[Callable[[], None]] = []  # each empties some other memory that holds rows


def tag(owner: str) -> str:
    """`owner` is a built-in name or the hash of a file."""
    return hashlib.sha256(owner.encode()).hexdigest()[:TAG_LENGTH]


def keep_at_most(size: float) -> None:
    """Bytes of recent values, in this process's own memory."""
    global _memory
    _memory = _room(size)


def remember(key: str, value: Any, size: int) -> None:
    """In this process only."""
    freeze(value)
    with _lock, suppress(ValueError):  # raised for a value larger than the whole memory
        _memory[key] = _Entry(value, size + 500, time.monotonic())


def _stored(key: str) -> packing.Loaded:
    if file := disk.opened(key):
        with file:
            return packing.load(file)
    pieces = remote.read(f"result:{key}") if config.current().redis_url else iter(())
    if not (first := next(pieces, b"")):
        return packing.Loaded(MISSING, 0, False)
    if not packing.is_mapped(len(first)):
        return packing.unpack(bytearray().join([first, *pieces]))
    # A file with no name leaves nothing for Delete to find: it ends with the value.
    with tempfile.TemporaryFile(dir=config.folder("scratch")) as file:
        file.writelines(chain([first], pieces))
        return packing.load(file)


def get(key: str) -> Any:
    """The value, or MISSING."""
    with _lock:
        entry = _memory.get(key)
    if entry:
        if time.monotonic() > entry.touched + TOUCH_SECONDS:
            entry.touched = time.monotonic()
            disk.touch(key)
        return entry.value
    try:
        value, size, mapped = _stored(key)
    except Exception:  # a damaged entry can raise anything, and is only a miss
        return MISSING
    if value is not MISSING:
        remember(key, value, size + mapped * int(_memory.maxsize / MAPPED_VALUES))
    return value


def put(key: str, value: Any) -> None:
    """Raises a Problem if the value is only in this process's memory."""
    packed, mapped = packing.Packed(value), False
    try:
        _write(key, packed)
        mapped = packing.is_mapped(packed.size) and not config.current().redis_url
    finally:
        if mapped:
            freeze(value)  # and let go: its next reader maps the file
        else:
            remember(key, value, packed.size)


def _write(key: str, packed: packing.Packed) -> None:
    # It would push out the results that it is needed with.
    if packed.size > config.current().cache_limit // 2:
        raise Problem(
            f"A result of {packed.size / 1e6:,.0f} MB does not fit in the cache.",
            "Use a sample, or raise CLUSTERDECK_CACHE_GB.",
            "sample",
        )
    if config.current().redis_url:
        remote.write(f"result:{key}", packed)
        return
    try:
        disk.write(key, packed, key[-TAG_LENGTH:])
    except OSError as error:
        raise Problem("The result could not be stored.", "The disk may be full: free some space.") from error


def clear_memory() -> None:
    with _lock:
        _memory.clear()
    for clear in also_clear:
        clear()


def forget(owner: str) -> None:
    """Drop everything that was computed from one source. Raises OSError or a Problem if any of it stays."""
    try:
        disk.forget(tag(owner))
        scratch.forget(tag(owner))
        if config.current().redis_url:
            remote.forget(tag(owner))
        for holder in list(holders):
            holder.forget(tag(owner))
    finally:
        clear_memory()
        with suppress(OSError):
            (config.folder("cache") / "last-deletion").touch()


def tidy() -> None:
    """Drop what killed processes left, and this process's memory if another has deleted something."""
    global _last_deletion
    with suppress(FileNotFoundError):
        if (last := (config.folder("cache") / "last-deletion").stat().st_mtime_ns) != _last_deletion:
            _last_deletion = last
            clear_memory()
    scratch.tidy()
    disk.tidy()
