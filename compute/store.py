"""The result cache: diskcache, or Redis across machines, with the most recent values kept in memory."""

import io
import pickle
import secrets
import shutil
import sqlite3
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import diskcache
from cachetools import LRUCache

from compute import home, remote
from compute.problem import Problem

MISSING: Any = object()
MEMORY_BYTES = 800_000_000

_memory: LRUCache = LRUCache(MEMORY_BYTES, getsizeof=lambda entry: entry[1])
_lock = threading.RLock()
_opened: diskcache.Cache | None = None
_opened_mark = ""


def _disk() -> diskcache.Cache:
    """The cache, opened afresh if its folder was deleted or replaced under us."""
    global _opened, _opened_mark
    with _lock:
        folder = home.folder("cache")
        if _opened is None or _mark(folder) != _opened_mark:
            close()
            # With diskcache's own cull_limit, one overflow empties most of the cache.
            options = {"size_limit": home.cache_limit(), "cull_limit": 1, "tag_index": True}
            try:
                _opened = diskcache.Cache(folder, **options)
            except sqlite3.DatabaseError:
                shutil.rmtree(folder, ignore_errors=True)
                _opened = diskcache.Cache(home.folder("cache"), **options)
            _opened_mark = _mark(folder)
        return _opened


def _mark(folder: Path) -> str:
    """Tells one life of the folder from the next; an inode number may be used again."""
    with suppress(FileExistsError), open(folder / "mark", "x") as file:
        file.write(secrets.token_hex(8))
    return (folder / "mark").read_text()


def close() -> None:
    global _opened
    with _lock:
        if _opened is not None:
            _opened.close()
        _opened = None


def remember(key: str, value: Any, size: int) -> None:
    """In this process only."""
    with _lock, suppress(ValueError):  # raised for a value larger than the whole memory
        _memory[key] = value, size + 500


def get(key: str) -> Any:
    with _lock:
        if entry := _memory.get(key):
            return entry[0]
    try:
        blob = _disk().get(key)
        if blob is None and home.redis_url():
            blob = b"".join(remote.read(f"result:{key}")) or None
        if blob is None:
            return MISSING
        value = pickle.loads(blob)
    except Exception:  # a damaged entry can raise anything, and is only a miss
        return MISSING
    remember(key, value, len(blob))
    return value


def put(key: str, value: Any, owner: str) -> None:
    blob = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    remember(key, value, len(blob))
    if len(blob) > home.cache_limit() // 2:  # diskcache would drop it without a word
        raise Problem(
            f"A result of {len(blob) / 1e6:,.0f} MB does not fit in the cache.",
            "Use a sample, or raise CLUSTERDECK_CACHE_GB.",
            "sample",
        )
    if home.redis_url():
        remote.write(f"result:{key}", io.BytesIO(blob), owner)
        return
    large = len(blob) > 30_000  # diskcache writes plain bytes line by line, which is ten times slower
    try:
        disk = _disk()
        disk.set(key, io.BytesIO(blob) if large else blob, read=large, tag=owner, retry=True)
        # One eviction for each write does not bound the size when a large value displaces small ones.
        while disk.volume() > disk.size_limit and (oldest := disk.peekitem(last=False)[0]) != key:
            disk.delete(oldest, retry=True)
    except (OSError, sqlite3.Error) as error:
        raise Problem("The result could not be stored.", "The disk may be full: free some space.") from error


def clear_memory() -> None:
    with _lock:
        _memory.clear()


def forget(owner: str) -> None:
    """Drop everything that was computed from one source."""
    _disk().evict(owner, retry=True)
    if home.redis_url():
        remote.forget(owner)
    clear_memory()
