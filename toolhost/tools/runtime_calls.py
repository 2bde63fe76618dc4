"""The calls of sandbox_js/runtime, whose names begin with `_`: its code, console, clock and event loop."""

import struct
from collections.abc import Callable
from hashlib import blake2b
from itertools import count
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, get_args

from toolhost.bindings.catalog import BINDINGS, RUNTIME_MODULES, functions_of, javascript_of
from toolhost.bindings.scope import LogLevel, RunScope
from toolhost.errors import DeadlineError, InvalidError
from toolhost.sandbox.invocation import Answer
from toolhost.sandbox.wire import WireError
from toolhost.tools.nested import NestedRuns
from toolhost.tools.run import RunOptions
from toolhost.tools.trace import Trace

Prepare = Callable[[str, list[Any]], Callable[[], Answer]]
"""Checks and counts a binding's call, and gives the function that performs it."""

MAX_STARTED_AT_ONCE = 100
MAX_CLOCK_READINGS = 10_000
MAX_NOTES = 50
MAX_NOTE_LENGTH = 11_000
_ROUNDED = (
    "Parsing JSON rounded the integer {digits}, which is too long for a JavaScript number. To keep such "
    "integers, use JSON.parse(text, (key, value, {{ source }}) => "
    "Number.isInteger(value) && !Number.isSafeInteger(value) ? source : value)."
)


class RuntimeCalls:
    def __init__(
        self, scope: RunScope, options: RunOptions, trace: Trace, seed: int, nested: NestedRuns
    ) -> None:
        self._scope = scope
        self._options = options
        self._trace = trace
        self._seed = seed
        self._nested = nested
        self._nested_threads: list[Thread] = []
        self.clock = options.replay.readings() if options.replay else []
        self._notes = 0
        self._started_ids = count()
        self._unanswered = 0
        self._pending: set[int] = set()
        """The started calls that `_wait` has yet to give."""
        self._finished: SimpleQueue[int | None] = SimpleQueue()
        self._answers: dict[int, Answer] = {}

    def answer(self, name: str, args: list[Any], prepare: Prepare) -> object:
        """`prepare` is not kept, since a cycle would hold the run's data until the next collection."""
        match name, args:
            case "_load", [str(module)] if module in RUNTIME_MODULES:
                return javascript_of(module), []
            case "_load", [str(module)] if module in BINDINGS:
                members = [function.partition(".")[2] for function in functions_of(module)]
                return javascript_of(module), [member for member in members if not member.startswith("_")]
            case "_log", [level, str(message)] if level in get_args(LogLevel):
                return self._trace.log(level, message)
            case "_rejected", [bytes(reason), int(line), str(library)]:
                of_library = f" of {library}" if library else ""
                place = f" (line {line}{of_library})" if line else ""
                return self._note(
                    f"Unhandled promise rejection: {reason.decode(errors='replace')}{place}", "error"
                )
            case "_rejected", [int(others)]:
                return self._note(f"Unhandled promise rejections not shown: {others:,}.", "error")
            case "_rounded", [str(digits)]:
                return self._note(_ROUNDED.format(digits=digits))
            case "_overlaps", [str(tool_name)]:
                return self._nested.overlaps(tool_name)
            case "_seed", []:
                return struct.unpack("<4i", blake2b(str(self._seed).encode(), digest_size=16).digest())
            case "_start", [str(function), list(function_args)]:
                return self._start(function, function_args, prepare)
            case "_wait", [int() | float() | None as ms]:
                return self._wait(ms)
            case "_begun", []:
                return True
            case "_readings", []:
                return self.clock if self._options.replay else self._options.test
            case "_tick", [int(reads_of_previous), int(now)]:
                self._tick(reads_of_previous, now)
                return None
        raise WireError

    def _note(self, message: str, level: LogLevel = "warn") -> bool:
        """A full console does not stop it, so it has a limit of its own: a worker is not trusted."""
        self._notes += 1
        if self._notes <= MAX_NOTES:
            self._trace.note(
                message if len(message) <= MAX_NOTE_LENGTH else "A message is too long to show.", level
            )
        return True

    def _start(self, name: str, args: list[Any], prepare: Prepare) -> int:
        if self._unanswered >= MAX_STARTED_AT_ONCE:
            raise InvalidError(f"At most {MAX_STARTED_AT_ONCE} requests can be under way at once.")
        perform, call_id = prepare(name, args), next(self._started_ids)

        def finish() -> None:
            try:
                self._answers[call_id] = perform()
            except DeadlineError as error:
                self._answers[call_id] = Answer(str(error), error.code)
            self._finished.put(call_id)

        self._unanswered += 1
        if replay := self._options.replay:
            finish()
            replay.timeline.started(call_id)
        else:
            thread = Thread(target=finish, name="toolhost-call", daemon=True)
            thread.start()
            if name.startswith("tools."):
                self._nested_threads = [*filter(Thread.is_alive, self._nested_threads), thread]
        self._pending.add(call_id)
        return call_id

    def _wait(self, ms: float | None) -> tuple[int | None, float]:
        """The next started call to finish, or None once `ms` have passed; and the ms that a replay skips."""
        call_id, skipped = self._next_to_finish(ms)
        self._pending.discard(call_id)
        return call_id, skipped

    def _next_to_finish(self, ms: float | None) -> tuple[int | None, float]:
        seconds = (
            self._scope.seconds_left() if ms is None else min(max(ms, 0) / 1000, self._scope.seconds_left())
        )
        if replay := self._options.replay:
            return replay.timeline.wait(ms)
        try:
            return self._finished.get(timeout=seconds), 0
        except Empty:
            # Raises if it was the run's deadline that ended the wait, and not the timer.
            self._scope.seconds_left()
            return None, 0

    def take(self, args: list[Any]) -> Answer:
        """A script that has nothing else to wait for waits here, which spares it a call of `_wait`.

        Any other call that finishes meanwhile is one that the script has given up.
        """
        match args:
            case [int(call_id), bool(waits)]:
                while waits and call_id in self._pending:
                    self._wait(None)
                if call_id in self._answers:
                    self._unanswered -= 1
                    return self._answers.pop(call_id)
        raise WireError

    def _tick(self, reads_of_previous: int, now: int) -> None:
        if len(self.clock) < MAX_CLOCK_READINGS:
            if self.clock:
                self.clock[-1] = (self.clock[-1][0], reads_of_previous)
            self.clock.append((now, 1))

    def wake(self) -> None:
        """From any thread. Ends the script's wait."""
        self._finished.put(None)

    def await_nested(self) -> None:
        # A tool that has begun has its effects, so the record must say how it ended.
        self._nested.close()
        for thread in self._nested_threads:
            thread.join()

    def stop_requests(self, *, has_failed: bool) -> None:
        if under_way := self._unanswered - len(self._answers):
            from toolhost.egress import Cancellation

            self._scope.state(Cancellation).cancel()
            self._trace.note(
                f"The run ended with {under_way} of its fetch calls under way. They were stopped, and may or "
                "may not have reached their servers. Await each one that must finish."
            )
        elif (unread := len(self._answers)) and not (has_failed or self._options.replay):
            # A script that fails may well have awaited them, as Promise.all ends at the first error.
            self._trace.note(
                f"The script did not await {unread} of its calls, so their answers and errors went unread."
            )
