"""Uploaded files. They live outside the cache and stay until someone deletes them.

Format 1: `uploads/<id>/data` holds the bytes as sent, and `about.json` the fields of `Upload`.
"""

import functools
import hashlib
import json
import os
import re
import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO

from clusterdeck.compute.data import journal, work
from clusterdeck.compute.data.table import MAX_BYTES
from clusterdeck.compute.engine import config, remote, store
from clusterdeck.compute.problem import Problem

FORMAT = 1
DAY = 86_400
VISITOR_FILES, VISITOR_BYTES = 30, 1_500_000_000
SMALLEST = 1_000_000  # what any file counts for in the quota, which so bounds their number too
LARGE = 5_000_000
ID = re.compile("[0-9a-f]{32}")


@dataclass(frozen=True)
class Upload:
    id: str
    filename: str
    digest: str
    size: int
    uploader: str  # a hash of the uploader's cookie; empty for a file named on the command line
    expires: float | None = None  # seconds since 1970
    format: int = FORMAT

    @property
    def path(self) -> Path:
        return _root() / self.id / "data"

    @property
    def expired(self) -> bool:
        return self.expires is not None and self.expires < time.time()


_arriving: list[tuple[str, int]] = []
_arriving_lock = threading.Lock()


def _root() -> Path:
    return config.folder("uploads", durable=True)


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Problem(
            f"The file is over the limit of {MAX_BYTES // 10**6} MB.", "Keep fewer rows or columns.", "data"
        )


@contextmanager
def _room(uploader: str, size: int) -> Iterator[None]:
    """Hold space for an upload, or refuse it. Nothing is ever deleted to make room."""
    with _arriving_lock:
        stored = [(upload.uploader, upload.size) for upload in _stored()] + _arriving
        own = [size for who, size in stored if who == uploader]
        if (
            config.current().shared
            and uploader
            and (len(own) >= VISITOR_FILES or sum(own) + size > VISITOR_BYTES)
        ):
            what = f"Each visitor may keep {VISITOR_FILES} files, of {VISITOR_BYTES / 1e9:g} GB in all."
            raise Problem(what, "Delete one on the Data page.", "data")
        if sum(max(size, SMALLEST) for _, size in stored) + size > config.current().upload_quota:
            raise Problem(
                "The server's space for uploads is full.", "Delete an old one, or tell the host.", "data"
            )
        # Each one holds a thread of the server for as long as it takes.
        if size > LARGE and sum(other > LARGE for _, other in _arriving) >= 4:
            raise Problem("The server is busy with other large uploads.", "Try again in a minute.", "data")
        _arriving.append((uploader, size))
    try:
        yield
    finally:
        with _arriving_lock:
            _arriving.remove((uploader, size))


def save(stream: IO[bytes], filename: str, uploader: str, size: int) -> Upload:
    """Copy `size` bytes to disk. The upload appears whole or not at all."""
    check_size(size)
    if not size:
        raise Problem("The file is empty.", "Choose a file with a table in it.", "data")
    try:
        with _room(uploader, size), tempfile.TemporaryDirectory(prefix=".", dir=_root()) as scratch:
            folder = Path(scratch, "upload")
            folder.mkdir()
            with open(folder / "data", "wb") as file:
                digest = _copy(stream, file, size)
            name = re.split(r"[\\/]", filename)[-1][-200:] or "table.csv"
            days = config.current().upload_days
            expires = time.time() + days * DAY if days and uploader else None
            upload = Upload(secrets.token_hex(16), name, digest, size, uploader, expires)
            with open(folder / "about.json", "w", encoding="utf-8") as about:
                json.dump(asdict(upload), about)
                _flush(about)
            folder.rename(_root() / upload.id)
    except OSError as error:
        raise _unsaved(error) from error
    return upload


@contextmanager
def received(stream: IO[bytes], uploader: str, size: int) -> Iterator[IO[bytes]]:
    """A file with no name, under the limits of `save`, for an upload that is unpacked and not itself kept."""
    check_size(size)
    with ExitStack() as stack:
        try:
            file = stack.enter_context(tempfile.TemporaryFile(prefix=".", dir=_root()))
            with _room(uploader, size):
                _copy(stream, file, size)
        except OSError as error:
            raise _unsaved(error) from error
        yield file


def adopt(stream: IO[bytes], filename: str, size: int) -> Upload:
    """Save a file that the command names, unless it is here already, so that its links keep working."""
    digest = hashlib.sha256()
    while chunk := stream.read(1 << 20):
        digest.update(chunk)
    stream.seek(0)
    same = (one for one in owned_by("") if (one.digest, one.filename) == (digest.hexdigest(), filename))
    return next(same, None) or save(stream, filename, "", size)


