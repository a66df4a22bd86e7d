"""Long-lived, spawned worker processes, and the jobs that visitors wait on.

A job is a step's call, so identical requests share one. Each waiter holds a ticket that polling renews, and a
job is stopped only when nobody has held a ticket for it for a while.
"""

import math
import multiprocessing
import os
import threading
import time
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any

from cachetools import TTLCache

from compute import home, worker
from compute.problem import Problem
from compute.steps import Call, too_big

LEASE = 90  # seconds; a browser lets a hidden tab poll only once a minute
GRACE = {"fit": 2.0, "map": 8.0}  # about what a restart costs, so a nearly finished job is left to finish
STARTING = {"fit": "Starting up", "map": "Compiling UMAP (slow only on the first run)"}


@dataclass(frozen=True)
class Status:
    stage: str
    fraction: float | None
    seconds: float
    ended: dict[str, Problem | None]  # by job key


@dataclass(eq=False)
class _Job:
    call: Call
    wanted: float = field(default_factory=time.monotonic)
    submitted: float = field(default_factory=time.monotonic)
    stage: str = ""  # empty while it is queued
    fraction: float | None = None


class Pool:
    def __init__(self, lanes: tuple[str, ...] = ()):
        """UMAP has a lane of its own, so that no fit queues behind its compiling."""
        lanes = lanes or ("fit",) * max(2, min(4, (os.cpu_count() or 1) // 2)) + ("map",)
        self.ready = {lane: threading.Event() for lane in lanes}
        self.processes: dict[int, Any] = {}
        self._changed = threading.Condition()
        self._jobs: dict[str, _Job] = {}
        self._endings: TTLCache = TTLCache(10_000, LEASE)
        self._tickets: TTLCache = TTLCache(100_000, LEASE)
        self._closed = False
        for slot, lane in enumerate(lanes):
            threading.Thread(target=self._tend, args=(slot, lane, lanes[0]), daemon=True).start()

    def submit(self, call: Call) -> None:
        with self._changed:
            self._endings.pop(call.key, None)
            self._jobs.setdefault(call.key, _Job(call)).wanted = time.monotonic()
            self._changed.notify_all()

    def watch(self, ticket: str, keys: list[str]) -> None:
        with self._changed:
            self._tickets[ticket] = keys

    def poll(self, ticket: str) -> Status:
        """A job or ticket that is no longer known counts as ended, so that its waiter asks afresh."""
        with self._changed:
            keys = self._tickets.get(ticket)
            if not keys:
                return Status("", None, 0, {"": None})
            self._tickets[ticket] = keys
            ended = {key: self._endings.get(key) for key in keys if key not in self._jobs}
            jobs = [self._jobs[key] for key in keys if key in self._jobs]
            if not jobs:
                return Status("", None, 0, ended)
            job = min(jobs, key=lambda job: not job.stage)
            return Status(
                job.stage or self._queued(job), job.fraction, time.monotonic() - job.submitted, ended
            )

    def release(self, ticket: str) -> None:
        with self._changed:
            for key in self._tickets.pop(ticket, ()):
                if key in self._jobs:
                    self._jobs[key].wanted = time.monotonic()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            for process in self.processes.values():
                process.kill()

    def _queued(self, job: _Job) -> str:
        lane = job.call.step.lane
        if not self.ready[lane].is_set():
            return STARTING[lane]
        queue = [other for other in self._jobs.values() if not other.stage and other.call.step.lane == lane]
        return f"Waiting for a worker: number {queue.index(job) + 1} in the queue"

    def _held(self) -> set[str]:
        return {key for keys in self._tickets.values() for key in keys}

    def _abandoned(self, job: _Job, held: set[str]) -> bool:
        return job.call.key not in held and time.monotonic() > job.wanted + GRACE[job.call.step.lane]

    def _take(self, lane: str) -> _Job | None:
        with self._changed:
            for _ in range(2):
                held = self._held()
                queue = [job for job in self._jobs.values() if not job.stage and job.call.step.lane == lane]
                for job in sorted(queue, key=lambda job: job.call.key not in held):
                    if not self._abandoned(job, held):
                        job.stage = job.call.step.stage
                        return job
                    del self._jobs[job.call.key]
                self._changed.wait(0.25)
        return None

    def _end(self, job: _Job, problem: Problem | None) -> None:
        with self._changed:
            del self._jobs[job.call.key]
            self._endings[job.call.key] = problem

    def _tend(self, slot: int, lane: str, first_lane: str) -> None:
        """Keep one worker alive and fed."""
        if slot:  # the first worker fills numba's cache for the rest, and has the cores to itself meanwhile
            self.ready[first_lane].wait(60)
        context = multiprocessing.get_context("spawn")
        while True:
            with self._changed:
                if self._closed:
                    return
                pipe, far_end = context.Pipe()
                process = context.Process(target=worker.serve, args=(far_end, lane), daemon=True)
                process.start()
                self.processes[slot] = process
            far_end.close()
            try:
                pipe.recv()
            except (EOFError, OSError):
                if job := self._take(lane):
                    self._end(job, Problem("A worker could not start.", "The server's log has the details."))
                time.sleep(1)
            else:
                self.ready[lane].set()
                while process.is_alive() and not self._closed:
                    if (job := self._take(lane)) and not self._run(job, pipe, process):
                        break
            process.kill()
            process.join()
            pipe.close()

    def _run(self, job: _Job, pipe: Connection, process: Any) -> bool:
        """See one job to its end. Returns whether the worker can take another."""
        if not process.is_alive():  # it died idle, which is no fault of this job
            job.stage = ""
            return False
        deadline = time.monotonic() + home.time_limit()
        try:
            pipe.send(job.call)
            while time.monotonic() < deadline:
                if pipe.poll(0.2):
                    kind, *content = pipe.recv()
                    if kind == "ended":
                        self._end(job, content[0])
                        return True
                    job.stage, job.fraction = content
                with self._changed:
                    if self._abandoned(job, self._held()):
                        self._end(job, None)
                        return False
            problem = too_big(
                f"{job.stage} was stopped at the time limit of {math.ceil(home.time_limit())} seconds."
            )
        except (EOFError, OSError):
            problem = Problem(f"The worker stopped during “{job.stage}”.", "It may have run out of memory.")
        self._end(job, problem)
        return False
