"""The .deck file: one analysis with its data, for another machine or a later release.

docs/formats.md describes format 1. Nothing here computes, and nothing that is read is trusted.
"""

import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Annotated

from pydantic import BaseModel, Field, ValidationError

from clusterdeck.compute.data import table
from clusterdeck.compute.data.reading.limits import check_bytes
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.saved import bundles
from clusterdeck.compute.settings.common import LOOKING

FORMAT = 1
EXTENSION = ".deck"
MANIFEST, DATA, INDEX, EDITS, LABELLER = "deck.json", "data", "index.parquet", "edits/", "labeller/"
LARGEST_MANIFEST, LARGEST_EDITS = 4_000_000, 50_000_000
UPLOADS = ("data", "new")  # the settings that can name one
# Settings that belong to one machine or one visit. They are neither saved nor read.
LOCAL = (*UPLOADS, *(key for key in LOOKING if key not in ("row", "branch")))
README = """This is a Clusterdeck analysis.

{contents}

It also holds the settings, each row's cluster, the names and edits, and what is needed to label new rows.

To open it, drop it on Clusterdeck's page, or run: clusterdeck NAME.deck
"""


class SavedIndex(BaseModel):
    """Of a DataFrame. Its levels are the columns of `INDEX`."""

    names: list[str | int | None]
    in_data: bool  # whether the data's first column repeats it as text


class Manifest(BaseModel):
    format: int = FORMAT
    builtin: str = ""  # the name of a built-in set, or else
    filename: Annotated[str, Field(max_length=300)] = ""  # that of the file whose bytes are `DATA`
    settings: str
    index: SavedIndex | None = None


def is_deck(name: str | os.PathLike) -> bool:
    return os.fspath(name).lower().endswith(EXTENSION)


def contents_of(builtin: str) -> str:
    """What anyone who saves or receives one should know."""
    if builtin:
        return f"It names the built-in set “{builtin}”, and contains no rows of anyone's own."
    return "It contains the rows: every row and column of the data, clustered on or not. Share it with the same care."


def _check_sizes(sizes: dict[str, int]) -> None:
    """One rule for writing and reading, so that whatever was saved can be opened."""
    check_bytes(sizes.get(DATA, 0), "The analysis' data")
    check_bytes(sum(size for name, size in sizes.items() if name != DATA), "Beside its data, the analysis")
    edits = sum(size for name, size in sizes.items() if name.startswith(EDITS))
    if edits > LARGEST_EDITS or sizes[MANIFEST] > LARGEST_MANIFEST:
        raise Problem("The analysis' settings or edits are larger than a .deck may hold.")


def write(path: Path, manifest: Manifest, members: dict[str, bytes]) -> None:
    members = {
        "README.txt": README.format(contents=contents_of(manifest.builtin)).encode(),
        MANIFEST: manifest.model_dump_json(indent=2).encode(),
    } | members
    _check_sizes({name: len(contents) for name, contents in members.items()})
    with path.open("wb") as file:
        zipped = members.get(DATA, b"").startswith((b"PK", b"\x1f\x8b"))
        bundles.write(file, members, [DATA] * zipped)


@dataclass(frozen=True)
class Deck:
    """An open file. Its members are read as they are asked for."""

    name: str
    manifest: Manifest
    archive: zipfile.ZipFile

    def read(self, member: str) -> bytes:
        return bundles.read(self.archive, member)

    def folder(self, prefix: str) -> dict[str, bytes]:
        names = dict.fromkeys(name for name in self.archive.namelist() if name.startswith(prefix))
        return {name.removeprefix(prefix): self.read(name) for name in names if not name.endswith("/")}


def damaged(name: str) -> Problem:
    return Problem(
        f"{name[:200]} is damaged, is cut short, or is no Clusterdeck analysis.", "Save or copy it again."
    )


def _manifest(archive: zipfile.ZipFile, name: str) -> Manifest:
    if archive.getinfo(MANIFEST).file_size > LARGEST_MANIFEST:
        raise damaged(name)
    try:
        about = json.loads(bundles.read(archive, MANIFEST))
        newer = about["format"] > FORMAT  # first: all else may have changed
    except (ValueError, TypeError):
        raise damaged(name) from None
    if newer:
        raise Problem(f"{name[:200]} was saved by a newer Clusterdeck.", "Upgrade to open it.")
    _check_sizes({one.filename: one.file_size for one in archive.infolist()})
    return Manifest.model_validate(about)


@contextmanager
def opened(file: Path | IO[bytes], name: str) -> Iterator[Deck]:
    """Damage that shows at any time inside the block becomes a Problem that calls the file `name`."""
    try:
        with ExitStack() as stack:
            stream = stack.enter_context(file.open("rb")) if isinstance(file, Path) else file
            if stream.seek(0, os.SEEK_END) > 2 * table.MAX_BYTES:
                raise Problem(f"{name[:200]} is over the limit of {2 * table.MAX_BYTES / 1e6:,g} MB.")
            archive = stack.enter_context(bundles.opened(stream))
            yield Deck(name, _manifest(archive, name), archive)
    except (*bundles.DAMAGE, ValidationError, RecursionError) as error:
        raise damaged(name) from error
    except OSError as error:
        raise Problem(f"Cannot read {name[:200]}: {error.strerror}.", "Check the path.") from error
