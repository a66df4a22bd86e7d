"""The pool across machines. The board is in Redis, and Celery calls workers to it.

A task only says "there is work in your lane". So a task that is lost with a worker or with Redis loses no job,
and order, sharing and cancelling are the same as on one machine.
"""

import multiprocessing
import pickle
import random
import secrets
import threading
import time
from contextlib import AbstractContextManager, suppress

from celery import Celery

from compute import home, lending, remote, uploads, worker
from compute.board import Board, Status
from compute.pool import Pool
from compute.problem import Problem
from compute.runner import Runner
from compute.steps import Call, step

TASK = "clusterdeck.drain"
WORTH_HELP = 2  # seconds


@step("Helping", lambda *_: 0)
def assist(call: Call, order: str) -> None:
    """Compute a job's parts in a random order; the job itself then finds most of them done."""
    parts = list(call.step.parts(*call.args)) if call.step.parts else []
    for part in random.Random(order).sample(parts, len(parts)):
        part.get()


class CeleryPool(Pool):
    def __init__(self) -> None:
        self.celery = Celery("clusterdeck", broker=home.redis_url())
        self.celery.conf.update(
            task_ignore_result=True,
            task_publish_retry=False,
            broker_connection_max_retries=None,
            broker_transport_options={"socket_connect_timeout": 1},
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
        )

    def board(self) -> AbstractContextManager[Board]:
        return remote.board()

    def submit(self, call: Call, visitor: str) -> None:
        lane, upload = call.step.lane, getattr(call.root, "file", None)
        with call.root.guarded(), remote.connected():
            if isinstance(upload, uploads.Upload):
                lending.lend(upload)
            seconds = call.step.cost(*call.args)
            spread = call.step.parts and seconds > WORTH_HELP
            self._keep(call)
            with self.board() as board:
                if not board.submit(call.key, lane, visitor, seconds):
                    return
                helpers = [assist.call(call, secrets.token_hex(4)) for _ in board.staff(lane)[1:] if spread]
                for helper in helpers:
                    self._keep(helper)
                    board.submit(helper.key, lane, visitor, seconds, helps=call.key)
            for _ in range(1 + len(helpers)):
                self._send(lane)

    def _keep(self, call: Call) -> None:
        remote.client().set(f"call:{call.key}", pickle.dumps(call), ex=remote.KEEP)

    def _send(self, lane: str) -> None:
        self.celery.send_task(TASK, queue=f"clusterdeck.{lane}", expires=60)

    def _call(self, key: str) -> Call | None:
        with remote.connected() as redis:
            saved = redis.get(f"call:{key}")
        return pickle.loads(saved) if saved else None

    def poll(self, ticket: str) -> Status:
        with suppress(Problem), remote.connected() as redis:
            if redis.set("board:reminded", 1, nx=True, ex=3):  # in case a task was lost
                with self.board() as board:
                    lanes = {job.lane for job in board.jobs.values() if not job.stage}
                for lane in lanes:
                    self._send(lane)
        return super().poll(ticket)

    def wait_until_warm(self) -> None:
        pass


def work(lane: str, *others: str) -> None:
    """Serve one lane here, and each of the others in a process of its own."""
    worker.end_with_parent()
    children = [multiprocessing.get_context("spawn").Process(target=work, args=(other,)) for other in others]
    for child in children:
        child.start()
    pool, runner = CeleryPool(), Runner(lane)
    pool.announce(runner, threading.Event())

    @pool.celery.task(name=TASK)
    def drain() -> None:
        with suppress(Problem):  # Redis went away; whoever waits will ask again
            while runner.start() and pool.run_next(runner):
                pass

    try:
        while not runner.start():
            time.sleep(1)
        name, queue = f"{lane}-{secrets.token_hex(4)}", f"clusterdeck.{lane}"
        quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=warning"]
        pool.celery.worker_main(
            ["--quiet", "worker", "--pool=solo", "--queues", queue, "--hostname", name, *quiet]
        )
    finally:
        for child in children:
            child.kill()
