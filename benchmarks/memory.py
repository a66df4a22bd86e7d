"""Peak memory on a large table: of the density sweeps, and of the web process in a visit and in a download.

python benchmarks/memory.py [sweeps | web | download] [--rows ROWS]

Resident memory counts the pages of mapped files, which processes share and the system can take back. Private memory
does not. Linux only.
"""

import argparse
import hashlib
import json
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from urllib.request import urlopen

import measuring
import pandas as pd
import psutil
from helpers import Server, on
from large import drawn_when
from shapes import groups

PAGES = ("", "data", "kmeans", "clusters")


@contextmanager
def reported(name, process):
    cpu = sum(process.cpu_times()[:2])
    with (
        measuring.measured(lambda: process.memory_info().rss) as resident,
        measuring.measured(lambda: measuring.private(process)) as own,
    ):
        yield
    peaks = f"{resident.peak / 1e9:.2f} GB resident, {own.peak / 1e9:.2f} GB private"
    print(f"{name}: {peaks}, {sum(process.cpu_times()[:2]) - cpu:.1f} CPU s, {own.seconds:.0f} s", flush=True)


def sweep(method, rows):
    clustering = on(groups(rows, 2, seed=1), f"method={method}").clustering
    with reported(f"{method} sweep of {rows:,} x 2", psutil.Process()):
        grid = clustering.grid
        cells, plateaus = grid.table(), grid.plateaus()
    print(
        f"  {len(cells)} cells, with the hash {hashlib.sha256(repr((cells, plateaus)).encode()).hexdigest()[:12]}"
    )


def sweeps(rows):
    for method in ("dbscan", "hdbscan"):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            process.submit(sweep, method, rows).result()


def visit(server, address):
    """Have a page drawn until no job is left, as a browser does."""
    drawn = drawn_when(server, address)
    assert '"failure"' not in str(drawn["slots"]), address


def web(rows):
    table = pd.DataFrame(groups(rows, 50)).add_prefix("x").to_parquet()
    with Server() as server:
        process = server.workers()[0].parent()
        with reported(f"The web process, {rows:,} x 50", process):
            with reported(f"  upload of {len(table) / 1e6:.0f} MB", process):
                data = json.loads(server.request("PUT", "/api/uploads?name=large.parquet", table)[1])["id"]
            search = f"data={data}&map=pca&method=kmeans&kmeans.k=12&kmeans.max_k=3"
            for page in PAGES:
                with reported(f"  /{page}", process):
                    visit(server, {"path": f"/{page}", "search": search})


def download(rows):
    """Of the labels as CSV, by a client that pauses on the way."""
    table = pd.DataFrame(groups(rows, 50)).add_prefix("x").to_parquet()
    with Server() as server:
        process = server.workers()[0].parent()
        data = json.loads(server.request("PUT", "/api/uploads?name=large.parquet", table)[1])["id"]
        search = f"data={data}&features=x0,x1&method=kmeans&kmeans.k=2"
        with reported(f"The web process, while {rows:,} x 50 are written as CSV", process):
            drawn_when(
                server,
                {"path": "/lessons", "search": search, "export": ".csv"},
                lambda drawn: drawn["export"],
            )
        with (
            reported("  and downloaded", process),
            urlopen(f"{server.url}/api/export/csv", search.encode()) as file,
        ):
            time.sleep(3)
            assert sum(piece.count(b"\n") for piece in iter(lambda: file.read(1 << 16), b"")) == rows + 1
        print(f"  The file has {int(file.headers['Content-Length']) / 1e6:,.0f} MB.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("part", nargs="?", choices=("sweeps", "web", "download"))
    parser.add_argument("--rows", type=int, default=1_000_000)
    asked = parser.parse_args()
    for part in (sweeps, web, download):
        if asked.part in (None, part.__name__):
            part(asked.rows)
