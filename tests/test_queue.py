"""Small jobs pass large ones, and large ones still get their turn."""

import os
from contextlib import ExitStack

import psutil
import pytest
from helpers import Redis, Worker, among_strangers, until
from slow_steps import gate, long_gate

from clusterdeck.compute.jobs import queue
from clusterdeck.compute.jobs.back_ends import open_pool
from clusterdeck.compute.jobs.local_pool import LocalPool


@pytest.fixture(params=[("map", 1), ("fit", 2)], ids=["map", "fit"])
def line(request, monkeypatch):
    among_strangers(monkeypatch)
    return Line(*request.param)


class Line:
    """A queue on which each job has a visitor and a ticket of its own name."""

    def __init__(self, name, workers):
        self.name, self.workers, self.jobs = name, workers, queue.JobQueue()
        for i in range(workers):
            self.jobs.present(f"worker {i}", name, True)

    def ask(self, key, seconds):
        self.jobs.submit(key, self.name, key, seconds)
        self.jobs.watch(key, [key])

    def take(self, spare=False):
        return self.jobs.take(self.name, spare)

    def fill(self, seconds):
        for i in range(self.workers):
            self.ask(f"running {i}", seconds)
            self.take()

    def place(self, key):
        return int(self.jobs.poll(key).stage.split()[5])

    def wait(self, seconds):
        self.jobs.now += seconds


def test_small_jobs_go_first_and_their_numbers_say_so(line):
    for key, seconds in {"large": 100, "medium": 8, "small": 1, "also small": 1}.items():
        line.ask(key, seconds)
    order = ["small", "also small", "medium", "large"]
    assert [line.place(key) for key in order] == [1, 2, 3, 4]
    assert [line.take() for _ in order] == order


def test_a_stream_of_small_jobs_does_not_starve_a_large_one(line):
    line.ask("large", 100)
    taken = []
    for i in range(300):
        line.ask(f"small {i}", 1)
        taken.append(line.take())
        line.jobs.end(taken[-1], None)
        line.wait(1)
    assert 0 < taken.index("large") <= 100 * queue.PATIENCE


def test_a_spare_worker_is_only_for_small_jobs_behind_large_ones(line):
    line.fill(100)
    line.ask("large", 20)
    line.wait(60)
    assert not line.jobs.needs_spare(line.name)
    line.ask("small", 1)
    assert line.jobs.needs_spare(line.name) and line.place("small") == 1
    line.jobs.present("spare", line.name, False, spare=True)
    assert not line.jobs.needs_spare(line.name)
    assert [line.take(spare=True), line.take(spare=True), line.take()] == ["small", None, "large"]


def test_a_job_that_runs_long_is_large_whatever_its_estimate_and_spares_are_bounded(line):
    line.fill(1)
    for i in range(queue.MOST_SPARES + 1):
        line.ask(f"small {i}", 1)
        assert not line.jobs.needs_spare(line.name)
        line.wait(queue.LARGE + 1)
        assert line.jobs.needs_spare(line.name) == (i < queue.MOST_SPARES)
        line.jobs.present(f"spare {i}", line.name, True, spare=True)
        line.take(spare=True)


@pytest.fixture(params=["local", "celery"])
def lone_worker(request, monkeypatch):
    with ExitStack() as stack:
        if request.param == "local":
            monkeypatch.setattr("clusterdeck.compute.jobs.pool.SPARE_IDLE", 0.5)
            pool = LocalPool(("fit",))
            stack.callback(pool.close)
        else:
            monkeypatch.setenv("CLUSTERDECK_REDIS_URL", stack.enter_context(Redis()).url)
            stack.enter_context(Worker())
            pool = open_pool()
        until(lambda: staff(pool) == [True])
        yield pool


def staff(pool, **options):
    with pool.state() as state:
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
