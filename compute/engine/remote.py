"""Redis, where workers on other machines find results and files. Everything in it is disposable."""

import functools
import io
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from clusterdeck.compute.engine import config
from clusterdeck.compute.problem import Problem

KEEP = 86_400  # seconds since it was last read
PIECE = 16_000_000  # Redis holds at most 512 MB in one string


def client() -> Any:
    return _client(config.current().redis_url)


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
        raise _full() from error
    except (redis.RedisError, OperationalError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            what = "The certificate of the job server (Redis) is not trusted."
            raise Problem(what, "The host can name its authority with ssl_ca_certs.") from error
        raise Problem(
            "The job server (Redis) is not answering.", "Nothing is lost. Retry in a moment."
        ) from error


def _full() -> Problem:
    return Problem("The job server (Redis) is out of memory.", "Use a sample, or tell the host.")


def read(name: str) -> Iterator[bytes]:
    """A value's pieces, or none. Raises a Problem if the value is evicted or replaced on the way."""
    with connected() as redis:
        count, mark, _ = redis.pipeline().llen(name).lindex(name, 0).expire(name, KEEP).execute()
        for i in range(1, count):
            still, piece = redis.pipeline().lindex(name, 0).lindex(name, i).execute()
            if still != mark:
                raise _full()
            yield piece


def write(name: str, file: io.RawIOBase | IO[bytes]) -> None:
    """Store a value whole, or raise a Problem. It is one list: a mark of this writing, then the pieces."""
    mark = secrets.token_hex(8)
    draft = f"draft:{mark}:{name}"
    with connected() as redis:
        try:
            count, _ = redis.pipeline().rpush(draft, mark).expire(draft, 600).execute()
            wanted = 1
            while count == wanted and (piece := file.read(PIECE)):
                # Unlike RPUSH, this does not start a new list if the draft has been evicted.
                count, _ = redis.pipeline().rpushx(draft, piece).expire(draft, 600).execute()
                wanted += 1
            if count != wanted:
                raise _full()
            renamed, _ = redis.pipeline().rename(draft, name).expire(name, KEEP).execute(raise_on_error=False)
            if renamed is not True:
                raise _full()
        except Exception:
            with suppress(Exception):  # the first error is the one to tell
                redis.delete(draft)
            raise


def forget(tag: str) -> None:
    """Delete every key that holds `tag`. No list of them is kept, since Redis could evict it."""
    with connected() as redis:
        redis.delete(f"lent:{tag}")  # first, so that a worker takes back any write that the scan misses
        for name in redis.scan_iter(f"*{tag}*", count=1000):
            redis.delete(name)
