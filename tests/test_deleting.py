"""After Delete no byte of the rows remains: in the home folder, the temp folder, Redis or the web process."""

import io
import json
import os
import secrets
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil
import pytest
import xlsxwriter
from helpers import Redis, Server, Worker, draw, link, stored, two_blobs, until

from clusterdeck.components.export import exports
from clusterdeck.components.server import drawing
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.data import sources, uploads
from clusterdeck.compute.engine import config, remote, steps, store
from clusterdeck.compute.jobs.back_ends import open_pool
from clusterdeck.compute.jobs.local_pool import LocalPool
from clusterdeck.compute.problem import Problem
from clusterdeck.pages import PAGES

WORD, NUMBER = "Quetzalcoatlus", 4.123456789
MARKS = WORD.encode(), b"4.123456789", np.float64(NUMBER).tobytes()
ROWS = "who,a,b\n" + "".join(
    f"{WORD} {i},{a if i % 9 else NUMBER},{b}\n" for i, (a, b) in enumerate(two_blobs())
)


def upload():
    return link(f"data={stored(ROWS.encode(), 'rows.csv')}&method=kmeans&kmeans.k=2&map=pca")


def delete(analysis):
    uploads.delete(uploads.find(analysis.settings.data))


def contents_of(path):
    if ".db" not in path.name:
        return path.read_bytes()
    # Closing a database's file in this process would drop SQLite's locks on it.
    code = "import sys; sys.stdout.buffer.write(open(sys.argv[1], 'rb').read())"
    return subprocess.run([sys.executable, "-S", "-c", code, path], capture_output=True).stdout


def traces(folder):
    """The files and Redis keys that hold a mark."""
    contents = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            try:
                contents[f"{parent}/{name}"] = contents_of(Path(parent, name))
            except FileNotFoundError:
                continue
    if config.current().redis_url:
        remote.client().config_set("rdbcompression", "no")
        contents |= {name.decode(): remote.client().dump(name) or b"" for name in remote.client().keys("*")}
    return [name for name, content in contents.items() if any(mark in content for mark in MARKS)]


def pause(folder):
    Path(folder, f"paused-{os.getpid()}").touch()
    until(Path(folder, "go").exists)


@steps.step("Exporting slowly", lambda *_: 1)
def paused_export(source, search, folder):
    """Stops with the rows in xlsxwriter's temporary file, and then returns them as its result."""
    close, cells = xlsxwriter.Workbook.close, sources.cells(source)
    with patch.object(xlsxwriter.Workbook, "close", lambda book: (pause(folder), close(book))):
        exports.download(Analysis(Settings.of(search, source.file)), ".xlsx")
    return cells


@steps.step("Reading slowly", lambda *_: 1)
def paused_cells(source, search, folder):
    cells = sources.cells(source)
    pause(folder)
    return cells


@steps.step("Complaining", lambda *_: 1)
def complaint(source):
    raise Problem(f"“{sources.cells(source).iloc[0, 0]}” is not a number.")


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("machine")
    (folder / "temp").mkdir()
    (folder / "home").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLUSTERDECK_HOME", str(folder / "home"))
        patch.setenv("TMPDIR", str(folder / "temp"))
        patch.setattr(tempfile, "tempdir", None)
        yield folder


@pytest.fixture(autouse=True)
def clean(machine):
    yield
    for left in uploads.owned_by("tests"):
        uploads.delete(left)


@pytest.fixture(scope="class", params=["local", "celery"])
def pool(request, machine):
    with ExitStack() as stack:
        if request.param == "local":
            yield stack.enter_context(closing(LocalPool(("fit",))))
            return
        redis = stack.enter_context(Redis())
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("CLUSTERDECK_REDIS_URL", redis.url)
        stack.enter_context(Worker())
        pool = open_pool()
        until(lambda: staffed(pool))
        yield pool


def staffed(pool):
    with pool.state() as state:
        return any(state.staff("fit"))


def start(pool, call):
    ticket = secrets.token_hex()
    with steps.quick():
        pool.submit(call, "someone")
    pool.watch(ticket, [call.key])
    return ticket


