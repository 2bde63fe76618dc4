"""A run's log and host calls. They are kept in the host, so a worker's death loses none of them."""

import time
from collections.abc import Sequence
from functools import partial
from threading import Lock
from typing import Any

from toolhost.bindings.scope import LogLevel
from toolhost.errors import ToolhostError
from toolhost.sandbox.values import Encoded
from toolhost.text import clip, storable
from toolhost.tools.recording import as_recorded
from toolhost.tools.run import Call, LogLine, RecordedCall, Recording
from toolhost.vault.lookalikes import Lookalikes, may_hold_a_lookalike
from toolhost.vault.masking import MASK, Masker

MAX_CALLS_LISTED = 2000
RECORDING_BYTES = 2_000_000
TEST_RECORDING_BYTES = 20_000_000
_LINE_COST = 20
"""What a log line counts for beyond its text, so that empty lines are bounded too."""


class Trace:
    def __init__(self, masker: Masker, console_bytes: int, recording_bytes: int, started: float) -> None:
        self._started = started
        self._masker = masker
        self.lookalikes = Lookalikes()
        self._console_bytes = console_bytes
        self._console_room = console_bytes
        self._recording_room = recording_bytes
        self._logs: list[tuple[LogLevel, str]] = []
        self._calls: list[Call] = []
        self._recorded: list[RecordedCall] = []
        self._encoded: dict[int, Encoded] = {}
        """By position, the results that came with their text."""
        self._unlisted_calls = 0
        self._is_closed = False
        self._lock = Lock()

    def elapsed_ms(self) -> float:
        return round((time.monotonic() - self._started) * 1000, 3)

    def log(self, level: LogLevel, message: str) -> bool:
        """False once the console is full. That ends no run: in Discourse, logging is free."""
        if self._console_room <= 0:
            return False
        self._logs.append((level, message))
        self._console_room -= len(message) + _LINE_COST
        if self._console_room <= 0:
            self.note(f"The console is cut here: a run may log {self._console_bytes:,} characters.")
        return self._console_room > 0

    def note(self, message: str, level: LogLevel = "warn") -> None:
        """A line of the host's own, which a full console does not stop."""
        self._logs.append((level, message))

    def begin_call(self, name: str) -> int | None:
        """The call's position; None if there are too many to list."""
        with self._lock:
            if len(self._calls) >= MAX_CALLS_LISTED:
                self._unlisted_calls += 1
                return None
            self._calls.append(Call(name=name, ms=0, start_ms=self.elapsed_ms(), error="unfinished"))
            return len(self._calls) - 1

    def end_call(self, position: int, error: ToolhostError | None, run_id: str | None = None) -> None:
        call = self._calls[position]
        if not self._is_closed:
            call.ms, call.error = round(self.elapsed_ms() - call.start_ms, 3), error.code if error else None
            call.run_id = run_id

    def close(self) -> None:
        """A call that is still under way stays unfinished, whatever becomes of it."""
        with self._lock:
            self._is_closed = True

    def note_lookalikes(self, args: Sequence[object], result: object) -> None:
        if isinstance(result, Encoded):
            result = result.value if may_hold_a_lookalike(result.text) else None
        self.lookalikes.note([args, result])

    def record_call(self, position: int, name: str, args: Sequence[object], reply: object) -> None:
        """`reply` is the result, or the ToolhostError that the call raised."""
        error = reply if isinstance(reply, ToolhostError) else None
        values: list[Any] = [list(args), None if error else reply]
        size = _size_of(values)
        with self._lock:
            if self._is_closed:
                return
            fits = size <= self._recording_room
            self._recording_room -= size if fits else 0
            if not fits:
                values = [[_short(arg) for arg in args], None]
            kept_args, result = values
            if isinstance(result, Encoded):
                self._encoded[position], result = result, result.value
            self._recorded.append(
                RecordedCall.model_construct(
                    position=position,
                    name=name,
                    args=kept_args,
                    result=result,
                    error_code=error.code if error else None,
                    error_message=str(error) if error else None,
                    complete=fits,
                )
            )

    # Masked only now, as a value may become known to be secret after it was logged or sent.

    def logs(self) -> list[LogLine]:
        if self._unlisted_calls:
            self.note(f"{self._unlisted_calls:,} more host calls are not listed.")
        masked = self.lookalikes.hide(self._masker.mask([message for _, message in self._logs]))
        return [
            LogLine(level=level, message=storable(clip(message, self._console_bytes)))
            for (level, _), message in zip(self._logs, masked, strict=False)
        ]

    def calls(self) -> list[Call]:
        with self._lock:
            for position, call in enumerate(self._calls):
                if call.error == "unfinished":
                    self._calls[position] = call.model_copy(
                        update={"ms": round(self.elapsed_ms() - call.start_ms, 3)}
                    )
            return list(self._calls)

    def fill(self, recording: Recording) -> list[str]:
        """Masks its arguments and adds the calls. Gives what the masks stand for, if it hid any lookalike."""
        with self._lock:
            calls = sorted(self._recorded, key=lambda call: call.position)
        params, context = self._masker.mask(recording.params), self._masker.mask(recording.context)
        masked: list[list[Any]] = [[call.args, call.result, call.error_message] for call in calls]
        masked = self._masker.mask(masked)
        originals: list[str] = []
        if self.lookalikes.seen_any:
            hide = partial(self.lookalikes.hide, originals=originals)
            params = hide(params)
            masked = [
                # What comes from storage was written by a script too.
                [hide(args), hide(result, copies=call.name.startswith("storage.")), hide(message)]
                for call, (args, result, message) in zip(calls, masked, strict=True)
            ]
        for call, values in zip(calls, masked, strict=True):
            if values[1] is call.result:
                values[1] = self._encoded.get(call.position, call.result)
        recording.params, recording.context = params, context
        recording.calls = [
            call.model_copy(update={"args": args, "result": result, "error_message": message})
            for call, (args, result, message) in zip(calls, as_recorded(masked), strict=True)
        ]
        return originals if any(original != MASK for original in originals) else []


def _size_of(value: object) -> int:
    if isinstance(value, str | bytes):
        return len(value) + 2
    if isinstance(value, dict):
        return sum(len(key) + _size_of(member) for key, member in value.items()) + 2
    if isinstance(value, list | tuple):
        return sum(map(_size_of, value)) + 2
    return len(value.text) if isinstance(value, Encoded) else 8


def _short(value: object) -> object:
    """Dropped whole, since half a secret would no longer be masked."""
    return value if _size_of(value) <= 500 else "…"
