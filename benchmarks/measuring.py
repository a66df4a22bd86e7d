"""What the benchmarks share. Importing it gives this process an empty cache, and the compiled code as it was."""

import atexit
import os
import shutil
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from clusterdeck.compute.engine import config  # noqa: E402

config.set_up_libraries()
os.environ["CLUSTERDECK_HOME"] = tempfile.mkdtemp(prefix="clusterdeck-benchmark-")
atexit.register(shutil.rmtree, os.environ["CLUSTERDECK_HOME"], ignore_errors=True)


def resident(process):
    """Bytes in memory, with all its children."""
    total = 0
    with suppress(psutil.Error):  # it may have ended just now
        for one in [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                total += one.memory_info().rss
    return total


def private(process=psutil.Process()):  # noqa: B008
    """Bytes in memory, less those of mapped files. Linux only."""
    held = process.memory_info()
    return held.rss - held.shared


@contextmanager
def measured(size=lambda process=psutil.Process(): process.memory_info().rss, every=0.01):  # noqa: B008
    result, done = SimpleNamespace(peak=size(), seconds=0), threading.Event()

    def watch():
        while not done.wait(every):
            result.peak = max(result.peak, size())

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    try:
        yield result
    finally:
        result.seconds = time.perf_counter() - start
        done.set()