def ending(pool, ticket):
    return next(iter(until(lambda: pool.poll(ticket).ended).values()))


def start_paused(pool, step, analysis, folder):
    """The job's ticket, and its process."""
    ticket = start(pool, step.call(analysis.data.source, str(analysis.settings.query), str(folder)))
    (mark,) = until(lambda: list(folder.glob("paused-*")))
    return ticket, psutil.Process(int(mark.name.partition("-")[2]))


class TestWithWorkers:
    @pytest.mark.parametrize("step", [paused_cells, paused_export], ids=["step", "export"])
    def test_a_running_job_leaves_nothing(self, pool, machine, tmp_path, step):
        analysis = upload()
        ticket, _ = start_paused(pool, step, analysis, tmp_path)
        try:
            assert len(traces(machine)) > (step is paused_export)
            delete(analysis)
            until(lambda: not traces(machine), 20)
        finally:
            (tmp_path / "go").touch()
        assert "has been deleted" in str(ending(pool, ticket))
        assert not traces(machine)

    def test_a_killed_worker_leaves_nothing(self, pool, machine, tmp_path):
        analysis = upload()
        ticket, process = start_paused(pool, paused_export, analysis, tmp_path)
        process.kill()
        assert "worker stopped" in str(ending(pool, ticket))
        delete(analysis)
        assert until(lambda: not traces(machine), 60)

    def test_a_message_that_quotes_a_cell_goes_too(self, pool, machine):
        analysis = upload()
        assert WORD in str(ending(pool, start(pool, complaint.call(analysis.data.source))))
        delete(analysis)
        assert not traces(machine)

    def test_a_job_that_two_uploads_share_outlives_the_first(self, pool, machine, tmp_path):
        first, second = upload(), upload()
        ticket, _ = start_paused(pool, paused_cells, first, tmp_path)
        queued = start(pool, sources.table.call(first.data.source))
        delete(first)
        (tmp_path / "go").touch()
        assert ending(pool, ticket) is None and ending(pool, queued) is None
        with steps.quick(0):
            assert len(second.data.table.frame) == 200
        delete(second)
        assert not traces(machine)

    def test_the_same_file_can_be_uploaded_again_and_again(self, pool):
        for _ in range(4):
            analysis = upload()
            assert ending(pool, start(pool, sources.table.call(analysis.data.source))) is None
            delete(analysis)


@pytest.mark.parametrize("back_end", ["local", "celery"])
def test_a_visitor_deletes_what_was_drawn_and_exported(machine, monkeypatch, back_end):
    me = {"Cookie": "clusterdeck=mine"}
    with ExitStack() as stack:
        if back_end == "celery":
            monkeypatch.setenv("CLUSTERDECK_REDIS_URL", stack.enter_context(Redis()).url)
            stack.enter_context(Worker())
        server = stack.enter_context(Server())
        id = json.loads(server.request("PUT", "/api/uploads?name=rows.csv", ROWS, **me)[1])["id"]
        search = f"data={id}&method=kmeans&kmeans.k=2&map=pca&name=0:{WORD}"
        for path, export in [("/data", ""), ("/clusters", ""), *(("/", kind) for kind in exports.WRITERS)]:
            address = {"path": path, "search": search, "export": export}
            until(lambda address=address: not draw(server, address, **me)["jobs"])
        assert MARKS[0] in server.request("POST", "/api/export/csv", search)[1]
        assert len(traces(machine)) > 3
        if back_end == "celery":  # as eviction may: all but the results and the file
            evictable = [name for name in remote.client().keys("*") if remote.client().ttl(name) > 0]
            for name in evictable:
                if not name.startswith((b"result:", b"file:", b"call:", b"queue")):
                    remote.client().delete(name)
        assert server.request("DELETE", f"/api/uploads/{id}", **me)[0] == 200
        assert not traces(machine)


def test_expiry_leaves_nothing(machine, monkeypatch):
    monkeypatch.setenv("CLUSTERDECK_UPLOAD_DAYS", "7")
    exports.download(upload(), ".csv")
    assert len(traces(machine)) > 2
    later = time.time() + 8 * uploads.DAY
    monkeypatch.setattr(time, "time", lambda: later)
    uploads.tidy()
    assert not traces(machine)


