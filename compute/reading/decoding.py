"""From the bytes of a text file, plain or gzipped, to UTF-8."""

import gzip
import io
import re
import zlib
from pathlib import Path

from compute import table
from compute.problem import Problem
from compute.reading.limits import check_unpacked
from compute.reading.wording import FORMATS, quoted

SAMPLE_BYTES = 200_000


def unpack(path: Path) -> bytes:
    data = path.read_bytes()
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        with gzip.open(io.BytesIO(data)) as file:
            check_unpacked(file.seek(table.MAX_BYTES + 1))  # seeking unpacks without keeping anything
            file.seek(0)
            return file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise Problem("The gzip file is damaged or cut short.", "Pack or copy it again.") from error


def decode(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8, and the encoding it had."""
    if encoding is None:
        import chardet

        # A large file's first accent may come late, and many plain lines would drown a few telling ones.
        accent = None if data.isascii() else re.search(rb"[\x80-\xff]", data)
        start = max(0, accent.start() - 1000) // 4 * 4 if accent else 0
        lines = data[start : start + SAMPLE_BYTES].split(b"\n")
        sample = b"\n".join(line for i, line in enumerate(lines) if i < 4 or not line.isascii())
        encoding = chardet.detect(sample, prefer_superset=bool(accent))["encoding"]
        encoding = "utf-8" if encoding == "ascii" else encoding
    try:
        text = data.decode(encoding) if encoding else "\0"
    except LookupError as error:
        what = f"{quoted(encoding)} is not a known encoding."
        raise Problem(what, "Try utf-8, utf-16 or windows-1252.", "read.encoding") from error
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        what = f"Line {line:,} is not valid {encoding} text."
        raise Problem(what, "Choose another encoding, or save the file as UTF-8.", "read.encoding") from error
    if not encoding or "\0" in text:
        raise Problem(
            "The file holds binary data, not a table.",
            FORMATS,
            "read.encoding",
        )
    return text.removeprefix("\ufeff").encode(), encoding.lower()
