"""The bytecode of toolhost's own JavaScript, so that no isolate has to compile it.

The fork server makes it, in isolates that run nothing. Each worker inherits a copy, and adds nothing to it.
A module that is not here comes from the host as text.
"""

import os
from collections.abc import Iterator
from ctypes import CDLL
from queue import SimpleQueue

from toolhost.sandbox import v8_api
from toolhost.sandbox.code_cache import CodeCache
from toolhost.sandbox.v8 import Engine, Value

_MAX_MODULE_BYTES = 100_000
"""This leaves out the DOM, which would hold up the start of every fork server."""
_MODULE_START = b"({"
"""As sandbox_js/build.mjs writes them. The folder has other files too."""


class RuntimeCache:
    def __init__(self, library: CDLL) -> None:
        self._library = library
        self._v8 = v8_api.functions_of(library)
        self._cache = CodeCache(self._v8)
        self._modules: dict[str, bytes] = {}
        self.prelude = b""

    def compile_modules(self, folder: str) -> None:
        self._modules = dict(_small_modules(folder))
        self._compile(list(self._modules.values()))

    def compile_prelude(self) -> None:
        self._compile([self.prelude])

    def restore_prelude(self) -> None:
        """Lets a new isolate find it compiled. This is for `Engine.post_in_scope`."""
        self._cache.compiled(self.prelude)

    def throw_module(self, name: str) -> None:
        """Into the script that has signalled, since mini-racer's callbacks cannot return a value.

        A module's text is one arrow function, so evaluating it runs none of its code. If the stack has no
        room for that, the script gets V8's own RangeError. For an unknown name, nothing is thrown.
        """
        v8, source = self._v8, self._modules.get(name)
        if source and (compiled := self._cache.compiled(source)):
            isolate = v8["isolate"]()
            if function := v8["run"](v8["bind"](compiled), v8["context"](isolate)):
                v8["throw"](isolate, function)

    def _compile(self, scripts: list[bytes]) -> None:
        if not self._v8:
            return

        def make() -> None:
            # Or else the first stack trace through a function would have V8 parse it after all.
            self._v8["keep_positions"](self._v8["isolate"]())
            self._cache.make(scripts, whole=True)

        done: SimpleQueue[int] = SimpleQueue()
        engine = Engine(self._library, lambda: None, done.put)
        engine.create_isolate()
        engine.post_script(b"[]")
        no_arguments = Value(done.get())
        engine.post_in_scope(make, no_arguments)
        done.get()
        # This waits for the isolate's thread to end, so no worker inherits a lock that it held.
        engine.free_isolate()


def _small_modules(folder: str) -> Iterator[tuple[str, bytes]]:
    for name in os.listdir(folder):  # noqa: PTH208
        if name.endswith(".js"):
            with open(f"{folder}/{name}", "rb") as file:  # noqa: PTH123
                text = file.read(_MAX_MODULE_BYTES + 1)
            if text.startswith(_MODULE_START) and len(text) <= _MAX_MODULE_BYTES:
                yield name.removesuffix(".js"), text
