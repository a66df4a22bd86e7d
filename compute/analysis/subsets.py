"""Sets of rows that travel in a link: a selection, or one cluster of another view."""

import base64
import zlib

import numpy as np

from clusterdeck.compute.data.sources import Source, table
from clusterdeck.compute.engine.steps import Call, step
from clusterdeck.compute.features.preparation import Preparation, prepared
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.scoring.fit import Fit


def to_bits(rows: np.ndarray) -> bytes:
    chosen = np.zeros(rows.max(initial=-1) + 1, bool)
    chosen[rows] = True
    return np.packbits(chosen).tobytes()


def pack(rows: np.ndarray) -> str:
    """Source rows as a value of `select` or `part`."""
    return "rows." + base64.urlsafe_b64encode(zlib.compress(to_bits(rows))).decode().rstrip("=")


def from_bits(bits: bytes, count: int) -> np.ndarray:
    return np.flatnonzero(np.unpackbits(np.frombuffer(bits, np.uint8))[:count].view(bool))


def unpack(packed: str, count: int, key: str) -> np.ndarray:
    """The rows, among `count`, that `pack` wrote into the setting `key`."""
    try:
        bits = base64.urlsafe_b64decode(packed.removeprefix("rows.") + "==")
        reader = zlib.decompressobj()
        bits = reader.decompress(bits, count // 8 + 2)
    except (ValueError, zlib.error):
        reader = None
    if not (reader and reader.eof):
        raise Problem("The selection in this link is damaged.", "Ask for the whole link.", key, {key: None})
    return from_bits(bits, count)


@step("Picking rows", lambda *_: 0)
def selected(source: Source, packed: str) -> np.ndarray:
    return unpack(packed, len(table(source).frame), "part")


@step("Picking rows", lambda *_: 0)
def members(prep: Preparation, fit: Call[Fit], cluster: int) -> np.ndarray:
    return prepared(prep).rows[fit.get().labels == cluster]
