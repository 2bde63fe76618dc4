"""Keeps the bytecode of scripts for later isolates, which then parse and compile little.

That of a worker's program is made after a run, so it holds the functions that a run calls. It holds no
values, and never leaves the worker. The methods need a handle scope, as `Engine.post_in_scope` gives.
"""

from typing import Any

from toolhost.sandbox.v8_api import Source

_SCRIPT_NAME = b"<anonymous>"
"""What mini-racer calls each script. V8 finds one that it has compiled by its text and this name."""
_CONSUME_CACHE, _COMPILE_ALL = 1, 2


class CodeCache:
    def __init__(self, v8: dict[str, Any]) -> None:
        self._v8 = v8
        self._cached: dict[bytes, int] = {}
        """V8's `CachedData` of each script, which lasts as long as the worker."""
        self.is_due = bool(v8)

    def make(self, scripts: list[bytes], *, whole: bool = False) -> None:
        """Of the functions that this isolate has called in these scripts, or with `whole` of all."""
        self.is_due = False
        for script in scripts:
            if compiled := self._compile(script, None, _COMPILE_ALL if whole else 0):
                self._cached[script] = self._v8["create_cache"](compiled)

    def restore(self) -> None:
        """Lets a new isolate find the scripts compiled when it evaluates them."""
        for script in self._cached:
            self.compiled(script)

    def compiled(self, script: bytes) -> int | None:
        cached_data = self._cached.get(script)
        return self._compile(script, cached_data, _CONSUME_CACHE) if cached_data else None

    def _compile(self, script: bytes, cached_data: int | None, options: int) -> int | None:
        isolate = self._v8["isolate"]()
        text, name = (self._v8["string"](isolate, utf8, 0, len(utf8)) for utf8 in (script, _SCRIPT_NAME))
        source = Source(text, name, cached_data=cached_data)
        compiled: int | None = self._v8["compile"](isolate, source, options, 0)
        return compiled
