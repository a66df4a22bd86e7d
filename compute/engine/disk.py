"""The cache on disk. Each value is a file of its own: SQLite would keep deleted rows in its free pages and its log."""

import io
import secrets
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

import diskcache

from clusterdeck.compute.engine import config

_lock = threading.Lock()
_opened: tuple[diskcache.Cache, str] | None = None  # with the life of the folder that it was opened in


class _NamedByKey(diskcache.Disk):
    """So that a file which a killed writer never indexed can still be found by its tag."""

    def filename(self, key: str, value: object) -> tuple[str, str]:
        name = f"{secrets.token_hex(4)}-{key}.val"
        return name, str(config.folder("cache") / name)


def _open(folder: Path) -> diskcache.Cache:
    # With diskcache's own cull_limit, one overflow empties most of a cache of large values.
    limits = {
        "size_limit": config.current().cache_limit,
        "cull_limit": 1,
        "eviction_policy": "least-recently-used",
    }
    return diskcache.Cache(folder, disk=_NamedByKey, tag_index=True, **limits)


def _life(folder: Path) -> str:
    """Tells one life of the folder from the next; an inode number may be used again."""
    with suppress(FileExistsError), open(folder / "life", "x") as file:
        file.write(secrets.token_hex(8))
    return (folder / "life").read_text()


def _wipe() -> Path:
    shutil.rmtree(config.folder("cache"), ignore_errors=True)
    return config.folder("cache")


@contextmanager
def _cache() -> Iterator[diskcache.Cache]:
    """The cache, opened afresh if its folder was deleted under us. Any failure is an OSError."""
    global _opened
    try:
        with _lock:
            folder = config.folder("cache")
            if (folder / "mark").exists():  # release 0.1.0 kept rows inside the index, and borrowed files
                shutil.rmtree(folder.parent / "borrowed", ignore_errors=True)
                folder = _wipe()
            if _opened is None or _opened[1] != _life(folder):
                _opened = _open(folder), _life(folder)
            cache = _opened[0]
        yield cache
    except (sqlite3.Error, diskcache.Timeout) as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            _wipe()  # only for damage: a full disk is also a DatabaseError
        raise OSError(str(error)) from error


def opened(key: str) -> IO[bytes] | None:
    with suppress(OSError), _cache() as cache:
        return cache.get(key, read=True, retry=True)
    return None


def read(key: str) -> bytes | None:
    with opened(key) or nullcontext() as file:
        return file.read() if file else None


def touch(key: str) -> None:
    """Count a value as used, without reading it."""
    if file := opened(key):
        file.close()


def write(key: str, file: io.RawIOBase, tag: str) -> None:
    """Raises OSError."""
    with _cache() as cache:
        cache.set(key, file, read=True, tag=tag, retry=True)
        # Each write evicts at most one value, which is too few when a large one displaces small ones.
        while cache.volume() > cache.size_limit and len(cache) > 2:
            cache.set("", b"", retry=True)


def forget(tag: str) -> None:
    """Delete every value with this tag. Raises OSError if one stays."""
    with suppress(OSError), _cache() as cache:  # on a full disk the index cannot change, but the files can go
        cache.evict(tag, retry=True)
    for path in config.folder("cache").glob(f"*{tag}*.val"):
        path.unlink(missing_ok=True)


def tidy() -> None:
    """Delete the files that killed writers left. Raises OSError."""
    with _cache() as cache:
        indexed, files = set(cache), list(config.folder("cache").glob("*.val"))
    for path in files:
        with suppress(FileNotFoundError):
            if path.stem.partition("-")[2] not in indexed and path.stat().st_mtime < time.time() - 3600:
                path.unlink()
