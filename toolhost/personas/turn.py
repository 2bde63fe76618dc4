"""The loop: ask the model, run its calls, and ask again, until it answers in words.

It keeps no state that the journal lacks, so beginning a turn and carrying one on are the same code.
"""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic import JsonValue

from toolhost.accounts.caller import Caller
from toolhost.bindings.scope import TurnInfo
from toolhost.errors import ModelError, NotFoundError, ToolhostError
from toolhost.models.messages import Completion, Message, Prompt, RequestSent, TextDelta
from toolhost.models.service import ANSWER_SECONDS
from toolhost.models.spec import ModelSpec
from toolhost.personas.briefing import Briefer
from toolhost.personas.calls import Calls
from toolhost.personas.events import ApprovalNeeded, Done, Event, Failed, Reply, Started, Text
from toolhost.personas.journal import Journal
from toolhost.personas.spec import Persona
from toolhost.personas.toolbox import OfferedTool, Toolbox
from toolhost.personas.transcript import Entry, TurnStatus
from toolhost.personas.window import Window
from toolhost.services import Services
from toolhost.text import clip
from toolhost.tools.run import Run, RunOptions
from toolhost.tools.run_log import RunLog

OUT_OF_ROUNDS = "I could not finish this within the number of tool calls that I am allowed."
_BETWEEN_ROUNDS = "\n\n"
# `context.messages` must fit a script's heap.
MAX_CONTEXT_MESSAGES, MAX_CONTEXT_MESSAGE_LENGTH = 50, 20_000


@dataclass(frozen=True)
class Speaker:
    persona: Persona
    model: ModelSpec
    tools: Sequence[OfferedTool]
    streaming: bool
    caller: Caller
    depth: int = 0
    deadline: float | None = None


