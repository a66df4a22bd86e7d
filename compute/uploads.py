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
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO

from compute import home, store
from compute.problem import Problem
from compute.table import MAX_BYTES

FORMAT = 1
ID = re.compile("[0-9a-f]{32}")


@dataclass(frozen=True)
class Upload:
    id: str
    filename: str
    digest: str
    size: int
    uploader: str  # a hash of the uploader's cookie; empty for a file named on the command line
    format: int = FORMAT

    @property
    def path(self) -> Path:
        return _root() / self.id / "data"


def _root() -> Path:
    return home.folder("uploads", durable=True)


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Problem(
            f"The file is over the limit of {MAX_BYTES // 10**6} MB.", "Keep fewer rows or columns.", "data"
        )


def save(stream: IO[bytes], filename: str, uploader: str, size: int) -> Upload:
    """Copy `size` bytes to disk. The upload appears whole or not at all."""
    check_size(size)
    if not size:
        raise Problem("The file is empty.", "Choose a file with a table in it.", "data")
    digest, left = hashlib.sha256(), size
    try:
        with tempfile.TemporaryDirectory(prefix=".", dir=_root()) as scratch:
            folder = Path(scratch, "upload")
            folder.mkdir()
            with open(folder / "data", "wb") as file:
                while left and (chunk := stream.read(min(left, 1 << 20))):
                    digest.update(chunk)
                    left -= file.write(chunk)
                _flush(file)
            if left:
                raise Problem("The upload was cut off before its end.", "Send the file again.", "data")
            name = re.split(r"[\\/]", filename)[-1][-200:] or "table.csv"
            upload = Upload(secrets.token_hex(16), name, digest.hexdigest(), size, uploader)
            with open(folder / "about.json", "w", encoding="utf-8") as about:
                json.dump(asdict(upload), about)
                _flush(about)
            folder.rename(_root() / upload.id)
    except OSError as error:
        raise Problem(
            f"The file could not be saved: {error.strerror}.", "Free some disk space.", "data"
        ) from error
    return upload


def _flush(file: IO) -> None:
    file.flush()
    os.fsync(file.fileno())


def find(id: str) -> Upload | None:
    if not ID.fullmatch(id):
        return None
    try:
        about = json.loads((_root() / id / "about.json").read_text("utf-8"))
    except FileNotFoundError:
        return None
    if about["format"] > FORMAT:
        raise Problem("This upload was stored by a newer Clusterdeck.", "Upgrade to open it.", "data")
    return Upload(**about)


def owned_by(uploader: str) -> list[Upload]:
    """One uploader's files, newest first."""
    return [upload for upload in _stored(frozenset(os.listdir(_root()))) if upload.uploader == uploader]


@functools.lru_cache(1)
def _stored(ids: frozenset[str]) -> list[Upload]:
    found = []
    for id in ids:
        with suppress(Problem, FileNotFoundError):  # from a newer release, or deleted just now
            if upload := find(id):
                found.append((upload.path.stat().st_mtime, upload))
    return [upload for _, upload in sorted(found, key=lambda pair: -pair[0])]


def delete(upload: Upload) -> None:
    gone = _root() / f".{upload.id}"
    (_root() / upload.id).rename(gone)
    shutil.rmtree(gone)
    store.forget(upload.digest)
