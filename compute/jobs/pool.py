"""Pools of workers: what every back end does."""

import threading
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, suppress

from clusterdeck.compute.engine import store
from clusterdeck.compute.engine.steps import Call
from clusterdeck.compute.jobs.queue import JobQueue, Status
from clusterdeck.compute.jobs.runner import Runner
from clusterdeck.compute.problem import Problem

SPARE_IDLE = 30  # seconds without a job, after which a spare worker gives its memory back


class Pool(ABC):
    """Any of these may raise a Problem, such as a full queue; only `poll` never does."""

    def __init__(self) -> None:
        store.holders.add(self)

    @abstractmethod
    def state(self) -> AbstractContextManager[JobQueue]: ...

    @abstractmethod
    def submit(self, call: Call, visitor: str) -> None: ...

    @abstractmethod
    def _call(self, key: str) -> Call | None: ...

    @abstractmethod
    def wait_until_warm(self) -> None:
        """Until this machine's kernels are compiled, if the pool compiles them."""

    def watch(self, ticket: str, keys: list[str]) -> None:
        with self.state() as state:
            state.watch(ticket, keys)

    def poll(self, ticket: str) -> Status:
        with suppress(Problem), self.state() as state:
            return state.poll(ticket)
        return Status(ended={"": None})  # asking afresh will bring the message

    def release(self, ticket: str) -> None:
        with self.state() as state:
            state.release(ticket)

    def forget(self, tag: str) -> None:
        """Drop the messages of one source's failed jobs."""
        with self.state() as state:
            state.failures = {key: entry for key, entry in state.failures.items() if tag not in key}

    def announce(self, runner: Runner, closed: threading.Event) -> None:
        """Keep telling the queue that a worker is there, and start spare ones beside it when they are needed."""
        crew = [runner]

        def beat() -> None:
            while not closed.is_set():
                with suppress(Problem), self.state() as state:
                    if state.needs_spare(runner.queue):
                        crew.append(Runner(runner.queue, spare=True))
                        threading.Thread(target=relieve, args=(crew[-1],), daemon=True).start()
                    for one in crew.copy():
                        state.present(one.name, one.queue, one.warm, one.spare)
                closed.wait(1)
            for spare in crew[1:]:
                spare.close()

        def relieve(spare: Runner) -> None:
            try:
                self._work_until_idle(spare, closed)
            finally:
                crew.remove(spare)
                spare.stop()
            with suppress(Problem), self.state() as state:
                state.leave(spare.name)

        threading.Thread(target=beat, daemon=True).start()

    def _work_until_idle(self, spare: Runner, closed: threading.Event) -> None:
        idle = 0.0
        with suppress(Problem):  # Redis went away
            while idle < SPARE_IDLE and not closed.is_set() and spare.start():
                if self.run_next(spare):
                    idle = 0
                else:
                    closed.wait(0.25)
                    idle += 0.25

    def run_next(self, runner: Runner) -> bool:
        """Returns whether there was a job."""
        with self.state() as state:
            key = state.take(runner.queue, runner.spare)
        if not key:
            return False

        def wanted(stage: str, fraction: float | None) -> bool:
            with suppress(Problem), self.state() as state:
                return state.report(key, stage, fraction)
            return False

        call = self._call(key)
        problem = runner.run(call, wanted) if call else None
        with self.state() as state:
            state.end(key, problem)
        return True
