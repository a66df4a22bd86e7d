import errno
import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pytest
from helpers import ROOT, Redis, Server, draw, link, stored, two_blobs, until
from slow_steps import gate

from clusterdeck.compute.data import uploads
from clusterdeck.compute.engine import config, remote, scratch, steps, store
from clusterdeck.compute.jobs import worker
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.scoring import scores
from clusterdeck.compute.spaces import graphs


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
            return analysis.changed({}).clustering.fit is not None
    except steps.Pending:
        return False


def key(name):
    return hashlib.sha256(str(name).encode()).hexdigest()[:32] + store.tag("tests")


def files(name):
    return list(config.folder("cache").glob(f"*{key(name)}.val"))


def test_results_are_shared_by_content_and_deleted_with_their_last_upload():
    first, second = (link(f"data={stored(two_blobs())}&method=kmeans&kmeans.k=2") for _ in range(2))
    assert not cached(second)
    assert first.clustering.fit.clusters == 2 and cached(second)
    uploads.delete(uploads.find(first.settings.data))
    assert uploads.find(first.settings.data) is None and cached(second)
    assert second.changed({"kmeans.k": 3, "scale": "none"}).clustering.fit.clusters == 3
    uploads.delete(uploads.find(second.settings.data))
    assert not cached(link(f"data={stored(two_blobs())}&method=kmeans&kmeans.k=2"))


@pytest.mark.parametrize("lost", [False, True], ids=["whole", "oldest file missing"])
def test_the_cache_stays_within_its_limit_and_keeps_the_newest(lost):
    for i in range(40):
        store.put(key(i), np.zeros(50_000))
    if lost:
        files(0)[0].unlink()
    store.put(key("large"), np.ones(1_200_000))
    store.clear_memory()
    assert 15e6 < sum(path.stat().st_size for path in config.folder("cache").glob("*.val")) < 20e6
    assert store.get(key("large")).all() and store.get(key(39)) is not store.MISSING
    with pytest.raises(Problem, match="does not fit in the cache"):
        store.put(key("huge"), np.ones(3_000_000))


@pytest.mark.parametrize("layer", ["disk", "memory"])
def test_what_is_in_use_is_evicted_last(monkeypatch, layer):
    monkeypatch.setattr(store, "TOUCH_SECONDS", -1)
    store.put(key("lesson"), np.zeros(50_000))
    for i in range(80):
        store.put(key(i), np.zeros(50_000))
        if layer == "disk":
            store.clear_memory()
        store.get(key("lesson"))
    assert files("lesson") and not files(0)


def test_most_hits_in_memory_leave_the_disk_alone(monkeypatch):
    store.put(key("hot"), 7)
    monkeypatch.setattr(config, "folder", pytest.fail)
    assert store.get(key("hot")) == 7


@pytest.mark.parametrize("damage", ["entries", "index", "folder"])
def test_a_damaged_cache_is_only_a_miss(damage):
    analysis = link(f"data={stored(np.tile(two_blobs(), (20, 1)))}&method=dbscan")
    labels = analysis.clustering.fit.labels
    if damage == "folder":
        shutil.rmtree(config.folder("cache"))
    for path in config.folder("cache").glob("*.val" if damage == "entries" else "*.db*"):
        path.unlink()  # this process still has the index open
        path.write_bytes(b"rubbish" * 100)
    (config.folder("cache") / "life").unlink(missing_ok=True)
    assert not cached(analysis)
    assert (analysis.changed({}).clustering.fit.labels == labels).all()
    assert cached(analysis)


def test_locks_and_what_killed_processes_left_do_not_pile_up():
    assert link(f"data={stored(two_blobs())}&method=kmeans&kmeans.k=2").clustering.fit.clusters == 2
    assert not os.listdir(config.folder("locks"))
    draft = config.folder("cache") / f"abcd-{key(1)}.val"
    for path in (draft, config.folder("locks") / key(2), config.folder(f"scratch/{key(3)}") / "export.csv"):
        path.touch()
    os.utime(draft, (0, 0))
    with scratch.folder(store.tag("tests")) as used:
        store.tidy()
        assert os.listdir(config.folder("scratch")) == os.listdir(config.folder("locks")) == [used.name]
    assert not draft.exists()


