"""How this server is hosted, and who is asking."""

import hashlib
import ipaddress
import secrets

from flask import g, request

from clusterdeck.compute.data import copies, journal, uploads
from clusterdeck.compute.engine import config

COOKIE = "clusterdeck"


def local_only() -> bool:
    return not config.current().shared


def upload_terms() -> str:
    days = config.current().upload_days
    kept = f"deleted after {days:g} day{'s' * (days != 1)}" if days else "kept until you delete them"
    return f"Uploads are stored on this server and {kept}. Anyone with the link can see the rows."


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def origin(address: str, port: int) -> str:
    """An IP address and a port, as the start of a link."""
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"


def visitor() -> str:
    """Stands for this browser, since a whole class may share one address.

    It is a hash, so nothing stored on the server can be replayed as a cookie.
    """
    if config.current().embedded:  # one user, whose browser may keep no cookie for a frame
        return ""
    if "token" not in g:
        g.token = request.cookies.get(COOKIE) or secrets.token_urlsafe(24)
    return hashlib.sha256(g.token.encode()).hexdigest()


def owner() -> str | None:
    """Whose saved work this is. On one's own machine it follows the file to any browser; `show()` keeps none."""
    if config.current().embedded:
        return None
    return journal.LOCAL if local_only() else visitor() if COOKIE in request.cookies else None


def own_uploads() -> list[uploads.Upload]:
    """Those that this visitor may list and delete. On one's own machine that includes files from the command."""
    owners = dict.fromkeys([visitor(), *[""] * local_only()])
    return [upload for owner in owners for upload in uploads.owned_by(owner)]


def once(upload: uploads.Upload) -> uploads.Upload:
    """A new upload, or in its place this visitor's earlier one of the same file."""
    return copies.merged(upload, own_uploads())
