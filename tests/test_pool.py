"""What a pool of workers promises, on both back ends."""

import secrets
import time

import psutil
import pytest
from helpers import Redis, Worker, among_strangers, until
from slow_steps import failing, gate, gates, greedy

from clusterdeck.compute.engine import steps
from clusterdeck.compute.jobs import queue
from clusterdeck.compute.jobs.back_ends import open_pool
from clusterdeck.compute.jobs.local_pool import LocalPool
from clusterdeck.compute.problem import Problem


@pytest.fixture(scope="module", params=["local", "celery"])
def pool(request):
    if request.param == "local":
        pool = LocalPool(("fit", "fit"))
        yield pool
        pool.close()
        return
    with Redis() as redis, pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLUSTERDECK_REDIS_URL", redis.url)
        with (
            Worker(CLUSTERDECK_TIME_LIMIT="15", CLUSTERDECK_MEMORY_GB="1"),
            Worker(CLUSTERDECK_TIME_LIMIT="15", CLUSTERDECK_MEMORY_GB="1"),
        ):
            pool = open_pool()
            until(lambda: sum(staff(pool)) == 2)
            yield pool


def staff(pool):
    with pool.state() as state:
        return state.staff("fit")


def wait(pool, call):
    ticket = secrets.token_hex()
    pool.submit(call, "someone")
    pool.watch(ticket, [call.key])
    return ticket


def ending(pool, ticket):
    return next(iter(until(lambda: pool.poll(ticket).ended).values()))


def runs(folder):
    return [psutil.Process(int(mark.name.split("-")[1])) for mark in folder.glob("started-*")]


def test_identical_requests_run_once_and_one_cancel_stops_nobody_else(pool, tmp_path):
    call = gate.call(str(tmp_path))
    leaver, *stayers = [wait(pool, call) for _ in range(150)]
    until(lambda: pool.poll(leaver).fraction == 0.5)
    assert pool.poll(leaver).stage == "Waiting at the gate"
    pool.release(leaver)
    until(lambda: pool.poll(stayers[0]).seconds > 3.5)  # past the grace of an abandoned job
    (tmp_path / "open").touch()
    assert [ending(pool, ticket) for ticket in stayers] == [None] * 149
    with steps.quick(0):
        assert (call.get(), len(runs(tmp_path))) == ("through", 1)


def test_the_last_cancel_stops_the_job(pool, tmp_path):
    ticket = wait(pool, gate.call(str(tmp_path)))
    (process,) = until(lambda: runs(tmp_path))
    pool.release(ticket)
    until(lambda: not process.is_running())


def test_a_lost_worker_ends_in_a_message_and_a_retry_works(pool, tmp_path):
    call = gate.call(str(tmp_path))
    ticket = wait(pool, call)
    until(lambda: runs(tmp_path))[0].kill()
    assert "worker stopped" in str(ending(pool, ticket))
    (tmp_path / "open").touch()
    assert ending(pool, wait(pool, call)) is None


def test_a_job_is_stopped_at_the_time_limit(pool, tmp_path, monkeypatch):
    monkeypatch.setenv("CLUSTERDECK_TIME_LIMIT", "1")
    assert "time limit" in str(ending(pool, wait(pool, gate.call(str(tmp_path)))))


def test_failures_are_results_and_leak_nothing(pool, tmp_path):
    assert ending(pool, wait(pool, failing.call(str(tmp_path), True))).setting == "seed"
    message = str(ending(pool, wait(pool, failing.call(str(tmp_path), False))))
    assert "failed unexpectedly" in message and "secret" not in message


def test_an_unknown_ticket_or_job_has_ended(pool):
    pool.watch("ticket", ["no such job"])
    assert pool.poll("ticket").ended and pool.poll("no such ticket").ended


def test_a_job_is_stopped_at_the_memory_limit(pool, tmp_path, monkeypatch):
    monkeypatch.setenv("CLUSTERDECK_MEMORY_GB", "1")
    assert "memory limit" in str(ending(pool, wait(pool, greedy.call(str(tmp_path)))))


@pytest.mark.parametrize("pool", ["local"], indirect=True)
def test_sleep_counts_against_no_lease_and_no_limit(pool, tmp_path, monkeypatch):
    ticket = wait(pool, gate.call(str(tmp_path)))
    until(lambda: pool.poll(ticket).fraction)
    awake = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: awake() + 8 * 3600)  # as Windows reports a night's sleep
    woken = pool.poll(ticket).seconds
    status = until(lambda: (now := pool.poll(ticket)) and (now.ended or now.seconds > woken + 1) and now)
    assert not status.ended and status.seconds < 3600
    (tmp_path / "open").touch()
    assert ending(pool, ticket) is None


@pytest.mark.parametrize("pool", ["celery"], indirect=True)
def test_the_parts_of_a_job_spread_over_workers(pool, tmp_path):
    until(lambda: sum(staff(pool)) == 2)
    ticket = wait(pool, gates.call(str(tmp_path)))
    until(lambda: len({process.pid for process in runs(tmp_path)}) == 2)
    (tmp_path / "open").touch()
    assert ending(pool, ticket) is None


def test_among_strangers_the_queue_is_bounded_and_fair(monkeypatch):
    among_strangers(monkeypatch)
    state = queue.JobQueue()
    for name in "ab":
        state.present(name, "fit", True)
    keys = [f"greedy {i}" for i in range(queue.MOST_FOR_ONE)]
    for key in keys:
        state.submit(key, "fit", "greedy")
    state.watch("all", keys)
    with pytest.raises(Problem, match="already have"):
        state.submit("one more", "fit", "greedy")
    assert (state.take("fit"), state.take("fit")) == ("greedy 0", None)
    state.submit("modest", "fit", "student")
    state.watch("ticket", ["modest"])
    assert "number 1 in the queue" in state.poll("ticket").stage and state.take("fit") == "modest"
    with pytest.raises(Problem, match="queue is full"):
        for i in range(queue.MOST_QUEUED):
            state.submit(f"job {i}", "fit", f"student {i}")
    assert len(state.jobs) == queue.MOST_QUEUED


def test_a_silent_worker_or_none_at_all_ends_in_a_message():
    state = queue.JobQueue()
    for key in ("running", "queued"):
        state.submit(key, "fit", key)
    state.watch("ticket", ["running", "queued"])
    state.take("fit")
    state.advance(2 * queue.SILENCE + 1)
    ended = state.poll("ticket").ended
    assert "worker stopped" in str(ended["running"]) and "No worker" in str(ended["queued"])
