"""Carries an SDK's requests, so that no model server can take unbounded time or memory.

httpx's own timeouts are for each read, which a server that drips never reaches, and the SDKs read
the whole of an error's body before we see it.
"""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import httpcore
import httpx2

from toolhost.egress import Egress
from toolhost.egress.messages import Url
from toolhost.limits import MB
from toolhost.settings import Settings

CONNECT_SECONDS = 10
MAX_REPLY_BYTES = 64 * MB
MAX_ERROR_BYTES = 1 * MB


class BoundedTransport(httpx2.BaseTransport):
    """Takes a request's read timeout as the time for all of it."""

    def __init__(self, settings: Settings) -> None:
        self._egress = Egress(settings)

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        url, seconds = Url.parse(str(request.url)), request.extensions["timeout"]["read"]
        with _translated_errors(), ExitStack() as opened:
            http = opened.enter_context(self._egress.lend_trusted(url, seconds)).http
            exchange = http.stream(
                request.method,
                httpcore.URL(scheme=url.scheme, host=url.host, port=url.port, target=url.target),
                headers=request.headers.raw,
                content=request.read(),
                extensions={"timeout": {"connect": CONNECT_SECONDS}},
            )
            reply = opened.enter_context(exchange)
            sent = httpx2.Response(reply.status, headers=reply.headers, content=reply.iter_stream())
            headers = [(name, value) for name, value in reply.headers if name.lower() != b"content-encoding"]
            return httpx2.Response(reply.status, headers=headers, stream=_Body(sent, opened.pop_all()))

    def close(self) -> None:
        self._egress.close()


class _Body(httpx2.SyncByteStream):
    """Decompressed here, where it can be counted."""

    def __init__(self, sent: httpx2.Response, connection: ExitStack) -> None:
        self._sent = sent
        self._connection = connection

    def __iter__(self) -> Iterator[bytes]:
        size, limit = 0, MAX_REPLY_BYTES if self._sent.is_success else MAX_ERROR_BYTES
        with _translated_errors(), closing(self):
            for piece in self._sent.iter_bytes():
                if (size := size + len(piece)) > limit:
                    raise httpx2.ReadError(f"its reply is larger than {limit // MB} MB.")
                yield piece

    def close(self) -> None:
        self._connection.close()


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except httpcore.TimeoutException as error:
        raise httpx2.ReadTimeout(str(error)) from error
    except (httpcore.NetworkError, httpcore.ProtocolError, httpcore.ProxyError) as error:
        raise httpx2.NetworkError(str(error)) from error
