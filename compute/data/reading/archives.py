"""A table in a zip archive. It is unpacked into memory, so no name in the archive ever becomes a path."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from clusterdeck.compute.data.reading.limits import check_unpacked
from clusterdeck.compute.data.reading.wording import FORMATS, examples, quoted
from clusterdeck.compute.problem import Problem

TABLE = re.compile(
    r"\.(csv|tsv|tab|txt|data?|xls[xmb]?|ods|parquet|jsonl?|ndjson|arff|z?sav|dta)(\.gz)?$", re.I
)
LITTER = re.compile(r"(^|/)(\.[^./]|__MACOSX/|~\$|read_?me|licen[cs]e)", re.I)
OF_A_WORKBOOK = {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}


@dataclass(frozen=True)
class Member:
    """A file from an archive, which opens as a path does."""

    name: str
    data: bytes

    def open(self, mode: str) -> io.BytesIO:
        return io.BytesIO(self.data)

    def read_bytes(self) -> bytes:
        return self.data


File = Path | Member


@contextmanager
def _opened(path: File) -> Iterator[zipfile.ZipFile]:
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, UnicodeError, NotImplementedError) as error:
        what = "The zip archive or workbook is damaged or cut short."
        raise Problem(what, "Save or copy it again.") from error


def is_workbook(path: File) -> bool:
    """Excel's files are zip archives too."""
    with _opened(path) as archive:
        return not OF_A_WORKBOOK.isdisjoint(archive.namelist())


def is_table(name: str) -> bool:
    """Whether a file of this name in an archive is a table, and no readme, licence or system file."""
    return bool(TABLE.search(name)) and not LITTER.search(name)


def check_packing(parts: Iterable[zipfile.ZipInfo]) -> None:
    """Refuse parts of an archive that cannot be unpacked, or not within a known size."""
    for part in parts:
        if part.flag_bits & 1:
            raise Problem("The zip archive is protected by a password.", "Unpack it first.")
        # Only with these does zipfile stop at the size that the archive claims.
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Problem("The zip archive is compressed in an unusual way.", "Unpack it first.")


def tables_in(path: File) -> list[str]:
    """The names of an archive's tables, the largest first."""
    with _opened(path) as archive:
        parts = sorted(archive.infolist(), key=lambda part: -part.file_size)
    return [part.filename for part in parts if is_table(part.filename)]


def unzipped(path: File, name: str | None) -> Member:
    """The table of this name, or with no name the largest."""
    if not (names := tables_in(path)):
        raise Problem("The zip archive holds no table.", FORMATS)
    if name is not None and name not in names:
        what = f"The zip archive has no table {quoted(name)}."
        raise Problem(what, f"Choose one of {examples(names, 10)}.", "read.sheet")
    with _opened(path) as archive:
        check_unpacked(sum(part.file_size for part in archive.infolist()))
        check_packing([part := archive.getinfo(name or names[0])])
        with archive.open(part) as file:
            return Member(part.filename, file.read(part.file_size))
