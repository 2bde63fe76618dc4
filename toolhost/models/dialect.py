"""What a provider's module offers, and the rules that all providers share."""

import json
import re
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Protocol, cast

from toolhost.errors import ArgumentsError, InvalidError
from toolhost.models.messages import Json, Message, Prompt, TokenUse, ToolCall, ToolOffer
from toolhost.models.spec import ModelSpec, Provider
from toolhost.text import storable

JSON_INSTRUCTION = "Answer with one JSON object and nothing else."
_MODULES = {"openai": "openai_chat", "anthropic": "anthropic_messages"}


@dataclass
class DraftCall:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    opaque: Json = field(default_factory=dict)


@dataclass
class Draft:
    """An answer, as it arrives."""

    calls: list[DraftCall] = field(default_factory=list)
    opaque: Json = field(default_factory=dict)
    usage: TokenUse = field(default_factory=TokenUse)
    finished: bool = False
    truncated: bool = False

    def tool_calls(self) -> list[ToolCall]:
        """Each has an id of its own, which some servers fail to give."""
        calls: dict[str, ToolCall] = {}
        for call in self.calls:
            unique = storable(call.id) if call.id and call.id not in calls else new_call_id()
            arguments = storable("".join(call.arguments))
            calls[unique] = ToolCall(
                id=unique, name=storable(call.name), arguments=arguments, opaque=call.opaque
            )
        return list(calls.values())


class Dialect(Protocol):
    """A module that speaks one provider's HTTP API."""

    PATH: str

    def connect(self, url: str, key: str, http_client: Any) -> Any: ...
    def credentials(self, key: str) -> dict[str, str]: ...
    def tool_shape(self, offer: ToolOffer) -> Json: ...
    def result_shape(self, result: Message) -> Json: ...
    def call_from(self, shape: Json) -> DraftCall: ...
    def request_body(self, model: ModelSpec, prompt: Prompt, *, streaming: bool) -> Json: ...
    def fitted(self, body: Json, software: str) -> Json:
        """The request as the server needs it, which names its software in its `Server` header."""

    def amended(self, body: Json, complaint: str) -> Json:
        """The request, changed as a server's refusal asks."""

    def read_whole(self, reply: Json, draft: Draft) -> Iterator[str]: ...
    def read_stream(self, events: Iterable[Json], draft: Draft) -> Iterator[str]: ...


def dialect_of(provider: Provider) -> Dialect:
    if provider not in _MODULES:
        raise InvalidError(f"The provider must be one of: {', '.join(_MODULES)}.")
    return cast(Dialect, import_module(f"toolhost.models.{_MODULES[provider]}"))


def new_call_id() -> str:
    return f"call_{secrets.token_hex(12)}"


def safe_name(name: str) -> str:
    """A name that the model made up must not get every later request refused."""
    return re.sub(r"[^a-zA-Z0-9_-]", "_", name)[:64] or "unnamed"


def safe_arguments(call: ToolCall) -> Json:
    """Nor must arguments that are not JSON. The call's result tells the model what it wrote."""
    try:
        return call.parsed_arguments()
    except ArgumentsError:
        return {}


def argument_text(arguments: object) -> str:
    """Some servers send an object where JSON text belongs."""
    if arguments is None:
        return ""
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def without_unset(body: Json) -> Json:
    return {name: value for name, value in body.items() if value is not None and value != []}


def without_refused(body: Json, complaint: str, *names: str) -> Json:
    """Reasoning models refuse sampling options, and are better asked without them than not at all."""
    refused = [name for name in names if name in complaint]
    if "temperature" in complaint or "top_p" in complaint:
        # A server names one at a time, and a request has few attempts.
        refused += ["top_p"] if "both" in complaint and "top_p" in body else ["temperature", "top_p"]
    return {name: value for name, value in body.items() if name not in refused}