class Turn:
    def __init__(
        self, services: Services, toolbox: Toolbox, runs: RunLog, speaker: Speaker, journal: Journal
    ) -> None:
        self._services = services
        self._toolbox = toolbox
        self._run_log = runs
        self._speaker = speaker
        self._persona = speaker.persona
        self._journal = journal
        self._tools = [tool for tool in speaker.tools if tool.signature.tool_name in journal.tool_names]
        self._offers = [tool.offer() for tool in self._tools]
        self._runs: dict[str, Run] = {}
        self._truncated = False

    def events(self) -> Generator[Event, None, None]:
        """Close it to stop the turn. Even if it is never read, its end frees the conversation."""
        events = self._events()
        next(events)
        return events

    def _events(self) -> Generator[Event, None, None]:
        journal = self._journal
        started = Started(
            conversation_id=journal.conversation_id, thinking_message=self._persona.thinking_message
        )
        try:
            journal.keep_lease()
            # `events` takes the first, since a generator that has not begun runs no `finally`.
            yield started
            yield started
            status = yield from self._rounds()
            journal.end(status)
            reply = self._reply(status)
            yield from (ApprovalNeeded(use=use) for use in reply.approvals)
            yield Done(reply=reply)
        except ToolhostError as error:
            # The database may be what failed, and the caller must hear of the first error.
            with suppress(ToolhostError):
                journal.end("error", str(error))
                if isinstance(error, ModelError):
                    self._services.error_log.record("provider", self._persona.name, str(error))
            yield Failed(code=error.code, message=str(error), reply=self._reply("error"))
        finally:
            journal.end("interrupted")

    def _rounds(self) -> Generator[Event, None, TurnStatus]:
        if _is_answer(self._journal.current[-1]):
            return "done"
        options = self._run_options()
        briefing = Briefer(self._services, self._toolbox).brief(self._persona, self._tools, options)
        window = Window(self._speaker.model, briefing, self._offers)
        by_name = {tool.signature.tool_name: tool for tool in self._tools}
        calls = Calls(self._journal, self._toolbox, by_name, options, window.cut_result)
        self._runs = calls.runs

        while not _is_answer(last := self._journal.current[-1]):
            yield from calls.settle(last.tool_uses)
            if any(use.result is None for use in last.tool_uses):
                return "needs_approval"
            if custom_raw := next((use.custom_raw for use in last.tool_uses if use.custom_raw), None):
                gap = self._gap()
                self._journal.add_text(custom_raw)
                yield Text(text=gap + custom_raw)
            else:
                yield from self._ask(self._prompt(window))
        return "done"

    def _prompt(self, window: Window) -> Prompt:
        persona, journal = self._persona, self._journal
        rounds_done = len(journal.current) - 1
        is_last = rounds_done + 1 >= persona.max_rounds
        questions = 1 + sum(entry.message.role == "user" for entry in journal.earlier)
        forces = not is_last and not 0 < persona.forced_tool_count < questions
        forced = [tool.signature.model_name for tool in self._tools if tool.forced and forces]
        response_format = {"name": "reply", "schema": persona.response_schema(), "strict": True}
        return Prompt(
            window.messages(journal.earlier, journal.current),
            tools=self._offers,
            forced_tool=forced[rounds_done] if rounds_done < len(forced) else None,
            text_only=is_last,
            temperature=persona.temperature,
            top_p=persona.top_p,
            effort=persona.thinking_effort,
            response_format={"type": "json_schema", "json_schema": response_format}
            if self._wants_json
            else None,
        )

    def _ask(self, prompt: Prompt) -> Iterator[Text]:
        speaker, gap, unsaved = self._speaker, self._gap(), []
        seconds = ANSWER_SECONDS if speaker.deadline is None else speaker.deadline - time.monotonic()
        try:
            for event in self._services.models.ask(
                speaker.model, prompt, streaming=speaker.streaming, seconds=seconds
            ):
                match event:
                    case RequestSent(body):
                        self._journal.add_request(speaker.model.name, body)
                    case TextDelta(text):
                        unsaved.append(text)
                        yield Text(text=gap + text if len(unsaved) == 1 else text)
                    case Completion():
                        unsaved.clear()
                        yield from self._keep(event, prompt.text_only, gap)
        finally:
            if unsaved:
                self._journal.add_text("".join(unsaved), interrupted=True)

    def _keep(self, completion: Completion, text_only: bool, gap: str) -> Iterator[Text]:
        message = completion.message
        if text_only and message.tool_calls:
            # Not every server heeds `tool_choice`.
            message = Message(role="assistant", content=message.text or OUT_OF_ROUNDS)
        signatures = {tool.signature.model_name: tool.signature for tool in self._tools}
        self._journal.add_answer(completion, message, signatures)
        self._truncated = completion.truncated
        if message.text != completion.message.text:
            yield Text(text=gap + message.text)

    def _run_options(self) -> RunOptions:
        said = [entry.message for entry in (*self._journal.earlier, self._journal.current[0])]
        messages: list[dict[str, JsonValue]] = [
            {
                "type": "user" if one.role == "user" else "model",
                "content": clip(one.text, MAX_CONTEXT_MESSAGE_LENGTH),
            }
            for one in said[-MAX_CONTEXT_MESSAGES:]
            if one.role != "system" and one.text
        ]
        context = self._journal.context.model_copy(update={"messages": messages})
        speaker = self._speaker
        turn = TurnInfo(
            self._journal.conversation_id, speaker.model.name, speaker.depth, deadline=speaker.deadline
        )
        return RunOptions("persona", context=context, caller=speaker.caller, turn=turn)

    @property
    def _wants_json(self) -> bool:
        return bool(self._persona.response_format) and not self._journal.context.bypass_response_format

    def _said(self) -> list[str]:
        return [entry.message.text for entry in self._journal.current[1:] if entry.message.text]

    def _gap(self) -> str:
        return _BETWEEN_ROUNDS if self._said() else ""

    def _reply(self, status: TurnStatus) -> Reply:
        uses = [use for entry in self._journal.current for use in entry.tool_uses]
        return Reply(
            conversation_id=self._journal.conversation_id,
            status=status,
            text=_BETWEEN_ROUNDS.join(self._said()[-1:] if self._wants_json else self._said()),
            tool_executions=[run for use in uses if use.run_id and (run := self._run(use.run_id))],
            tool_uses=uses,
            usage=self._journal.usage,
            truncated=self._truncated,
        )

    def _run(self, run_id: str) -> Run | None:
        """One from before a pause may have been removed since."""
        with suppress(NotFoundError):
            return self._runs.get(run_id) or self._run_log.get(run_id)
        return None


def _is_answer(entry: Entry) -> bool:
    return entry.message.role == "assistant" and not entry.tool_uses
