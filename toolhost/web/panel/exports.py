"""The download of an export file."""

from io import BytesIO
from typing import Any

from flask import render_template, request, send_file
from flask.typing import ResponseReturnValue

from toolhost.tools.import_export.classic import reasons_in
from toolhost.web.panel.formats import pretty_json


def download(document: dict[str, Any], filename: str, back: str) -> ResponseReturnValue:
    """If Discourse could not run it, a page first says why."""
    if (reasons := reasons_in(document)) and "anyway" not in request.args:
        return render_template("export.html", reasons=reasons, back=back)
    file = BytesIO(f"{pretty_json(document)}\n".encode())
    return send_file(file, as_attachment=True, download_name=filename)
