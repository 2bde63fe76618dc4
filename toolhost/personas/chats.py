"""`Personas`, which every interface calls: it begins, resumes and stops turns.

What is wrong from the start is raised at once; what goes wrong later ends the events with an `error`.
"""

from collections import deque
from collections.abc import AsyncGenerator, Generator, Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from threading import Lock
from typing import Any
from uuid import uuid4
from weakref import WeakSet

from sqlalchemy.orm import Session

from toolhost.accounts.caller import PYTHON, Caller
from toolhost.documents.owners import Owner
from toolhost.errors import (
    ConflictError,
    DeniedError,
    InvalidError,
    LimitError,
    ToolhostError,
    UnavailableError,
)
from toolhost.models.messages import Message
from toolhost.personas.access import check_groups, check_member, context_of, person_now
from toolhost.personas.conversations import Conversations
from toolhost.personas.events import Done, Event, Failed, Reply, Started, TurnError
from toolhost.personas.files import MessageWithFiles, files_of, with_images_both_ways
from toolhost.personas.import_export import ImportExport
from toolhost.personas.journal import Journal
from toolhost.personas.manual_loop import ManualLoop
from toolhost.personas.options import ChatOptions, Tools
from toolhost.personas.spec import Persona
from toolhost.personas.store import PersonaStore
from toolhost.personas.tool_modes import TurnTools
from toolhost.personas.toolbox import OfferedTool, Toolbox, chosen
from toolhost.personas.transcript import Conversation, Ending
from toolhost.personas.turn import Turn, TurnSettings, reply_so_far
from toolhost.personas.turn_start import Decision, begin_turn, resume_turn
from toolhost.services import Services
from toolhost.stopping import on_stop
from toolhost.tools.python.awaiting import iterate_in_thread
from toolhost.tools.run_log import RunLog
from toolhost.tools.runner import Runner
from toolhost.tools.signature import Approver
from toolhost.tools.store import ToolStore
from toolhost.uploads.given import checked_files

MAX_ID_LENGTH = 200
MAX_TEXT_LENGTH = 10_000_000
MAX_HISTORY = 10_000
SHUTTING_DOWN = "The server was stopped before the answer was finished."

Events = Generator[Event, None, None]
AsyncEvents = AsyncGenerator[Event, None]


