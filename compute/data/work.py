"""Users' work on a source, such as edits and journals. It lives outside the cache, in `work/<the source's tag>/`.

It goes when the last upload of that source does. Work on anything else expires as uploads do, from its last use.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from cachetools.func import ttl_cache

from clusterdeck.compute.engine import config
from clusterdeck.compute.problem import Problem

SHARED_BYTES = 2e9  # for all the work on a server that strangers can reach
SMALLEST = 10_000  # what any file counts for, which so bounds their number too


def _root() -> Path:
    return config.folder("work", durable=True)


@ttl_cache(ttl=10)
def _used(root: Path) -> int:
    total = 0
    for path in root.glob("*/*"):
        with suppress(OSError):
            total += max(SMALLEST, path.stat().st_size)
    return total


def put(path: Path, contents: bytes) -> None:
    """The file appears whole or not at all, so a kill leaves the earlier one."""
    try:
        path.parent.mkdir(exist_ok=True)
        with tempfile.NamedTemporaryFile(prefix=".", dir=path.parent, delete=False) as file:
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        os.replace(file.name, path)
    except OSError as error:
        raise Problem(f"Your work could not be saved: {error.strerror}.", "Free some disk space.") from error


def write(tag: str, name: str, contents: bytes) -> None:
    """On a server whose space is full, a file can still be replaced by one that counts for no more."""
    path, held = _root() / tag / name, 0
    with suppress(FileNotFoundError):
        held = max(SMALLEST, path.stat().st_size)
    if config.current().shared and len(contents) > held and _used(_root()) + len(contents) > SHARED_BYTES:
        raise Problem("The server's space for saved work is full.", "Tell the host.")
    put(path, contents)


def read(tag: str, name: str) -> bytes | None:
    """None if there is no such file. `name` must not come from a user unchecked."""
    path = _root() / tag / name
    try:
        contents = path.read_bytes()
    except FileNotFoundError:
        return None
    with suppress(OSError):
        os.utime(path)
    return contents


def names(tag: str, pattern: str) -> list[str]:
    return [path.name for path in (_root() / tag).glob(pattern)]


def holding(name: str) -> list[str]:
    """The tags that have a file of this name."""
    return [path.parent.name for path in _root().glob(f"*/{name}")]


def remove(tag: str, *names: str) -> None:
    for name in names:
        (_root() / tag / name).unlink(missing_ok=True)


def forget(tag: str) -> None:
    """Raises OSError if any of it stays."""
    with suppress(FileNotFoundError):
        shutil.rmtree(_root() / tag)


def tidy(uploaded: Collection[str]) -> None:
    """Drop what a killed process left half written, and what has expired. `uploaded` holds the uploads' tags."""
    days = config.current().upload_days
    for path in list(_root().glob("*/*")):
        with suppress(OSError):
            age = (time.time() - path.stat().st_mtime) / 86_400
            expired = days and age > days and path.parent.name not in uploaded
            if expired or (path.name.startswith(".") and age > 1 / 24):
                path.unlink()
