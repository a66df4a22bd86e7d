"""What runs inside a worker process."""

import logging
import multiprocessing
import os
import shutil
import signal
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

import psutil

from compute import home
from compute.problem import Problem

if TYPE_CHECKING:
    from compute.steps import Call, Reporter


def end_with_parent() -> None:
    """Leave no process behind, even if the parent is killed outright."""
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            os._exit(0)

        threading.Thread(target=watch, daemon=True).start()


def run(call: "Call", report: "Reporter") -> Problem | None:
    """Compute a step into the cache. Every ending is a result."""
    from compute import steps, store, uploads

    last = "", 0.0

    def now_and_then(stage: str, fraction: float | None) -> None:
        nonlocal last
        if stage != last[0] or fraction is None or time.monotonic() > last[1] + 0.1:
            last = stage, time.monotonic()
            report(stage, fraction)

    if isinstance(upload := getattr(call.root, "file", None), uploads.Upload) and home.redis_url():
        uploads.lent[upload.id] = upload
    try:
        with steps.reporting(now_and_then):
            call.get()
        return None
    except Problem as problem:
        return problem
    except MemoryError:
        return steps.too_big(f"{call.step.stage} ran out of memory.")
    except Exception:
        logging.exception("%s failed", call.step)
        return Problem(f"{call.step.stage} failed unexpectedly.", "The server's log has the details.")
    finally:
        store.clear_memory()  # a result counts only once it is stored, where the others can see it
        if uploads.lent:
            uploads.lent.clear()
            shutil.rmtree(uploads.borrowed(), ignore_errors=True)


def serve(pipe: Connection, lane: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent decides
    end_with_parent()
    # Pages come first when every core is busy.
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 5))
    from compute.kernels import warm

    warm(lane)
    try:
        pipe.send(("ready",))
        while True:
            pipe.send(("ended", run(pipe.recv(), lambda *report: pipe.send(("progress", *report)))))
    except (EOFError, OSError):
        return
