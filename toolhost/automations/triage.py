"""Hands a post or a chat message to a persona, for an automation."""

from typing import NamedTuple

from toolhost.accounts.caller import Caller
from toolhost.automations.spec import Automation
from toolhost.context import Context
from toolhost.errors import ToolhostError
from toolhost.forum import SYSTEM, SYSTEM_READER, Reader
from toolhost.forum.identity import Audience
from toolhost.personas.chats import Personas
from toolhost.personas.events import TurnError
from toolhost.personas.forum_images import with_images
from toolhost.personas.forum_place import as_posted, place_of
from toolhost.personas.options import ChatOptions
from toolhost.personas.spec import Persona
from toolhost.services import Services


class Triaged(NamedTuple):
    conversation_id: str | None
    problem: str | None


def triage(
    services: Services, personas: Personas, automation: Automation, persona: Persona, context: Context
) -> Triaged:
    """`context` names the place and no user, so tools act as they do in any automation."""
    spec, conversation_id = automation.spec, None
    try:
        forum = services.forums.current().speaking_as(persona.forum_username)
        place = place_of(forum, SYSTEM_READER, context)
        # With an audience, hidden posts are left out.
        reader = Reader(SYSTEM, Audience(topic_id=context.topic_id))
        *history, message = with_images(services, persona, place.messages(reader), place.context())
        caller = Caller.of_forum("automation", automation.id, spec.name)
        options = ChatOptions("forum", context, caller=caller, history=history, can_ask=False)
        reply = personas.chat(persona.name, message, options)
        conversation_id = reply.conversation_id
        if reply.status == "done" and spec.reply != "none" and reply.text.strip():
            place.answer(persona, as_posted(place, reply), whisper=spec.reply == "whisper", joins=False)
    except TurnError as error:
        return Triaged(error.reply.conversation_id, str(error))
    except ToolhostError as error:
        return Triaged(conversation_id, str(error))
    # A persona that works through its tools may rightly have nothing to say.
    return Triaged(conversation_id, None if reply.finish_reason == "empty" else reply.notice)
