"""A file for the browser. A worker writes it into the cache, and the web process sends it on in pieces."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clusterdeck.compute.engine import packing, scratch

ENDING = re.compile(
    r"\.(csv|tsv|txt|xlsx?|ods|parquet|npy|jsonl?|arff|sav|dta|h5ad|zip)(\.gz|\.zip)?$", re.IGNORECASE
)
PIECE = 1 << 20  # bytes
PIECES_HELD = 16  # between two releases, each of which also costs other requests their pages


class Download(NamedTuple):
    name: str
    contents: np.ndarray  # as `written` gives them

    def pieces(self) -> Iterator[bytes]:
        """The contents in order. What has been sent does not stay in this process's memory."""
        for number, start in enumerate(range(0, len(self.contents), PIECE), 1):
            yield self.contents[start : start + PIECE].tobytes()
            if number % PIECES_HELD == 0:
                packing.release()


def written(tag: str, extension: str, write: Callable[[Path], object]) -> np.ndarray:
    """The bytes of the file that `write` makes from the source with this tag.

    They are an array because the cache maps a large one, where it would read `bytes` whole.
    """
    with scratch.folder(tag) as folder:
        write(path := folder / f"export{extension}")
        return np.fromfile(path, np.uint8)


def stem_of(title: str) -> str:
    """What a download that is made from a file of this name starts with."""
    return re.sub(r"\W+", "-", ENDING.sub("", title)).strip("-") or "table"
