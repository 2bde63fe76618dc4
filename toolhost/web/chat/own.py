"""The personas and conversations of the person who is signed in. Any other seems not to exist."""

from flask import render_template, request

from toolhost.db.paging import Page
from toolhost.errors import NotFoundError, ToolhostError
from toolhost.personas.conversations import ConversationFilter
from toolhost.personas.spec import StoredPersona
from toolhost.personas.transcript import Conversation
from toolhost.web.current import current_host
from toolhost.web.people.access import current_person

CONVERSATIONS_LISTED = 30


def own_personas() -> dict[int, StoredPersona]:
    scopes = current_person().caller.scopes
    return {one.id: one for one in current_host().personas.store.enabled() if scopes.may_chat(one.spec.name)}


def own_persona(persona_id: int | None) -> StoredPersona:
    if found := own_personas().get(persona_id or 0):
        return found
    raise NotFoundError("That assistant is not available to you.")


def own_conversation() -> Conversation:
    """The one that the request names."""
    conversations = current_host().personas.conversations
    return conversations.summary(request.values["conversation_id"], owner=current_person().reference)


def own_conversations() -> Page[Conversation]:
    wanted = ConversationFilter(owner=current_person().reference)
    conversations = current_host().personas.conversations
    return conversations.list(wanted, after=request.args.get("after"), limit=CONVERSATIONS_LISTED)


def render_page(template: str, **values: object) -> str:
    """One that extends chat/layout.html."""
    return render_template(template, person=current_person(), conversations=own_conversations(), **values)


def report(error: ToolhostError) -> None:
    """Of a fault in models, tools or providers. Its words are for admins, who alone can mend it."""
    current_host().services.error_log.record("chat", current_person().caller.actor, str(error))
