"""The manual's nginx settings, on a real nginx, and refusals that come before a body is read. All on loopback."""

import base64
import io
import json
import os
import re
import select
import shutil
import socket
import subprocess
from contextlib import ExitStack

import pytest
from flask import Flask, Response
from helpers import ROOT, Running, Server, free_port, listens, until

from clusterdeck.components.server import refusals
from clusterdeck.compute.data.table import MAX_BYTES

KEY = {"Authorization": "Basic " + base64.b64encode(b"anyone:sesame").decode()}
BODY = b"1,2\n" * 5_000_000  # more than the sockets' buffers hold


class Nginx(Running):
    request = Server.request

    def __init__(self, program, folder, server):
        manual = (ROOT / "docs/hosting.md").read_text("utf-8")
        snippet = re.search(r"```nginx\n(.*?)```", manual, re.S)[1].replace(":8050", f":{server.port}")
        scratch = "".join(
            f"{use}_temp_path {use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        self.port = free_port()
        # With no master process it stays the user who started it, and so can write to the folder.
        (folder / "nginx.conf").write_text(
            f"""daemon off; master_process off; pid pid; error_log stderr; events {{}}
            http {{ access_log off; {scratch} server {{ listen 127.0.0.1:{self.port}; {snippet} }} }}"""
        )
        self.process = subprocess.Popen([program, "-e", "stderr", "-p", folder, "-c", "nginx.conf"])
        until(lambda: listens(self.port) or self.process.poll() is not None)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    environment = {"CLUSTERDECK_PASSWORD": "sesame", "CLUSTERDECK_UPLOADS_GB": "0.004"}
    folder = str(tmp_path_factory.mktemp("proxied"))
    with Server(
        "--public", "--url", "https://example.org/clusters", CLUSTERDECK_HOME=folder, **environment
    ) as server:
        yield server


@pytest.fixture
def proxy(tmp_path):
    if not (program := shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")):
        pytest.skip("needs nginx on PATH")
    return lambda server: Nginx(program, tmp_path, server)


def test_pages_long_links_uploads_and_sharing_pass_the_proxy(proxy, server):
    with proxy(server) as nginx:
        status, page, _ = nginx.request("GET", "/clusters/?data=iris&rows=" + "x" * 64_000, **KEY)
        script = re.search(r'src="([^"]+)"', page.decode())[1]
        assert status == nginx.request("GET", script, **KEY)[0] == 200
        site = KEY | {"Host": "class.example:81", "Origin": "http://class.example:81"}
        assert nginx.request("PUT", "/clusters/api/uploads", BODY[:2_000_000], **site)[0] == 200
        link = "http://class.example:81/clusters/?data=iris"
        assert json.loads(nginx.request("POST", "/clusters/api/share", link, **site)[1])["link"] == link


@pytest.mark.parametrize(
    "path, headers, status, words",
    [
        ("uploads", KEY, 400, b"full"),
        ("uploads", {}, 401, b"password"),
        ("uploads", KEY | {"Sec_Fetch_Site": "cross-site"}, 403, b"other sites"),
        ("nothing", KEY, 405, b"not allowed"),
    ],
)
def test_a_refusal_reaches_the_sender(proxy, server, path, headers, status, words):
    with proxy(server) as nginx:
        for way in [server] + [nginx] * 10:
            answer = way.request("PUT", f"/clusters/api/{path}", BODY, **headers)
            assert answer[0] == status and words in answer[1]


def test_a_file_over_the_limit_is_told_so(server):
    pieces = MAX_BYTES // len(BODY) + 1
    size = str(pieces * len(BODY))
    status, text, _ = server.request("PUT", "/api/uploads", [BODY] * pieces, Content_Length=size, **KEY)
    assert status == 400 and b"over the limit" in text


def test_switched_off_uploads_are_told_so(proxy):
    with Server("--public", "--prefix", "/clusters", "--no-uploads") as server, proxy(server) as nginx:
        for way in [server] + [nginx] * 10:
            assert b"switched off" in way.request("PUT", "/clusters/api/uploads", BODY)[1]


def test_refused_senders_that_stall_hold_only_a_few_threads(server):
    with ExitStack() as stack:
        senders = [
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port))) for _ in range(14)
        ]
        for sender in senders:
            sender.sendall(
                b"PUT /api/uploads HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n1,2"
            )
        until(lambda: len(select.select(senders, [], [], 0)[0]) == len(senders) - refusals.MOST_AT_ONCE, 30)
        assert server.request("GET", "/healthz")[0] == 200
    assert server.request("PUT", "/api/uploads", BODY)[0] == 401


@pytest.mark.parametrize(
    "status, most_bytes, most_seconds, read",
    [(400, 9, 60, 9), (200, 9, 60, 0), (400, 8, 60, 0), (400, 9, -1, 0)],
)
def test_discarding_is_bounded(monkeypatch, status, most_bytes, most_seconds, read):
    monkeypatch.setattr(refusals, "MOST_BYTES", most_bytes)
    monkeypatch.setattr(refusals, "MOST_SECONDS", most_seconds)
    body = io.BytesIO(b"123456789")
    with Flask(__name__).test_request_context(method="PUT", input_stream=body):
        refusals.hear_out(Response(status=status))
    assert body.tell() == read
