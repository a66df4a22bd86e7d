"""A value as a file: a pickle, then its arrays as they lie in memory, then their lengths.

A large file is mapped, not read. Processes then share one copy, and taking an array's shape loads none of it.
"""

import io
import mmap
import os
import pickle
import threading
from collections import deque
from typing import IO, Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

LARGE = 4_000_000  # bytes; a mapping holds a file open, so small values get none
APART = 16_384  # smaller arrays stay inside the pickle
ALIGNMENT = 64
MAPS = os.name == "posix"  # Windows cannot delete a mapped file, and Delete must not wait for its readers

_lock = threading.Lock()
_mappings: WeakValueDictionary[tuple[int, int], mmap.mmap] = WeakValueDictionary()


class Loaded(NamedTuple):
    value: Any
    size: int  # the bytes of this process's own memory that it takes
    mapped: bool


class Packed(io.RawIOBase):
    """A value's file, to be read once. It holds no copy of the arrays."""

    def __init__(self, value: Any):
        arrays: list[memoryview] = []

        def stays_inside(buffer: pickle.PickleBuffer) -> bool:
            if not (small := buffer.raw().nbytes < APART):
                arrays.append(buffer.raw())
            return small

        parts = [memoryview(pickle.dumps(value, 5, buffer_callback=stays_inside)), *arrays]
        self._pieces: deque[memoryview] = deque()
        for part in parts:
            self._pieces += part, memoryview(bytes(-len(part) % ALIGNMENT))
        self._pieces.append(memoryview(np.array([*map(len, parts), len(parts)], "<i8").tobytes()))
        self.size = sum(map(len, self._pieces))

    def read(self, size: int = -1) -> bytes:
        taken, wanted = [], self.size if size < 0 else size
        while wanted and self._pieces:
            piece = self._pieces.popleft()
            if len(piece) > wanted:
                self._pieces.appendleft(piece[wanted:])
            taken.append(piece[:wanted])
            wanted -= len(taken[-1])
        return b"".join(taken)


def is_mapped(size: int) -> bool:
    """Whether a file of this size is."""
    return MAPS and size >= LARGE


def _mapping(file: IO[bytes]) -> mmap.mmap:
    """One for each file. It outlives the file's deletion, and no file is ever written twice."""
    status = os.fstat(file.fileno())
    with _lock:
        if (mapping := _mappings.get(identity := (status.st_dev, status.st_ino))) is None:
            # A copy on write, so that a graph is writable as when it was made, and needs no kernels of its own.
            mapping = _mappings[identity] = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    return mapping


def load(file: IO[bytes]) -> Loaded:
    """A damaged file can raise anything."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return unpack(_mapping(file) if is_mapped(size) else np.fromfile(file, np.uint8).data)


def unpack(contents: mmap.mmap | memoryview | bytearray) -> Loaded:
    """The value's arrays are views of `contents`."""
    view = memoryview(contents)
    count = int.from_bytes(view[-8:], "little")
    start, parts = 0, []
    for length in np.frombuffer(view[-8 * (count + 1) : -8], "<i8", count).tolist():
        parts.append(view[start : start + length])
        start += length + -length % ALIGNMENT
    if start + 8 * (count + 1) != len(view):
        raise ValueError("The file is cut short.")
    mapped = isinstance(contents, mmap.mmap)
    return Loaded(pickle.loads(parts[0], buffers=parts[1:]), len(parts[0] if mapped else view), mapped)


def release() -> None:
    """Stop counting mapped pages as this process's. The system keeps them at hand while it has room."""
    with _lock:
        mappings = list(_mappings.values())
    for mapping in mappings:
        mapping.madvise(mmap.MADV_DONTNEED)
