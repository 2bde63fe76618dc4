"""Tools and personas from export files or the connected site: a preview, then the import."""

from typing import Any

from flask import Blueprint, render_template, request

from toolhost.admin import forum_import, imports
from toolhost.errors import InvalidError
from toolhost.tools.import_export.files import parse_export
from toolhost.web.current import current_caller, current_host

blueprint = Blueprint("imports", __name__, url_prefix="/tools/import")


@blueprint.get("")
def index() -> str:
    return render_template("tools/import.html", live_forum=current_host().services.site.get().live_forum)


@blueprint.post("")
def run() -> str:
    uploads = request.files.getlist("files")
    files = [parse_export(upload.read(), upload.filename) for upload in uploads if upload.filename]
    if not files:
        raise InvalidError("Choose an export file.")
    report = imports.import_exports(current_host(), current_caller(), files, **_choices())
    return render_template("tools/import_report.html", report=report)


@blueprint.get("/forum")
def forum() -> str:
    return render_template(
        "tools/import_forum.html", live_forum=current_host().services.site.get().live_forum
    )


@blueprint.post("/forum")
def from_forum() -> str:
    skip = [line.strip() for line in request.form.get("skip", "").splitlines() if line.strip()]
    report = forum_import.import_from_forum(current_host(), current_caller(), skip=skip, **_choices())
    return render_template("tools/import_report.html", report=report)


def _choices() -> dict[str, Any]:
    return {
        "preview": "confirmed" not in request.form,
        "force": request.form.get("confirmed") == "replace",
        "allow_failures": "allow_failures" in request.form,
        "grants": request.form.getlist("grants"),
    }
