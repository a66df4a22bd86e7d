"""The address in a shared link. The machine's interfaces are made up, and nothing connects anywhere."""

import os
import socket
from types import SimpleNamespace
from unittest import mock

import numpy as np
import psutil
import pytest
from flask import Flask

from clusterdeck import app
from clusterdeck.components.server import hosting, reach, routes, serving
from clusterdeck.compute.analysis import subsets
from clusterdeck.compute.engine import config

HERE = "http://localhost:8050/kmeans?data=iris&name=0:a+b"
INTERFACES = {
    "lo": ["127.0.0.1", "::1"],
    "docker0": ["172.17.0.1"],
    "unplugged": ["192.0.2.99"],
    "eth0": ["169.254.1.1", "fe80::1%eth0", "192.0.2.7", "2001:db8::7"],
    "eth1": ["198.51.100.7"],
}


@pytest.fixture(autouse=True)
def machine(monkeypatch):
    """The command runs as far as starting granian."""

    def entry(address):
        return SimpleNamespace(address=address, family=socket.AF_INET6 if ":" in address else socket.AF_INET)

    states = {name: SimpleNamespace(isup=name != "unplugged") for name in INTERFACES}
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    monkeypatch.setattr(
        psutil, "net_if_addrs", lambda: {k: list(map(entry, v)) for k, v in INTERFACES.items()}
    )
    monkeypatch.setattr(reach, "CONTAINER_FILES", ())
    monkeypatch.setattr(config, "_chosen", None)  # the command sets it
    monkeypatch.setattr(hosting, "_free_address", lambda host, port: host)
    for name in ("Granian", "_announce", "multiprocessing"):
        monkeypatch.setattr(serving, name, mock.Mock())
    with mock.patch.dict(os.environ, dict.fromkeys(reach.CONTAINER_VARIABLES, "")):
        yield


def answered(options, link):
    config.use(None)  # as in a new process
    assert app.main(options.split()) == 0
    site = Flask(__name__)
    site.register_blueprint(routes.api)
    return site.test_client().post("/api/share", data=link).json


def share(options, link=HERE):
    answer = answered(options, link)
    return answer["link"], "Others cannot open" in " ".join(answer["notes"])


@pytest.mark.parametrize(
    "options, start",
    [
        ("--host 0.0.0.0", "http://192.0.2.7:8050"),
        ("--host 0.0.0.0 --port 9000", "http://192.0.2.7:9000"),
        ("--host 198.51.100.7", "http://198.51.100.7:8050"),
        ("--host ::", "http://[2001:db8::7]:8050"),
        ("--host 0.0.0.0 --url http://class.example:81/", "http://class.example:81"),
        ("--public --url https://class.example/deck", "https://class.example/deck"),
        ("--public --url https://class.example --prefix /deck", "https://class.example/deck"),
    ],
)
def test_a_link_gets_the_stated_address_or_one_that_is_listened_on(options, start):
    assert share(options) == (HERE.replace("http://localhost:8050", start), False)


@pytest.mark.parametrize("host", ["127.0.0.1", "[::1]", "0.0.0.0", "deck.localhost"])
def test_every_name_for_this_computer_is_replaced_and_the_prefix_is_kept(host):
    link = share("--host 0.0.0.0 --prefix /deck", f"http://{host}:8050/deck/?data=iris")
    assert link == ("http://192.0.2.7:8050/deck/?data=iris", False)


@pytest.mark.parametrize("options", ["", "--public", "--public --host ::1"])
def test_on_loopback_the_sharer_is_warned(options):
    assert share(options) == (HERE, True)


def test_a_container_never_gives_its_own_address(monkeypatch, tmp_path):
    monkeypatch.setattr(reach, "CONTAINER_FILES", (tmp_path,))
    assert share("--host 0.0.0.0 --public") == (HERE, True)
    monkeypatch.setattr(reach, "CONTAINER_FILES", ())
    os.environ["container"] = "oci"  # noqa: SIM112
    assert share("--host 0.0.0.0 --public") == (HERE, True)
    os.environ["CLUSTERDECK_URL"] = "http://class.example:8050"
    assert share("--host 0.0.0.0 --public") == (HERE.replace("localhost", "class.example"), False)


@pytest.mark.parametrize("options", ["--public", "--host 0.0.0.0", "--public --url https://class.example"])
def test_a_visitor_keeps_the_name_they_came_by(options):
    link = "https://other.example/?data=iris"
    assert share(options, link) == (link, False)


@pytest.mark.parametrize(
    "options, message",
    [
        ("--public --url class.example", "not a web address"),
        ("--public --url https://class.example/?data=iris", "not a web address"),
        ("--public --url https://class.example/a --prefix /b", "not the prefix"),
        ("--url https://class.example", "--public"),
    ],
)
def test_an_address_that_cannot_work_is_refused_at_the_start(options, message, capsys):
    assert app.main(options.split()) == 2 and message in capsys.readouterr().err


def test_a_selection_too_long_for_a_qr_code_stays_in_the_link():
    rows = subsets.pack(np.flatnonzero(np.random.default_rng(0).random(30_000) < 0.5))
    shared = answered("", f"{HERE}&select={rows}")
    assert rows in shared["link"] and shared["code"]
    assert "The QR code has no room for the selection." in shared["notes"]
