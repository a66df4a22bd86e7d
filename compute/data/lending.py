"""Who may hold an upload's rows: this machine while it has the file, and workers while Redis says "lent".

That mark has no expiry, so Redis never evicts it. Deleting the upload removes it before anything else.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from clusterdeck.compute.data import uploads, work
from clusterdeck.compute.data.uploads import Upload
from clusterdeck.compute.engine import config, remote, scratch, store
from clusterdeck.compute.problem import Problem

_borrowed: dict[str, Path] = {}  # on a worker: the folder for the copy of each lent upload


def _exists(upload: Upload) -> bool:
    if upload.id not in _borrowed:
        return uploads.holder(upload) is not None
    with remote.connected() as redis:
        return bool(redis.exists(f"lent:{store.tag(upload.digest)}"))


def _check(upload: Upload) -> None:
    if not _exists(upload):
        with suppress(OSError):  # whoever has a file open checks too, when done with it
            store.forget(upload.digest)
        with suppress(OSError):
            work.forget(store.tag(upload.digest))
        raise Problem("The file has been deleted.", "Upload it again, or choose another.", "data")


@contextmanager
def guarded(upload: Upload) -> Iterator[None]:
    """For work that stores rows. If the upload is deleted before or during it, all is taken back."""
    _check(upload)
    try:
        yield
    finally:
        _check(upload)


def lend(upload: Upload) -> None:
    """Put the file where workers on other machines find it."""
    tag = store.tag(upload.digest)
    with guarded(upload), remote.connected() as redis:
        redis.set(f"lent:{tag}", 1)
        if not redis.expire(f"file:{tag}", remote.KEEP):
            with fetch(upload).open("rb") as file:
                remote.write(f"file:{tag}", file)


@contextmanager
def borrowing(upload: Upload) -> Iterator[None]:
    """A worker's job on an upload, which may be on another machine."""
    with ExitStack() as stack:
        if config.current().redis_url:
            done = threading.Event()
            _borrowed[upload.id] = stack.enter_context(scratch.folder(store.tag(upload.digest)))
            stack.callback(_borrowed.pop, upload.id, None)
            threading.Thread(target=_watch, args=(store.tag(upload.digest), done), daemon=True).start()
            stack.callback(done.set)
        with guarded(upload):
            yield


def _watch(tag: str, done: threading.Event) -> None:
    """Delete cannot reach this machine's disk, and a step may go on for an hour."""
    while not done.wait(1):
        with suppress(OSError, Problem), remote.connected() as redis:
            if not redis.exists(f"lent:{tag}"):
                scratch.forget(tag)


def fetch(upload: Upload) -> Path:
    """The file itself. A worker on another machine gets a copy through Redis for the length of its job."""
    if here := uploads.holder(upload):
        return here.path
    if upload.id not in _borrowed:
        return upload.path
    copy = _borrowed[upload.id] / "data"
    if not (copy.exists() and copy.stat().st_size == upload.size):
        with open(copy, "wb") as file:
            file.writelines(remote.read(f"file:{store.tag(upload.digest)}"))
    if copy.stat().st_size != upload.size:
        raise Problem("The file did not reach the worker.", "Redis may be short of memory.")
    return copy
