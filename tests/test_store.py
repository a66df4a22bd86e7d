import io
import shutil

import numpy as np
import pytest
from helpers import link, stored, two_blobs

from compute import home, spaces, steps, store, uploads
from compute.problem import Problem


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("CLUSTERDECK_HOME", str(tmp_path))
    monkeypatch.setenv("CLUSTERDECK_CACHE_GB", "0.02")
    store.clear_memory()
    yield
    store.clear_memory()


def cached(analysis):
    store.clear_memory()
    try:
        with steps.quick(0):
            return analysis.changed({}).fit is not None
    except steps.Pending:
        return False


def test_results_are_shared_by_content_and_deleted_with_their_upload():
    first, second = (link(f"data={stored(two_blobs())}&method=kmeans&kmeans.k=2") for _ in range(2))
    assert not cached(second)
    assert first.fit.clusters == 2 and cached(second)
    uploads.delete(uploads.find(first["data"]))
    assert uploads.find(first["data"]) is None and not cached(second)
    assert second.fit.clusters == 2


def test_the_cache_stays_within_its_limit_and_keeps_the_newest():
    for i in range(40):
        store.put(f"small {i}", np.zeros(50_000), "tests")
    store.put("large", np.ones(1_200_000), "tests")
    store.clear_memory()
    assert sum(path.stat().st_size for path in home.folder("cache").rglob("*.val")) < 20e6
    assert store.get("large").all() and store.get("small 39") is not store.MISSING
    with pytest.raises(Problem, match="does not fit in the cache"):
        store.put("huge", np.ones(3_000_000), "tests")


@pytest.mark.parametrize("damage", ["entries", "index", "folder"])
def test_a_damaged_cache_is_only_a_miss(damage):
    analysis = link(f"data={stored(np.tile(two_blobs(), (20, 1)))}&method=dbscan")
    labels = analysis.fit.labels
    store.close()
    if damage == "folder":
        shutil.rmtree(home.folder("cache"))
    for path in home.folder("cache").rglob("*.val" if damage == "entries" else "*.db"):
        path.write_bytes(b"rubbish" * 100)
    store.clear_memory()
    assert (
        analysis.changed({"dbscan.min_samples": 6}).changed({"dbscan.min_samples": None}).fit.labels == labels
    ).all()
    assert cached(analysis)


def test_no_setting_rebuilds_the_shared_structures(monkeypatch):
    built = []
    for name in ("neighbour_graph", "bridges"):
        real = getattr(spaces, name)
        monkeypatch.setattr(
            spaces, name, lambda *args, real=real, name=name: built.append(name) or real(*args)
        )
    for method in ("dbscan", "hdbscan", "hierarchical&hierarchical.linkage=single"):
        link(f"data=wine&method={method}").grid.table()
    assert built == ["neighbour_graph", "bridges"]


def test_a_cut_off_upload_leaves_nothing():
    with pytest.raises(Problem, match="cut off"):
        uploads.save(io.BytesIO(b"a,b\n1,2\n"), "t.csv", "", 100)
    assert list(home.folder("uploads").iterdir()) == []


def test_format_1_opens():
    folder = home.folder("uploads") / ("a" * 32)
    folder.mkdir()
    (folder / "data").write_text("a,b\n1.5,2\n3,4.5\n")
    (folder / "about.json").write_text(
        f'{{"id": "{"a" * 32}", "filename": "t.csv", "digest": "d1", "size": 16, "uploader": "", "format": 1}}'
    )
    assert link(f"data={'a' * 32}").table.frame.to_numpy().tolist() == [[1.5, 2], [3, 4.5]]
