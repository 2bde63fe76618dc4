"""Scripts and styles. A changed file gets a new address, so browsers keep each for good."""

import gzip
import mimetypes
import zlib
from functools import lru_cache
from pathlib import Path

from flask import Response, abort, request, url_for
from werkzeug.security import safe_join

from toolhost.settings import BUNDLED

_STATIC = BUNDLED / "static"


def asset_url(name: str) -> str:
    file = _STATIC / name
    return url_for("panel_outside.asset", name=name, v=_checksum(file, file.stat().st_mtime_ns))


def serve(name: str) -> Response:
    file = Path(safe_join(str(_STATIC), name) or abort(404))
    if not (len(name) < 200 and file.is_file()):
        abort(404)
    response = Response(mimetype=mimetypes.guess_type(name)[0])
    if request.accept_encodings["gzip"]:
        response.data, response.content_encoding = _compressed(file, file.stat().st_mtime_ns), "gzip"
    else:
        response.data = file.read_bytes()
    response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.vary.add("Accept-Encoding")
    return response


@lru_cache(maxsize=64)
def _checksum(file: Path, _modified: int) -> str:
    return f"{zlib.crc32(file.read_bytes()):08x}"


@lru_cache(maxsize=64)
def _compressed(file: Path, _modified: int) -> bytes:
    return gzip.compress(file.read_bytes(), compresslevel=5)