def _copy(stream: IO[bytes], file: IO[bytes], size: int) -> str:
    """Returns the bytes' hash."""
    digest = hashlib.sha256()
    while size and (chunk := stream.read(min(size, 1 << 20))):
        digest.update(chunk)
        size -= file.write(chunk)
    if size:
        raise Problem("The upload was cut off before its end.", "Send the file again.", "data")
    _flush(file)
    return digest.hexdigest()


def _unsaved(error: OSError) -> Problem:
    return Problem(f"The file could not be saved: {error.strerror}.", "Free some disk space.", "data")


def _flush(file: IO) -> None:
    file.flush()
    os.fsync(file.fileno())


def _read(id: str) -> Upload | None:
    try:
        about = json.loads((_root() / id / "about.json").read_text("utf-8"))
    except FileNotFoundError:
        return None
    if about["format"] > FORMAT:
        raise Problem("This upload was stored by a newer Clusterdeck.", "Upgrade to open it.", "data")
    return Upload(**about)


def find(id: str) -> Upload | None:
    upload = _read(id) if ID.fullmatch(id) else None
    return upload if upload and not upload.expired else None


def holder(upload: Upload) -> Upload | None:
    """This upload or, once it is deleted, another with the same bytes: they share their results."""
    if (_root() / upload.id / "about.json").exists():
        return upload
    return next((other for other in _stored() if other.digest == upload.digest), None)


def owned_by(uploader: str) -> list[Upload]:
    """One uploader's files, newest first."""
    return [upload for upload in _stored() if upload.uploader == uploader and not upload.expired]


def _stored() -> list[Upload]:
    return _listing(_root(), frozenset(os.listdir(_root())), _root().stat().st_mtime_ns)


@functools.lru_cache(1)
def _listing(root: Path, names: frozenset[str], changed: int) -> list[Upload]:
    found = []
    for id in filter(ID.fullmatch, names):
        with suppress(Problem, OSError, ValueError):  # from a newer release, damaged, or deleted just now
            if upload := _read(id):
                found.append((upload.path.stat().st_mtime, upload))
    return [upload for _, upload in sorted(found, key=lambda pair: -pair[0])]


def delete(upload: Upload) -> None:
    """Delete the file and, unless another upload has the same bytes, all that was computed from it or saved of it."""
    if config.current().redis_url:
        with remote.connected() as redis:
            redis.ping()  # while it is away, the upload stays to be deleted again
    try:
        note = _withdraw(upload)
    except OSError as error:
        raise Problem(f"The file could not be deleted: {error.strerror}.", "Try again.", "data") from error
    try:
        _erase(note)
    except (OSError, Problem) as error:
        raise Problem(
            "The file is deleted, but some of its rows cannot be erased just now.",
            "The server tries again every ten minutes.",
        ) from error


def _withdraw(upload: Upload) -> Path:
    """End the upload in one step, which needs no free space. Returns the note of what is left to erase."""
    note = _root() / f".{upload.id}.deleted"
    with suppress(FileNotFoundError):  # someone else got there first
        (_root() / upload.id / "about.json").replace(note)
    return note


def _erase(note: Path) -> None:
    try:
        upload = Upload(**json.loads(note.read_text("utf-8")))
    except FileNotFoundError:
        return
    try:
        with suppress(FileNotFoundError):
            shutil.rmtree(upload.path.parent)
    finally:  # Windows keeps a file that a job is reading; the rest can go now
        if holder(upload):
            store.clear_memory()
            left = [other.id for other in owned_by(upload.uploader)]
            journal.forget(store.tag(upload.digest), upload.id, upload.uploader, left)
        else:
            try:
                work.forget(store.tag(upload.digest))
            finally:
                store.forget(upload.digest)
    note.unlink(missing_ok=True)


def tidy() -> None:
    """Delete what has expired, finish interrupted deletions, and drop what a killed server left half written."""
    for upload in _stored():
        if upload.expired:
            with suppress(OSError):
                _withdraw(upload)
    work.tidy({store.tag(upload.digest) for upload in _stored()})
    for path in list(_root().glob(".*")):
        with suppress(OSError, Problem):  # in use, or Redis is away: next time
            if path.suffix == ".deleted":
                _erase(path)
            elif max(part.stat().st_mtime for part in (path, *path.rglob("*"))) < time.time() - 3600:
                shutil.rmtree(path)
