"""The usual request for a run, answered without Flask, whose own work takes as long as a trivial run.

A shortcut takes the same steps as its view. Flask still gets every unusual request, and words every error.
"""

import re
from collections.abc import Callable, Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import request

from toolhost.host import Toolhost

Shortcut = Callable[[Toolhost, WSGIEnvironment], WSGIApplication | None]
"""Given a small POST. It gives its response, or None, having read nothing, for a request that is not its."""

_SMALL_LENGTH = re.compile("[0-9]{1,5}")
"""Under 100 kB, and so within every limit on a body's size."""
_FAILURE = "toolhost.failure"


def with_shortcuts(app: WSGIApplication, host: Toolhost, *shortcuts: Shortcut) -> WSGIApplication:
    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["REQUEST_METHOD"] == "POST" and _SMALL_LENGTH.fullmatch(environ.get("CONTENT_LENGTH", "")):
            for shortcut in shortcuts:
                try:
                    response = shortcut(host, environ)
                except Exception as error:
                    return app({**environ, _FAILURE: error}, start_response)
                if response is not None:
                    return response(environ, start_response)
        return app(environ, start_response)

    return serve


def small_body(environ: WSGIEnvironment) -> bytes:
    body: bytes = environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))
    return body


def raise_failure_of_shortcut() -> None:
    """A resource with a shortcut does this before each request."""
    if _FAILURE in request.environ:
        raise request.environ.pop(_FAILURE)
