"""Answers a replay's host calls from a recording: by name and masked arguments, then by order."""

import json
import math
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from toolhost.bindings.function import HostFunction, ReplayedCall, UnanswerableError
from toolhost.bindings.scope import RunScope
from toolhost.errors import DeadlineError, ToolhostError
from toolhost.text import clip, storable
from toolhost.tools.host_calls import shown_name
from toolhost.tools.recording import as_recorded, from_recorded
from toolhost.tools.replay.differences import diff_of, json_text
from toolhost.tools.replay.findings import CallNote
from toolhost.tools.run import Call, RecordedCall, Recording
from toolhost.tools.timeline import Span, Timeline
from toolhost.vault.lookalikes import Lookalikes, lookalikes_in
from toolhost.vault.masking import MASK

MAX_ARGUMENTS_SHOWN = 300
_CONTEXT, _SECRET, _VARIABLE = "context._get", "secrets.get", "vars.get"


class NotRecordedError(ToolhostError):
    code = "not_recorded"


class RecordedError(ToolhostError):
    def __init__(self, code: str, message: str | None) -> None:
        super().__init__(message)
        self.code = code


@dataclass
class _Entry:
    position: int
    name: str
    span: Span
    call: RecordedCall | None
    """None for a call that had not finished when the run ended."""
    is_used: bool = False
    is_lent: bool = False
    """It answered a call with other arguments."""


class Player:
    def __init__(self, calls: Sequence[Call], recording: Recording, reserved: Collection[int] = ()) -> None:
        """The calls at the `reserved` positions answer only their own arguments."""
        self.timeline = Timeline()
        self.by_order: list[CallNote] = []
        self.wrongly_lent: set[int] = set()
        """Positions of calls that were matched by order, and then asked for exactly."""
        self._missing: list[tuple[CallNote, Span]] = []
        self._format = recording.format
        self._lookalikes = Lookalikes()
        self._lookalikes.note([[call.args, call.result] for call in recording.calls])
        self._entries = list(_entries_of(calls, recording))
        self._by_name: dict[str, deque[_Entry]] = defaultdict(deque)
        self._by_arguments: dict[str, list[_Entry]] = defaultdict(list)
        for entry in self._entries:
            if entry.position not in reserved:
                self._by_name[entry.name].append(entry)
            if entry.call:
                self._by_arguments[_key(entry.call.name, entry.call.args)].append(entry)

    def answer(self, scope: RunScope, function: HostFunction, args: Sequence[object]) -> object:
        if self._format == 1:
            scope.masker.learn(lookalikes_in(args))
        masked = as_recorded(scope.masker.mask(list(args)))
        same = self._by_arguments.get(_key(function.name, masked), [])
        if function.name in (_CONTEXT, _SECRET):
            return _constant(scope, function, args, same[0].call if same else None)

        name = shown_name(function.name)
        if function.name == _VARIABLE:
            # It stays the same within a run, and another's value would be a wrong one.
            entry = same[0] if same else None
        else:
            entry = self._exact(same) or self._next_in_order(name, masked)
        span = entry.span if entry else Span()
        self.timeline.answered(span)
        reason = _why_missing(entry)
        if entry and entry.call and entry.call.complete:
            if function.in_replay is None:
                return _reply(scope, entry.call)
            call = ReplayedCall(masked, entry.call.args, entry.is_lent, partial(_reply, scope, entry.call))
            try:
                return function.in_replay(scope, call)
            except UnanswerableError as error:
                reason = str(error)
        self._missing.append((CallNote(name=name, arguments=self._shown(masked), reason=reason), span))
        raise NotRecordedError(f"{name} was not sent, as this is a replay. {reason}")

    def missing(self) -> list[CallNote]:
        """A call that neither run waited for lacks nothing."""
        return [
            note
            for note, span in self._missing
            if math.isfinite(span.end) or not self.timeline.is_under_way(span)
        ]

    def unused(self) -> list[CallNote]:
        return [
            CallNote(name=entry.name, arguments=self._shown(entry.call.args))
            for entry in self._entries
            if entry.call and not entry.is_used and entry.call.name not in (_CONTEXT, _SECRET, _VARIABLE)
        ]

    def _exact(self, same: Sequence[_Entry]) -> _Entry | None:
        entry = next((each for each in same if not each.is_used), None)
        if entry is None and (entry := next((each for each in same if each.is_lent), None)):
            self.wrongly_lent.add(entry.position)
        if entry:
            entry.is_used, entry.is_lent = True, False
        return entry

    def _next_in_order(self, name: str, args: Sequence[object]) -> _Entry | None:
        waiting = self._by_name[name]
        while waiting and waiting[0].is_used:
            waiting.popleft()
        if not waiting:
            return None
        entry = waiting.popleft()
        entry.is_used = entry.is_lent = True
        if entry.call and entry.call.complete:
            before, after = self._lookalikes.hide([_given(entry.call.args), _given(args)])
            diff = diff_of(json_text(before), json_text(after))
            self.by_order.append(CallNote(name=name, arguments=self._shown(args), diff=diff))
        return entry

    def _shown(self, args: Sequence[object]) -> str:
        text = json.dumps(self._lookalikes.hide(_given(args)), ensure_ascii=False)
        return storable(clip(text[1:-1], MAX_ARGUMENTS_SHOWN))


def _entries_of(calls: Sequence[Call], recording: Recording) -> Iterator[_Entry]:
    recorded = {call.position: call for call in recording.calls}
    for position, call in enumerate(calls):
        if position in recorded:
            span = Span(call.start_ms, call.start_ms + call.ms)
            yield _Entry(position, call.name, span, recorded[position])
        elif call.error == "unfinished":
            yield _Entry(position, call.name, Span(call.start_ms, math.inf), None)


def _constant(
    scope: RunScope, function: HostFunction, args: Sequence[object], recorded: RecordedCall | None
) -> object:
    """The context and the secrets stay the same within a run, so a draft may read them as it likes."""
    is_declared_secret = function.name == _SECRET and bool(args) and args[0] in scope.tool.secret_aliases
    if recorded and recorded.complete and (is_declared_secret or function.name == _CONTEXT):
        reply = _reply(scope, recorded)
        if is_declared_secret and isinstance(reply, str) and "-----BEGIN" in reply:
            # The frame around the mask must be hidden wherever the real key's was.
            scope.masker.add(reply)
        return reply
    # The function refuses an undeclared alias before it looks at the vault.
    return MASK if is_declared_secret else function.call(scope, args)


def _reply(scope: RunScope, call: RecordedCall) -> object:
    if call.error_code == DeadlineError.code:
        # No script can catch the end of its time.
        scope.deadline = 0
    if call.error_code:
        raise RecordedError(call.error_code, call.error_message)
    return from_recorded(call.result)


def _why_missing(entry: _Entry | None) -> str:
    if entry is None:
        return "The recorded run made no such call."
    return (
        "Its reply was too large to keep." if entry.call else "The recorded run ended before its reply came."
    )


def _given(args: Sequence[object]) -> Sequence[object]:
    """An argument that the script left out arrives as null."""
    length = max((position for position, arg in enumerate(args, 1) if arg is not None), default=0)
    return args[:length]


def _key(name: str, args: Sequence[object]) -> str:
    return json.dumps([name, _given(args)], sort_keys=True)
