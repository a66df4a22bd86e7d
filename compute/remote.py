"""Redis, where workers on other machines find results and files. Everything in it is disposable."""

import functools
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from compute import home
from compute.problem import Problem

KEEP = 86_400  # seconds since it was last read
PIECE = 16_000_000  # Redis holds at most 512 MB in one string


def client() -> Any:
    return _client(home.redis_url())


@functools.cache
def _client(url: str) -> Any:
    try:
        import redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry

        # One retry replaces a connection that a restart has broken; more would only hold up a page.
        return redis.Redis.from_url(
            url, socket_connect_timeout=1, socket_timeout=10, retry=Retry(NoBackoff(), 1)
        )
    except ImportError:
        raise Problem(
            "CLUSTERDECK_REDIS_URL needs the celery extra.", 'Run: pip install ".[celery]"'
        ) from None
    except ValueError as error:
        raise Problem(f"CLUSTERDECK_REDIS_URL is not valid: {error}") from None


@contextmanager
def connected() -> Iterator[Any]:
    import redis
    from kombu.exceptions import OperationalError

    try:
        yield client()
    except redis.OutOfMemoryError as error:
        raise Problem(
            "The job server (Redis) is out of memory.", "Use a sample, or tell the host."
        ) from error
    except (redis.RedisError, OperationalError) as error:
        raise Problem(
            "The job server (Redis) is not answering.", "Nothing is lost. Retry in a moment."
        ) from error


def read(name: str) -> Iterator[bytes]:
    """A value's pieces, or none. They are one list, so Redis evicts them together."""
    with connected() as redis:
        count, _ = redis.pipeline().llen(name).expire(name, KEEP).execute()
        for i in range(count):
            yield redis.lindex(name, i) or b""


def write(name: str, file: IO[bytes], owner: str) -> None:
    draft = f"draft:{secrets.token_hex(8)}"
    with connected() as redis:
        while piece := file.read(PIECE):
            redis.pipeline().rpush(draft, piece).expire(draft, 600).execute()
        # The list of an owner's values outlasts them, so that deleting an upload finds them all.
        owned = f"owned:{owner}"
        redis.pipeline().rename(draft, name).expire(name, KEEP).sadd(owned, name).expire(
            owned, 400 * KEEP
        ).execute()


def forget(owner: str) -> None:
    with connected() as redis:
        redis.delete(f"owned:{owner}", *redis.smembers(f"owned:{owner}"))
