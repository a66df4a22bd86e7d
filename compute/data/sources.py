"""Where a table comes from: a built-in set, an upload, a file on this machine, or a frame in memory."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from weakref import WeakValueDictionary

import pandas as pd

from clusterdeck.compute.data import albums, lending, reading, uploads, work
from clusterdeck.compute.data.builtin import BUILTINS
from clusterdeck.compute.data.orders.rollup import Rollup, as_cells, roll_up
from clusterdeck.compute.data.reading.frames import FlatFrame
from clusterdeck.compute.data.table import ReadOptions, Table
from clusterdeck.compute.engine import scratch
from clusterdeck.compute.engine.memory import MemoryCache
from clusterdeck.compute.engine.steps import Cache, Recipe, step
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.wording import listed

FRAME = "DataFrame"  # the title of a table from Python


@dataclass(frozen=True, eq=False)
class FrameIndex:
    labels: pd.Index
    in_data: bool  # whether the table's first column repeats them as text


@dataclass(frozen=True, eq=False)
class InMemory:
    """A table from Python, or a file from a .deck. Neither it nor anything computed from it is kept on disk."""

    contents: FlatFrame | bytes
    digest: str
    cache: MemoryCache
    filename: str = FRAME
    index: FrameIndex | None = None
    work: Mapping[str, bytes] = field(default_factory=dict)  # what came with it, as data/work.py names it


File = Path | uploads.Upload | InMemory
_caches: WeakValueDictionary[str, MemoryCache] = WeakValueDictionary()


def cache_of(digest: str) -> MemoryCache:
    """While one result on a table lives, the next fit on the same table shares its graph and trees."""
    return _caches.setdefault(digest, MemoryCache())


def in_memory(frame: FlatFrame, index: pd.Index | None = None) -> InMemory:
    digest = frame.digest()
    labels = None if index is None else FrameIndex(index, frame.row_names)
    return InMemory(frame, digest, cache_of(digest), index=labels)


@dataclass(frozen=True)
class Source(Recipe):
    content: str  # a built-in name, or the hash of a file
    extension: str = ""
    options: ReadOptions = field(default_factory=ReadOptions)
    title: str = field(default="", compare=False)
    file: File | None = field(default=None, compare=False)
    rollup: Rollup | None = None

    @property
    def readable(self) -> Path | FlatFrame | bytes | None:
        """None for a built-in set."""
        if isinstance(self.file, uploads.Upload):
            return lending.fetch(self.file)
        return self.file.contents if isinstance(self.file, InMemory) else self.file

    def work(self, name: str) -> bytes | None:
        """A piece of work on this source, or None. `name` must not come from a user unchecked."""
        held = self.file.work.get(name) if isinstance(self.file, InMemory) else None
        return held or work.read(self.tag, name)

    @cached_property
    def _own_cache(self) -> Cache | None:
        return self.file.cache if isinstance(self.file, InMemory) else None

    def guarded(self) -> AbstractContextManager[None]:
        return lending.guarded(self.file) if isinstance(self.file, uploads.Upload) else super().guarded()


def named(data: str, options: ReadOptions) -> Source:
    """The source that a link names. It can never be a path."""
    if data in BUILTINS:
        return Source(data, title=BUILTINS[data].title)
    if upload := uploads.find(data):
        return of_file(upload, options)
    raise Problem(
        f"There is no data set “{data[:40]}”. If it was an upload, it has been deleted, has expired or is elsewhere.",
        f"Upload the file again, or choose a built-in set: {listed(BUILTINS, 20)}.",
        "data",
        {"data": "digits"},
    )


def of_file(file: File, options: ReadOptions) -> Source:
    if not isinstance(file, Path):
        return _file(file.digest, file.filename, file, options)
    try:
        if file.is_dir():
            return Source(albums.digest(file), title=file.resolve().name, file=file)
        uploads.check_size(file.stat().st_size)
        with file.open("rb") as stream:
            return _file(hashlib.file_digest(stream, "sha256").hexdigest(), file.name, file, options)
    except OSError as error:
        raise Problem(f"Cannot read {file}: {error.strerror}.", "Check the path.") from error


def per(source: Source, column: str | None, first: str | None) -> Source:
    """With one row for each value of a column, if one is named. `first` is "day" or "month", for its dates."""
    if column and not source.file:
        what = "The built-in sets have one row for each item already."
        raise Problem(what, "Use per on a file of your own.", "per", {"per": None})
    return replace(source, rollup=Rollup(column, first or "")) if column else source


def _file(digest: str, filename: str, file: File, options: ReadOptions) -> Source:
    return Source(digest, "".join(Path(filename).suffixes[-2:]).lower(), options, filename, file)


@contextmanager
def _for_reading(source: Source) -> Iterator[Path | FlatFrame | None]:
    """What the readers take. Some of them need a path, so bytes are a file for as long as they are being read."""
    readable = source.readable
    with ExitStack() as stack:
        if isinstance(readable, bytes):
            try:
                (path := stack.enter_context(scratch.folder(source.tag)) / "data").write_bytes(readable)
            except OSError as error:
                what = f"The data could not be unpacked: {error.strerror}."
                raise Problem(what, "Free some disk space, or set CLUSTERDECK_HOME.") from error
            readable = path
        yield readable


def as_file(source: Source) -> bytes | None:
    """A file that is read as this source is; None for a built-in set."""
    readable = source.readable
    if isinstance(readable, Path):
        try:
            return albums.as_file(readable)
        except OSError as error:
            raise Problem(f"Cannot read {source.title}: {error.strerror}.", "Put it back.") from error
    return readable.as_file() if isinstance(readable, FlatFrame) else readable


@step("Reading the table", lambda source: 5 if source.file or source.content == "cells" else 0.1)
def table(source: Source) -> Table:
    if source.rollup:
        return roll_up(table(replace(source, rollup=None)), source.rollup)
    with _for_reading(source) as readable:
        if isinstance(readable, Path) and albums.is_album(readable):
            return albums.read_album(readable)
        if readable:
            return reading.read_table(readable, source.title, source.options)
    return BUILTINS[source.content].table()


@step("Looking into the file", lambda source: 1e-8 * getattr(source.file, "size", 0))
def _menus(source: Source) -> dict[str, dict[str, str]]:
    if not isinstance(path := source.readable, Path):
        return {"read.sheet": {}, "read.encoding": {}}
    sheets = reading.sheets(path, source.title)
    return {"read.sheet": {name: name for name in sheets}, "read.encoding": reading.encodings(path)}


def menus(source: Source) -> dict[str, dict[str, str]]:
    """A file's sheets and encodings as {setting: {value: label}}, even while its table cannot be read."""
    return _menus(replace(source, options=ReadOptions(), rollup=None))


def cells(source: Source) -> pd.DataFrame:
    """The table's cells as they were written, for export."""
    if source.rollup:
        return as_cells(table(source))
    with _for_reading(source) as readable:
        if isinstance(readable, Path) and albums.is_album(readable):
            return table(source).frame
        if readable:
            return reading.read_cells(readable, source.title, source.options)
    return BUILTINS[source.content].make()
