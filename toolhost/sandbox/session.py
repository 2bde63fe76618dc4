"""One invocation on one worker: send it, answer its host calls, read its reports."""

import math
import struct
from collections import deque
from dataclasses import replace

from toolhost.errors import DeadlineError, LimitError
from toolhost.sandbox import failures, values, wire
from toolhost.sandbox.forkserver import WorkerProcess
from toolhost.sandbox.invocation import Answer, Answerer, Failure, Invocation, Outcome
from toolhost.sandbox.isolation import memory_allowance

_CALL_FRAMING = 2
"""Levels of nesting that a call adds around an argument."""


class WorkerWasGoneError(Exception):
    """The worker died before it read the invocation, so another may take it."""


class Session:
    def __init__(
        self, worker: WorkerProcess, invocation: Invocation, deadline: float, answer: Answerer
    ) -> None:
        self._worker = worker
        self._invocation = invocation
        self._answer = answer
        self._has_begun = False
        self._errors_thrown: deque[tuple[object, str]] = deque(maxlen=100)
        self.worker_is_reusable = False
        worker.channel.deadline = deadline
        worker.runs += 1

    def run(self) -> list[Outcome]:
        """An outcome for each entry point, up to the first that gave no value."""
        invocation, outcomes = self._invocation, []
        try:
            self._send_invocation()
            for _ in invocation.entry_points:
                report = self._answer_calls()
                code, cpu_seconds, heap_bytes, should_retire = wire.REPORT.unpack_from(report)
                if not 0 <= cpu_seconds < math.inf:
                    raise wire.WireError
                outcome = self._outcome(code, report[wire.REPORT.size :])
                outcomes.append(
                    Outcome(*outcome, cpu_seconds * 1000, heap_bytes if heap_bytes >= 0 else None)
                )
                if code != wire.RETURNED:
                    break
            self.worker_is_reusable = not should_retire
            self._worker.load_seconds = outcomes[0].cpu_ms / 1000 if invocation.loads_ahead else 0
        except (TimeoutError, DeadlineError):
            outcomes.append(Outcome(failure=failures.past_deadline(invocation)))
        except wire.TooLargeError:
            outcomes.append(
                Outcome(failure=Failure("limit", "The script sent the host more than it can hold."))
            )
        except (wire.WireError, struct.error):
            outcomes.append(
                Outcome(failure=Failure("internal", "The sandbox worker sent a garbled message."))
            )
        except (EOFError, ConnectionError) as error:
            # A socket that is closed with unread data resets; one that was read to its end just ends.
            if isinstance(error, ConnectionError) and not self._has_begun:
                raise WorkerWasGoneError from error
            failure = failures.from_death(self._worker.end(), invocation)
            outcomes.append(
                Outcome(failure=failure, cpu_ms=invocation.cpu_ms if failure.kind == "timeout" else 0)
            )
        return outcomes

    def _send_invocation(self) -> None:
        invocation = self._invocation
        first, *others = invocation.entry_points
        calls = f'["call","{first}",{invocation.params_json}]'
        for entry in others:
            calls += f'\0["call","{entry}"]'
        program = () if self._worker.loads_ahead else self._program()
        self._worker.loads_ahead = invocation.loads_ahead
        self._worker.channel.send([*program, calls.encode("utf-8", "replace")])

    def _program(self) -> tuple[bytes, ...]:
        invocation, text = self._invocation, ""
        if invocation.inherited_json:
            text += f'["inherit",{invocation.inherited_json}]\0'
        for module in invocation.preload:
            text += f'["load","{module}"]\0'
        header = wire.PROGRAM.pack(
            invocation.cpu_ms / 1000,
            len(invocation.preload) + bool(invocation.inherited_json),
            invocation.only_parse,
            invocation.measure_heap,
            invocation.loads_ahead,
        )
        return *invocation.before, header + (text + invocation.script).encode("utf-8", "replace")

    def _answer_calls(self) -> bytes:
        """Until a report comes: it alone ends in bytes."""
        channel = self._worker.channel
        # Text travels as two bytes a character.
        max_bytes = 2 * memory_allowance(self._invocation.heap_mb)
        while True:
            *blobs, last = channel.receive(max_bytes)
            self._has_begun = True
            if isinstance(last, str):
                value, error_code, cpu_seconds = self._answer_call(last, blobs)
                if error_code:
                    self._errors_thrown.append((value, error_code))
                channel.send(values.to_parts((value, error_code) if error_code else (value,)), cpu_seconds)
            else:
                return last

    def _answer_call(self, text: str, blobs: list[wire.Part]) -> Answer:
        try:
            call = values.from_json(text, self._invocation.max_nesting + _CALL_FRAMING, blobs)
        except LimitError:
            return Answer(str(values.too_deep(self._invocation.max_nesting)), LimitError.code)
        match call:
            case [str(name), list(args)]:
                return self._answer(name, args)
        raise wire.WireError

    def _outcome(self, code: int, data: bytes) -> tuple[object, Failure | None, bool]:
        invocation = self._invocation
        if code == wire.RETURNED:
            try:
                if len(data) > invocation.max_result_bytes:
                    raise LimitError(
                        f"The result has {len(data):,} bytes; the limit is {invocation.max_result_bytes:,}."
                    )
                return values.from_json(data.decode(errors="replace"), invocation.max_nesting), None, False
            except LimitError as error:
                return None, Failure("limit", str(error)), False
        return None, None if code == wire.MISSING else self._failure(code, data), code == wire.MISSING

    def _failure(self, code: int, data: bytes) -> Failure:
        text = data.decode(errors="replace")
        match code:
            case wire.THREW:
                failure = failures.from_exception("script", text, self._invocation)
                # Known by its message, so a script cannot claim a kind that the host never gave.
                return replace(failure, host_code=dict(self._errors_thrown).get(failure.message))
            case wire.UNPARSABLE:
                return failures.from_exception("syntax", text, self._invocation)
            case wire.UNSERIALISABLE:
                return failures.from_exception("result", text, self._invocation)
            case wire.OVER_HEAP:
                return failures.out_of_memory(self._invocation)
            case wire.STUCK:
                return Failure("script", "The script returned a promise that never settles.")
        raise wire.WireError
