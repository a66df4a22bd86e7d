"""The decorator for all our compiled functions, and the folder that keeps their machine code.

Numba notices a change only in a function's own file, and would go on using a caller compiled with an old callee.
So the folder is named after the source of all kernels together. Other libraries' code, such as UMAP's, stays put.
"""

import functools
import hashlib
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba

from clusterdeck.compute.engine import config

KEEP = 30 * 86_400  # seconds since a folder was last used; until then another install may want it

_config: Any = numba.config  # its settings are made at run time
_one_at_a_time = threading.Lock()


def _source_key() -> str:
    """A hash of this package, constants included, and of any other file that imports this one."""
    here, digest = Path(__file__).parent, hashlib.sha256()
    for path in sorted(here.parent.rglob("*.py")):
        source = path.read_bytes()
        if path.parent == here or __name__.encode() in source:
            digest.update(source)
    return digest.hexdigest()[:16]


@functools.cache
def _folder() -> Path | None:
    """This source's folder, or None if it cannot be written. Those long unused are deleted."""
    try:
        folder = Path(_config.CACHE_DIR or config.folder("compiled"), "clusterdeck-kernels", _source_key())
        folder.mkdir(parents=True, exist_ok=True)
        folder.touch()
    except OSError:
        return None
    for other in folder.parent.iterdir():
        with suppress(OSError):  # another process got there first
            if other.stat().st_mtime < time.time() - KEEP:
                shutil.rmtree(other)
    return folder


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Like `numba.njit`, whose options it takes, with the GIL released and the machine code kept."""

    def decorate(function: Callable[..., Any]) -> Any:
        # Numba reads this setting only while it decorates, so the rest of the process keeps its own.
        with _one_at_a_time:
            folder, theirs = _folder(), _config.CACHE_DIR
            _config.CACHE_DIR = str(folder or theirs)
            try:
                return numba.njit(nogil=True, cache=bool(folder), **options)(function)
            finally:
                _config.CACHE_DIR = theirs

    return decorate
