"""Finds the promises that were rejected with nobody to catch them.

No script can see those of an async function, and mini-racer does not pass V8's notice on.
"""

import ctypes
import re
from typing import Any

from toolhost.sandbox.v8_api import RejectCallback, RejectMessage

MAX_DESCRIBED = 20
MAX_COUNTED = 100_000
_MAX_TEXT_BYTES = 10_000
_NO_HANDLER, _HANDLER_ADDED = 0, 1
_REPLACE_INVALID_UTF8 = 2

_AUTHORS_FILE = re.compile(rb"tool\.js|(?P<library>lib/[a-z0-9_-]+)")

Rejection = tuple[bytes, int, str]
"""The reason in UTF-8, its line or 0, and the library that has this line, if one does."""


class Rejections:
    def __init__(self, v8: dict[str, Any]) -> None:
        self._v8 = v8
        self._callback = RejectCallback(self._notice)
        self._buffer = ctypes.create_string_buffer(_MAX_TEXT_BYTES + 4)
        self._isolate = 0
        # By the promise's identity hash.
        self._described: dict[int, Rejection] = {}
        self._others: set[int] = set()

    def watch(self) -> None:
        """Call it on the thread of a new isolate."""
        self.take()
        if self._v8:
            self._isolate = self._v8["isolate"]()
            self._v8["listen"](self._isolate, self._callback)

    def take(self) -> tuple[list[Rejection], int]:
        """Those that are still unhandled: the first few, and how many more there are."""
        taken = list(self._described.values()), len(self._others)
        self._described, self._others = {}, set()
        return taken

    def _notice(self, notice: RejectMessage) -> None:
        if notice.event == _HANDLER_ADDED:
            promise = self._v8["hash"](notice.promise)
            self._described.pop(promise, None)
            self._others.discard(promise)
        elif notice.event == _NO_HANDLER:
            promise = self._v8["hash"](notice.promise)
            if len(self._described) < MAX_DESCRIBED:
                self._described[promise] = self._describe(notice.reason)
            elif len(self._others) < MAX_COUNTED:
                self._others.add(promise)

    def _describe(self, reason: int) -> Rejection:
        v8 = self._v8
        message = v8["message"](self._isolate, reason)
        file = v8["file"](message)
        line, library = 0, ""
        if file and v8["is_string"](file) and (found := _AUTHORS_FILE.fullmatch(self._utf8(file))):
            line = v8["line"](message, v8["context"](self._isolate)).value
            library = (found["library"] or b"").decode()
        text = self._utf8(v8["text"](message))
        if len(text) > _MAX_TEXT_BYTES:
            # Dropped whole, since half a secret would no longer be masked.
            return b"a reason that is too long to show", line, library
        return text.removeprefix(b"Uncaught "), line, library

    def _utf8(self, string: int) -> bytes:
        buffer = self._buffer
        length = self._v8["write"](string, self._isolate, buffer, len(buffer), _REPLACE_INVALID_UTF8, None)
        return ctypes.string_at(buffer, length)
