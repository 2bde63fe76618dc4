"""What scripts may do with personas."""

from collections.abc import Mapping

from toolhost.bindings.agent_records import Agent
from toolhost.bindings.scope import RunScope
from toolhost.errors import ForumError
from toolhost.forum import ChatMessage, acting_reader
from toolhost.personas.chats import Personas
from toolhost.personas.forum_images import with_images
from toolhost.personas.forum_place import TopicPlace, as_posted, place_of
from toolhost.personas.options import ChatOptions
from toolhost.personas.spec import StoredPersona


class ScriptAgents:
    def __init__(self, personas: Personas) -> None:
        self._personas = personas
        self._store = personas.store

    def find(self, id_or_name: int | str) -> Agent | None:
        found = self._store.find(id_or_name)
        if found is None and isinstance(id_or_name, str) and id_or_name.isdecimal() and len(id_or_name) < 19:
            found = self._store.find(int(id_or_name))
        return _agent(found) if found else None

    def update(self, agent_id: int, changes: Mapping[str, object], author: str) -> Agent:
        return _agent(self._store.update(agent_id, lambda spec: spec.changed(**changes), author=author))

    def respond(
        self, scope: RunScope, agent_id: int, instructions: str | None, whisper: bool
    ) -> dict[str, int]:
        persona = self._store.get(agent_id).spec
        forum = scope.services.forums.current(scope.seconds_left, scope.context)
        reader = acting_reader(forum, scope.context, scope.tool.grants)
        place = place_of(forum.speaking_as(persona.forum_username), reader, scope.context)
        in_topic = isinstance(place, TopicPlace)
        where = place.context().model_dump(exclude={"username", "user_id"}, exclude_unset=True)
        context = scope.context.model_copy(
            update={**where, "messages": [], "custom_instructions": instructions if in_topic else None}
        )
        *history, question = with_images(
            scope.services, persona, place.messages(reader), context, scope.seconds_left()
        )
        options = ChatOptions(
            "script",
            context,
            history=history,
            caller=scope.caller,
            can_ask=False,
            parent=scope.turn.conversation_id,
            depth=scope.turn.depth + 1,
            deadline=scope.deadline,
            meter=scope.meter,
        )
        with scope.other_tools.sharing_limits(scope):
            reply = self._personas.chat(persona.name, question, options)
        try:
            posted = place.answer(persona, as_posted(place, reply), whisper=whisper)
        except ForumError as error:
            raise ForumError(f"Failed to create {'reply' if in_topic else 'chat reply'}: {error}") from None
        if isinstance(posted, ChatMessage):
            return {"message_id": posted.id}
        return {"post_id": posted.id, "post_number": posted.post_number}


def _agent(stored: StoredPersona) -> Agent:
    tools = [tool.as_in_discourse() for tool in stored.spec.tools]
    return Agent.model_validate({**dict(stored.spec), "id": stored.id, "tools": tools})
