"""The loop: ask the model, run its calls, and ask again, until it answers in words.

It keeps no state that the journal lacks, so beginning a turn and resuming one are the same code.
"""

import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from pydantic import JsonValue

from toolhost.accounts.caller import Caller
from toolhost.bindings.scope import TurnInfo
from toolhost.errors import ModelError, ToolhostError
from toolhost.models import messages as model_events
from toolhost.models.messages import Completion, Message, Prompt
from toolhost.models.service import ANSWER_SECONDS
from toolhost.models.spec import ModelSpec
from toolhost.models.usage.meter import Meter, Party
from toolhost.models.usage.payer import current_payer, paid_by
from toolhost.personas.events import (
    ApprovalNeeded,
    Done,
    Event,
    Failed,
    Reasoning,
    Reply,
    Stalled,
    Started,
    Text,
)
from toolhost.personas.journal import LeaseLostError
from toolhost.personas.prompt import PromptBuilder
from toolhost.personas.spec import Persona
from toolhost.personas.tool_calls import ToolCalls
from toolhost.personas.tool_modes import TurnTools
from toolhost.personas.toolbox import OfferedTool, Toolbox
from toolhost.personas.transcript import Ending, Entry
from toolhost.personas.turn_journal import TurnJournal
from toolhost.services import Services
from toolhost.stopping import StopSignal
from toolhost.text import clip
from toolhost.tools.catalog import Catalog
from toolhost.tools.run import Run, RunOptions
from toolhost.tools.run_log import RunLog

OUT_OF_ROUNDS = "I could not finish this within the number of tool calls that I am allowed."
STALL_SECONDS = 3
_BETWEEN_ROUNDS = "\n\n"
# `context.messages` must fit a script's heap.
MAX_CONTEXT_MESSAGES, MAX_CONTEXT_MESSAGE_LENGTH = 50, 20_000


@dataclass(frozen=True)
class TurnSettings:
    persona: Persona
    model: ModelSpec
    tools: Sequence[OfferedTool]
    caller: Caller
    depth: int = 0
    deadline: float | None = None
    persona_id: int | None = None
    meter: Meter | None = None
    """Of the run that called `respondTo`."""
    now: datetime | None = None
    """In a test, the time that the persona is told."""
    catalog: Catalog | None = None
    """In a test, the tools among which it finds those with its tags."""


