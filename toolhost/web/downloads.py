"""Sends an attached file to someone who may read its conversation."""

from io import BytesIO

from flask import Response, send_file

from toolhost.context import AttachedFile


def download(file: AttachedFile) -> Response:
    """Of no known type, so that no page can load it as a script or a style sheet."""
    name = file.attachment.filename
    response = send_file(
        BytesIO(file.read()), "application/octet-stream", as_attachment=True, download_name=name
    )
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cache-Control"] = "no-store"
    return response
