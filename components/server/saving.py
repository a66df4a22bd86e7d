"""Requests about a visitor's saved work. They are apart from drawings, which all visitors share."""

from typing import Any

from flask import Blueprint, request
from pydantic import ValidationError

from clusterdeck.components import web
from clusterdeck.components.server.routes import explain
from clusterdeck.compute.data import uploads
from clusterdeck.compute.engine import steps
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.saved import autosave, resuming

api = Blueprint("saving", __name__, url_prefix="/api/work")
api.register_error_handler(Problem, explain)


@api.post("/follow")
def follow() -> dict[str, Any]:
    try:
        visit = autosave.Visit.model_validate_json(request.get_data())
    except ValidationError:
        raise Problem("This address is too long or malformed to be saved.") from None
    with steps.quick(0):
        return autosave.follow(owner, visit) if (owner := web.owner()) else {}


@api.post("/recent")
def recent() -> dict[str, Any]:
    # Other accounts can reach this machine's loopback, so a browser is shown only work on files that it has.
    held = web.own_uploads() if web.local_only() else None
    return {"work": resuming.recent(owner, held) if (owner := web.owner()) else []}


@api.post("/latest/<id>")
def latest(id: str) -> dict[str, Any]:
    owner, upload = web.owner(), uploads.find(id)
    return {"work": resuming.latest(owner, upload) if owner and upload else None}


@api.post("/discard/<id>/<line>")
def discard(id: str, line: str) -> dict[str, Any]:
    if (owner := web.owner()) and (upload := uploads.find(id)):
        autosave.discard(owner, upload, line)
    return {}
