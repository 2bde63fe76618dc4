"""Uploaded images for the panel's pages, which load nothing from another host, not even a live forum."""

import mimetypes
from collections.abc import Callable
from io import BytesIO

from flask import Blueprint, Response, abort, send_file

from toolhost.context import Context
from toolhost.web.current import current_host
from toolhost.web.panel.access import readable

blueprint = readable(Blueprint("images", __name__, url_prefix="/images"))


@blueprint.get("/<name>")
def show(name: str) -> Response:
    """A live forum is asked as the bot."""
    return image_response(name, lambda: current_host().services.uploads.read(name, Context()))


def image_response(name: str, read: Callable[[], bytes | None]) -> Response:
    media_type = mimetypes.guess_type(name)[0] or ""
    data = media_type.startswith("image/") and read()
    if not data:
        abort(404, "There is no such image.")
    # Opened by itself, an SVG could run script.
    response = send_file(BytesIO(data), media_type, as_attachment=True, download_name=name)
    response.headers["Content-Security-Policy"] = "sandbox; default-src 'none'"
    response.headers["Cache-Control"] = "private, max-age=86400, immutable"
    return response
