"""An album, which is a folder or a zip of pictures, as a table with a row for each.

A zip is never extracted: the names in it are only ever text.
"""

import functools
import hashlib
import io
import os
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

import pandas as pd

from clusterdeck.compute.data import pictures
from clusterdeck.compute.data.pictures import Picture
from clusterdeck.compute.data.reading.archives import OF_A_WORKBOOK, check_packing, is_table
from clusterdeck.compute.data.reading.limits import check_bytes, check_shape, check_unpacked
from clusterdeck.compute.data.reading.roles import IS_TRUTH
from clusterdeck.compute.data.reading.summaries import summarise
from clusterdeck.compute.data.table import Table
from clusterdeck.compute.engine.steps import announce
from clusterdeck.compute.engine.threads import blocks, in_parallel
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.wording import counted, listed

READABLE = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif", ".pgm")
UNREADABLE = (".heic", ".heif", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".svg", ".psd", ".dcm", ".jxl")
EXTENSIONS = READABLE + UNREADABLE
CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}
FIGURES = 10  # fewer pictures than this beside a table are taken to illustrate it
NAMED = 100  # the most unreadable files that a note names


class _File(NamedTuple):
    parts: tuple[str, ...]
    open: Callable[[], IO[bytes]]

    @property
    def name(self) -> str:
        return "/".join(self.parts)

    @property
    def is_picture(self) -> bool:
        return self.name.lower().endswith(EXTENSIONS)


def _parts(name: str) -> tuple[str, ...]:
    """The same for one file on any system, zipped or not."""
    name = unicodedata.normalize("NFC", name.encode(errors="replace").decode())
    return tuple(part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")) or (".",)


def _is_clutter(name: str) -> bool:
    return any(part.startswith(".") or part.lower() in CLUTTER for part in _parts(name))


def _walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if (real := folder.resolve()) not in above:  # a link may lead back up
        for path in sorted(path for path in folder.iterdir() if not _is_clutter(path.name)):
            yield from _walk(path, (*above, real)) if path.is_dir() else [path]


def _entries(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [
        one for one in archive.infolist() if not (one.filename.endswith("/") or _is_clutter(one.filename))
    ]


def _name(entry: zipfile.ZipInfo) -> str:
    with suppress(UnicodeError):  # macOS and Linux write UTF-8 without saying so
        return entry.filename if entry.flag_bits & 0x800 else entry.filename.encode("cp437").decode()
    return entry.filename


def is_album(path: Path) -> bool:
    """Whether it is a folder, or a zip of pictures. A workbook is a zip too, and may hold some."""
    if path.is_dir():
        return True
    with (
        suppress(OSError, ValueError, NotImplementedError, zipfile.BadZipFile),
        zipfile.ZipFile(path) as archive,
    ):
        names = [one.filename.lower() for one in _entries(archive) if one.file_size]
        tables = any(is_table(name) and "readme" not in name for name in names)
        count = sum(name.endswith(EXTENSIONS) for name in names)
        return OF_A_WORKBOOK.isdisjoint(archive.namelist()) and count >= (FIGURES if tables else 1)
    return False


@contextmanager
def _files(album: Path) -> Iterator[list[_File]]:
    """All but hidden and system files, in the order of their names."""
    if album.is_dir():
        yield _checked([_File(_parts(str(path.relative_to(album))), _opener(path)) for path in _walk(album)])
        return
    with zipfile.ZipFile(album) as archive:
        entries = _entries(archive)
        check_unpacked(sum(one.file_size for one in entries))
        check_packing(entries)
        yield _checked(
            [_File(_parts(_name(one)), functools.partial(_unzipped, archive, one)) for one in entries]
        )


def _opener(path: Path) -> Callable[[], IO[bytes]]:
    return lambda: path.open("rb") if path.is_file() else io.BytesIO()


def _unzipped(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    with archive.open(entry) as file:
        return io.BytesIO(file.read(entry.file_size))  # no more than it claims to hold


def _shared(paths: list[tuple[str, ...]]) -> int:
    """How many first parts they all have in common."""
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))))


