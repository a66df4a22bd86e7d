import http.client
import io
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from flask import Flask

from clusterdeck.components.server.drawing import Request
from clusterdeck.components.server.drawing import draw as draw_page
from clusterdeck.compute.analysis import subsets
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.opening import from_keywords, opened
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.data import uploads
from clusterdeck.compute.engine import config
from clusterdeck.compute.export.labels import labelled
from clusterdeck.compute.export.script import script
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.settings.query import Query

ROOT = Path(__file__).parent.parent
TWO = np.repeat([0, 1], 100)


def two_blobs():
    return np.random.default_rng(0).normal(size=(200, 2)) + 8 * TWO[:, None]


def link(search):
    analysis = Analysis(Settings.of(search))
    return analysis


def stored(data, name="table.parquet"):
    """Upload bytes, a frame or an array, and return the id."""
    if not isinstance(data, bytes):
        frame = (
            data if isinstance(data, pd.DataFrame) else pd.DataFrame(np.asarray(data, float)).add_prefix("x")
        )
        data = frame.to_parquet()
    return uploads.save(io.BytesIO(data), name, "tests", len(data)).id


def on(points, search=""):
    """An analysis of an array, unscaled, with every column a feature."""
    points = np.asarray(points, float).reshape(len(points), -1)
    features = ",".join(f"x{i}" for i in range(points.shape[1]))
    return link(f"data={stored(points)}&features={features}&scale=none&space=features&{search}")


def among_strangers(monkeypatch):
    monkeypatch.setattr(config, "current", lambda: replace(config.from_environment(), shared=True))


def drawn(page, search):
    with Flask(__name__).test_request_context():
        lassoed = Query.parse(str(search)).changed({"select": subsets.pack(np.arange(4))})
        result = draw_page(page, Request(search=str(lassoed)), pytest.fail)
    return {name: text for name, (_, text) in result["slots"].items()}


def same_partition(a, b):
    a, b = np.asarray(a), np.asarray(b)
    return ((a < 0) == (b < 0)).all() and (pd.factorize(a)[0] == pd.factorize(b)[0]).all()


def assert_the_script_agrees(folder, filename, contents, **settings):
    """Export an upload's script, and run it beside the original file."""
    analysis = opened(stored(contents, filename), from_keywords(settings))
    expected, text = labelled(analysis)["cluster"], script(analysis)
    (folder / filename).write_bytes(contents)
    try:
        with chdir(folder):
            exec(text, made := {})
    except Problem as problem:
        pytest.fail(f"The script was refused: {problem}")
    assert made["table"]["cluster"].reset_index(drop=True).equals(expected)
    return expected


def said(analysis):
    return " ".join(note.text for note in analysis.notes)


def until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


def free_port():
    """One that stays free until a slow server takes it: neither the system nor another test process hands it out."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    ports = range(20_000 + worker, 32_000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1)))
    while True:
        port = secrets.choice(ports)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class Running:
    """A process of ours, ended with all its children."""

    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self.process.poll() is None:
            for process in [psutil.Process(self.process.pid), *self.family()]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


class Redis(Running):
    def __init__(self, port=None, tls=None):
        """`tls` is a certificate's file and its key's."""
        if not (program := shutil.which("redis-server")):
            pytest.skip("needs redis-server on PATH")
        self.port = port or free_port()
        self.url = f"redis{'s' * bool(tls)}://127.0.0.1:{self.port}/0"
        arguments = ["--bind", "127.0.0.1", "--port", "0" if tls else str(self.port), "--save", ""]
        if tls:
            arguments += ["--tls-port", str(self.port), "--tls-auth-clients", "no"]
            arguments += ["--tls-cert-file", tls[0], "--tls-key-file", tls[1]]
        self.process = subprocess.Popen([program, *arguments], stdout=subprocess.DEVNULL)
        until(lambda: listens(self.port) or self.process.poll() is not None)
        if tls and self.process.poll() is not None:
            pytest.skip("needs a redis-server that was built with TLS")


class Worker(Running):
    """`clusterdeck worker`, with a disk of its own."""

    def __init__(self, arguments=("--lane", "fit"), **environment):
        self.home = tempfile.mkdtemp(dir=os.environ["CLUSTERDECK_HOME"])
        environment |= {"CLUSTERDECK_HOME": self.home, "PYTHONPATH": str(ROOT / "tests"), "C_FORCE_ROOT": "1"}
        self.process = subprocess.Popen(
            [sys.executable, ROOT / "app.py", "worker", *arguments], env=os.environ | environment
        )


class Server(Running):
    """The real command, in a process of its own."""

    def __init__(self, *arguments, command=(sys.executable, str(ROOT / "app.py")), cwd=None, **environment):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        arguments = [*command, "--no-browser", "--port", str(self.port), *arguments]
        self.process = subprocess.Popen(arguments, env=os.environ | environment, cwd=cwd)
        until(self._answers)

    def _answers(self):
        assert self.process.poll() is None, "the server ended"
        with suppress(OSError):
            return self.request("GET", "/healthz")[0] == 200

    def request(self, method, path, body=None, **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(
                method, path, body, {name.replace("_", "-"): value for name, value in headers.items()}
            )
            response = connection.getresponse()
            return response.status, response.read(), response.headers

    def workers(self):
        """The pool's processes are children of the web process, itself a child of the command."""
        web = max(psutil.Process(self.process.pid).children(), key=lambda child: len(child.children()))
        return [child for child in web.children() if "spawn_main" in " ".join(child.cmdline())]


def drawing(address):
    """The request with which a browser has a page drawn."""
    return {
        "output": "..page.children...drawn.data..",
        "outputs": [{"id": "page", "property": "children"}, {"id": "drawn", "property": "data"}],
        "inputs": [{"id": "address", "property": "data", "value": address}],
    }


def draw(server, address, **headers):
    body = drawing(address)
    status, text, _ = server.request(
        "POST", "/_dash-update-component", json.dumps(body), Content_Type="application/json", **headers
    )
    assert status == 200
    return json.loads(text)["response"]["drawn"]["data"]
