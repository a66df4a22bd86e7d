"""Running the app on granian."""

import functools
import hashlib
import http.client
import ipaddress
import multiprocessing
import os
import re
import socket
import sys
import threading
import time
import webbrowser
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from components import web
from compute import home, remote, worker
from compute.problem import Problem

OPEN_FILES = 10_240  # the most that every macOS grants


class _Interruptible(threading.Event):
    """On Windows, Ctrl-C goes unseen during a wait that has no time-out."""

    def wait(self, timeout: float | None = None) -> bool:
        while timeout is None and not self.is_set():
            super().wait(0.25)
        return super().wait(timeout)


def serve(create_app: Callable[[], Any], options: Namespace) -> None:
    address, port, browser = _free_address(options.host, options.port), options.port, not options.no_browser
    shared = options.public or not ipaddress.ip_address(address).is_loopback
    prefix = options.prefix or web.prefix()
    if options.url:
        prefix = _public_path(options.url, prefix, shared)
    if not re.fullmatch(r"[\w/-]*", prefix, re.ASCII):
        raise Problem("A prefix may hold only letters, digits, - _ and /.")
    if home.redis_url():
        remote.client()  # fails here, with a message, if the extra is missing
    # The environment carries the options to the web process and the workers.
    given = {
        "SHARED": shared,
        "LISTENING": web.origin(address, port),
        "URL": options.url,
        "PREFIX": prefix,
        "NO_UPLOADS": options.no_uploads,
    }
    os.environ.update({f"CLUSTERDECK_{name}": str(value) for name, value in given.items() if value})
    if options.public:
        os.environ.setdefault("CLUSTERDECK_UPLOAD_DAYS", "7")
    search = os.environ.get("CLUSTERDECK_PREFIX", "").strip("/") + "/"
    search = search.lstrip("/") + (f"?data={_adopt(options.file)}" if options.file else "")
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
    server.serve(target_loader=functools.partial(_load, create_app), wrap_loader=False)


def _load(create_app: Callable[[], Any]) -> Any:
    worker.end_with_parent()
    server = create_app().server
    threading.Thread(target=_tidy, daemon=True).start()
    return server


def _tidy() -> None:
    from compute import store, uploads

    while True:
        for tidy in (uploads.tidy, store.tidy):
            with suppress(OSError):  # the disk is full, or another web process got there first
                tidy()
        time.sleep(600)


def _public_path(url: str, prefix: str, shared: bool) -> str:
    """Check the public address against the other options. Returns the prefix, which may be the address's path."""
    if not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?(/[^?#]*)?", url):
        raise Problem(f"{url} is not a web address.", "Give --url or CLUSTERDECK_URL as https://example.org.")
    if not shared:
        raise Problem(
            f"Nobody could reach Clusterdeck at {url}.", "Add --public behind a proxy, or else --host."
        )
    path = urlsplit(url).path.strip("/")
    if path and prefix and path != prefix.strip("/"):
        raise Problem(f"The path of {url} is not the prefix, {prefix}.", "Give only one of the two.")
    return path or prefix


def _allow_open_files() -> None:
    """Each connection is an open file, and macOS starts a process with room for 256. Children inherit this."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):  # a stricter system still serves a smaller class
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _free_address(host: str, port: int) -> str:
    """granian would share a busy port with its owner, so try it first."""
    if not 0 < port < 65536:
        raise Problem(f"There is no port {port}.", "Choose one from 1 to 65535.")
    try:
        family, _, _, _, address = socket.getaddrinfo(
            host, port, socket.AF_INET6 if ":" in host else socket.AF_INET
        )[0]
        socket.create_server((str(address[0]), port), family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.args[-1]
        raise Problem(
            f"Cannot listen on {host}:{port}: {cause}.", "Choose another --port or --host."
        ) from error
    return str(address[0])


def _adopt(file: Path) -> str:
    """Store a file as an upload, once, so that its links keep working."""
    from compute import uploads

    try:
        size = file.stat().st_size
        uploads.check_size(size)
        with file.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
            stream.seek(0)
            same = (u for u in uploads.owned_by("") if (u.digest, u.filename) == (digest, file.name))
            return (next(same, None) or uploads.save(stream, file.name, "", size)).id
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
