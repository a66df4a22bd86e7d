"""Letting a refused request finish arriving.

A connection that is closed while its body still comes is reset, and the answer is lost with it: a proxy reports
502, and a browser a broken upload. So the rest is read and thrown away first.
"""

import threading
import time
from contextlib import suppress

from flask import Response, request

from clusterdeck.compute.data.table import MAX_BYTES

MOST_BYTES, MOST_SECONDS = 2 * MAX_BYTES, 30
# A read cannot be timed out, so a sender that stalls holds a thread of the server. Only so many may.
MOST_AT_ONCE = 3

_readers = threading.BoundedSemaphore(MOST_AT_ONCE)


def hear_out(response: Response) -> Response:
    """Returns the response as it is: if it is a refusal, after discarding what is left of the request's body."""
    size = MOST_BYTES if "Transfer-Encoding" in request.headers else request.content_length or 0
    if response.status_code >= 400 and 0 < size <= MOST_BYTES and _readers.acquire(timeout=2):
        # Flask's own stream refuses a body that is over its limit.
        body, deadline = request.environ["wsgi.input"], time.monotonic() + MOST_SECONDS
        with suppress(Exception):  # however the sender went away, there is no more to read
            while size > 0 and time.monotonic() < deadline and (piece := body.read(min(size, 1 << 18))):
                size -= len(piece)
        _readers.release()
    return response
