"""Server-sent events."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import partial

from flask import Response

KEEP_ALIVE_SECONDS = 5
KEEP_ALIVE = ": keep-alive\n\n"


def event_stream(data: Iterator[str], close: Callable[[], None]) -> Response:
    """An event for each line. `data` still sees the request. `close` is also called if the client leaves."""
    return stream_response(_kept_alive(partial(copy_context().run, next, data, None)), close)


def stream_response(events: Iterator[str], close: Callable[[], None]) -> Response:
    response = Response(events, mimetype="text/event-stream")
    # The second keeps nginx from holding events back.
    response.headers.update({"Cache-Control": "no-store", "X-Accel-Buffering": "no"})
    response.call_on_close(close)
    return response


def _kept_alive(next_line: Callable[[], str | None]) -> Iterator[str]:
    """A proxy hangs up on a silent stream, and only a write shows that the client has left."""
    # Closing waits here for the line being made, since a running generator cannot be closed.
    with ThreadPoolExecutor(1, "toolhost-stream") as thread:
        while True:
            coming = thread.submit(next_line)
            while not wait([coming], KEEP_ALIVE_SECONDS).done:
                yield KEEP_ALIVE
            if (line := coming.result()) is None:
                return
            yield f"data: {line}\n\n"
