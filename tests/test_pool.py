"""What a pool of workers promises."""

import secrets

import psutil
import pytest
from helpers import until
from slow_steps import failing, gate

from compute import steps
from compute.pool import Pool


@pytest.fixture(scope="module")
def pool():
    pool = Pool(("fit", "fit"))
    yield pool
    pool.close()


def wait(pool, call):
    ticket = secrets.token_hex()
    pool.submit(call)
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
    until(lambda: pool.poll(stayers[0]).seconds > 4)  # past the grace of an abandoned job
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
