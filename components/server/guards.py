"""Who may ask, and what a page may load."""

import hmac
import secrets
from contextlib import suppress
from urllib.parse import urlsplit

from dash import Dash
from flask import Response, g, request

from clusterdeck.components import web
from clusterdeck.components.server import refusals
from clusterdeck.compute.engine import config


def _secret() -> str:
    """Signs job tickets. It is on disk so that several web processes, and a restarted one, agree."""
    path = config.folder("keys", durable=True) / "tickets"
    with suppress(FileExistsError), open(path, "x") as file:
        file.write(secrets.token_hex(32))
    return path.read_text() or secrets.token_hex(32)


def _refusal() -> Response | None:
    if web.local_only():
        # A foreign name that resolves to this machine would let any web page read the uploads.
        proxied = "X-Forwarded-For" in request.headers or "Forwarded" in request.headers
        if proxied or not web.is_loopback(urlsplit(f"//{request.host}").hostname):
            return Response(
                "Clusterdeck answers only to localhost. To let others in, start it with --public.", 403
            )
    if request.method not in ("GET", "HEAD"):
        # Browsers send the first only to https and localhost.
        site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
        hosts = request.host, request.headers.get("X-Forwarded-Host")
        if (site and site != "same-origin") or (not site and origin and urlsplit(origin).netloc not in hosts):
            return Response("Requests from other sites are refused.", 403)
    if (password := config.current().password) and request.path != "/healthz":
        given = request.authorization and request.authorization.get("password")
        if not hmac.compare_digest((given or "").encode(), password.encode()):
            ask = {"WWW-Authenticate": 'Basic realm="Clusterdeck", charset="UTF-8"'}
            return Response("Give the shared password, with any user name.", 401, ask)
    return None


def protect(app: Dash) -> None:
    server = app.server
    server.secret_key = _secret()
    server.config["MAX_CONTENT_LENGTH"] = 1_000_000
    server.before_request_funcs.setdefault(None, []).insert(0, _refusal)
    server.after_request(refusals.hear_out)
    # Plotly's WebGL scatter writes its drawing code at run time, hence unsafe-eval. Inline scripts stay barred.
    scripts = " ".join(["'self'", "'unsafe-eval'", *app.csp_hashes()])
    policy = (
        f"default-src 'self'; script-src {scripts}; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data: blob:; font-src 'self' data:; object-src 'none'; base-uri 'none'"
    )
    if not config.current().embedded:  # a notebook's page has another origin
        policy += "; frame-ancestors 'self'"

    @server.after_request
    def finish(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"  # a link gives access to its rows
        if "token" in g and web.COOKIE not in request.cookies:
            secure = request.is_secure or request.headers.get("X-Forwarded-Proto") == "https"
            response.set_cookie(
                web.COOKIE, g.token, 400 * 86400, httponly=True, samesite="Lax", secure=secure
            )
        return response
