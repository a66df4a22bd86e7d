"""What macOS and Windows do differently, imitated on a real server."""

import http.client
import os
import re
import sys
from contextlib import ExitStack

import pytest
from helpers import ROOT, Server, until

# Run first by every process of the server.
REGISTRY = """
import mimetypes
for extension in (".js", ".css", ".svg"):
    mimetypes.add_type("text/plain", extension)
"""
COMMAND = """
import _thread, os, sys, threading, time
from clusterdeck import app

def ctrl_c():
    while not os.path.exists(os.environ["CTRL_C"]):
        time.sleep(0.05)
    _thread.interrupt_main()  # as on Windows, this marks the signal and wakes nobody

if os.name == "posix":
    import resource
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
threading.Thread(target=ctrl_c, daemon=True).start()
sys.exit(app.main())
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("platform")
    (folder / "sitecustomize.py").write_text(REGISTRY)
    environment = {"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)]), "CTRL_C": str(folder / "ctrl-c")}
    with Server(command=(sys.executable, "-c", COMMAND), cwd=ROOT, **environment) as server:
        server.ctrl_c = (folder / "ctrl-c").touch
        yield server


def test_files_have_their_types_whatever_the_registry_says(server):
    page = server.request("GET", "/")[1].decode()
    paths = [*re.findall(r'(?:src|href)="(/[^"]+\.(?:js|css))[?"]', page), "/assets/logo.svg"]
    types = {
        (path.split("/")[1], path.rpartition(".")[2], server.request("GET", path)[2].get_content_type())
        for path in paths
    }
    assert types >= {("_dash-component-suites", "js", "text/javascript"), ("assets", "js", "text/javascript")}
    assert types >= {("assets", "css", "text/css"), ("assets", "svg", "image/svg+xml")}
    assert "text/plain" not in str(types)


@pytest.mark.skipif(os.name != "posix", reason="Windows has no limit on open files to raise")
def test_a_class_can_connect_to_a_server_started_with_256_open_files(server):
    from clusterdeck.components.server.serving import _allow_open_files

    _allow_open_files()  # for this end of the connections
    with ExitStack() as stack:
        links = [http.client.HTTPConnection("127.0.0.1", server.port, timeout=60) for _ in range(400)]
        for link in links * 2:  # twice, to show that none was closed to make room
            stack.callback(link.close)
            link.request("GET", "/healthz")
            assert link.getresponse().read() == b"ok"


def test_a_ctrl_c_that_wakes_no_wait_still_stops_the_server(server):
    server.ctrl_c()
    until(lambda: server.process.poll() is not None, 30)
    assert server.process.returncode == 0
