"""What runs inside a worker process."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

import psutil
from cachetools import TTLCache

from clusterdeck.compute.engine import config, uncompiled
from clusterdeck.compute.problem import Problem

if TYPE_CHECKING:
    from clusterdeck.compute.engine.steps import Call, Reporter

# How often this worker has lately computed each job. A cache that keeps dropping a result would have the page
# ask for it for ever.
_computed: TTLCache = TTLCache(1000, 3600)


def end_with_parent() -> None:
    """Leave no process behind, even if the parent is killed outright."""
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            os._exit(0)

        threading.Thread(target=watch, daemon=True).start()


def run(call: "Call", report: "Reporter") -> Problem | None:
    """Compute a step into the cache. Every ending is a result."""
    from clusterdeck.compute.data import lending, pairs, uploads
    from clusterdeck.compute.engine import steps, store

    last = "", 0.0

    def now_and_then(stage: str, fraction: float | None) -> None:
        nonlocal last
        if stage != last[0] or fraction is None or time.monotonic() > last[1] + 0.1:
            last = stage, time.monotonic()
            report(stage, fraction)

    try:
        files = dict.fromkeys(uploads.holder(upload) or upload for upload in pairs.uploads_of(call.root))
        job = call.key, *files  # a file that was deleted and sent again starts a new count
        with ExitStack() as borrowed, steps.reporting(now_and_then), steps.storing():
            for upload in files:
                borrowed.enter_context(lending.borrowing(upload))
            if store.get(call.key) is store.MISSING:
                if _computed.get(job, 0) >= 2:
                    del _computed[job]  # so that Retry is a real one
                    raise Problem(
                        "The cache keeps dropping this result before the page can read it.",
                        "Use a sample, or ask the host for a larger cache or more memory for Redis.",
                    )
                call.get()
                _computed[job] = _computed.get(job, 0) + 1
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


def serve(pipe: Connection, queue: str, chosen: config.Config) -> None:
    config.use(chosen)
    uncompiled.leave_unused_uncompiled()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent decides
    end_with_parent()
    # When every core is busy, pages come first, and then fits.
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 5 if queue == "fit" else 10))
    from clusterdeck.compute.engine import store
    from clusterdeck.compute.jobs import precompile

    with suppress(OSError):
        store.tidy()  # this process may be here because another was killed
    precompile.for_worker(queue)
    try:
        pipe.send(("ready",))
        while True:
            pipe.send(("ended", run(pipe.recv(), lambda *report: pipe.send(("progress", *report)))))
    except (EOFError, OSError):
        return