class Turn:
    def __init__(
        self, services: Services, toolbox: Toolbox, runs: RunLog, settings: TurnSettings, journal: TurnJournal
    ) -> None:
        self.conversation_id = journal.conversation_id
        self._services = services
        self._run_log = runs
        self._settings = settings
        self._journal = journal
        allowed = [tool for tool in settings.tools if tool.signature.tool_name in journal.tool_names]
        callers = journal.caller, settings.caller
        self._tools = TurnTools(
            toolbox.runner,
            settings.persona,
            allowed,
            callers,
            settings.model.context_window,
            settings.catalog,
        )
        self._prompts = PromptBuilder(
            services,
            toolbox,
            settings.persona,
            settings.model,
            self._tools,
            journal,
            settings.persona_id,
            settings.now,
        )
        # Whoever began the turn pays for it, also when an admin carries it on.
        payer = settings.meter or current_payer.get() or Meter(journal.caller, journal.context)
        self._meter = payer.nested(persona=Party.of(settings.persona_id, settings.persona.name))
        self._meter.listeners.append(journal.add_usage)
        self._parsed: object = None
        self._cancel_request: Callable[[], None] = lambda: None
        self._stop_tools = StopSignal()
        self._calls = ToolCalls(toolbox, self._tools, journal, self._stop_tools, self._prompts)
        self._is_stopped = False
        self._why_stopped: ToolhostError | None = None

    def events(self) -> Generator[Event, None, None]:
        """Close it to stop the turn. Even if it is never read, its end frees the conversation."""
        events = self._events()
        next(events)
        return events

    def stop(self, why: ToolhostError | None = None) -> None:
        """From any thread. Frees the conversation, and cancels the request and the tools.

        A server that shuts down gives `why`. It waits for the runs, so those go on.
        """
        self._why_stopped, self._is_stopped = why, True
        try:
            self._journal.end(self._interruption)
        finally:
            self._cancel(tools_too=why is None)

    def _cancel(self, *, tools_too: bool = True) -> None:
        self._cancel_request()
        if tools_too:
            self._stop_tools.send()

    def _events(self) -> Generator[Event, None, None]:
        journal, persona = self._journal, self._settings.persona
        started = Started(conversation_id=self.conversation_id, thinking_message=persona.thinking_message)
        try:
            journal.keep_lease(on_lost=self._cancel)
            # `events` takes the first, since a generator that has not begun runs no `finally`.
            yield started
            yield started
            failure: ToolhostError | None = None
            try:
                ending = yield from self._traced_rounds()
                journal.end(ending)
            except ToolhostError as error:
                ending, failure = self._end_early(error)
            reply = self._reply(ending)
            if failure:
                yield Failed(code=failure.code, message=str(failure), reply=reply)
            else:
                yield from (ApprovalNeeded(use=use) for use in reply.approvals)
                yield Done(reply=reply)
        finally:
            journal.end(self._interruption)

    def _traced_rounds(self) -> Generator[Event, None, Ending]:
        if not (tracer := self._services.tracer):
            return (yield from self._rounds())
        name, meter = self._settings.persona.name, self._meter
        with tracer.span("invoke_agent", name, meter.span) as meter.span:
            meter.span.note({"gen_ai.agent.name": name, "gen_ai.conversation.id": self.conversation_id})
            ending = yield from self._rounds()
            meter.span.note(
                {"toolhost.status": ending.status, "toolhost.finish_reason": ending.finish_reason}
            )
            return ending

    def _rounds(self) -> Generator[Event, None, Ending]:
        journal = self._journal
        while not _is_answer(last := journal.current[-1]):
            yield from self._calls.settle(last.tool_uses, self._run_options)
            if any(use.result is None for use in last.tool_uses):
                return Ending(status="needs_approval")
            if custom_raw := next((use.custom_raw for use in last.tool_uses if use.custom_raw), None):
                gap = self._gap()
                journal.add_text(custom_raw)
                yield Text(text=gap + custom_raw)
            else:
                with self._stop_tools.applied(), paid_by(self._meter):
                    prompt = self._prompts.next_prompt(self._run_options)
                yield from self._ask(prompt)
        return Ending(status="done", finish_reason=journal.finish_reason or "stop")

    def _end_early(self, error: ToolhostError) -> tuple[Ending, ToolhostError | None]:
        """A turn that is stopped learns of it as a write that fails, which is no failure to report."""
        failure: ToolhostError | None = error
        ending = Ending(status="error", error=str(error), error_code=error.code)
        # The database may be what failed, and the caller must hear of the first error.
        with suppress(ToolhostError):
            if self._is_stopped or (isinstance(error, LeaseLostError) and self._journal.was_stopped()):
                ending, failure = self._interruption, self._why_stopped
            self._journal.end(ending)
            if isinstance(failure, ModelError):
                self._services.error_log.record("provider", self._settings.persona.name, str(failure))
        return ending, failure

    @property
    def _interruption(self) -> Ending:
        return Ending(status="interrupted", error=str(self._why_stopped) if self._why_stopped else None)

    def _ask(self, prompt: Prompt) -> Iterator[Event]:
        settings, journal, gap = self._settings, self._journal, self._gap()
        seconds = ANSWER_SECONDS if settings.deadline is None else settings.deadline - time.monotonic()
        # Also for a caller who waits for the whole, since only so can a turn that is stopped keep its words.
        answer = self._services.models.ask(
            settings.model, prompt, streaming=True, seconds=seconds, meter=self._meter
        )
        self._cancel_request = answer.cancel
        with closing(answer):
            if self._is_stopped:
                raise LeaseLostError
            for event in answer:
                match event:
                    case model_events.RequestSent(body):
                        journal.add_request(settings.model.name, body)
                    case model_events.TextDelta(text):
                        journal.add_to_draft(text=text)
                        yield Text(text=gap + text)
                        gap = ""
                    case model_events.ReasoningDelta(text):
                        journal.add_to_draft(reasoning=text)
                        yield Reasoning(reasoning=text)
                    case model_events.Waiting(silence) if silence >= STALL_SECONDS:
                        yield Stalled(seconds=int(silence))
                    case Completion():
                        yield from self._keep(event, prompt, gap)

    def _keep(self, completion: Completion, prompt: Prompt, gap: str) -> Iterator[Text]:
        message = completion.message
        # Not every server heeds `tool_choice`, and the calls of an answer that was cut short may be cut too.
        if message.tool_calls and (prompt.text_only or completion.finish != "stop"):
            text = message.text or (OUT_OF_ROUNDS if completion.finish == "stop" else "")
            message = Message(role="assistant", content=text, reasoning=message.reasoning)
        try:
            if completion.finish == "cancelled":
                raise LeaseLostError
            if prompt.response_format and completion.finish == "stop" and not message.tool_calls:
                self._parsed = self._settings.persona.parse_reply(message.text)
        except ToolhostError:
            self._journal.reject_answer(completion)
            raise
        signatures = {
            one.name: tool.signature for one in message.tool_calls if (tool := self._tools.get(one.name))
        }
        self._journal.add_answer(completion, message, signatures)
        if message.text != completion.message.text:
            yield Text(text=gap + message.text)

    @cached_property
    def _run_options(self) -> RunOptions:
        journal, settings = self._journal, self._settings
        said = [entry.message for entry in (*journal.earlier, journal.current[0])]
        messages: list[dict[str, JsonValue]] = [
            {
                "type": "user" if one.role == "user" else "model",
                "content": clip(one.text, MAX_CONTEXT_MESSAGE_LENGTH),
            }
            for one in said[-MAX_CONTEXT_MESSAGES:]
            if one.role != "system" and one.text
        ]
        context = journal.context.model_copy(update={"messages": messages})
        turn = TurnInfo(self.conversation_id, settings.model.name, settings.depth, deadline=settings.deadline)
        if any(entry.attachments for entry in (*journal.earlier, journal.current[0])):
            turn = replace(
                turn, files=self._services.attachments.of_conversation(self.conversation_id, context)
            )
        return RunOptions("persona", context=context, caller=settings.caller, turn=turn, meter=self._meter)

    def _gap(self) -> str:
        return _BETWEEN_ROUNDS if _said(self._journal) else ""

    def _reply(self, ending: Ending) -> Reply:
        reply = reply_so_far(self._journal, ending, self._run_log, self._calls.runs)
        if self._prompts.wants_json:
            reply.text, reply.parsed = "".join(_said(self._journal)[-1:]), self._parsed
        return reply


def reply_so_far(
    journal: TurnJournal, ending: Ending, run_log: RunLog, at_hand: Mapping[str, Run] | None = None
) -> Reply:
    uses, runs = [use for entry in journal.current for use in entry.tool_uses], []
    for run_id in filter(None, (use.run_id for use in uses)):
        # One from before a pause may have been removed since, and the database may be what failed.
        with suppress(ToolhostError):
            runs.append((at_hand or {}).get(run_id) or run_log.get(run_id))
    return Reply(
        conversation_id=journal.conversation_id,
        status=ending.status,
        finish_reason=ending.finish_reason,
        notice=ending.notice,
        truncated=ending.finish_reason == "length",
        text=_BETWEEN_ROUNDS.join(_said(journal)),
        tool_executions=runs,
        tool_uses=uses,
        usage=journal.usage,
    )


def _said(journal: TurnJournal) -> list[str]:
    messages = [*(entry.message for entry in journal.current[1:]), journal.draft]
    return [message.text for message in messages if message.text]


def _is_answer(entry: Entry) -> bool:
    return entry.message.role == "assistant" and not entry.tool_uses
