import mimetypes
from collections.abc import Callable
from io import BytesIO

from flask import Response, abort, send_file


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