def test_a_draft_that_a_killed_writer_left_in_redis_goes_too(machine, monkeypatch):
    class Killed(io.BytesIO):
        def read(self, size):
            return super().read(size) or sys.exit()

    with Redis() as redis:
        monkeypatch.setenv("CLUSTERDECK_REDIS_URL", redis.url)
        analysis = upload()
        with pytest.raises(SystemExit):
            remote.write(f"result:{analysis.data.source.key}", Killed(ROWS.encode()))
        assert any(name.startswith("draft:") for name in traces(machine))
        delete(analysis)
        assert not traces(machine)


def test_while_redis_is_away_delete_is_refused_and_expiry_is_finished_later(machine, monkeypatch):
    monkeypatch.setenv("CLUSTERDECK_UPLOAD_DAYS", "7")
    with Redis() as stopped:
        pass
    with Redis() as redis:
        monkeypatch.setenv("CLUSTERDECK_REDIS_URL", redis.url)
        analysis, later = upload(), time.time() + 8 * uploads.DAY
        assert analysis.clustering.fit.clusters == 2
        with monkeypatch.context() as patch:
            patch.setenv("CLUSTERDECK_REDIS_URL", stopped.url)
            with pytest.raises(Problem, match="not answering"):
                delete(analysis)
            assert uploads.find(analysis.settings.data)
            patch.setattr(time, "time", lambda: later)
            uploads.tidy()
        assert {name.partition(":")[0] for name in traces(machine)} == {"result"}
        uploads.tidy()
        assert not traces(machine) and not os.listdir(config.folder("uploads"))


def test_a_file_that_is_in_use_is_erased_later(machine, monkeypatch):
    def in_use(path):
        raise PermissionError(13, "The file is being used by another process")

    analysis = upload()
    assert analysis.clustering.fit.clusters == 2 and uploads.owned_by("tests")
    with monkeypatch.context() as patch, pytest.raises(Problem, match="tries again"):
        patch.setattr(shutil, "rmtree", in_use)
        delete(analysis)
    assert not uploads.owned_by("tests") and [Path(name).name for name in traces(machine)] == ["data"]
    uploads.tidy()
    assert not traces(machine)


@pytest.mark.parametrize("when", ["before", "during"])
def test_finished_drawings_go_too(monkeypatch, when):
    analysis, real = upload(), drawing._draw
    monkeypatch.setattr(drawing.web, "own_uploads", list)
    monkeypatch.setattr(drawing.web, "local_only", lambda: True)
    if when == "during":
        monkeypatch.setattr(drawing, "_draw", lambda *args: (real(*args), delete(analysis))[0])
    page = next(page for page in PAGES if page.path == "/data")
    assert WORD in str(drawing.draw(page, drawing.Request(search=str(analysis.settings.query)), pytest.fail))
    if when == "before":
        assert WORD in str(list(drawing._recent.values()))
        delete(analysis)
    assert WORD not in str(list(drawing._recent.values()))


def test_another_web_process_lets_go_when_it_tidies():
    analysis = upload()
    key = analysis.data.source.key
    delete(analysis)
    store.remember(key, ROWS, 1)  # as a process that did not see the Delete still has it
    store.tidy()
    assert store.get(key) is store.MISSING


@pytest.mark.parametrize("occasion", ["delete", "start"])
def test_the_database_of_the_first_release_goes(machine, occasion):
    shutil.rmtree(config.folder("cache"))
    cache = config.folder("cache")
    (cache / "mark").touch()
    with closing(sqlite3.connect(cache / "cache.db")) as database, database:
        database.execute("CREATE TABLE Cache AS SELECT ? AS value", [ROWS])
    for path in (cache / "cache.db-wal", cache / "3f/a0/12.val", cache.parent / "borrowed/77/d1"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(ROWS)
    assert len(traces(machine)) == 4
    delete(upload()) if occasion == "delete" else store.tidy()
    assert not traces(machine)
