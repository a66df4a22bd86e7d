"""Requests that are no Dash callbacks: health, uploads and the hovered row."""

import io
from typing import Any

from flask import Blueprint, Response, abort, request, send_file

from components import exports, rows, web
from compute import steps, uploads
from compute.analysis import Analysis
from compute.problem import Problem
from compute.query import Query

api = Blueprint("api", __name__)


def asked() -> Analysis:
    return Analysis(Query.parse(request.query_string.decode(errors="replace")))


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
    name = request.args.get("name", "table.csv")
    return {"id": uploads.save(request.stream, name, web.visitor(), request.content_length or 0).id}


@api.delete("/api/uploads/<id>")
def delete(id: str) -> dict[str, str]:
    found = uploads.find(id) or abort(404)
    if not web.may_delete(found):
        raise Problem("Only the browser that uploaded a file can delete it.")
    uploads.delete(found)
    return {}


@api.get("/api/rows/<int:row>")
def hovered(row: int) -> dict[str, Any]:
    with steps.quick(0):
        return rows.card(asked(), row) or abort(404)


@api.get("/api/export/<extension>")
def export(extension: str) -> Response:
    with steps.quick(0):
        name, contents = exports.download(asked(), f".{extension}")
    return send_file(io.BytesIO(contents), "application/octet-stream", as_attachment=True, download_name=name)
