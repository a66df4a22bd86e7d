"""A DataFrame's index in a .deck, so that loaded labels can be joined to the user's own data."""

import io
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from clusterdeck.compute.data import sources
from clusterdeck.compute.data.reading.archives import Member
from clusterdeck.compute.data.reading.arrays import read_parquet
from clusterdeck.compute.data.sources import FrameIndex, InMemory, Source
from clusterdeck.compute.data.table import ReadOptions
from clusterdeck.compute.saved.deck import INDEX, Deck, SavedIndex, damaged


def written(index: FrameIndex) -> tuple[SavedIndex, bytes]:
    """Labels of a type that Parquet lacks become text."""
    unnamed = index.labels.set_names([None] * index.labels.nlevels)  # a name may be a number too
    levels = pd.DataFrame({str(i): unnamed.get_level_values(i) for i in range(unnamed.nlevels)})
    try:
        contents = levels.to_parquet()
    except (pa.ArrowException, OverflowError):
        contents = levels.astype("str").to_parquet()
    names = [name if name is None or isinstance(name, int) else str(name) for name in index.labels.names]
    return SavedIndex(names=names, in_data=index.in_data), contents


def read(deck: Deck) -> FrameIndex | None:
    if not (saved := deck.manifest.index):
        return None
    contents = deck.read(INDEX)
    read_parquet(Member(INDEX, contents), ReadOptions())  # for its limits; it changes the types
    try:
        levels = pd.read_parquet(io.BytesIO(contents))
        return FrameIndex(levels.set_index(list(levels)).index.set_names(saved.names), saved.in_data)
    except (ValueError, TypeError) as error:
        raise damaged(deck.name) from error


def frame_of(source: Source) -> pd.DataFrame | None:
    """The rows of a saved DataFrame on its own index. None for any other source."""
    if not (isinstance(source.file, InMemory) and (index := source.file.index)):
        return None
    cells = sources.cells(replace(source, options=ReadOptions(), rollup=None))
    if len(cells) != len(index.labels):
        raise damaged("The .deck")
    cells = cells.iloc[:, int(index.in_data) :]
    whole = [
        name for name, column in cells.items() if column.dtype == "int64[pyarrow]" and not column.hasnans
    ]
    return cells.astype(dict.fromkeys(whole, "int64")).set_axis(index.labels)
