"""From the bytes of a text file, plain or gzipped, to UTF-8."""

import codecs
import gzip
import io
import re
import zlib

from chardetng_py import EncodingDetector

from clusterdeck.compute.data import table
from clusterdeck.compute.data.reading.archives import File
from clusterdeck.compute.data.reading.limits import check_memory, check_unpacked
from clusterdeck.compute.data.reading.wording import FORMATS, quoted
from clusterdeck.compute.problem import Problem

EXCERPT_BYTES = 1_000_000  # the detector reads under 10 MB a second
POUND = re.compile(rb"(?<![@-\xff])\xa3(?![@-\xff])")  # in no word
# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# The detector uses the web's names, which stand for Windows' larger sets of characters.
SUPERSETS = {"shift_jis": "cp932", "euc-kr": "cp949", "big5": "cp950"}


def unpack(path: File) -> bytes:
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


def excerpt(data: bytes) -> bytes:
    """At most EXCERPT_BYTES, from shortly before the first byte that is not ASCII."""
    blocks = range(0, len(data), 4096)
    start = next((i for i in blocks if not data[i : i + 8192].isascii()), 0)
    return data[start : start + EXCERPT_BYTES]


def detect(part: bytes) -> str:
    """The encoding of a file, given its excerpt."""
    if marked := next((name for mark, name in MARKS.items() if part.startswith(mark)), None):
        return marked
    detector = EncodingDetector()
    detector.feed(part, last=len(part) < EXCERPT_BYTES)
    # The detector takes £12 for Polish Ł12 unless told the country, and once told, takes Polish for Western.
    name = detector.guess(tld=b"uk" if POUND.search(part) else None, allow_utf8=True).lower()
    return SUPERSETS.get(name, name)


def decode(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8, and the encoding it had."""
    # One emoji makes Python hold each character of the text in four bytes.
    check_memory(len(data) * (2 if data.isascii() else 6))
    encoding = (encoding or detect(excerpt(data))).lower()
    binary = Problem("The file holds binary data, not a table.", FORMATS, "read.encoding")
    try:
        text = data.decode(encoding)
    except LookupError as error:
        what = f"{quoted(encoding)} is not a known encoding."
        raise Problem(what, "Try utf-8, utf-16 or windows-1252.", "read.encoding") from error
    except UnicodeError as error:
        if b"\0" in data and not encoding.startswith("utf"):
            raise binary from error
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        what = f"Line {line:,} is not valid {encoding} text."
        raise Problem(what, "Choose another encoding, or save the file as UTF-8.", "read.encoding") from error
    if "\0" in text:
        raise binary
    return text.removeprefix("\ufeff").encode(), encoding
