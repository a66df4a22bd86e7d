"""Dash's background callbacks, on the warm pool. Dash's own manager forks a cold process for each job."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dash.background_callback.managers import BaseBackgroundCallbackManager

from clusterdeck.compute.jobs.pool import Pool
from clusterdeck.compute.problem import Problem


class PoolManager(BaseBackgroundCallbackManager):
    """The callback names the jobs to wait for. Its result, when any of them ends, holds those that failed."""

    def __init__(self, pool: Pool):
        self.pool = pool
        super().__init__(cache_by=None)  # so each request gets a random key, which serves as its ticket

    def make_job_fn(self, fn: Callable, progress: bool, key: str | None = None) -> Callable:
        return fn

    def call_job_fn(self, key: str, job_fn: Callable, args: list, context: Any) -> str:
        with suppress(Problem):  # Dash would ask again for ever; an unknown ticket ends at its first poll
            self.pool.watch(key, job_fn(*args))
        return key

    def get_progress(self, key: str) -> list:
        status = self.pool.poll(key)
        return [{"stage": status.stage, "fraction": status.fraction, "seconds": status.seconds}]

    def get_result(self, key: str, job: str) -> Any:
        ended = self.pool.poll(key).ended
        if not ended:
            return self.UNDEFINED
        return {
            "ticket": key[:8],
            "failed": {name: problem.args for name, problem in ended.items() if problem},
        }

    def job_running(self, job: str) -> bool:
        return True  # a ticket always ends in a result, after which Dash terminates it

    def terminate_job(self, job: str) -> None:
        with suppress(Problem):
            self.pool.release(job)

    def get_updated_props(self, key: str) -> dict:
        return {}