def run(*arguments, before="", **environment):
    """`clusterdeck run` in a process of its own, which then writes its peak memory as its last line."""
    code = (
        f"import resource, sys\nfrom clusterdeck import app\n{before}\ncode = app.main(['run', *sys.argv[1:]])\n"
        "peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024\n"
        "if sys.platform == 'darwin': peak //= 1024\n"
        # On Linux the figure above may be the parent's.
        "else: peak = int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) * 1024\n"
        "print(peak, file=sys.stderr)\nsys.exit(code)"
    )
    pytest.importorskip("resource")
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True)


def test_run_answers_on_a_full_disk_and_keeps_the_cache():
    kept = link("data=iris&method=kmeans&kmeans.k=3")
    # Which also compiles what the command needs.
    assert kept.clustering.fit.clusters == 3 and kept.clustering.silhouettes.size
    no_room = "resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    done = run("wine", "method=kmeans", "kmeans.k=4", before=no_room)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["clusters"] == 4 and done.stderr.count("disk may be full") == 1
    assert cached(kept)


def test_with_no_room_for_a_lock_a_command_goes_on_and_a_job_says_so(monkeypatch, tmp_path):
    def full(name, durable=False):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "open").touch()
    monkeypatch.setattr(config, "folder", full)
    assert gate(str(tmp_path)) == "through"
    assert "disk may be full" in str(worker.run(gate.call(str(tmp_path), 1), lambda *_: None))


def test_run_refuses_a_sweep_before_it_passes_the_memory_limit(tmp_path):
    np.save(tmp_path / "rows.npy", np.random.default_rng(0).normal(size=(200_000, 2)))
    limits = {"CLUSTERDECK_MEMORY_GB": "0.75", "CLUSTERDECK_CACHE_GB": "1"}
    done = run(tmp_path / "rows.npy", "method=dbscan", "dbscan.steps=40", "--sweep", **limits)
    assert done.returncode == 2 and "The sweep would need" in done.stderr and "sample=10000" in done.stderr
    assert int(done.stderr.split()[-1]) < 0.75e9


