"""The journal of a trial. It is in memory, so even a crash leaves no conversation behind."""

import json
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from itertools import count
from threading import Lock
from typing import Any
from uuid import uuid4

from toolhost.accounts.caller import Caller
from toolhost.context import Context
from toolhost.models.messages import Completion, Finish, Message, TokenUse, ToolCall, new_call_id
from toolhost.personas.results import output_text
from toolhost.personas.testing.case import Case, CaseMessage, RecordedReply
from toolhost.personas.transcript import Ending, Entry, Preface, ToolUse
from toolhost.tools.signature import ToolSignature
from toolhost.tools.types.model import name_for_models


class TrialJournal:
    def __init__(self, case: Case, caller: Caller, tool_names: list[str]) -> None:
        self.conversation_id = uuid4().hex
        self.created_at = case.asked_at or datetime.now(UTC)
        self.context = Context.model_validate(case.context)
        self.caller, self.tool_names, self.can_ask = caller, tool_names, True
        self.can_ask_caller = False
        self.finish_reason: Finish | None = None
        self.usage = TokenUse()
        self.draft = Message(role="assistant")
        self._use_ids, self._lock = count(1), Lock()
        self.earlier = [self._given(0, one) for one in case.messages[:-1]]
        self.current = [self._given(1, case.messages[-1])]

    def add_preface(self, preface: Preface) -> None:
        self.current[0].preface = preface

    def add_answer(
        self, completion: Completion, message: Message, tools: Mapping[str, ToolSignature]
    ) -> None:
        names = {name: tool.tool_name for name, tool in tools.items()}
        uses = [self._use(call, names.get(call.name, call.name)) for call in message.tool_calls]
        self.current.append(self._entry(1, message, uses))
        self.finish_reason = completion.finish

    def add_text(self, text: str) -> None:
        self.current.append(self._entry(1, Message(role="assistant", content=text), []))

    def add_usage(self, use: TokenUse) -> None:
        with self._lock:
            self.usage += use

    def advance(self, use: ToolUse, **changes: Any) -> None:
        vars(use).update(changes)

    def finish(self, use: ToolUse, **changes: Any) -> None:
        vars(use).update(changes)

    # The rest lets another process see a turn, or take it over. None can.

    def keep_lease(self, on_lost: Callable[[], None]) -> None: ...

    def was_stopped(self) -> bool:
        return False

    def end(self, ending: Ending) -> None: ...

    def add_request(self, model: str, body: str) -> None: ...

    def add_to_draft(self, *, text: str = "", reasoning: str = "") -> None: ...

    def reject_answer(self, completion: Completion) -> None: ...

    def _given(self, turn: int, given: CaseMessage) -> Entry:
        calls = [_call_of(reply) for reply in given.calls]
        uses = [self._use(call, reply.tool) for call, reply in zip(calls, given.calls, strict=True)]
        for use, reply in zip(uses, given.calls, strict=True):
            use.state = "ok" if reply.error is None else "error"
            use.result = output_text(reply.result) if reply.error is None else f"Error: {reply.error}"
        content = [*filter(None, [given.text]), *given.images] if given.images else given.text
        entry = self._entry(turn, Message(role=given.role, content=content, tool_calls=calls), uses)
        entry.attachments = list(given.attachments)
        if given.preface:
            entry.preface = Preface(text=given.preface, made_for=self.caller.on_behalf_of(self.context))
        return entry

    def _entry(self, turn: int, message: Message, uses: list[ToolUse]) -> Entry:
        return Entry(
            turn=turn, message=message, tool_uses=uses, interrupted=False, created_at=self.created_at
        )

    def _use(self, call: ToolCall, tool_name: str) -> ToolUse:
        return ToolUse(
            id=next(self._use_ids),
            call_id=call.id,
            tool_name=tool_name,
            arguments=call.arguments,
            summary="",
            state="pending",
            decided_by=None,
            result=None,
            custom_raw=None,
            run_id=None,
        )


def _call_of(reply: RecordedReply) -> ToolCall:
    return ToolCall(
        id=new_call_id(),
        name=name_for_models(reply.tool),
        arguments=json.dumps(reply.arguments, ensure_ascii=False),
    )
