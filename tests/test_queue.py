"""Small jobs pass large ones, and large ones still get their turn."""

import os
from contextlib import ExitStack

import psutil
import pytest
from helpers import Redis, Worker, until
from slow_steps import gate, long_gate

from compute import board
from compute.pool import LocalPool, open_pool


@pytest.fixture(params=[("map", 1), ("fit", 2)], ids=["map", "fit"])
def lane(request, monkeypatch):
    monkeypatch.setenv("CLUSTERDECK_SHARED", "1")
    return Lane(*request.param)


class Lane:
    """A board on which each job has a visitor and a ticket of its own name."""

    def __init__(self, name, workers):
        self.name, self.workers, self.board = name, workers, board.Board()
        for i in range(workers):
            self.board.present(f"worker {i}", name, True)

    def ask(self, key, seconds):
        self.board.submit(key, self.name, key, seconds)
        self.board.watch(key, [key])

    def take(self, spare=False):
        return self.board.take(self.name, spare)

    def fill(self, seconds):
        for i in range(self.workers):
            self.ask(f"running {i}", seconds)
            self.take()

    def place(self, key):
        return int(self.board.poll(key).stage.split()[5])

    def wait(self, seconds):
        self.board.now += seconds


def test_small_jobs_go_first_and_their_numbers_say_so(lane):
    for key, seconds in {"large": 100, "medium": 8, "small": 1, "also small": 1}.items():
        lane.ask(key, seconds)
    order = ["small", "also small", "medium", "large"]
    assert [lane.place(key) for key in order] == [1, 2, 3, 4]
    assert [lane.take() for _ in order] == order


def test_a_stream_of_small_jobs_does_not_starve_a_large_one(lane):
    lane.ask("large", 100)
    taken = []
    for i in range(300):
        lane.ask(f"small {i}", 1)
        taken.append(lane.take())
        lane.board.end(taken[-1], None)
        lane.wait(1)
    assert 0 < taken.index("large") <= 100 * board.PATIENCE


def test_a_spare_worker_is_only_for_small_jobs_behind_large_ones(lane):
    lane.fill(100)
    lane.ask("large", 20)
    lane.wait(60)
    assert not lane.board.needs_spare(lane.name)
    lane.ask("small", 1)
    assert lane.board.needs_spare(lane.name) and lane.place("small") == 1
    lane.board.present("spare", lane.name, False, spare=True)
    assert not lane.board.needs_spare(lane.name)
    assert [lane.take(spare=True), lane.take(spare=True), lane.take()] == ["small", None, "large"]


def test_a_job_that_runs_long_is_large_whatever_its_estimate_and_spares_are_bounded(lane):
    lane.fill(1)
    for i in range(board.MOST_SPARES + 1):
        lane.ask(f"small {i}", 1)
        assert not lane.board.needs_spare(lane.name)
        lane.wait(board.LARGE + 1)
        assert lane.board.needs_spare(lane.name) == (i < board.MOST_SPARES)
        lane.board.present(f"spare {i}", lane.name, True, spare=True)
        lane.take(spare=True)


@pytest.fixture(params=["local", "celery"])
def lone_worker(request, monkeypatch):
    with ExitStack() as stack:
        if request.param == "local":
            monkeypatch.setattr("compute.pool.SPARE_IDLE", 0.5)
            pool = LocalPool(("fit",))
            stack.callback(pool.close)
        else:
            monkeypatch.setenv("CLUSTERDECK_REDIS_URL", stack.enter_context(Redis()).url)
            stack.enter_context(Worker())
            pool = open_pool()
        until(lambda: staff(pool) == [True])
        yield pool


def staff(pool, **options):
    with pool.board() as state:
        return state.staff("fit", **options)


def test_a_small_job_ends_while_a_large_one_holds_the_only_worker(lone_worker, tmp_path):
    pool, large, small = lone_worker, tmp_path / "large", tmp_path / "small"

    def ask(call, folder):
        folder.mkdir()
        pool.submit(call, folder.name)
        pool.watch(folder.name, [call.key])
        (mark,) = until(lambda: pool.poll("large") and pool.poll(folder.name) and os.listdir(folder), 60)
        return psutil.Process(int(mark.split("-")[1]))

    own, spare = ask(long_gate.call(str(large)), large), ask(gate.call(str(small)), small)
    (small / "open").touch()
    assert list(until(lambda: pool.poll("small").ended).values()) == [None] and not pool.poll("large").ended
    (large / "open").touch()
    assert list(until(lambda: pool.poll("large").ended).values()) == [None]
    if isinstance(pool, LocalPool):  # only here can the idle time be shortened
        until(lambda: not spare.is_running() and not staff(pool, spare=True))
    assert own.is_running()
