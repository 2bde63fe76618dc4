"""The bodies of requests and of streamed answers, between the event loop and the app's thread."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from threading import Semaphore

from aiohttp import web
from aiohttp.http import HttpProcessingError
from werkzeug.exceptions import ClientDisconnected, HTTPException, RequestTimeout

from toolhost.limits import MB

CROWD = 64
"""When more threads than this wait for bodies, each further one gets a tenth of the time."""
MAX_UNSENT_CHUNKS = 64


class RequestBody:
    """It gets `seconds`, and as many again for each MB that arrives. Those in `awaited` hold a thread."""

    def __init__(self, request: web.BaseRequest, seconds: float, awaited: set["RequestBody"]) -> None:
        self._request = request
        self._loop = asyncio.get_running_loop()
        self._seconds = seconds
        self._awaited = awaited
        self._unread = bytearray()
        self._received = 0
        self._waited = 0.0
        self._is_whole = False
        self._failure: HTTPException | None = None
        self._waits_to_be_asked = request.headers.get("Expect", "").lower() == "100-continue"

    def read(self, size: int = -1) -> bytes:
        """For the app's thread."""
        if self._lacks(size):
            self._awaited.add(self)
            try:
                asyncio.run_coroutine_threadsafe(self.receive(size), self._loop).result()
            finally:
                self._awaited.discard(self)
        if self._failure:
            raise self._failure
        data = bytes(self._unread if size < 0 else self._unread[:size])
        del self._unread[: len(data)]
        return data

    async def receive(self, size: int = -1) -> None:
        """Waits until `read(size)` need not."""
        content = self._request.content
        try:
            while self._lacks(size):
                data = content.read_nowait() if content.is_eof() else await self._more_in_time()
                self._unread += data
                self._received += len(data)
                self._is_whole = content.at_eof()
        except TimeoutError:
            self._failure = RequestTimeout("The request's body came too slowly.")
        except (OSError, HttpProcessingError, web.RequestPayloadError):
            self._failure = ClientDisconnected("The request's body ended early.")

    def _lacks(self, size: int) -> bool:
        return not (self._is_whole or self._failure or 0 <= size <= len(self._unread))

    async def _more_in_time(self) -> bytes:
        if self._waits_to_be_asked and (transport := self._request.transport):
            self._waits_to_be_asked = False
            transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        is_crowded = len(self._awaited) > CROWD and self in self._awaited
        allowed = self._seconds * (1 + self._received / MB) / (10 if is_crowded else 1)
        started = time.monotonic()
        async with asyncio.timeout(allowed - self._waited):
            data = await self._request.content.readany()
        self._waited += time.monotonic() - started
        return data


class StreamedBody:
    """The app's thread does not wait for each chunk to be sent, unless it is far ahead of the client."""

    def __init__(self, request: web.BaseRequest, loop: asyncio.AbstractEventLoop) -> None:
        self._request = request
        self._loop = loop
        self._unsent: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._room = Semaphore(MAX_UNSENT_CHUNKS)
        self._is_cut_off = True

    def fill(self, chunks: Iterable[bytes]) -> None:
        """For the app's thread. Returns early if the client has left."""
        for chunk in chunks:
            self._room.acquire()
            if self._request.transport is None:
                return
            self._loop.call_soon_threadsafe(self._unsent.put_nowait, chunk)
        self._is_cut_off = False

    def end(self) -> None:
        self._loop.call_soon_threadsafe(self._unsent.put_nowait, None)

    async def send(self, response: web.StreamResponse) -> None:
        with suppress(OSError):
            await response.prepare(self._request)
        while (chunk := await self._unsent.get()) is not None:
            with suppress(OSError):
                await response.write(chunk)
            self._room.release()
        if self._is_cut_off and (transport := self._request.transport):
            # Half an answer must not look whole.
            transport.close()
