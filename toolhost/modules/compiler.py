"""Compiles TypeScript and modules inside the sandbox, so that no Node is needed. Lines keep their numbers."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from threading import Lock
from typing import Any, Literal, NamedTuple

from cachetools import LRUCache

from toolhost.bindings.catalog import javascript_of
from toolhost.errors import ScriptSyntaxError, ToolhostError
from toolhost.modules.program import MAY_BE_MODERN, TYPESCRIPT_SUFFIXES, Compiled
from toolhost.sandbox.invocation import Answer, Invocation, Outcome
from toolhost.sandbox.sandbox import Sandbox

CACHED_CHARACTERS = 20_000_000
_COMPILER_HEAP_MB = 64
_FEW = 3
_BATCH_CHARACTERS = 100_000
_LEAST_CHARACTERS = 200
"""What even an empty script counts for."""
_EITHER_LANGUAGE = (
    "Here < and > are type arguments to TypeScript, and comparisons to JavaScript. To compare, "
    "put the first comparison in parentheses. Otherwise give any variable of the script a type."
)
_Answer = dict[str, Any]


class Needs(NamedTuple):
    names: list[str]
    """The globals that code uses without asking whether they exist, as `name` or `name.member`.

    An option that it passes to one is `name.member.option`.
    """
    is_async: bool


class _Reading(NamedTuple):
    compiled: Compiled
    has_types: bool = False
    compares_on: int | None = None
    """The line of a comparison that TypeScript would take for type arguments."""
    is_in_doubt: bool = False
    """Its author may as well have meant those."""


class Compiler:
    def __init__(self, sandbox: Sandbox, heap_mb: int) -> None:
        """`heap_mb` is that of the workers which are already running."""
        self._sandbox = sandbox
        self._heap_mb = heap_mb
        self._lock = Lock()
        self._recent = LRUCache[tuple[str, bool], _Reading](
            CACHED_CHARACTERS, lambda one: len(one.compiled.source)
        )

    def compile(self, source: str, *, as_module: bool = False) -> Compiled:
        """Runs none of it."""
        return self._reading(source, as_module).compiled

    def compile_ahead(self, scripts: Iterable[tuple[str, bool]]) -> None:
        """Each source with its `as_module`. Loading the compiler takes far longer than a usual script does.

        A mistake is left for `compile` to raise.
        """
        with self._lock:
            wanted = [each for each in dict.fromkeys(scripts) if each not in self._recent]
        # A few may all be classic, and need no compiler.
        for batch in _batches(wanted) if len(wanted) > _FEW else ():
            answers = self._transform(*({"source": source, "as_module": is_one} for source, is_one in batch))
            for (source, as_module), answer in zip(batch, answers, strict=True):
                if "error" not in answer:
                    with suppress(ScriptSyntaxError):
                        classic_error = None if answer["compiled"] else self._syntax_error(source)
                        self._kept(self._judged(source, as_module, classic_error, answer), as_module)

    def suffix_for(self, source: str, *, as_module: bool = False) -> Literal[".js", ".ts"]:
        return ".ts" if self._reading(source, as_module).has_types else ".js"

    def check_suffix(self, source: str, suffix: str, *, as_module: bool = False) -> None:
        """A site keeps no file names, so the text of a TypeScript file must not pass for JavaScript."""
        line = None
        # Whoever compiles it tells of any other mistake.
        with suppress(ScriptSyntaxError):
            if suffix.lower() in TYPESCRIPT_SUFFIXES:
                line = self._reading(source, as_module).compares_on
        if line:
            raise ScriptSyntaxError(_EITHER_LANGUAGE, line)

    def check_language(self, source: str, *, edited: str) -> None:
        """For a classic script that may be TypeScript. One that was stored as JavaScript stays that."""
        if (line := self._doubt_on(source)) and not self._doubt_on(edited):
            raise ScriptSyntaxError(_EITHER_LANGUAGE, line)

    def without_types(self, source: str) -> str:
        """For a model's code, which no V8 with compilers may even parse. To the compiler it is only text."""
        outcome = self._call("typescript", loads_ahead=True, source=source)
        answer = _failed(outcome.failure.message) if outcome.failure else outcome.value
        if error := answer.get("error"):
            raise ScriptSyntaxError(error["message"], error.get("line"))
        return answer.get("code") or source

    def needs_of(self, code: str) -> Needs:
        """Of compiled code."""
        outcome = self._call("needs", code=code)
        if outcome.failure:
            raise ToolhostError(f"The script could not be read: {outcome.failure.message}")
        return Needs(**outcome.value)

    def _doubt_on(self, source: str) -> int | None:
        with suppress(ScriptSyntaxError):
            if MAY_BE_MODERN.search(source) and (reading := self._reading(source, False)).is_in_doubt:
                return reading.compares_on
        return None

    def _reading(self, source: str, as_module: bool) -> _Reading:
        with self._lock:
            reading = self._recent.get((source, as_module))
        if reading is not None:
            return reading
        classic_error = self._syntax_error(source)
        if not (classic_error or as_module or MAY_BE_MODERN.search(source)):
            return self._kept(_Reading(Compiled(source)), as_module)
        (answer,) = self._transform({"source": source, "as_module": as_module})
        return self._kept(self._judged(source, as_module, classic_error, answer), as_module)

    def _kept(self, reading: _Reading, as_module: bool) -> _Reading:
        with self._lock:
            self._recent[reading.compiled.source, as_module] = reading
        return reading

    def _judged(
        self, source: str, as_module: bool, classic_error: ScriptSyntaxError | None, answer: _Answer
    ) -> _Reading:
        if error := answer.get("error"):
            if not (classic_error or as_module):
                return _Reading(Compiled(source))
            # The parser that got further knows the script's language.
            line = min(error.get("line", 0), source.rstrip().count("\n") + 1)
            if classic_error and not error.get("is_certain"):
                place = (line, error.get("column") or 0)
                if place <= (classic_error.line or 0, classic_error.column or 0):
                    raise classic_error
            raise ScriptSyntaxError(error["message"], line or None, error.get("column"))
        compiled = Compiled.from_stored(source, answer["compiled"])
        if compiled.code is None:
            if classic_error:
                raise classic_error
        elif error := self._syntax_error(f"(async()=>{{{compiled.code}\n}})"):
            raise ScriptSyntaxError(error.reason, error.line)
        line, is_in_doubt = answer.get("compares_on"), bool(answer.get("is_in_doubt"))
        if is_in_doubt and compiled.is_module:
            raise ScriptSyntaxError(_EITHER_LANGUAGE, line)
        return _Reading(compiled, answer["has_types"], line, is_in_doubt)

    def _syntax_error(self, script: str) -> ScriptSyntaxError | None:
        failure = self._run(script, self._heap_mb, only_parse=True).failure
        if failure and failure.kind == "syntax":
            return ScriptSyntaxError(failure.message, failure.line, failure.column)
        if failure and failure.kind != "script":
            raise ToolhostError(f"The script could not be checked: {failure.message}")
        return None

    def _transform(self, *requests: dict[str, object]) -> list[_Answer]:
        outcome = self._call("compiler", requests=requests, typescript=javascript_of("typescript"))
        if outcome.failure:
            return [_failed(outcome.failure.message)] * len(requests)
        answers: list[_Answer] = outcome.value
        return answers

    def _call(self, bundle: str, *, loads_ahead: bool = False, **params: object) -> Outcome:
        """Runs a file of sandbox_js/modules/ as a tool.

        With `loads_ahead` it keeps a worker to itself, which is worth it only where runs wait for it.
        """
        script = f"var invoke={javascript_of(bundle)}"
        return self._run(script, _COMPILER_HEAP_MB, params_json=json.dumps(params), loads_ahead=loads_ahead)

    def _run(self, script: str, heap_mb: int, **details: Any) -> Outcome:
        invocation = Invocation(
            script, "", 5000, heap_mb, 60, max_nesting=10, max_result_bytes=4_000_000, **details
        )
        # The only host call is the runtime's, for a module of its own.
        (outcome,) = self._sandbox.run(invocation, lambda _load, args: Answer([javascript_of(args[0]), []]))
        return outcome


def _failed(reason: str) -> _Answer:
    return {"error": {"message": f"The script cannot be compiled. {reason}", "is_certain": True}}


def _batches(scripts: list[tuple[str, bool]]) -> Iterator[list[tuple[str, bool]]]:
    """Each is no more work than the longest script."""
    batch: list[tuple[str, bool]] = []
    size = 0
    for script in scripts:
        if batch and size + len(script[0]) > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
        batch.append(script)
        size += len(script[0]) + _LEAST_CHARACTERS
    if batch:
        yield batch
