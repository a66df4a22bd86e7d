"""The server as strangers, proxies and bad luck meet it. Everything here talks to loopback only."""

import base64
import errno
import gzip
import io
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest
from helpers import ROOT, Server, among_strangers, draw, link, stored, two_blobs, until

from clusterdeck.compute.data import uploads
from clusterdeck.compute.engine import config, steps, store
from clusterdeck.compute.problem import Problem

TABLE = b"a,b\n1.5,2\n3,4.5\n2,2\n"
KEY = {"Authorization": "Basic " + base64.b64encode(b"anyone:open sesame").decode()}


@pytest.fixture(scope="module")
def private():
    with Server() as server:
        yield server


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    environment = {"CLUSTERDECK_PASSWORD": "open sesame", "CLUSTERDECK_UPLOADS_GB": "0.004"}
    with Server(
        "--public",
        "--prefix",
        "/deck",
        CLUSTERDECK_HOME=str(tmp_path_factory.mktemp("public")),
        **environment,
    ) as server:
        yield server


def test_on_loopback_other_hosts_and_proxies_are_refused(private):
    assert private.request("GET", "/", Host="elsewhere.example")[0] == 403
    assert private.request("GET", "/", X_Forwarded_For="127.0.0.2")[0] == 403
    status, _, headers = private.request("GET", "/")
    assert status == 200 and "default-src 'self'" in headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    "headers", [{"Origin": "http://elsewhere.example"}, {"Origin": "null"}, {"Sec_Fetch_Site": "cross-site"}]
)
def test_cross_site_uploads_are_refused(private, public, headers):
    for server in (private, public):
        assert server.request("PUT", "/api/uploads", TABLE, **headers, **KEY)[0] == 403


def test_malformed_callback_arguments_get_a_message(private):
    for address in (None, 7, {"search": ["x"]}, {"have": 5}, {"stopped": {"k": 1}}):
        assert "malformed" in draw(private, address)["failed"]
    assert "not a valid kmeans.k" in str(draw(private, {"path": "/kmeans", "search": "kmeans.k=1e9"}))
    assert private.request("GET", "/assets/../app.py")[0] == 404


def test_the_password_and_the_prefix(public):
    assert [public.request("GET", path)[0] for path in ("/deck/", "/deck/api/rows/1", "/healthz")] == [
        401,
        401,
        200,
    ]
    page = public.request("GET", "/deck/dbscan", Host="class.example", **KEY)[1].decode()
    scripts = re.findall(r'src="([^"]+)"', page)
    assert "deleted after 7 days" in page and all(script.startswith("/deck/") for script in scripts)
    plain = public.request("GET", scripts[0], **KEY)[1]
    for path in (scripts[0], scripts[0].removeprefix("/deck")):
        assert gzip.decompress(public.request("GET", path, Accept_Encoding="gzip", **KEY)[1]) == plain
    assert public.request("GET", scripts[0], Accept_Encoding="gzip")[0] == 401


def test_uploads_are_private_and_a_full_quota_deletes_nothing(public):
    mine, theirs = KEY | {"Cookie": "clusterdeck=mine"}, KEY | {"Cookie": "clusterdeck=theirs"}
    id = json.loads(public.request("PUT", "/api/uploads?name=salaries.csv", TABLE, **mine)[1])["id"]
    address = {"path": "/data", "search": "data=six-points"}
    until(lambda: not draw(public, address, **mine)["jobs"])
    assert "salaries.csv" in str(draw(public, address, **mine)) and "salaries" not in str(
        draw(public, address, **theirs)
    )
    assert public.request("DELETE", f"/api/uploads/{id}", **theirs)[0] == 400
    answers = [public.request("PUT", f"/api/uploads?name={i}.csv", TABLE, **theirs) for i in range(4)]
    assert [answer[0] for answer in answers] == [200, 200, 200, 400] and b"full" in answers[-1][1]
    assert public.request("DELETE", f"/api/uploads/{id}", **mine)[0] == 200


@pytest.fixture
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("CLUSTERDECK_HOME", str(tmp_path))
    among_strangers(monkeypatch)


def test_one_visitor_is_capped_but_a_class_is_not(own_home):
    for student in range(150):
        uploads.save(io.BytesIO(TABLE), "t.csv", f"student {student}", len(TABLE))
    with pytest.raises(Problem, match="Each visitor"):
        for _ in range(uploads.VISITOR_FILES + 1):
            stored(TABLE)
    assert len(uploads.owned_by("tests")) == uploads.VISITOR_FILES


def test_only_uploads_made_under_an_expiry_expire(own_home, monkeypatch):
    kept = stored(TABLE)
    monkeypatch.setenv("CLUSTERDECK_UPLOAD_DAYS", "7")
    passing, later = stored(TABLE), time.time() + 8 * uploads.DAY
    monkeypatch.setattr(time, "time", lambda: later)
    assert uploads.find(passing) is None
    uploads.tidy()
    assert [path.name for path in config.folder("uploads").iterdir()] == [kept]


def test_a_full_disk_gives_messages_and_loses_nothing(own_home, monkeypatch):
    analysis = link(f"data={stored(two_blobs() + 3)}&method=kmeans&kmeans.k=2")
    assert len(analysis.data.table.frame) == 200

    def full(*args, **kwargs):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        patch.setattr("diskcache.Cache.set", full)
        with pytest.raises(Problem, match="No space left"):
            stored(TABLE)
        with steps.storing(), pytest.raises(Problem, match="disk may be full"):
            _ = analysis.changed({"kmeans.k": 3}).clustering.fit
        with steps.quick():
            assert analysis.clustering.fit.clusters == 2
    store.clear_memory()
    assert (
        analysis.changed({"kmeans.k": 3}).clustering.fit.clusters == 3
        and len(os.listdir(config.folder("uploads"))) == 1
    )


def test_a_server_killed_mid_upload_keeps_the_finished_ones(own_home, monkeypatch):
    with Server() as server:
        finished = json.loads(server.request("PUT", "/api/uploads?name=t.csv", TABLE)[1])["id"]
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            connection.sendall(
                b"PUT /api/uploads HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n"
                + b"1,2\n" * 600_000
            )
            until(lambda: list(config.folder("uploads").glob(".*/upload/data")))
            family = server.family()
            server.process.kill()
            until(lambda: not alive(family))
    later = time.time() + 7200
    monkeypatch.setattr(time, "time", lambda: later)
    uploads.tidy()
    assert (
        os.listdir(config.folder("uploads")) == [finished]
        and len(link(f"data={finished}").data.table.frame) == 3
    )


def alive(processes):
    return [
        process for process in processes if process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    ]


def test_uploads_can_be_switched_off_and_ctrl_c_leaves_no_process(own_home, tmp_path):
    (tmp_path / "mine.csv").write_bytes(TABLE)
    with Server("--no-uploads", str(tmp_path / "mine.csv")) as server:
        assert b"switched off" in server.request("PUT", "/api/uploads", TABLE)[1]
        assert [upload.filename for upload in uploads.owned_by("")] == ["mine.csv"]
        until(lambda: len(server.workers()) >= 3)
        family = server.family()
        server.process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
        server.process.wait(30)
        assert until(lambda: not alive(family), 30)


def test_a_busy_port_is_named(private):
    done = subprocess.run(
        [sys.executable, ROOT / "app.py", "--port", str(private.port)], capture_output=True, text=True
    )
    assert done.returncode == 2 and "--port" in done.stderr and "Traceback" not in done.stderr