class Personas:
    def __init__(self, services: Services, tools: ToolStore, runner: Runner, runs: RunLog) -> None:
        self.store = PersonaStore(services.database, self._reindex)
        self.conversations = Conversations(services.database, lambda: services.attachments.drop_orphans())
        self.toolbox = Toolbox(services, tools.get_named, runner)
        self.manual_loop = ManualLoop(tools, self.toolbox)
        self.import_export = ImportExport(services.database, tools, self.store, services.settings.limits)
        self._services = services
        self._runs = runs
        self._turns: WeakSet[Turn] = WeakSet()
        self._lock = Lock()

    def chat(
        self, persona: str | Persona, message: str | Message, options: ChatOptions | None = None
    ) -> Reply:
        """A turn's reply. Raises TurnError, which holds the reply so far."""
        return reply_of(self._begin(persona, message, options))

    def stream(
        self, persona: str | Persona, message: str | Message, options: ChatOptions | None = None
    ) -> Events:
        """A turn's events. Closing them stops the turn; what was said and done is kept."""
        return self._begin(persona, message, options)

    def resume(
        self,
        conversation: str,
        *,
        persona: Persona | None = None,
        tools: Tools = (),
        response_format: type | None = None,
        caller: Caller | None = None,
    ) -> Events:
        """Goes on with a turn that failed or was interrupted, or asks again for an answer that was cut short.

        No call runs a second time. The turn keeps the limits of whoever began it, which `caller` narrows.
        """
        return self._resume(conversation, None, persona, tools, response_format, caller)

    def decide(
        self,
        conversation: str,
        use_id: int,
        *,
        approved: bool,
        by: str,
        role: Approver = "admin",
        persona: Persona | None = None,
        tools: Tools = (),
        response_format: type | None = None,
    ) -> Events:
        """Approves or declines a waiting call, and goes on. What was not stored must be given again."""
        decision = Decision(use_id, approved, by, role)
        return self._resume(conversation, decision, persona, tools, response_format, None)

    def aresume(self, conversation: str, **given: Any) -> AsyncEvents:
        """As `resume`, with async tools on the caller's loop."""
        return iterate_in_thread(lambda: self.resume(conversation, **given))

    def adecide(self, conversation: str, use_id: int, **given: Any) -> AsyncEvents:
        """As `decide`, with async tools on the caller's loop."""
        return iterate_in_thread(lambda: self.decide(conversation, use_id, **given))

    def stop(self, conversation: str, *, owner: str | None = None) -> None:
        """Ends the turn that is running, on whichever node. Its words stay, and the conversation is free."""
        # First, since the next turn may begin as soon as the conversation is free.
        live = self._live_turns()
        self.conversations.stop(conversation, owner=owner)
        for turn in live:
            if turn.conversation_id == conversation:
                self._services.database.after_commit(turn.stop)

    def stop_all(self) -> None:
        """For a server that is shutting down, or a host that is being closed."""
        for turn in self._live_turns():
            with suppress(ToolhostError):
                turn.stop(UnavailableError(SHUTTING_DOWN))

    def _begin(self, persona: str | Persona, message: str | Message, options: ChatOptions | None) -> Events:
        """Checks and stores the message. The turn runs as its events are read."""
        options = options or ChatOptions(caller=PYTHON)
        max_bytes = self._services.settings.limits.upload_bytes
        question: Message = MessageWithFiles(
            role="user",
            content=message.content if isinstance(message, Message) else message,
            files=[*files_of(message), *checked_files(options.files, max_bytes)],
        )
        _check_size(question, options.history)
        conversation_id = _conversation_id(options.conversation)
        spec, persona_id = self._admitted(persona, options)
        if options.response_format:
            spec = spec.changed(response_format=options.response_format)
        tools = self._tools(spec, chosen(options.tools, question.text, conversation_id), options.caller)
        model = self._services.models.get(spec.model)
        names = [tool.signature.tool_name for tool in tools]
        messages = with_images_both_ways([*options.history, question], max_bytes, options.caller.reference)
        options, files = (
            replace(options, history=messages[:-1]),
            [f for one in messages for f in files_of(one)],
        )
        with self._services.attachments.storing(files) if files else nullcontext():
            journal = begin_turn(
                self._services.database,
                conversation_id,
                (spec.name, persona_id),
                messages[-1],
                names,
                options,
            )
        settings = TurnSettings(
            spec,
            model,
            tools,
            options.caller,
            options.depth,
            options.deadline,
            persona_id,
            options.meter,
        )
        # A job, or the run that called `respondTo`, decides for itself when its turn stops.
        return self._turn(settings, journal, stops_with_server=not options.once and not options.depth)

    def _resume(
        self,
        conversation_id: str,
        decision: Decision | None,
        persona: Persona | None,
        extra_tools: Tools,
        response_format: type | None,
        caller: Caller | None,
    ) -> Events:
        transcript = self.conversations.get(conversation_id)
        question = next(entry.message.text for entry in transcript.entries if entry.turn == transcript.turn)
        caller, context = caller or transcript.caller, None
        try:
            persona = persona or self.persona_of(transcript)
            if _is_a_persons_own(transcript):
                person = person_now(self._services, transcript.caller, persona)
                caller, context = person.caller, context_of(self._services, person)
            tools = self._tools(persona, chosen(extra_tools, question, conversation_id), caller)
            model = self._services.models.get(persona.model)
        except ToolhostError as obstacle:
            if decision is None or decision.approved or isinstance(obstacle, UnavailableError):
                raise
            return self._decline_and_end(conversation_id, decision, obstacle)
        if response_format:
            persona = persona.changed(response_format=response_format)
        at_hand = TurnTools(self.toolbox.runner, persona, tools, [caller], model.context_window)
        journal = resume_turn(self._services.database, conversation_id, decision, at_hand, context)
        settings = TurnSettings(persona, model, tools, caller, persona_id=transcript.persona_id)
        return self._turn(settings, journal)

    def _decline_and_end(self, conversation_id: str, decision: Decision, obstacle: ToolhostError) -> Events:
        """A call can always be declined, even where no persona is left to hear of it."""
        journal = resume_turn(self._services.database, conversation_id, decision, (), only_to_end=True)
        ending = Ending(status="interrupted", error=str(obstacle))
        journal.end(ending)
        started = Started(conversation_id=conversation_id, thinking_message="")
        return (event for event in (started, Done(reply=reply_so_far(journal, ending, self._runs))))

    def _turn(self, settings: TurnSettings, journal: Journal, *, stops_with_server: bool = True) -> Events:
        turn = Turn(self._services, self.toolbox, self._runs, settings, journal)
        on_stop(turn.stop)
        if stops_with_server:
            with self._lock:
                self._turns.add(turn)
        return turn.events()

    def _reindex(self, session: Session, persona_id: int) -> None:
        self._services.index.refresh_in(session, Owner("persona", persona_id))

    def _live_turns(self) -> list[Turn]:
        with self._lock:
            return list(self._turns)

    def _tools(self, persona: Persona, extra: Iterable[object], caller: Caller) -> list[OfferedTool]:
        return [tool for tool in self.toolbox.gather([*persona.tools, *extra]) if tool.is_open_to(caller)]

    def persona_of(self, conversation: Conversation) -> Persona:
        if conversation.persona_id is None:
            raise ConflictError(
                f"The persona {conversation.persona} was deleted, or is not stored: "
                "only a program that has it can go on."
            )
        return _enabled(self.store.get(conversation.persona_id).spec)

    def _admitted(self, persona: str | Persona, options: ChatOptions) -> tuple[Persona, int | None]:
        context, deadline = options.context, options.deadline
        if isinstance(persona, Persona):
            # Staff only is a safe default for what is stored; a program's own persona serves whom it likes.
            if "allowed_groups" in persona.model_fields_set:
                check_groups(self._services, persona, context, deadline)
            return _enabled(persona), None
        stored = self.store.get(persona)
        if options.source == "chat" or (options.caller.kind == "member" and options.source != "script"):
            check_member(options.caller, _enabled(stored.spec))
        else:
            check_groups(self._services, _enabled(stored.spec), context, deadline)
        return stored.spec, stored.id


