"""Export files of tools and personas: a preview of what they need, then the import."""

from flask import Blueprint, render_template, request

from toolhost.errors import InvalidError
from toolhost.tools.import_export.files import parse_export
from toolhost.tools.import_export.importer import ImportOptions
from toolhost.web.current import current_host
from toolhost.web.panel.access import audit, current_admin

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
    options = ImportOptions(current_admin().username, force, request.form.getlist("grants"), preview)
    report = current_host().personas.import_export.import_files(files, options)
    for item in report.items:
        if not preview and item.outcome != "unchanged":
            audit(f"{item.kind}.import", item.name)
    return render_template("tools/import_report.html", report=report)