def _checked(files: list[_File]) -> list[_File]:
    """Sorted, and without the folders that wrap all the pictures."""
    if not (folders := [file.parts[:-1] for file in files if file.is_picture]):
        raise Problem("The folder holds no pictures.", "To cluster a table in it, name that file.")
    check_shape(len(folders), 1)
    top = folders[0][: _shared(folders)]
    inner = (f._replace(parts=f.parts[len(top) :]) if f.parts[:-1][: len(top)] == top else f for f in files)
    return sorted(inner, key=lambda file: file.parts)


def _picture(file: _File) -> Picture:
    if file.name.lower().endswith(READABLE):
        try:
            with file.open() as stream:
                return pictures.read(stream)
        except MemoryError:
            raise
        except Exception:  # a damaged file can make a decoder raise anything
            pass
    return Picture()


def _pictures(files: list[_File]) -> list[Picture]:
    found: list[Picture] = []
    size = 0
    for block in blocks(len(files), 32):
        announce("Reading the pictures", len(found) / len(files))
        found += in_parallel(_picture, files[block], report=False)
        size += sum(len(picture.copy) for picture in found[block])
        check_bytes(size, "Even as small copies, the set of pictures")
    if not size:
        first = next(file.name for file in files if file.is_picture)
        raise Problem(f"No picture could be read. As for {first}, {why_unreadable(first)}.")
    return found


def why_unreadable(name: str) -> str:
    suffix = PurePosixPath(name).suffix.lower()
    if suffix in UNREADABLE:
        return f"{suffix} files cannot be read, so save it as JPEG or PNG"
    return "the file is damaged, is no picture, or has over 178 million pixels"


def _folders(files: list[_File]) -> dict[str, list[str | None]]:
    """Each picture's own folder and, where that says more, its outermost: `cat` and `train` of train/cat/1.jpg."""
    paths = [file.parts[:-1] for file in files]
    ending = _shared([path[::-1] for path in paths])  # as in cat/images and dog/images
    paths = [path[: len(path) - ending] for path in paths]
    own, top = ([path[end] if path else None for path in paths] for end in (-1, 0))
    return ({"folder": own} if any(own) else {}) | ({"top folder": top} if top != own else {})


def read_album(album: Path) -> Table:
    """`file` holds each picture's path, and `folder` the known labels if there are several."""
    with _files(album) as every:
        files = [file for file in every if file.is_picture]
        found = _pictures(files)
    unread = [file.name for file, picture in zip(files, found, strict=True) if not picture.copy]
    frame = pd.DataFrame({"file": [file.name for file in files]} | _folders(files), dtype="str")
    columns = {
        name: replace(
            summarise(name, frame[name]).column, kind="category", reason="it describes the pictures"
        )
        for name in frame
    }
    columns["file"] = replace(columns["file"], kind="image", role="images", reason="")
    if "folder" in columns and columns["folder"].distinct > 1:
        columns["folder"] = replace(columns["folder"], role="truth", reason=IS_TRUTH, hint="labels")
    notes = []
    if unread:
        notes.append(f"{counted(len(unread), 'file')} could not be read: {listed(unread, NAMED)}.")
    if others := [file.name for file in every if not file.is_picture]:
        notes.append(f"{counted(len(others), 'other file')} skipped: {listed(others, 12)}.")
    return Table(frame, columns, notes=tuple(notes), pictures=tuple(found))


@functools.lru_cache(200_000)
def _hash(path: Path, size: int, changed: int) -> bytes:
    """`size` and `changed` only key the cache."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def digest(folder: Path) -> str:
    """A hash of a folder's names, and of its pictures' bytes."""
    whole = hashlib.sha256()
    for path in _walk(folder):
        whole.update(os.fsencode(path.relative_to(folder)) + b"\0")
        if path.name.lower().endswith(READABLE) and path.is_file():
            with suppress(OSError):  # it is listed as unreadable
                status = path.stat()
                whole.update(_hash(path.absolute(), status.st_size, status.st_mtime_ns))
    return whole.hexdigest()


def as_file(path: Path) -> bytes:
    """A file's bytes, or a zip that is read as this folder is: of small copies, and other files' names only."""
    if not path.is_dir():
        return path.read_bytes()
    contents = io.BytesIO()
    with _files(path) as files, zipfile.ZipFile(contents, "w") as archive:
        for file, picture in zip(files, _pictures(files), strict=True):
            archive.writestr(zipfile.ZipInfo(file.name), picture.copy)
    return contents.getvalue()