@pytest.mark.parametrize("settings", ["dbscan.eps_from=0.1", "dbscan.eps_from=0.01&dbscan.eps_to=0.03"])
def test_the_estimate_for_scoring_is_near_its_real_peak(monkeypatch, settings):
    monkeypatch.setenv("CLUSTERDECK_CACHE_GB", "1")
    analysis = link(
        f"data={stored(np.random.default_rng(0).normal(size=(8000, 2)))}&method=dbscan&{settings}"
    )
    space, fits = analysis.clustering.space, [call.get() for call in analysis.clustering.grid.fits]
    estimate = scores.scoring_bytes(space, len(fits), sum(fit.clusters for fit in fits))
    next(scores.score_together(space, [fits[-1].labels]))  # loads the kernel
    tracemalloc.start()
    next(scores.score_together(space, [fit.labels for fit in fits]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert estimate / 4 < peak < estimate * 1.1  # how many threads peak at once is chance


@pytest.fixture
def redis(monkeypatch):
    with Redis() as server:
        monkeypatch.setenv("CLUSTERDECK_REDIS_URL", server.url)
        yield remote.client()


@pytest.mark.parametrize("after", [0, 1, 3])
def test_a_draft_that_is_evicted_is_not_stored_in_part(redis, monkeypatch, after):
    class Evicting(io.BytesIO):
        def read(self, size):
            if self.tell() == after * size:
                redis.flushall()
            return super().read(size)

    monkeypatch.setattr(remote, "PIECE", 10)
    with pytest.raises(Problem, match="out of memory"):
        remote.write("value", Evicting(bytes(30)))
    assert not redis.keys()


def test_a_result_larger_than_redis_ends_in_a_message(redis, monkeypatch):
    monkeypatch.setenv("CLUSTERDECK_CACHE_GB", "1")
    redis.config_set("maxmemory", "70mb", "maxmemory-policy", "volatile-lru")
    with pytest.raises(Problem, match="out of memory"):
        store.put(key("large"), bytes(120_000_000))
    assert not redis.keys()


@pytest.mark.parametrize("fate", ["evicted", "replaced"])
def test_a_value_is_not_read_in_part(redis, monkeypatch, fate):
    monkeypatch.setattr(remote, "PIECE", 10)
    remote.write("value", io.BytesIO(b"a" * 25))
    assert b"".join(remote.read("value")) == b"a" * 25
    pieces = remote.read("value")
    next(pieces)
    redis.flushall() if fate == "evicted" else remote.write("value", io.BytesIO(b"b" * 25))
    with pytest.raises(Problem, match="out of memory"):
        list(pieces)


def test_a_result_that_is_always_evicted_ends_in_a_message(redis, tmp_path):
    (tmp_path / "open").touch()
    endings = []
    for _ in range(4):
        endings.append(worker.run(gate.call(str(tmp_path)), lambda *_: None))
        redis.flushall()
    assert "keeps dropping" in str(endings.pop(2)) and endings == [None] * 3


def test_no_setting_rebuilds_the_shared_structures(monkeypatch):
    built = []
    for name in ("neighbour_graph", "bridges"):
        real = getattr(graphs, name)
        monkeypatch.setattr(
            graphs, name, lambda *args, real=real, name=name: built.append(name) or real(*args)
        )
    for method in ("dbscan", "hdbscan", "hierarchical&hierarchical.linkage=single"):
        link(f"data=moons&method={method}").clustering.grid.table()
    assert built == ["neighbour_graph", "bridges"]


def test_a_cut_off_upload_leaves_nothing():
    with pytest.raises(Problem, match="cut off"):
        uploads.save(io.BytesIO(b"a,b\n1,2\n"), "t.csv", "", 100)
    assert list(config.folder("uploads").iterdir()) == []


FORMAT_1_ID = "5d41402abc4b2a76b9719d911017c592"
FORMAT_1_DATA = b"a,b\r\n1.5,2\r\n1.25,2.5\r\n1.75,2.25\r\n8.5,9\r\n8.25,9.5\r\n8.75,9.25\r\n"
FORMAT_1_ABOUT = (
    rb'{"id": "5d41402abc4b2a76b9719d911017c592", "filename": "Z\u00fcrich.csv", '
    b'"digest": "b60b0e519cbdafb3a695babdd87604316b3829b21225f6b35cfbce4fdaff24ae", "size": 61, '
    b'"uploader": "3fd30542fe3f61b14bd4a4b2dc0b6fb30fa6f63ebce52dd1778aaa8c4dc02cff", "expires": %s, "format": 1}'
)


def store_format_1(expires):
    """Byte for byte as release 0.1.0 stores it for the cookie `mine`."""
    folder = config.folder(f"uploads/{FORMAT_1_ID}")
    (folder / "data").write_bytes(FORMAT_1_DATA)
    (folder / "about.json").write_bytes(FORMAT_1_ABOUT % expires)


def test_an_upload_in_format_1_is_listed_clustered_and_deleted():
    store_format_1(b"4102444800.123456")
    mine, theirs = {"Cookie": "clusterdeck=mine"}, {"Cookie": "clusterdeck=theirs"}
    search = f"data={FORMAT_1_ID}&method=kmeans&kmeans.k=2"
    with Server("--public") as server:
        listing = {"path": "/data", "search": "data=six-points"}
        assert FORMAT_1_ID in str(draw(server, listing, **mine))
        assert "Zürich.csv" in str(draw(server, listing, **mine))
        assert FORMAT_1_ID not in str(draw(server, listing, **theirs))
        until(lambda: not draw(server, {"search": search, "export": ".csv"}, **mine)["jobs"])
        rows = server.request("POST", "/api/export/csv", search)[1].decode().splitlines()[1:]
        assert [row.split(",")[2] for row in rows] == list("000111") and rows[1].startswith("1.25,2.5,")
        assert server.request("DELETE", f"/api/uploads/{FORMAT_1_ID}", **theirs)[0] == 400
        assert server.request("DELETE", f"/api/uploads/{FORMAT_1_ID}", **mine)[0] == 200
    assert not os.listdir(config.folder("uploads"))


@pytest.mark.parametrize(("expires", "kept"), [(b"null", True), (b"1700000000.123456", False)])
def test_the_expiry_of_format_1_holds(expires, kept):
    store_format_1(expires)
    assert bool(uploads.find(FORMAT_1_ID)) == kept
    uploads.tidy()
    assert os.listdir(config.folder("uploads")) == [FORMAT_1_ID] * kept


def test_format_1_is_still_what_is_written(monkeypatch):
    monkeypatch.setenv("CLUSTERDECK_UPLOAD_DAYS", "1")
    monkeypatch.setattr(time, "time", lambda: 0.5)
    monkeypatch.setattr(uploads.secrets, "token_hex", lambda size: FORMAT_1_ID)
    uploader = json.loads(FORMAT_1_ABOUT % b"null")["uploader"]
    folder = uploads.save(io.BytesIO(FORMAT_1_DATA), "Zürich.csv", uploader, len(FORMAT_1_DATA)).path.parent
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert files == {"data": FORMAT_1_DATA, "about.json": FORMAT_1_ABOUT % b"86400.5"}
