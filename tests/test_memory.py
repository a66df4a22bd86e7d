"""Large results are mapped, and a sweep holds little of each fit."""

import hashlib
import os
import shutil
import tracemalloc
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from flask import Flask
from helpers import Redis, link, on
from sklearn.metrics import silhouette_samples

from clusterdeck.components.export import exports
from clusterdeck.components.server import delivery, routes
from clusterdeck.compute.engine import config, packing, remote, steps, store
from clusterdeck.compute.geometry import silhouette
from clusterdeck.compute.geometry.trees import Edges
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.scoring import sweeps

KEY = "0" * 32 + store.tag("tests")
ROWS = 2_500_000  # of floats, 20 MB
linux = pytest.mark.skipif(not psutil.LINUX, reason="reads the process's maps")


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("CLUSTERDECK_HOME", str(tmp_path))
    store.clear_memory()
    yield
    store.clear_memory()


@contextmanager
def allocated():
    took = SimpleNamespace(peak=0)
    tracemalloc.start()
    try:
        yield took
        took.peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def mapped(folder):
    """The resident bytes of each mapping of a cached value."""
    maps = psutil.Process().memory_maps(grouped=False)
    return [one.rss for one in maps if one.path.startswith(str(folder)) and ".db" not in one.path]


@pytest.mark.parametrize("maps", [packing.MAPS, False], ids=["here", "as on Windows"])
@pytest.mark.parametrize("rows", [3, 30_001, 300_001])
def test_a_value_comes_back_as_it_was(monkeypatch, maps, rows):
    monkeypatch.setattr(packing, "MAPS", maps)
    x = np.random.default_rng(0).normal(size=(rows, 3))
    arrays = [x > 0, x, np.asfortranarray(x), x[::2, 1:], x[:0]]
    frame = pd.DataFrame(x).assign(word=pd.array(["é", None, "b"] * rows, "str")[:rows])
    store.put(KEY, (arrays, frame, Edges(*x.T.copy())))
    store.clear_memory()
    back, table, edges = store.get(KEY)
    for array, original in zip(back, arrays, strict=True):
        assert np.array_equal(array, original) and array.flags.aligned and not array.flags.writeable
    pd.testing.assert_frame_equal(table, frame)
    assert edges.length.flags.writeable  # or each kernel would be compiled a second time


@pytest.fixture(params=["disk", "redis"])
def where(request, monkeypatch):
    if request.param == "redis":
        request.addfinalizer((server := Redis()).__exit__)
        monkeypatch.setenv("CLUSTERDECK_REDIS_URL", server.url)
    return request.param


@linux
def test_a_large_value_is_neither_copied_nor_kept_after_delete(tmp_path, where):
    x = np.arange(5.0 * ROWS)
    with allocated() as took:
        store.put(KEY, x)
        store.clear_memory()
        assert store.get(KEY)[-1] == x[-1]
    assert took.peak < x.nbytes * (0.2 if where == "disk" else 0.9) and len(mapped(tmp_path)) == 1
    store.forget("tests")
    assert store.get(KEY) is store.MISSING and not mapped(tmp_path)
    assert not os.listdir(config.folder("scratch"))


@linux
def test_pages_are_given_back_after_a_request(tmp_path):
    store.put(KEY, np.ones(ROWS))
    with steps.quick():
        first = store.get(KEY)
        store.clear_memory()
        assert first.sum() == store.get(KEY).sum() == ROWS
        assert len(mapped(tmp_path)) == 1 and mapped(tmp_path)[0] > first.nbytes / 2
    assert mapped(tmp_path) == [0] and first.sum() == ROWS


