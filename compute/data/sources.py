"""Where a table comes from: a built-in set, an upload, or a file named on the command line."""

import hashlib
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from clusterdeck.compute.data import lending, reading, uploads
from clusterdeck.compute.data.builtin import BUILTINS
from clusterdeck.compute.data.table import ReadOptions, Role, Table
from clusterdeck.compute.engine.steps import Recipe, step
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.wording import listed


@dataclass(frozen=True)
class Source(Recipe):
    content: str  # a built-in name, or the hash of a file
    extension: str = ""
    options: ReadOptions = field(default_factory=ReadOptions)
    title: str = field(default="", compare=False)
    file: Path | uploads.Upload | None = field(default=None, compare=False)

    @property
    def path(self) -> Path | None:
        return lending.fetch(self.file) if isinstance(self.file, uploads.Upload) else self.file

    def guarded(self) -> AbstractContextManager[None]:
        return lending.guarded(self.file) if isinstance(self.file, uploads.Upload) else super().guarded()


def named(data: str, options: ReadOptions) -> Source:
    """The source that a link names. It can never be a path."""
    if data in BUILTINS:
        return Source(data, title=BUILTINS[data].title)
    if upload := uploads.find(data):
        return _file(upload.digest, upload.filename, upload, options)
    raise Problem(
        f"There is no data set “{data[:40]}”. If it was an upload, it has been deleted, has expired or is elsewhere.",
        f"Upload the file again, or choose a built-in set: {listed(BUILTINS, 20)}.",
        "data",
        {"data": "digits"},
    )


def local(path: Path, options: ReadOptions) -> Source:
    try:
        uploads.check_size(path.stat().st_size)
        with path.open("rb") as file:
            return _file(hashlib.file_digest(file, "sha256").hexdigest(), path.name, path, options)
    except OSError as error:
        raise Problem(f"Cannot read {path}: {error.strerror}.", "Check the path.") from error


def _file(digest: str, filename: str, file: Path | uploads.Upload, options: ReadOptions) -> Source:
    return Source(digest, "".join(Path(filename).suffixes[-2:]).lower(), options, filename, file)


@step("Reading the table", lambda source: 5 if source.file or source.content == "cells" else 0.1)
def table(source: Source) -> Table:
    if source.path:
        return reading.read_table(source.path, source.title, source.options)
    builtin = BUILTINS[source.content]
    made = builtin.make()
    read = reading.table_from_frame(made)
    numbers = set(made.select_dtypes("number").columns)
    columns = {}
    for name, column in read.columns.items():
        role: Role = "describe"
        reason = column.reason
        if name in numbers and column.distinct > 1:
            role, reason = "feature", ""
        elif name == builtin.truth:
            role, reason = "truth", "it holds the known labels"
        elif name == builtin.names:
            role, reason = "name", "it names the rows"
        columns[name] = replace(column, role=role, reason=reason)
    return replace(read, columns=columns)


@step("Looking into the file", lambda source: 1e-8 * getattr(source.file, "size", 0))
def _menus(source: Source) -> dict[str, dict[str, str]]:
    if not source.path:
        return {"read.sheet": {}, "read.encoding": {}}
    sheets = reading.sheets(source.path, source.title)
    return {"read.sheet": {name: name for name in sheets}, "read.encoding": reading.encodings(source.path)}


def menus(source: Source) -> dict[str, dict[str, str]]:
    """A file's sheets and encodings as {setting: {value: label}}, even while its table cannot be read."""
    return _menus(replace(source, options=ReadOptions()))


def cells(source: Source) -> pd.DataFrame:
    """The table's cells as they were written, for export."""
    if source.path:
        return reading.read_cells(source.path, source.title, source.options)
    return BUILTINS[source.content].make()
