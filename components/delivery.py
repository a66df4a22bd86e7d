"""How answers travel: under a prefix, compressed, and kept by browsers."""

import gzip
from typing import Any

from dash.fingerprint import check_fingerprint
from flask import Flask, Response, request

from components import web

BUNDLES = "/_dash-component-suites/"
YEAR = "max-age=31536000"


def configure(server: Flask) -> None:
    packed: dict[tuple[str, bool], tuple[bytes, str | None]] = {}  # compressed once, not for each visitor

    def compressing() -> bool:
        return not web.local_only() and "gzip" in request.accept_encodings

    def zipped(response: Response, data: bytes) -> Response:
        response.set_data(data)
        response.headers["Content-Encoding"] = "gzip"
        response.vary.add("Accept-Encoding")
        return response

    @server.before_request
    def bundle() -> Response | None:
        if (
            request.path.startswith(BUNDLES)
            and compressing()
            and (found := packed.get(check_fingerprint(request.path)))
        ):
            return zipped(Response(mimetype=found[1]), found[0])
        return None

    @server.after_request
    def compress(response: Response) -> Response:
        if response.status_code != 200:
            return response
        if request.path.startswith(BUNDLES):  # they change only with an upgrade; Dash stamps most of them
            response.headers["Cache-Control"] = YEAR if check_fingerprint(request.path)[1] else "max-age=3600"
        elif request.path.startswith("/assets/") and "m" in request.args:
            response.headers["Cache-Control"] = YEAR
        if not compressing() or response.content_encoding or response.direct_passthrough:
            return response
        if request.path.startswith(BUNDLES):
            data = gzip.compress(response.get_data(), 6)
            packed[check_fingerprint(request.path)] = data, response.mimetype
            return zipped(response, data)
        return (
            zipped(response, gzip.compress(response.get_data(), 1))
            if len(response.get_data()) > 2000
            else response
        )

    inner, prefix = server.wsgi_app, web.prefix()

    def unprefixed(environ: dict[str, Any], start: Any) -> Any:
        """Some proxies pass the prefix on and some strip it; both work."""
        if (path := environ["PATH_INFO"]) == prefix or path.startswith(f"{prefix}/"):
            environ["PATH_INFO"] = path.removeprefix(prefix) or "/"
        return inner(environ, start)

    server.wsgi_app = unprefixed  # type: ignore[method-assign, assignment]
