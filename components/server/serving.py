"""Running the app on granian."""

import functools
import http.client
import io
import multiprocessing
import os
import sys
import threading
import time
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from clusterdeck.components import web
from clusterdeck.compute.engine import config, remote
from clusterdeck.compute.engine.config import Config
from clusterdeck.compute.jobs import worker
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.settings.query import Query

OPEN_FILES = 10_240  # the most that every macOS grants


class _Interruptible(threading.Event):
    """On Windows, Ctrl-C goes unseen during a wait that has no time-out."""

    def wait(self, timeout: float | None = None) -> bool:
        while timeout is None and not self.is_set():
            super().wait(0.25)
        return super().wait(timeout)


def serve(
    create_app: Callable[[], Any], chosen: Config, file: Path | None = None, browser: bool = False
) -> None:
    """Serve until Ctrl-C at `chosen.listening`, opening on a copy of `file`."""
    config.use(chosen)
    if chosen.redis_url:
        remote.client()  # fails here, with a message, if the extra is missing
    listening = urlsplit(chosen.listening)
    address, port = str(listening.hostname), listening.port or 80
    search = (_showing(file) if file else Query()).at(f"{chosen.prefix}/".lstrip("/"))
    search += "#resume" * bool(file and file.suffix.lower() != ".deck")  # the page then looks for saved work
    near = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    threading.Thread(target=_announce, args=(near, port, search, browser), daemon=True).start()
    _allow_open_files()
    multiprocessing.set_start_method("spawn", force=True)
    server = Granian(
        "clusterdeck",
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        blocking_threads=12,
        backpressure=2000,
        backlog=2048,
        websockets=False,
        log_level=LogLevels.error,
        workers_kill_timeout=2,  # open browser connections must not hold up Ctrl-C
    )
    server.main_loop_interrupt = _Interruptible()
    server.serve(target_loader=functools.partial(_load, create_app, chosen), wrap_loader=False)


def _load(create_app: Callable[[], Any], chosen: Config) -> Any:
    config.use(chosen)
    worker.end_with_parent()
    from clusterdeck.compute.engine import store

    store.keep_at_most(200e6)  # pages read what workers have stored, and large values are mapped
    server = create_app().server
    if chosen.shared:  # the Lessons page does not tell strangers
        from clusterdeck.compute.teaching.lessons import own_folder

        print(f"Your own lessons go in {own_folder()}", file=sys.stderr)
    threading.Thread(target=_tidy, daemon=True).start()
    return server


def _tidy() -> None:
    from clusterdeck.compute.data import uploads
    from clusterdeck.compute.engine import store

    while True:
        for tidy in (uploads.tidy, store.tidy):
            with suppress(OSError):  # the disk is full, or another web process got there first
                tidy()
        time.sleep(600)


def _allow_open_files() -> None:
    """Each connection is an open file, and macOS starts a process with room for 256. Children inherit this."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):  # a stricter system still serves a smaller class
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _showing(file: Path) -> Query:
    """The settings that open on a file."""
    from clusterdeck.compute.data import uploads
    from clusterdeck.compute.saved import deck

    if not deck.is_deck(file):
        return Query().changed({"data": _adopt(file)})
    from clusterdeck.compute.saved.reopening import uploaded

    return uploaded(file, file.name, uploads.adopt)


def _adopt(file: Path) -> str:
    """Store a file or a folder of pictures as an upload, once. Returns its id."""
    from clusterdeck.compute.data import albums, uploads

    try:
        uploads.check_size(file.stat().st_size)
        if file.is_dir():
            print(f"Reading the pictures in {file}...", file=sys.stderr)
        name = file.resolve().name if file.is_dir() else file.name
        with io.BytesIO(albums.as_file(file)) if file.is_dir() else file.open("rb") as stream:
            size = stream.seek(0, os.SEEK_END)
            stream.seek(0)
            return uploads.adopt(stream, name, size).id
    except OSError as error:
        raise Problem(f"Cannot read {file}: {error.strerror}.", "Check the path.") from error


def _announce(address: str, port: int, search: str, browser: bool) -> None:
    while True:
        with (
            suppress(OSError, http.client.HTTPException),
            closing(http.client.HTTPConnection(address, port)) as link,
        ):
            link.request("GET", "/healthz")
            if link.getresponse().status == 200:
                break
        time.sleep(0.1)
    url = f"{web.origin(address, port)}/{search}"
    print(f"Clusterdeck is at {url} (Ctrl-C stops it)", flush=True)
    if browser:
        webbrowser.open(url)
