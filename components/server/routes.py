"""Requests that are no Dash callbacks: health, uploads, the hovered row, a large map's lasso and thumbnails."""

from contextlib import suppress
from typing import IO, Any
from urllib.parse import quote, urlsplit

import segno
from flask import Blueprint, Response, abort, current_app, request
from pydantic import ValidationError

from clusterdeck.components import web
from clusterdeck.components.export import exports
from clusterdeck.components.server import lassoing, reach
from clusterdeck.components.widgets import pictures, rows
from clusterdeck.compute.analysis import subsets
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.data import uploads
from clusterdeck.compute.data.table import MAX_BYTES
from clusterdeck.compute.engine import config, steps
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.saved import deck, reopening
from clusterdeck.compute.settings.query import Query

api = Blueprint("api", __name__)
MOST_THUMBNAILS = 300


def asked() -> Analysis:
    """The settings are the request's body, since they can be too long for an address."""
    return Analysis(Settings.of(request.get_data(as_text=True)))


@api.errorhandler(Problem)
def explain(problem: Problem) -> tuple[dict[str, str], int]:
    return {"message": str(problem)}, 400


@api.errorhandler(steps.Pending)
def not_yet(pending: steps.Pending) -> tuple[dict[str, str], int]:
    return {"message": "This result is still being computed."}, 202


@api.get("/healthz")
def health() -> str:
    return "ok"


@api.put("/api/uploads")
def upload() -> dict[str, str]:
    """The upload's id and, for a .deck, the settings of its analysis."""
    if not config.current().takes_uploads:
        raise Problem("Uploads are switched off on this server.")
    request.max_content_length = 2 * MAX_BYTES  # uploads have a limit of their own
    name = request.args.get("name", "table.csv")
    uploads.check_size(size := request.content_length or 0)

    def save(data: IO[bytes], title: str, size: int) -> uploads.Upload:
        return web.once(uploads.save(data, title, web.visitor(), size))

    if not deck.is_deck(name):
        return {"id": save(request.stream, name, size).id}
    with uploads.received(request.stream, web.visitor(), size) as file:
        query = reopening.uploaded(file, name, save)
    return {"id": query.texts()["data"][0], "analysis": str(query)}


@api.delete("/api/uploads/<id>")
def delete(id: str) -> dict[str, str]:
    found = uploads.find(id) or abort(404)
    if found not in web.own_uploads():
        raise Problem("Only the browser that uploaded a file can delete it.")
    uploads.delete(found)
    return {}


@api.post("/api/rows/<int:row>")
def hovered(row: int) -> dict[str, Any]:
    with steps.quick(0):
        return rows.card(asked(), row) or abort(404)


@api.post("/api/lasso")
def lasso() -> dict[str, str | None]:
    """The setting `select` for an outline on a thinned map; None if it holds no row."""
    try:
        drawn = lassoing.Lasso.model_validate_json(request.get_data())
    except ValidationError:
        raise Problem("This lasso is malformed.") from None
    page = current_app.config["PAGES"].get(drawn.path.rstrip("/") or "/") or abort(404)
    with steps.quick():
        inside = lassoing.lassoed(page, drawn)
    return {"select": subsets.pack(inside) if inside.size else None}


@api.post("/api/thumbnails")
def thumbnails() -> dict[str, str]:
    """By row, for those that the address names."""
    with steps.quick(0):
        return pictures.sources(asked(), request.args.getlist("row", int)[:MOST_THUMBNAILS])


@api.post("/api/export/<extension>")
def export(extension: str) -> Response:
    with steps.quick(0):
        file = exports.download(asked(), f".{extension}")
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name)}",
        "Content-Length": str(len(file.contents)),
    }
    # Passed through, or compressing would gather the pieces.
    return Response(file.pieces(), 200, headers, "application/octet-stream", direct_passthrough=True)


@api.post("/api/share")
def share() -> dict[str, Any]:
    """The link for others to open, its QR code, and what the sharer should know."""
    link, notes = reach.for_others(urlsplit(request.get_data(as_text=True)))
    query = Query.of_link(link.geturl()).changed({"present": None})  # phones need no projector mode
    if any(map(uploads.ID.fullmatch, (text for key, text in query.pairs if key in ("data", "new")))):
        notes.append("Anyone who has this link can see and download the rows.")
    page = link._replace(query="", fragment="").geturl()
    if not (code := _qr_code(query.at(page))):
        code = _qr_code(query.changed({"select": None}).at(page))
        notes.append(
            "The QR code has no room for the selection." if code else "The link is too long for a QR code."
        )
    return {"link": query.at(page), "code": code, "notes": notes}


def _qr_code(link: str) -> str | None:
    with suppress(segno.DataOverflowError):
        return segno.make(link, error="l", micro=False).svg_data_uri(light="white", omitsize=True)
    return None
