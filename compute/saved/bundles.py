"""Named files in a zip that a stranger may have made. A name in it is only ever text, and never a path."""

import io
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

BLOCK = 1 << 20
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, UnicodeError, NotImplementedError)


class _InBlocks(io.BufferedReader):
    """zipfile reads a directory in one piece, and one of millions of names would fill the memory."""

    def read(self, size: int | None = -1, /) -> bytes:
        if (size or 0) > 2 * BLOCK:
            raise zipfile.BadZipFile("too many members")
        return super().read(size)


@contextmanager
def opened(file: Any) -> Iterator[zipfile.ZipFile]:
    """From a binary file that can seek. Reading raises one of `DAMAGE` for all that is wrong with it."""
    with zipfile.ZipFile(_InBlocks(file)) as archive:
        for one in archive.infolist():
            # Only with these does zipfile stop at the size that a member claims.
            plain = one.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if not plain or one.flag_bits & 1 or not 0 <= one.header_offset < 2**40:
                raise zipfile.BadZipFile("not a plain zip")
        yield archive


def read(archive: zipfile.ZipFile, name: str) -> bytes:
    """Check its `file_size` first."""
    with archive.open(name) as member:
        return b"".join(iter(lambda: member.read(BLOCK), b""))


def write(file: IO[bytes], members: Mapping[str, bytes], packed_already: Collection[str] = ()) -> None:
    """The same members give the same bytes, with no date or owner."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, contents in members.items():
            how = zipfile.ZIP_STORED if name in packed_already else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), contents, how, 1)


def packed(members: Mapping[str, bytes]) -> bytes:
    write(file := io.BytesIO(), members)
    return file.getvalue()


def unpacked(contents: bytes) -> dict[str, bytes]:
    """What `packed` was given."""
    with opened(io.BytesIO(contents)) as archive:
        return {name: read(archive, name) for name in archive.namelist()}
