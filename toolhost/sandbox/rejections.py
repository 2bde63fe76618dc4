"""Finds the promises that were rejected with nobody to catch them.

No script can see those of an async function, and mini-racer does not pass V8's notice on. Its library does
export V8's own API, which this calls by its C++ names. A `Local` is one pointer. None of it runs JavaScript.
"""

import ctypes
import re
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_void_p
from typing import Any

MAX_DESCRIBED = 20
MAX_COUNTED = 100_000
_MAX_TEXT_BYTES = 10_000
_NO_HANDLER, _HANDLER_ADDED = 0, 1
_REPLACE_INVALID_UTF8 = 2


class _Notice(ctypes.Structure):
    """v8::PromiseRejectMessage"""

    _fields_ = (("promise", c_void_p), ("event", c_int), ("reason", c_void_p))


class _MaybeInt(ctypes.Structure):
    _fields_ = (("is_given", c_bool), ("value", c_int))


_CALLBACK = ctypes.CFUNCTYPE(None, _Notice)
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "isolate": ("_ZN2v87Isolate10GetCurrentEv", c_void_p),
    "context": ("_ZN2v87Isolate17GetCurrentContextEv", c_void_p, c_void_p),
    "listen": (
        "_ZN2v87Isolate24SetPromiseRejectCallbackEPFvNS_20PromiseRejectMessageEE",
        *(None, c_void_p, _CALLBACK),
    ),
    "hash": ("_ZN2v86Object15GetIdentityHashEv", c_int, c_void_p),
    "message": (
        "_ZN2v89Exception13CreateMessageEPNS_7IsolateENS_5LocalINS_5ValueEEE",
        *(c_void_p, c_void_p, c_void_p),
    ),
    "text": ("_ZNK2v87Message3GetEv", c_void_p, c_void_p),
    "line": ("_ZNK2v87Message13GetLineNumberENS_5LocalINS_7ContextEEE", _MaybeInt, c_void_p, c_void_p),
    "file": ("_ZNK2v87Message21GetScriptResourceNameEv", c_void_p, c_void_p),
    "is_string": ("_ZNK2v85Value12FullIsStringEv", c_bool, c_void_p),
    "write": (
        "_ZNK2v86String11WriteUtf8V2EPNS_7IsolateEPcmiPm",
        *(c_size_t, c_void_p, c_void_p, c_char_p, c_size_t, c_int, c_void_p),
    ),
}

_AUTHORS_FILE = re.compile(rb"tool\.js|(?P<library>lib/[a-z0-9_-]+)")

Rejection = tuple[bytes, int, str]
"""The reason in UTF-8, its line or 0, and the library that has this line, if one does."""


class Rejections:
    def __init__(self, library: ctypes.CDLL) -> None:
        self._v8 = {
            name: ctypes.CFUNCTYPE(*types)((symbol, library))
            for name, (symbol, *types) in _SIGNATURES.items()
            if hasattr(library, symbol)
        }
        self._callback = _CALLBACK(self._notice)
        self._buffer = ctypes.create_string_buffer(_MAX_TEXT_BYTES + 4)
        self._isolate = 0
        # By the promise's identity hash.
        self._described: dict[int, Rejection] = {}
        self._others: set[int] = set()

    def watch(self) -> None:
        """Call it on the thread of a new isolate."""
        self.take()
        if len(self._v8) == len(_SIGNATURES):
            self._isolate = self._v8["isolate"]()
            self._v8["listen"](self._isolate, self._callback)

    def take(self) -> tuple[list[Rejection], int]:
        """Those that are still unhandled: the first few, and how many more there are."""
        taken = list(self._described.values()), len(self._others)
        self._described, self._others = {}, set()
        return taken

    def _notice(self, notice: _Notice) -> None:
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
