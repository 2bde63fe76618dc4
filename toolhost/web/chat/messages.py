"""Making a persona speak. Each view answers with a stream of changes to the page."""

from collections.abc import Callable, Iterator

from flask import Blueprint, Response, request

from toolhost.admin import conversations
from toolhost.errors import ConflictError, InvalidError, LimitError, ToolhostError, UnavailableError
from toolhost.personas import events
from toolhost.personas.access import context_of
from toolhost.personas.chats import Events
from toolhost.personas.options import ChatOptions
from toolhost.personas.unattended import unattended
from toolhost.uploads.given import checked_files
from toolhost.web.chat.own import own_conversation, own_persona, report
from toolhost.web.current import current_host
from toolhost.web.html.fields import attached_files, multiline
from toolhost.web.html.turn_updates import Update, Updates
from toolhost.web.people.access import current_person

TURNS_A_MINUTE = 30

blueprint = Blueprint("messages", __name__)


class ChatUpdates(Updates):
    templates = "chat"

    def of(self, event: events.Event) -> Iterator[Update]:
        # Reasoning may quote the system prompt.
        if not isinstance(event, events.Reasoning | events.Stalled):
            yield from super().of(event)


@blueprint.post("/personas/<int:persona_id>/say")
def say(persona_id: int) -> Response:
    host, person, name = current_host(), current_person(), own_persona(persona_id).spec.name
    conversation = own_conversation() if request.form.get("conversation_id") else None
    if conversation and conversation.persona_id != persona_id:
        raise ConflictError("This conversation is with another assistant.")
    text = multiline(request.form.get("message", ""))
    files = checked_files(attached_files(), host.settings.limits.upload_bytes)
    if not (text.strip() or files):
        raise InvalidError("The message is empty.")

    def begin() -> Events:
        context, known = context_of(host.services, person), conversation.id if conversation else None
        return host.personas.stream(
            name, text, ChatOptions("chat", context, known, caller=person.caller, files=files)
        )

    return _streamed(begin)


@blueprint.post("/calls/<int:use_id>/<any(approve, decline):decision>")
def decide(use_id: int, decision: str) -> Response:
    conversation, approved = own_conversation(), decision == "approve"
    own_persona(conversation.persona_id)
    host, person = current_host(), current_person()
    host.personas.conversations.get(conversation.id).tool_use(use_id)
    return _streamed(
        lambda: conversations.decide_own(host, person, conversation.id, use_id, approved=approved)
    )


@blueprint.post("/resume")
def resume() -> Response:
    conversation = own_conversation()
    own_persona(conversation.persona_id)
    return _streamed(lambda: current_host().personas.resume(conversation.id, caller=current_person().caller))


@blueprint.post("/stop")
def stop() -> Response:
    current_host().personas.stop(own_conversation().id)
    return Response(status=204)


def _streamed(begin: Callable[[], Events]) -> Response:
    """The answer is finished even if the page is closed, as a phone does when its screen locks."""
    person = current_person()
    current_host().services.rate_limits.hit(f"chat:{person.reference}", TURNS_A_MINUTE, 60)
    try:
        turn = begin()
    except (ConflictError, LimitError):
        raise
    except ToolhostError as error:
        report(error)
        raise UnavailableError("The assistant cannot answer now. If this goes on, tell an admin.") from None
    return ChatUpdates().stream(unattended(turn))
