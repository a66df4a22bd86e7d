"""What applies to every request: who may ask, who is asking, and how answers are sent."""

import gzip
import hashlib
import ipaddress
import secrets
import socket
from urllib.parse import urlsplit

import psutil
from dash import Dash
from flask import Response, current_app, g, request

from compute.uploads import Upload

COOKIE = "clusterdeck"
STATIC = ("/_dash-component-suites/", "/assets/")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def network_address() -> str | None:
    """An address of this machine that others may be able to reach."""
    up = [name for name, state in psutil.net_if_stats().items() if state.isup]
    found = (
        one.address
        for name in up
        for one in psutil.net_if_addrs().get(name, ())
        if one.family == socket.AF_INET
    )
    return next(
        (address for address in found if not is_loopback(address) and not address.startswith("169.254.")),
        None,
    )


def local_only() -> bool:
    """Whether only this machine can reach the server."""
    return current_app.config["LOCAL_ONLY"]


def visitor() -> str:
    """Stands for this browser. It is a hash, so nothing stored on the server can be replayed as a cookie."""
    if "token" not in g:
        g.token = request.cookies.get(COOKIE) or secrets.token_urlsafe(24)
    return hashlib.sha256(g.token.encode()).hexdigest()


def may_delete(upload: Upload) -> bool:
    return upload.uploader == visitor() or (local_only() and not upload.uploader)


def configure(app: Dash, host: str) -> None:
    server = app.server
    server.config["LOCAL_ONLY"] = is_loopback(host)
    server.secret_key = secrets.token_hex(32)  # signs job tickets, which end with this process
    policy = (
        f"default-src 'self'; script-src 'self' {' '.join(app.csp_hashes())}; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data: blob:; font-src 'self' data:; object-src 'none'; base-uri 'none'; frame-ancestors 'self'"
    )
    packed: dict[str, bytes] = {}

    @server.before_request
    def refuse_other_sites() -> tuple[str, int] | None:
        # A foreign name that resolves to this machine would let any web page read the uploads.
        if local_only() and not is_loopback(urlsplit(f"//{request.host}").hostname):
            return "Clusterdeck answers only to localhost. Start it with --host to let others in.", 403
        if request.method not in ("GET", "HEAD"):
            site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
            if site != "same-origin" if site else origin and urlsplit(origin).netloc != request.host:
                return "Requests from other sites are refused.", 403
        return None

    @server.after_request
    def finish(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"  # a link gives access to its rows
        if "token" in g and COOKIE not in request.cookies:
            response.set_cookie(
                COOKIE, g.token, 400 * 86400, httponly=True, samesite="Lax", secure=request.is_secure
            )
        if (
            request.path.startswith("/assets/") and "m" in request.args
        ):  # Dash stamps these with their file's time
            response.headers["Cache-Control"] = "max-age=31536000"
        if response.status_code != 200 or local_only() or "gzip" not in request.accept_encodings:
            return response
        if request.path.startswith(STATIC):
            response.direct_passthrough = False
            data = response.get_data()
            name = hashlib.sha1(data).hexdigest()
            if name not in packed:  # once, not once for each visitor
                packed[name] = gzip.compress(data, 6)
            response.set_data(packed[name])
        elif response.is_json and len(response.get_data()) > 2000:
            response.set_data(gzip.compress(response.get_data(), 1))
        else:
            return response
        response.headers["Content-Encoding"] = "gzip"
        response.vary.add("Accept-Encoding")
        return response
