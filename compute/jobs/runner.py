"""One long-lived, spawned worker process, as its supervisor sees it."""

import multiprocessing
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil

from clusterdeck.compute.engine import config
from clusterdeck.compute.engine.steps import Call, too_big
from clusterdeck.compute.jobs import worker
from clusterdeck.compute.jobs.clock import Clock
from clusterdeck.compute.jobs.queue import lost
from clusterdeck.compute.problem import Problem


class Runner:
    def __init__(self, queue: str, spare: bool = False):
        self.name, self.queue, self.spare, self.warm = secrets.token_hex(8), queue, spare, False
        self._process: Any = None
        self._pipe: Any = None
        self._closed, self._starting = False, threading.Lock()

    def start(self) -> bool:
        """Make sure of a warm process. Returns whether there is one."""
        if self.warm and self._process.is_alive():
            return True
        self.stop()
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        process = context.Process(
            target=worker.serve, args=(far_end, self.queue, config.current()), daemon=True
        )
        with self._starting:
            if self._closed:
                return False
            process.start()
            self._process = process
        far_end.close()
        with suppress(EOFError, OSError):
            self.warm = self._pipe.recv() == ("ready",)
        return self.warm

    def stop(self) -> None:
        self.warm = False
        if self._process:
            self._process.kill()
            self._process.join()

    def close(self) -> None:
        """Stop for good, even if another thread is about to start it."""
        with self._starting:
            self._closed = True
        self.stop()

    def run(self, call: Call, wanted: Callable[[str, float | None], bool]) -> Problem | None:
        """See a job to its end. `wanted` hears of its progress, and stops it by returning False."""
        if not self.start():
            return Problem("A worker could not start.", "The server's log has the details.")
        seconds, memory, clock = config.current().time_limit, config.current().memory_limit, Clock()
        stage, fraction, problem = call.step.stage, None, None
        try:
            self._pipe.send(call)
            while not problem and wanted(stage, fraction):
                if self._pipe.poll(0.2):
                    kind, *content = self._pipe.recv()
                    if kind == "ended":
                        return content[0]
                    stage, fraction = content
                if clock.read() > seconds:
                    problem = too_big(f"{stage} was stopped at the time limit of {seconds:,.0f} seconds.")
                elif psutil.Process(self._process.pid).memory_info().rss > memory:
                    problem = too_big(f"{stage} was stopped at the memory limit of {memory / 1e9:.1f} GB.")
        except (EOFError, OSError, psutil.Error):
            problem = lost(stage)
        self.stop()
        return problem
