"""Embeddings in a table: columns of lists, typed or written out, and runs of numbered columns."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.compute.data.reading.limits import check_shape
from clusterdeck.compute.data.reading.wording import quoted
from clusterdeck.compute.data.table import Matrix, Table
from clusterdeck.compute.problem import Problem

NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[nN]a[nN]|null|inf)"
WRAPPING = r"^(?:array|tensor)\(|np\.float\d+\(|,\s*dtype=\w+|[][(){}]"  # as Python, NumPy and SQL print them
BETWEEN = r"[\s,;|]+"
LIST = rf"^{NUMBER}(?:{BETWEEN}{NUMBER})+$"
WRITTEN = re.compile(
    rf"\s*(?:(?:array|tensor)\()?[\[({{]+\s*(?:np\.float\d+\()?{NUMBER}|(?:{NUMBER}{BETWEEN}){{7}}"
)
MARK = re.compile(r"[\[({\s,;|]")  # every written list has one
MOSTLY = 0.8  # of the cells must be lists of one length
LOOKED_AT = 50
POINTS = 3  # so few numbers are a place, and would lose too much as a direction
SPREAD = 16  # the fewest numbered columns that are taken for an embedding
SPAN = "\u2026"  # joins the first and last of them in their matrix's name
NAMED_SO = re.compile(r"(.*[\W_])?(e|emb|embed|embeddings?|vec|vectors?|dim|latent)[\W_]*", re.IGNORECASE)


def _written_lists(name: str, cells: pd.Series) -> pa.ListArray:
    bare = pc.utf8_trim(
        pc.replace_substring_regex(pa.array(cells, pa.large_string()), WRAPPING, ""), " \r\n,;"
    )
    if pc.sum(pc.match_substring(bare, "...")).as_py() > len(cells) / 2:
        raise Problem(
            f"The lists in {quoted(name)} were cut short with “...” when the file was saved.",
            "Save it as Parquet, or turn each array into a list first.",
        )
    texts = pc.split_pattern_regex(pc.if_else(pc.match_substring_regex(bare, LIST), bare, None), BETWEEN)
    texts = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
    numbers = pc.replace_substring(texts.values, "null", "nan").cast(pa.float64())
    return pa.ListArray.from_arrays(texts.offsets, numbers)


def _first_cells(cells: pd.Series) -> list:
    if isinstance(cells.dtype, pd.StringDtype):
        return pa.array(cells.array).slice(0, 2000).drop_null().slice(0, LOOKED_AT).to_pylist()
    return cells.iloc[:2000].dropna().iloc[:LOOKED_AT].tolist()


def as_vectors(name: str, cells: pd.Series) -> np.ndarray | None:
    """A column of lists as (rows, length), with NaN where a cell is no such list. None for any other column."""
    if cells.dtype.kind != "O" or not (some := _first_cells(cells)):
        return None
    if isinstance(cells.dtype, pd.StringDtype) and not MARK.search("".join(some)):
        return None  # as most columns of a wide table do, and at once
    some = [cell for cell in some if not isinstance(cell, str) or cell]
    if some and all(isinstance(cell, list | tuple | np.ndarray) for cell in some):
        try:
            narrow = getattr(some[0], "dtype", None) in (np.float16, np.float32)
            lists = pa.array(cells, from_pandas=True).cast(pa.list_(pa.float32() if narrow else pa.float64()))
        except pa.ArrowException:  # of words, or of more lists
            return None
    elif sum(isinstance(cell, str) and bool(WRITTEN.match(cell)) for cell in some) > len(some) / 2:
        lists = _written_lists(name, cells.astype("str"))
    else:
        return None
    lengths = np.asarray(pc.list_value_length(lists).fill_null(0))
    length = int(np.bincount(lengths[lengths > 0], minlength=1).argmax())
    fitting = lengths == length
    if length < 2 or fitting.sum() < MOSTLY * np.count_nonzero(lengths):
        return None
    check_shape(len(cells), length)
    values = lists.filter(fitting).flatten().to_numpy(zero_copy_only=False)
    x = np.full((len(cells), length), np.nan, values.dtype)
    x[fitting] = values.reshape(-1, length)
    return x


def abridged(x: np.ndarray) -> pd.Series:
    """What stands for each vector in the frame."""
    texts = pd.Series(
        [f"[{a:.3g}, {b:.3g}{', …' * (x.shape[1] > 2)}]" for a, b in x[:, :2].tolist()], dtype="str"
    )
    return texts.mask(np.isnan(x).all(axis=1))


def spread_out(table: Table, beside_text: bool) -> tuple[dict[str, Matrix], list[str]]:
    """The longest run of features such as e0 to e383 as one matrix, if it is an embedding; and those columns."""
    runs = defaultdict(list)
    for column in table.columns.values():
        if column.kind == "number" and column.role == "feature" and column.name[-1].isdigit():
            runs[column.name.rstrip("0123456789")].append(column)
    stem, run = max(runs.items(), key=lambda item: len(item[1]), default=("", []))
    if len(run) < SPREAD or np.mean([c.low < 0 < c.high and not c.discrete for c in run]) < 0.5:
        return {}, []
    names = [column.name for column in run]
    lengths = np.linalg.norm(table.frame.iloc[:1000][names].dropna().to_numpy(float), axis=1)
    unit_length = lengths.any() and np.allclose(lengths[lengths > 0], 1, atol=0.02)
    # Bare numbers are what pandas calls an array's columns when it is joined to its texts.
    if not (NAMED_SO.fullmatch(stem) or unit_length or (beside_text and names[0] == "0")):
        return {}, []
    return {f"{names[0]}{SPAN}{names[-1]}": Matrix(table.frame[names].to_numpy())}, names
