"""What the sandbox is asked to do, and what came of it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

FailureKind = Literal["syntax", "script", "result", "timeout", "memory", "deadline", "limit", "internal"]
SINGLE_USE = "*"
"""A tenant whose worker serves one invocation."""
UNTRUSTED = "!"
"""Likewise, and its V8 only interprets: most ways out of V8 lead through its compilers."""


class Invocation(NamedTuple):
    script: str
    owner: str
    """Invocations of one owner share a quota of workers."""
    cpu_ms: int
    heap_mb: int
    wall_seconds: float
    max_nesting: int
    max_result_bytes: int
    entry_points: tuple[str, ...] = ("invoke",)
    """Called in order in one isolate, until one fails. The first gets the params."""
    params_json: str = "null"
    preload: tuple[str, ...] = ()
    """Modules to load before the script."""
    inherited_json: str | None = None
    """More globals to offer, each with the module that provides it."""
    nested: bool = False
    measure_heap: bool = False
    only_parse: bool = False
    before: tuple[bytes, ...] = ()
    """Scripts to evaluate first, in UTF-8."""
    tenant: str = ""
    """Its worker serves only invocations with the same tenant, before and after."""
    loads_ahead: bool = False
    """Its worker evaluates the same scripts again as soon as it is free, for the next such invocation.

    It gets as far as their first host call, where it waits. For a tool, `preload` must make the clock one.
    """

    @property
    def worker_key(self) -> Hashable:
        """Invocations with the same key can follow each other on one worker."""
        if not self.loads_ahead:
            return self.tenant
        settings = self.cpu_ms, self.measure_heap, self.only_parse, self.preload, self.inherited_json
        return self.tenant, self.script, self.before, settings


@dataclass(frozen=True)
class Failure:
    kind: FailureKind
    message: str
    line: int | None = None
    column: int | None = None
    file: str | None = None
    """The library that the line is in."""
    host_code: str | None = None
    """The code of the host call's error, where that is what the script left uncaught."""


class Outcome(NamedTuple):
    """Of one entry point."""

    value: Any = None
    failure: Failure | None = None
    is_missing: bool = False
    cpu_ms: float = 0
    heap_bytes: int | None = None


class Answer(NamedTuple):
    """To a host call. With an `error_code`, `value` is the message of the error to throw."""

    value: object
    error_code: str | None = None
    cpu_seconds: float = 0
    """Charged to the script."""


Answerer = Callable[[str, list[Any]], Answer]
