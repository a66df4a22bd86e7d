"""The pool that needs only this machine."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from clusterdeck.compute.engine.steps import Call
from clusterdeck.compute.jobs.clock import Clock
from clusterdeck.compute.jobs.pool import Pool
from clusterdeck.compute.jobs.queue import JobQueue
from clusterdeck.compute.jobs.runner import Runner


class LocalPool(Pool):
    def __init__(self, queues: tuple[str, ...] = ()):
        """UMAP has a queue of its own, so that no fit queues behind its compiling."""
        super().__init__()
        queues = queues or ("fit",) * max(2, min(4, (os.cpu_count() or 1) // 2)) + ("map",)
        self._state, self._changed, self._clock = JobQueue(), threading.Condition(), Clock()
        self._calls: dict[str, Call] = {}
        self._warm, self._closed = threading.Event(), threading.Event()
        self._runners = [Runner(queue) for queue in queues]
        for runner in self._runners:
            self.announce(runner, self._closed)
            threading.Thread(target=self._tend, args=(runner,), daemon=True).start()

    @contextmanager
    def state(self) -> Iterator[JobQueue]:
        with self._changed:
            self._state.advance(self._clock.read())
            yield self._state

    def submit(self, call: Call, visitor: str) -> None:
        seconds = call.step.cost(*call.args)
        with self.state() as state:
            if state.submit(call.key, call.step.queue, visitor, seconds):
                self._calls = {key: self._calls.get(key, call) for key in state.jobs}
                self._changed.notify_all()

    def _call(self, key: str) -> Call | None:
        return self._calls.get(key)

    def wait_until_warm(self) -> None:
        self._warm.wait()

    def close(self) -> None:
        self._closed.set()
        for runner in self._runners:
            runner.close()

    def _tend(self, runner: Runner) -> None:
        # The first two fill numba's cache for the rest. UMAP has its own to fill, which takes the longest.
        if runner.queue == "fit" and runner not in self._runners[:2]:
            self._warm.wait(60)
        while not self._closed.is_set():
            if runner.start() and runner.queue == "fit":
                self._warm.set()
            if not self.run_next(runner):
                with self._changed:
                    self._changed.wait(0.25)
