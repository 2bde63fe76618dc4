"""Export files of tools and personas: a preview of what they need, then the import."""

from flask import Blueprint, render_template, request

from toolhost.admin import imports
from toolhost.errors import InvalidError
from toolhost.tools.import_export.files import parse_export
from toolhost.web.current import current_caller, current_host

blueprint = Blueprint("imports", __name__, url_prefix="/tools/import")


@blueprint.get("")
def index() -> str:
    return render_template("tools/import.html")


@blueprint.post("")
def run() -> str:
    uploads = request.files.getlist("files")
    files = [parse_export(upload.read(), upload.filename) for upload in uploads if upload.filename]
    if not files:
        raise InvalidError("Choose an export file.")
    preview = "confirmed" not in request.form
    force = request.form.get("confirmed") == "replace"
    grants = request.form.getlist("grants")
    report = imports.import_exports(
        current_host(), current_caller(), files, force=force, grants=grants, preview=preview
    )
    return render_template("tools/import_report.html", report=report)
