"""How answers travel: under a prefix, compressed, and kept by browsers."""

import gzip
import mimetypes
import threading
from typing import Any

from cachetools import LRUCache
from dash.fingerprint import check_fingerprint
from flask import Flask, Response, request

from clusterdeck.components import web
from clusterdeck.compute.engine import config

# The same for every visitor, until the server is upgraded.
FIXED = ("/_dash-component-suites/", "/assets/", "/_dash-layout", "/_dash-dependencies")
TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def _zipped(response: Response, data: bytes) -> Response:
    response.set_data(data)
    response.headers["Content-Encoding"] = "gzip"
    response.vary.add("Accept-Encoding")
    return response


def _compressing() -> bool:
    return not web.local_only() and "gzip" in request.accept_encodings


def configure(server: Flask) -> None:
    # Windows takes these from its registry, which may say text/plain; browsers then refuse the file.
    for extension, kind in TYPES.items():
        mimetypes.add_type(kind, extension)
    packed: LRUCache = LRUCache(200)  # compressed once, not for each visitor
    packing = threading.Lock()

    @server.before_request
    def from_memory() -> Response | None:
        if request.path.startswith(FIXED) and _compressing():
            with packing:
                found = packed.get(check_fingerprint(request.path)[0])
            return found and _zipped(Response(content_type=found[1]), found[0])
        return None

    @server.after_request
    def compress(response: Response) -> Response:
        if response.status_code != 200:
            return response
        fixed, (name, stamped) = request.path.startswith(FIXED), check_fingerprint(request.path)
        if fixed and (stamped or "m" in request.args):  # Dash changes these addresses with their content
            response.headers["Cache-Control"] = "max-age=31536000"
        elif request.path.startswith(FIXED[0]):
            response.headers["Cache-Control"] = "max-age=3600"
        if not _compressing() or response.content_encoding:
            return response
        if fixed:
            response.direct_passthrough = False
            with packing:
                if name not in packed:
                    packed[name] = gzip.compress(response.get_data(), 6), response.content_type
                return _zipped(response, packed[name][0])
        small = response.direct_passthrough or len(response.get_data()) < 2000
        return response if small else _zipped(response, gzip.compress(response.get_data(), 1))

    inner, prefix = server.wsgi_app, config.current().prefix

    def unprefixed(environ: dict[str, Any], start: Any) -> Any:
        """Some proxies pass the prefix on and some strip it; both work."""
        if (path := environ["PATH_INFO"]) == prefix or path.startswith(f"{prefix}/"):
            environ["PATH_INFO"] = path.removeprefix(prefix) or "/"
        return inner(environ, start)

    server.wsgi_app = unprefixed  # type: ignore[method-assign, assignment]
