from dataclasses import replace

from flask import Response

from toolhost.personas.events import TurnError
from toolhost.personas.spec import Persona
from toolhost.web.authorization import chat_options, open_persona, open_personas
from toolhost.web.current import current_host
from toolhost.web.endpoints.access import current_key
from toolhost.web.endpoints.browsers import allow_browsers
from toolhost.web.endpoints.errors import OPENAI_PREFIX, error_response
from toolhost.web.endpoints.resource import Resource, json_response
from toolhost.web.endpoints.streams import event_stream
from toolhost.web.openai.answers import (
    ChatChunk,
    ChatCompletion,
    ChatModel,
    ChatModels,
    chunks_of,
    completion_of,
)
from toolhost.web.openai.requests import ChatRequest

resource = Resource("OpenAI-style chat", scope="personas", url_prefix=OPENAI_PREFIX)
resource.after_request(allow_browsers)


@resource.operation("GET /models")
def list_chat_models() -> ChatModels:
    """List the personas that this key may chat with"""
    personas = open_personas(current_host().personas.store, current_key().scopes)
    return ChatModels(data=[_as_model(persona) for persona in personas])


@resource.operation("GET /models/<path:name>")
def get_chat_model(name: str) -> ChatModel:
    """Read a persona's name and description"""
    return _as_model(open_persona(current_host().personas.store, current_key().scopes, name))


@resource.operation("POST /chat/completions", answer=ChatCompletion, events=ChatChunk)
def complete_chat(body: ChatRequest) -> Response:
    """Talk to a persona

    Its tools run on this server. One that needs approval does not run, as nobody can be asked here.
    """
    personas, key = current_host().personas, current_key()
    name = open_persona(personas.store, key.scopes, body.model).name
    history, question = body.history_and_question(current_host().settings.limits.upload_bytes)
    options = replace(chat_options(key.caller, "openai", body.context), history=history, can_ask=False)
    if not body.stream:
        return json_response(completion_of(personas.chat(name, question, options), name))
    events = personas.stream(name, question, options)
    with_usage = bool(body.stream_options and body.stream_options.include_usage)
    return event_stream(chunks_of(events, name, with_usage=with_usage), events.close)


@resource.errorhandler(TurnError)
def _unfinished(error: TurnError) -> Response:
    response = error_response(error)
    # OpenAI's clients would send the request again, and tools that have run would run twice.
    response.headers["X-Should-Retry"] = "false"
    return response


def _as_model(persona: Persona) -> ChatModel:
    return ChatModel(id=persona.name, description=persona.description)