@linux
def test_a_large_download_is_sent_without_being_held(tmp_path, monkeypatch, where):
    if where == "redis":
        monkeypatch.setattr(remote, "PIECE", packing.LARGE)
    contents, search = np.random.default_rng(0).bytes(60_000_001), "data=moons&kmeans.k=2"
    monkeypatch.setitem(exports.DOWNLOADS, ".csv", lambda _, path: path.write_bytes(contents))
    exports.download(link(search), ".csv")  # as a worker would
    store.clear_memory()
    (server := Flask(__name__)).register_blueprint(routes.api)
    delivery.configure(server)
    monkeypatch.setattr(delivery, "_compressing", lambda: True)
    received, resident = hashlib.sha256(), []
    with allocated() as took, server.test_client().post("/api/export/csv", data=search) as answer:
        for piece in answer.response:
            received.update(piece)
            resident.append(sum(mapped(tmp_path)) if len(resident) % 8 == 7 else 0)
    assert received.digest() == hashlib.sha256(contents).digest() and answer.content_length == len(contents)
    assert took.peak < len(contents) / 2 and 0 < max(resident) < len(contents) / 2


@linux
def test_few_files_stay_open(tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "LARGE", 50_000)
    for i in range(2 * store.MAPPED_VALUES):
        store.put(f"{i}{KEY}", np.full(10_000, i))
        assert store.get(f"{i}{KEY}")[0] == i
    assert 0 < len(mapped(tmp_path)) <= store.MAPPED_VALUES


def test_a_reader_outlives_the_cache():
    store.put(KEY, np.ones(ROWS))
    held = store.get(KEY)
    shutil.rmtree(config.folder("cache"), ignore_errors=True)
    store.put(KEY, np.zeros(ROWS))
    store.clear_memory()
    assert held.sum() == ROWS and not store.get(KEY).any()


@pytest.mark.parametrize("left", [0, 5, 10_000_000, -8])
def test_a_file_that_is_cut_short_is_a_miss(left):
    store.put(KEY, np.ones(ROWS))
    store.clear_memory()
    (path,) = config.folder("cache").glob("*.val")
    os.truncate(path, left % path.stat().st_size)
    assert store.get(KEY) is store.MISSING


def test_a_large_value_that_cannot_be_stored_stays_in_memory(monkeypatch):
    monkeypatch.setenv("CLUSTERDECK_CACHE_GB", "0.01")
    with pytest.raises(Problem, match="does not fit"):
        store.put(KEY, np.ones(ROWS))
    assert store.get(KEY).sum() == ROWS


def test_a_sweep_holds_no_more_of_a_fit_than_its_labels(monkeypatch):
    grid = on(np.random.default_rng(0).normal(size=(20_000, 2)), "method=hdbscan").clustering.grid
    monkeypatch.setattr(sweeps.scores, "EXACT_ROWS", 0)
    monkeypatch.setattr(sweeps.scores, "SCORED_ROWS", 100)
    cells = sweeps.sweep(grid.space, grid.fits)
    store.clear_memory()
    monkeypatch.setattr(store, "_memory", store._room(1e6))
    with allocated() as took:
        assert sweeps.sweep.function(grid.space, grid.fits) == cells
        grid.plateaus()
    assert took.peak < 12 * len(grid.fits) * 20_000  # each fit has 32 bytes a row


@pytest.mark.parametrize("room", [1, 1e9])
def test_silhouettes_of_many_small_clusters_are_the_stock_ones(monkeypatch, room):
    monkeypatch.setattr(silhouette, "SUMS_BYTES", room)
    random = np.random.default_rng(0)
    x, rows = random.normal(size=(9000, 2)), np.arange(0, 9000, 90)
    labelings = [random.integers(-1, 127, len(x), np.int8), np.arange(len(x)) % 1500, (x[:, 0] > 0) * 1]
    scored = silhouette.silhouettes(x, "euclidean", labelings, rows)
    for labels, values in zip(labelings, scored, strict=True):
        stock = np.full(len(x), np.nan)
        stock[labels >= 0] = silhouette_samples(x[labels >= 0], labels[labels >= 0])
        assert values == pytest.approx(stock[rows], abs=1e-5, nan_ok=True)