def reply_of(events: Iterable[Event]) -> Reply:
    """Reads a turn to its end."""
    (last,) = deque(events, maxlen=1)
    if isinstance(last, Failed):
        raise TurnError(last)
    assert isinstance(last, Done)
    return last.reply


def _is_a_persons_own(conversation: Conversation) -> bool:
    caller = conversation.caller
    return caller.kind in ("member", "account") and conversation.owner == caller.reference


def _enabled(persona: Persona) -> Persona:
    if not persona.enabled:
        raise DeniedError(f"The persona {persona.name} is disabled.")
    return persona


def _conversation_id(given: object) -> str:
    if given is None:
        return uuid4().hex
    if not (isinstance(given, str) and 0 < len(given) <= MAX_ID_LENGTH and given.isprintable()):
        raise InvalidError(f"A conversation's id is text of 1 to {MAX_ID_LENGTH} printable characters.")
    return given


def _check_size(message: Message, history: Sequence[Message]) -> None:
    has_more = files_of(message) or not all(isinstance(part, str) for part in message.parts)
    if not (has_more or message.text.strip()):
        raise InvalidError("The message is empty.")
    if len(history) > MAX_HISTORY or sum(len(one.text) for one in (message, *history)) > MAX_TEXT_LENGTH:
        raise LimitError(f"A turn takes at most {MAX_HISTORY:,} messages and {MAX_TEXT_LENGTH:,} characters.")
