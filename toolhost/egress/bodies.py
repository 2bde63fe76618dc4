"""Reads a response's body without ever holding much more than the limit."""

import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator

import brotli

from toolhost.errors import HttpError, LimitError


def read_body(pieces: Iterable[bytes], content_encoding: str, limit: int) -> bytes:
    received = b"".join(_within(pieces, limit))
    body = _decompress(received, content_encoding.lower(), limit + 1) if received else b""
    _check_size(len(body), limit)
    return body


def stream_body(pieces: Iterable[bytes], content_encoding: str, limit: int) -> Iterable[bytes]:
    """A compressed body comes in one piece, at its end."""
    return [read_body(pieces, content_encoding, limit)] if content_encoding else _within(pieces, limit)


def _within(pieces: Iterable[bytes], limit: int) -> Iterator[bytes]:
    size = 0
    for piece in pieces:
        size += len(piece)
        _check_size(size, limit)
        yield piece


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise LimitError(
            f"The response is larger than {limit:,} bytes, which is half of the tool's heap. "
            "Ask the server for less, or raise the tool's heap limit."
        )


def _decompress(body: bytes, encoding: str, most: int) -> bytes:
    try:
        if encoding in ("gzip", "x-gzip"):
            return gzip.GzipFile(fileobj=io.BytesIO(body)).read(most)
        if encoding == "deflate":
            return _inflate(body, most)
        if encoding == "br":
            return _from_brotli(body, most)
    except (OSError, EOFError, zlib.error, brotli.error):
        raise HttpError(f"The response's {encoding} data is damaged or cut short.") from None
    if re.search("gzip|deflate|zstd|compress|br", encoding):
        raise HttpError(f"The response is compressed with {encoding}, although only gzip was asked for.")
    return body


def _inflate(body: bytes, most: int) -> bytes:
    inflater = zlib.decompressobj()
    inflated = inflater.decompress(body, most)
    if not inflater.eof and len(inflated) < most:
        raise EOFError
    return inflated


def _from_brotli(body: bytes, most: int) -> bytes:
    decompressor = brotli.Decompressor()
    data: bytes = decompressor.process(body, output_buffer_limit=most)
    if not decompressor.is_finished() and len(data) < most:
        raise EOFError
    return data
