"""A text file's own words under each encoding, so that anyone can pick the one that looks right."""

import codecs
import re
import unicodedata
from contextlib import suppress

from clusterdeck.compute.data.reading.decoding import detect, excerpt

LABEL_WIDTH = 36
USUAL = {
    "utf-8": "Unicode",
    "windows-1252": "Western",
    "mac-roman": "Western (Mac)",
    "cp850": "Western (DOS)",
    "windows-1250": "Central European",
    "windows-1257": "Baltic",
    "windows-1254": "Turkish",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "gb18030": "Chinese (simplified)",
    "cp950": "Chinese (traditional)",
    "cp949": "Korean",
}
UNMARKED = {"utf-16-le": "Unicode (16 LE)", "utf-16-be": "Unicode (16 BE)"}
ONLY_IF_DETECTED = {
    "utf-16": "Unicode (16)",
    "utf-32": "Unicode (32)",
    "iso-8859-2": "Central European (ISO)",
    "iso-8859-4": "Baltic (old ISO)",
    "iso-8859-13": "Baltic (ISO)",
    "iso-8859-5": "Cyrillic (ISO)",
    "koi8-u": "Cyrillic (KOI8)",
    "ibm866": "Cyrillic (DOS)",
    "iso-8859-6": "Arabic (ISO)",
    "iso-8859-7": "Greek (ISO)",
    "iso-8859-8": "Hebrew (ISO)",
    "windows-1258": "Vietnamese",
    "euc-jp": "Japanese (EUC)",
    "iso-2022-jp": "Japanese (JIS)",
}
NAMES = USUAL | UNMARKED | ONLY_IF_DETECTED
# Anything between separators and spaces. An amount stays with the sign that follows it.
WORD = re.compile(r'(?:\d[\d.,]{0,9} (?=[^\x00-\x7f]))?[^\x00-\x20,;|"]+')


def previews(data: bytes) -> dict[str, str]:
    """A label for each encoding under which the file's excerpt is text, the detected one first."""
    part = excerpt(data)
    others = UNMARKED if b"\0" in part else {} if part.isascii() else USUAL
    labels = {}
    for encoding in dict.fromkeys([detect(part), *others]):
        with suppress(UnicodeError):
            # The excerpt may end in the middle of a character.
            text = codecs.getincrementaldecoder(encoding)().decode(part).removeprefix("\ufeff")
            if "\0" not in text:
                labels[encoding] = _label(NAMES.get(encoding, encoding), text)
    return labels


def _label(name: str, text: str) -> str:
    """The name, then as many words as fit, each of which shows a new letter."""
    room = LABEL_WIDTH - len(name) - 2
    words: list[str] = []
    seen = set(map(chr, range(128)))
    for word in WORD.findall(text[:50_000]):
        if not seen.issuperset(word):
            if _width(word) > room and not words:  # keep the part of a long word that tells
                word = word[max(0, next(i for i, c in enumerate(word) if c not in seen) - 3) :]
                while _width(word) > room:
                    word = word[: min(room, len(word) - 1)]
            if _width(", ".join([*words, word])) <= room:
                words.append(word)
                seen.update(word)
    return f"{name}: {', '.join(words)}" if words else name


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
