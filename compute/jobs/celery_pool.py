"""The pool across machines. The queue is in Redis, and Celery calls workers to it.

A task only says "there is work in your queue". So a task that is lost with a worker or with Redis loses no job,
and order, sharing and cancelling are the same as on one machine.
"""

import multiprocessing
import pickle
import random
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from celery import Celery

from clusterdeck.compute.data import lending, pairs
from clusterdeck.compute.engine import config, remote
from clusterdeck.compute.engine.steps import Call, step
from clusterdeck.compute.jobs import worker
from clusterdeck.compute.jobs.pool import Pool
from clusterdeck.compute.jobs.queue import JobQueue, Status
from clusterdeck.compute.jobs.runner import Runner
from clusterdeck.compute.problem import Problem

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
        super().__init__()
        self.celery = Celery("clusterdeck", broker=config.current().redis_url)
        self.celery.conf.update(
            task_ignore_result=True,
            task_publish_retry=False,
            broker_connection_max_retries=None,
            broker_transport_options={"socket_connect_timeout": 1},
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
        )

    @contextmanager
    def state(self) -> Iterator[JobQueue]:
        with (
            remote.connected() as redis,
            redis.lock("queue:lock", timeout=5, sleep=0.002, blocking_timeout=8),
        ):
            saved, (seconds, micro) = redis.pipeline().get("queue").time().execute()
            state = pickle.loads(saved) if saved else JobQueue()
            state.advance(seconds + micro / 1e6)  # one clock for all machines
            yield state
            redis.set("queue", pickle.dumps(state))

    def submit(self, call: Call, visitor: str) -> None:
        queue = call.step.queue
        with call.root.guarded(), remote.connected():
            for upload in pairs.uploads_of(call.root):
                lending.lend(upload)
            seconds = call.step.cost(*call.args)
            spread = call.step.parts and seconds > WORTH_HELP
            self._keep(call)
            with self.state() as state:
                if not state.submit(call.key, queue, visitor, seconds):
                    return
                helpers = [assist.call(call, secrets.token_hex(4)) for _ in state.staff(queue)[1:] if spread]
                for helper in helpers:
                    self._keep(helper)
                    state.submit(helper.key, queue, visitor, seconds, helps=call.key)
            for _ in range(1 + len(helpers)):
                self._send(queue)

    def _keep(self, call: Call) -> None:
        remote.client().set(f"call:{call.key}", pickle.dumps(call), ex=remote.KEEP)

    def _send(self, queue: str) -> None:
        self.celery.send_task(TASK, queue=f"clusterdeck.{queue}", expires=60)

    def _call(self, key: str) -> Call | None:
        with remote.connected() as redis:
            saved = redis.get(f"call:{key}")
        return pickle.loads(saved) if saved else None

    def poll(self, ticket: str) -> Status:
        with suppress(Problem), remote.connected() as redis:
            if redis.set("queue:reminded", 1, nx=True, ex=3):  # in case a task was lost
                with self.state() as state:
                    queues = {job.queue for job in state.jobs.values() if not job.stage}
                for queue in queues:
                    self._send(queue)
        return super().poll(ticket)

    def wait_until_warm(self) -> None:
        pass


def work(chosen: config.Config, queue: str, *others: str) -> None:
    """Serve one queue here, and each of the others in a process of its own."""
    config.use(chosen)
    worker.end_with_parent()
    children = [
        multiprocessing.get_context("spawn").Process(target=work, args=(chosen, other)) for other in others
    ]
    for child in children:
        child.start()
    pool, runner = CeleryPool(), Runner(queue)
    pool.announce(runner, threading.Event())

    @pool.celery.task(name=TASK)
    def drain() -> None:
        with suppress(Problem):  # Redis went away; whoever waits will ask again
            while runner.start() and pool.run_next(runner):
                pass

    try:
        while not runner.start():
            time.sleep(1)
        name, source = f"{queue}-{secrets.token_hex(4)}", f"clusterdeck.{queue}"
        quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=warning"]
        pool.celery.worker_main(
            ["--quiet", "worker", "--pool=solo", "--queues", source, "--hostname", name, *quiet]
        )
    finally:
        for child in children:
            child.kill()
