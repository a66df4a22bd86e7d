"""Reading a file: its seconds, and the memory that the reader expects against what it takes.

python benchmarks/reading.py [CASE ...]

Each file is read in a new process. The estimate is the highest that any stage of reading checks, with what is held by
then. `largest`, a CSV at the limit of cells, runs only if it is named. Linux only.
"""

import multiprocessing
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import measuring
import numpy as np
import pandas as pd

from clusterdeck.compute.data import reading
from clusterdeck.compute.data.reading import limits
from clusterdeck.compute.data.table import ReadOptions


def decimals(rows, columns):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns)).round(4)).add_prefix("x")


def digits(rows, columns):
    return pd.DataFrame(np.random.default_rng(0).integers(0, 10, (rows, columns), np.int8)).add_prefix("x")


def csv(frame, times=1):
    """With its rows so many times over, which is quicker to write."""
    header, _, rows = frame.to_csv(index=False).encode().partition(b"\n")
    return header + b"\n" + rows * times


CASES = {
    "wide": lambda: csv(decimals(30, 20_000), 10),
    "tall": lambda: csv(decimals(5000, 50), 60),
    "digits": lambda: csv(digits(1000, 200), 100),
    "json": lambda: decimals(100_000, 30).to_json(orient="records", lines=True).encode(),
    "parquet": lambda: digits(100_000, 200).to_parquet(),
    "largest": lambda: csv(digits(1000, 200), 1000),
}


def read(path):
    before, needs = measuring.private(), []
    limits.need_memory = lambda size, what: needs.append(measuring.private() - before + size)
    with measuring.measured(measuring.private) as took:
        rows, columns = reading.read_table(path, path.name, ReadOptions()).frame.shape
    estimate, grown = max(needs) / 1e6, (took.peak - before) / 1e6
    return (
        f"| {path.name}, {rows:,} x {columns:,}, {path.stat().st_size / 1e6:,.0f} MB | {took.seconds:.1f} s "
        f"| {estimate:,.0f} MB | {grown:,.0f} MB | {estimate / grown:.2f} |"
    )


if __name__ == "__main__":
    print("| File | Time | Estimate | Measured | Ratio |", "|---" * 5 + "|", sep="\n")
    for case in sys.argv[1:] or [name for name in CASES if name != "largest"]:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, case)).write_bytes(CASES[case]())
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                print(process.submit(read, path).result(), flush=True)
