"""Talking to personas. A key reaches the conversations that it began; an admin key also reads the others."""

from dataclasses import replace

from flask import Response
from pydantic import BaseModel, Field

from toolhost.admin import conversations
from toolhost.context import Context
from toolhost.db.paging import Page
from toolhost.models.messages import Image, Message
from toolhost.personas.chats import Events, reply_of
from toolhost.personas.conversations import ConversationFilter
from toolhost.personas.events import ClientEvent, Reasoning, Reply, TurnError
from toolhost.personas.transcript import Conversation, ModelRequest, Transcript
from toolhost.uploads.given import EncodedFile
from toolhost.web.authorization import chat_options, open_persona
from toolhost.web.current import current_caller, current_host
from toolhost.web.downloads import download
from toolhost.web.endpoints.access import current_key
from toolhost.web.endpoints.errors import Problem
from toolhost.web.endpoints.inputs import Input, Paging
from toolhost.web.endpoints.resource import Resource, json_response
from toolhost.web.endpoints.streams import event_stream
from toolhost.web.statuses import status_of

resource = Resource("Conversations", scope="personas")


class Streaming(Input):
    stream: bool = Field(default=False, description="Answer with server-sent events.")


class NextMessage(Streaming):
    message: str | list[str | Image] = Field(default="", description="It may be left out if there are files.")
    files: list[EncodedFile] = Field(default=[], description="For the persona's tools to read.")
    context: Context = Context()


class FirstMessage(NextMessage):
    persona: str


class Decision(Streaming):
    approved: bool


class ConversationSearch(ConversationFilter, Paging):
    pass


class UnfinishedTurn(BaseModel):
    error: Problem
    reply: Reply


@resource.operation("POST /conversations", answer=Reply, events=ClientEvent)
def begin_conversation(body: FirstMessage) -> Response:
    """Begin a conversation with a persona

    If the turn cannot be finished, the error also has a `reply`: what was said and done until then.
    """
    return _say(body.persona, body, None)


@resource.operation("POST /conversations/<path:conversation_id>/messages", answer=Reply, events=ClientEvent)
def send_message(conversation_id: str, body: NextMessage) -> Response:
    """Send the next message"""
    return _say(_persona_of(conversation_id), body, conversation_id)


@resource.operation(
    "POST /conversations/<path:conversation_id>/resume",
    scopes=["personas", "admin"],
    answer=Reply,
    events=ClientEvent,
)
def resume_turn(conversation_id: str, body: Streaming) -> Response:
    """Go on with a turn that failed or was interrupted

    Where its answer was cut short, refused or empty, the model is asked again.
    No tool call runs a second time. An admin key can resume any conversation.
    """
    personas, scopes = current_host().personas, current_key().scopes
    if scopes.admin:
        return _answer(personas.resume(conversation_id), body)
    open_persona(personas.store, scopes, _persona_of(conversation_id))
    return _answer(personas.resume(conversation_id, caller=current_key().caller), body)


@resource.operation("POST /conversations/<path:conversation_id>/stop", scopes=["personas", "admin"])
def stop_turn(conversation_id: str) -> None:
    """Stop the turn that is running

    The request to the model is cancelled, the words so far are kept, and the conversation is free at once.
    """
    if owner := _owner():
        current_host().personas.stop(conversation_id, owner=owner)
    else:
        conversations.stop(current_host(), current_caller(), conversation_id)


@resource.operation(
    "POST /conversations/<path:conversation_id>/approvals/<int:use_id>",
    scopes=["admin"],
    answer=Reply,
    events=ClientEvent,
)
def decide_call(conversation_id: str, use_id: int, body: Decision) -> Response:
    """Approve or decline a waiting tool call, and go on with the turn"""
    events = conversations.decide(
        current_host(), current_caller(), conversation_id, use_id, approved=body.approved
    )
    return _answer(events, body)


@resource.operation("GET /conversations", scopes=["personas", "admin"])
def list_conversations(query: ConversationSearch) -> Page[Conversation]:
    """List conversations, newest first"""
    fields = query.model_dump(exclude={"after", "limit"}) | {"owner": _owner() or query.owner}
    wanted = ConversationFilter(**fields)
    return current_host().personas.conversations.list(wanted, after=query.after, limit=query.limit)


@resource.operation("GET /conversations/<path:conversation_id>", scopes=["personas", "admin"])
def get_conversation(conversation_id: str) -> Transcript:
    """Read a conversation's messages and tool calls

    Only an admin key is shown the model's reasoning, which may quote the system prompt.
    """
    transcript = current_host().personas.conversations.get(conversation_id, owner=_owner())
    if _owner():
        for entry in transcript.entries:
            entry.message = entry.message.model_copy(update={"reasoning": "", "opaque": {}})
    return transcript


@resource.operation(
    "GET /conversations/<path:conversation_id>/files/<int:file_id>", scopes=["personas", "admin"]
)
def download_attachment(conversation_id: str, file_id: int) -> Response:
    """Download a file that was attached to a message"""
    host = current_host()
    conversation = host.personas.conversations.summary(conversation_id, owner=_owner())
    return download(host.services.attachments.get(conversation.id, file_id))


@resource.operation("GET /conversations/<path:conversation_id>/requests", scopes=["admin"])
def list_model_requests(conversation_id: str, query: Paging) -> Page[ModelRequest]:
    """List each request to the model as it was sent, oldest first"""
    return current_host().personas.conversations.requests(conversation_id, **dict(query))


@resource.operation("DELETE /conversations/<path:conversation_id>", scopes=["admin"])
def delete_conversation(conversation_id: str) -> None:
    """Delete a conversation"""
    conversations.delete(current_host(), current_caller(), conversation_id)


@resource.errorhandler(TurnError)
def _unfinished(error: TurnError) -> Response:
    problem = Problem(code=error.code, message=str(error))
    return json_response(UnfinishedTurn(error=problem, reply=error.reply), status_of(error))


def _owner() -> str | None:
    """None reads everyone's."""
    return None if current_key().scopes.admin else current_key().caller.reference


def _persona_of(conversation_id: str) -> str:
    """Its name now, which may not be the one that the conversation began with."""
    personas = current_host().personas
    conversation = personas.conversations.get(conversation_id, owner=current_key().caller.reference)
    return personas.persona_of(conversation).name


def _say(persona: str, body: NextMessage, conversation_id: str | None) -> Response:
    personas, key = current_host().personas, current_key()
    name = open_persona(personas.store, key.scopes, persona).name
    options = replace(
        chat_options(key.caller, "rest", body.context), conversation=conversation_id, files=body.files
    )
    message = Message(role="user", content=body.message)
    if body.stream:
        return _answer(personas.stream(name, message, options), body)
    return json_response(personas.chat(name, message, options))


def _answer(events: Events, wanted: Streaming) -> Response:
    if wanted.stream:
        lines = (event.model_dump_json() for event in events if not isinstance(event, Reasoning))
        return event_stream(lines, events.close)
    return json_response(reply_of(events))
