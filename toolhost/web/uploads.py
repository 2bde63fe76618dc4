"""Serves uploads to whoever has their link. Scripts write these files, so none may run in our origin."""

from io import BytesIO

from flask import Blueprint, Response, abort, send_file

from toolhost.forum.short_url import ROUTE
from toolhost.uploads import Uploads

# Anything else is a download of no known type, which no page can load as a script or a style sheet.
_SHOWN_INLINE = {
    "avif": "image/avif",
    "bmp": "image/bmp",
    "gif": "image/gif",
    "jpeg": "image/jpeg",
    "jpg": "image/jpeg",
    "png": "image/png",
    "webp": "image/webp",
    "m4a": "audio/mp4",
    "mp3": "audio/mpeg",
    "ogg": "audio/ogg",
    "wav": "audio/wav",
    "mp4": "video/mp4",
    "webm": "video/webm",
    "txt": "text/plain",
}
# An <img> draws an SVG and runs none of its script. Opened by itself, it is downloaded.
_MEDIA_TYPES = _SHOWN_INLINE | {"svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; media-src 'self'",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
    "Cache-Control": "private, max-age=31536000, immutable",
}


def uploads_blueprint(uploads: Uploads) -> Blueprint:
    blueprint = Blueprint("served_uploads", __name__)

    @blueprint.get(f"{ROUTE}<name>")
    def serve(name: str) -> Response:
        file = uploads.stored(name) or abort(404)
        extension = name.partition(".")[2].lower()
        response = send_file(
            BytesIO(file.data),
            mimetype=_MEDIA_TYPES.get(extension, "application/octet-stream"),
            as_attachment=extension not in _SHOWN_INLINE,
            download_name=file.filename or name,
            etag=file.sha1,
        )
        response.headers.update(_HEADERS)
        return response

    return blueprint
