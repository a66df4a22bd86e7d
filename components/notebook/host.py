"""The process behind one `show()`. It takes requests on its input, and leaves nothing when that ends.

It listens before it imports the app, so the link works at once. The first page then waits for those imports.
"""

import base64
import io
import logging
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from typing import IO, Any, NamedTuple

import psutil

from clusterdeck.compute.data import uploads, work
from clusterdeck.compute.engine import config, disk, scratch, store
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.settings.query import Query


class Shown(NamedTuple):
    """What the browser last had drawn."""

    search: str
    selection: bytes  # one bit for each source row


class _App:
    def __init__(self, create_app: Callable[..., Any], port: int):
        self._create_app, self._port = create_app, port
        self._shown: Shown | None = None
        self._pool: Any = None
        self._starting = threading.Lock()

    def open(
        self, name: str, contents: bytes | None, encoder: str, files: dict[str, bytes]
    ) -> tuple[int, str, str] | Problem:
        """Start serving a file, or with no contents a built-in set. `files` are work on it, such as edits.

        Returns the port, and the upload's id and hash unless the data is built in.
        """
        from werkzeug.serving import make_server

        if encoder:  # the caller named it, so its links may
            config.use(replace(config.current(), models=(*config.current().models, encoder)))
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        try:
            upload = None if contents is None else uploads.save(io.BytesIO(contents), name, "", len(contents))
            for filename, piece in files.items():
                work.write(store.tag(upload.digest if upload else name), filename, piece)
            # For one user at one computer; granian would need more processes, and a port chosen beforehand.
            server = make_server("127.0.0.1", self._port, lambda *_: [], threaded=True)
        except Problem as problem:
            return problem
        except (SystemExit, OverflowError):  # werkzeug's way to refuse
            return Problem(f"Cannot listen on port {self._port}.", "Choose another, or leave it out.")

        def serve() -> None:
            with self._starting:
                from clusterdeck.compute.jobs.local_pool import LocalPool

                self._pool = LocalPool()
            server.app = self._create_app(self._pool, self._note).server
            server.serve_forever()

        threading.Thread(target=serve, daemon=True).start()
        return (server.port, upload.id, upload.digest) if upload else (server.port, "", "")

    def _note(self, drawn: dict[str, Any]) -> None:
        self._shown = Shown(drawn["search"], base64.b64decode(drawn["selection"] or ""))

    def shown(self) -> Shown | None:
        """With its edits in full, since this process's home ends with it."""
        if not (shown := self._shown):
            return None
        from clusterdeck.compute.analysis import links
        from clusterdeck.compute.analysis.analysis import Analysis
        from clusterdeck.compute.analysis.settings import Settings

        query = Query.parse(shown.search)
        with suppress(Problem):  # the page has said so, and `result` will
            query = links.portable(query, Analysis(Settings.sifted(query)[0]).data.source)
        return shown._replace(search=str(query))

    def result(self, key: str) -> bytes | None:
        return disk.read(key)

    def close(self) -> None:
        """End every process that could write to the folder."""
        self._starting.acquire()
        if self._pool:
            self._pool.close()
        for child in psutil.Process().children(recursive=True):  # spare workers, and multiprocessing's own
            with suppress(psutil.Error):
                child.kill()
                child.wait(5)


def _answer(app: _App, replies: IO[bytes]) -> None:
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while (request := pickle.load(sys.stdin.buffer))[0] != "close":
            pickle.dump(getattr(app, request[0])(*request[1:]), replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()


def host(create_app: Callable[..., Any], port: int) -> None:
    replies = open(os.dup(sys.stdout.fileno()), "wb")  # noqa: SIM115  (open until the process ends)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print must not pass for an answer
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    config.set_up_libraries()  # first, so that compiled code stays in the usual home
    scratch.tidy()  # what a crash of the machine left
    try:
        with scratch.folder(store.tag("show")) as home:
            config.use(replace(config.current(), home=home, embedded=True, password="", redis_url=""))
            with closing(_App(create_app, port)) as app:
                _answer(app, replies)
    except Exception:
        logging.exception("The app could not be hosted")
    finally:
        os._exit(0)  # at once, before a request in hand writes anything more
