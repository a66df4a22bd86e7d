"""Pools of workers: what every back end does, and the one that needs only this machine."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from compute import home
from compute.board import Board, Status
from compute.clock import Clock
from compute.problem import Problem
from compute.runner import Runner
from compute.steps import Call

SPARE_IDLE = 30  # seconds without a job, after which a spare worker gives its memory back


class Pool(ABC):
    """Any of these may raise a Problem, such as a full queue; only `poll` never does."""

    @abstractmethod
    def board(self) -> AbstractContextManager[Board]: ...

    @abstractmethod
    def submit(self, call: Call, visitor: str) -> None: ...

    @abstractmethod
    def _call(self, key: str) -> Call | None: ...

    @abstractmethod
    def wait_until_warm(self) -> None:
        """Until this machine's kernels are compiled, if the pool compiles them."""

    def watch(self, ticket: str, keys: list[str]) -> None:
        with self.board() as board:
            board.watch(ticket, keys)

    def poll(self, ticket: str) -> Status:
        with suppress(Problem), self.board() as board:
            return board.poll(ticket)
        return Status(ended={"": None})  # asking afresh will bring the message

    def release(self, ticket: str) -> None:
        with self.board() as board:
            board.release(ticket)

    def announce(self, runner: Runner, closed: threading.Event) -> None:
        """Keep telling the board that a worker is there, and start spare ones beside it when they are needed."""
        crew = [runner]

        def beat() -> None:
            while not closed.is_set():
                with suppress(Problem), self.board() as board:
                    if board.needs_spare(runner.lane):
                        crew.append(Runner(runner.lane, spare=True))
                        threading.Thread(target=relieve, args=(crew[-1],), daemon=True).start()
                    for one in crew.copy():
                        board.present(one.name, one.lane, one.warm, one.spare)
                closed.wait(1)
            for spare in crew[1:]:
                spare.stop()

        def relieve(spare: Runner) -> None:
            try:
                self._work_until_idle(spare, closed)
            finally:
                crew.remove(spare)
                spare.stop()
            with suppress(Problem), self.board() as board:
                board.leave(spare.name)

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
        with self.board() as board:
            key = board.take(runner.lane, runner.spare)
        if not key:
            return False

        def wanted(stage: str, fraction: float | None) -> bool:
            with suppress(Problem), self.board() as board:
                return board.report(key, stage, fraction)
            return False

        call = self._call(key)
        problem = runner.run(call, wanted) if call else None
        with self.board() as board:
            board.end(key, problem)
        return True


class LocalPool(Pool):
    def __init__(self, lanes: tuple[str, ...] = ()):
        """UMAP has a lane of its own, so that no fit queues behind its compiling."""
        lanes = lanes or ("fit",) * max(2, min(4, (os.cpu_count() or 1) // 2)) + ("map",)
        self._board, self._changed, self._clock = Board(), threading.Condition(), Clock()
        self._calls: dict[str, Call] = {}
        self._warm, self._closed = threading.Event(), threading.Event()
        self._runners = [Runner(lane) for lane in lanes]
        for runner in self._runners:
            self.announce(runner, self._closed)
            threading.Thread(target=self._tend, args=(runner,), daemon=True).start()

    @contextmanager
    def board(self) -> Iterator[Board]:
        with self._changed:
            self._board.advance(self._clock.read())
            yield self._board

    def submit(self, call: Call, visitor: str) -> None:
        seconds = call.step.cost(*call.args)
        with self.board() as board:
            if board.submit(call.key, call.step.lane, visitor, seconds):
                self._calls = {key: self._calls.get(key, call) for key in board.jobs}
                self._changed.notify_all()

    def _call(self, key: str) -> Call | None:
        return self._calls.get(key)

    def wait_until_warm(self) -> None:
        self._warm.wait()

    def close(self) -> None:
        self._closed.set()
        for runner in self._runners:
            runner.stop()

    def _tend(self, runner: Runner) -> None:
        # The first two fill numba's cache for the rest, with the cores to themselves.
        if runner not in self._runners[:2]:
            self._warm.wait(60)
        while not self._closed.is_set():
            if runner.start():
                self._warm.set()
            if not self.run_next(runner):
                with self._changed:
                    self._changed.wait(0.25)


def open_pool() -> Pool:
    if not home.redis_url():
        return LocalPool()
    from compute.celery_pool import CeleryPool

    return CeleryPool()
