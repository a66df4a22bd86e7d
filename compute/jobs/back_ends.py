"""Choosing where jobs run."""

from clusterdeck.compute.engine import config
from clusterdeck.compute.jobs.local_pool import LocalPool
from clusterdeck.compute.jobs.pool import Pool


def open_pool() -> Pool:
    if not config.current().redis_url:
        return LocalPool()
    from clusterdeck.compute.jobs.celery_pool import CeleryPool

    return CeleryPool()
