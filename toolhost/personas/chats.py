"""Begins turns and carries them on.

What is wrong from the start is raised at once; what goes wrong later ends the events with an `error`.
"""

from collections.abc import Generator, Iterable

from toolhost.accounts.caller import Caller
from toolhost.errors import ConflictError, DeniedError
from toolhost.models.messages import Message
from toolhost.personas.access import check_groups
from toolhost.personas.conversations import Conversations
from toolhost.personas.events import Done, Event, Failed, Reply, TurnError
from toolhost.personas.openings import Decision, Openings, check_message, conversation_id_for
from toolhost.personas.options import ChatOptions, Tools
from toolhost.personas.spec import Persona
from toolhost.personas.store import PersonaStore
from toolhost.personas.toolbox import Toolbox, chosen
from toolhost.personas.transcript import Conversation
from toolhost.personas.turn import Speaker, Turn
from toolhost.services import Services
from toolhost.tools.run_log import RunLog

Events = Generator[Event, None, None]


class Chats:
    def __init__(
        self,
        services: Services,
        store: PersonaStore,
        conversations: Conversations,
        toolbox: Toolbox,
        runs: RunLog,
    ) -> None:
        self._services = services
        self._store = store
        self._conversations = conversations
        self._toolbox = toolbox
        self._runs = runs
        self._openings = Openings(services.database)

    def begin(
        self, persona: str | Persona, message: str | Message, options: ChatOptions, *, streaming: bool
    ) -> Events:
        question = Message(role="user", content=message.content if isinstance(message, Message) else message)
        check_message(question, options.history)
        conversation_id = conversation_id_for(options)
        spec, persona_id = self._admitted(persona, options)
        tools = self._toolbox.gather([*spec.tools, *chosen(options.tools, question.text, conversation_id)])
        tools = [tool for tool in tools if tool.is_open_to(options.caller)]
        model = self._services.models.get(spec.model)
        speaker = Speaker(spec, model, tools, streaming, options.caller, options.depth, options.deadline)
        names = [tool.signature.tool_name for tool in tools]
        journal = self._openings.begin(conversation_id, (spec.name, persona_id), question, names, options)
        return Turn(self._services, self._toolbox, self._runs, speaker, journal).events()

    def carry_on(
        self,
        conversation_id: str,
        decision: Decision | None,
        persona: Persona | None,
        tools: Tools,
        *,
        streaming: bool,
        caller: Caller | None = None,
    ) -> Events:
        transcript = self._conversations.get(conversation_id)
        persona = persona or self._persona_of(transcript)
        question = next(entry.message.text for entry in transcript.entries if entry.turn == transcript.turn)
        offered = self._toolbox.gather([*persona.tools, *chosen(tools, question, conversation_id)])
        offered = [tool for tool in offered if caller is None or tool.is_open_to(caller)]
        model = self._services.models.get(persona.model)
        journal = self._openings.carry_on(
            conversation_id, decision, {tool.signature.tool_name for tool in offered}
        )
        speaker = Speaker(persona, model, offered, streaming, caller or journal.caller)
        return Turn(self._services, self._toolbox, self._runs, speaker, journal).events()

    def _persona_of(self, conversation: Conversation) -> Persona:
        if conversation.persona_id is None:
            raise ConflictError(
                f"The persona {conversation.persona} is not stored: only its own program can go on."
            )
        return _enabled(self._store.get(conversation.persona_id).spec)

    def _admitted(self, persona: str | Persona, options: ChatOptions) -> tuple[Persona, int | None]:
        context, deadline = options.context, options.deadline
        if isinstance(persona, Persona):
            # Staff only is a safe default for what is stored; a program's own persona serves whom it likes.
            if "allowed_groups" in persona.model_fields_set:
                check_groups(self._services, persona, context, deadline)
            return _enabled(persona), None
        stored = self._store.get(persona)
        check_groups(self._services, _enabled(stored.spec), context, deadline)
        return stored.spec, stored.id


def _enabled(persona: Persona) -> Persona:
    if not persona.enabled:
        raise DeniedError(f"The persona {persona.name} is disabled.")
    return persona


def reply_of(events: Iterable[Event]) -> Reply:
    """Reads a turn to its end."""
    *_, last = events
    if isinstance(last, Failed):
        raise TurnError(last)
    assert isinstance(last, Done)
    return last.reply
