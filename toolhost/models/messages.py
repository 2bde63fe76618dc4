"""What is said to a model and what it answers, in no provider's words."""

import json
import math
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from toolhost.errors import ArgumentsError
from toolhost.text import clip, well_formed

Json = dict[str, Any]
Effort = Literal["low", "medium", "high"]
Finish = Literal["stop", "length", "content_filter", "refusal", "empty", "cancelled"]
"""How an answer ended. One that calls tools ends with `stop`, and one with no words or calls is `empty`."""


class Image(BaseModel):
    model_config = ConfigDict(frozen=True)

    media_type: str
    base64: str


class ToolCall(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    name: str
    arguments: str = ""
    """As the model wrote them, which need not be JSON."""
    opaque: dict[str, JsonValue] = {}

    def parsed_arguments(self) -> Json:
        try:
            parsed = parse_json(self.arguments.strip() or "null")
        except ValueError as error:
            raise ArgumentsError(f"The arguments are not valid JSON ({error}): {self._excerpt}") from None
        if parsed is None or parsed == "":
            return {}
        if not isinstance(parsed, dict):
            raise ArgumentsError(f"The arguments must be a JSON object, not: {self._excerpt}")
        return parsed

    @property
    def _excerpt(self) -> str:
        return clip(self.arguments, 200)


def new_call_id() -> str:
    return f"call_{secrets.token_hex(12)}"


def argument_text(arguments: object) -> str:
    """Some servers send an object where JSON text belongs."""
    if arguments is None:
        return ""
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def parse_json(text: str) -> JsonValue:
    """Python's parser alone lets NaN and Infinity through, which nothing after it can store."""
    try:
        parsed: JsonValue = json.loads(text, parse_float=_finite, parse_constant=_finite)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    return parsed


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


class Message(BaseModel):
    model_config = ConfigDict(frozen=True)

    role: Literal["system", "user", "assistant", "tool"]
    content: str | list[str | Image] = ""
    tool_calls: list[ToolCall] = []
    tool_call_id: str | None = None
    is_error: bool = False
    reasoning: str = ""
    """What the model showed of its thinking. It is for admins to read, and no part of the answer."""
    model: str | None = None
    """The model that wrote it. Only that one is sent the `opaque` fields, such as signed reasoning."""
    opaque: dict[str, JsonValue] = {}

    @property
    def parts(self) -> list[str | Image]:
        return [self.content] if isinstance(self.content, str) else self.content

    @property
    def text(self) -> str:
        return "".join(part for part in self.parts if isinstance(part, str))


@dataclass(frozen=True)
class ToolOffer:
    name: str
    description: str
    schema: Json

    @cached_property
    def as_json(self) -> str:
        """To measure the room that it takes."""
        fields = {"name": self.name, "description": self.description, "schema": self.schema}
        return json.dumps(fields, ensure_ascii=False)

    @cached_property
    def well_formed(self) -> "ToolOffer":
        return ToolOffer(self.name, well_formed(self.description), well_formed(self.schema))


@dataclass(frozen=True)
class Prompt:
    messages: Sequence[Message]
    tools: Sequence[ToolOffer] = ()
    forced_tool: str | None = None
    text_only: bool = False
    """The tools are described, since the history mentions them, but may not be called."""
    temperature: float | None = None
    top_p: float | None = None
    effort: Effort | None = None
    max_tokens: int | None = None
    stop_sequences: Sequence[str] = ()
    response_format: Json | None = None
    """In OpenAI's shape."""
    cache: bool = True
    """Whether later requests will begin as this one does. Some providers charge extra to cache a prompt."""


class TokenUse(BaseModel):
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = Field(default=0, description="In US dollars, of the requests whose price is known.")

    def __add__(self, other: "TokenUse") -> "TokenUse":
        return TokenUse(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost=round(self.cost + other.cost, 9),
        )


@dataclass(frozen=True)
class Tokens:
    """Of one request, in the detail that its price needs."""

    input: int = 0
    """Includes those read from and written to a cache."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float | None = None
    """Where the provider states it."""


@dataclass(frozen=True)
class Spent:
    """What a request took, however it ended."""

    tokens: Tokens
    finish: Finish | None
    """None if it failed."""
    is_estimated: bool = False


@dataclass(frozen=True)
class RequestSent:
    body: str


@dataclass(frozen=True)
class TextDelta:
    text: str


@dataclass(frozen=True)
class ReasoningDelta:
    text: str


@dataclass(frozen=True)
class Waiting:
    """Comes each second in which nothing else does."""

    seconds: float
    """Since the model was last heard from."""


@dataclass(frozen=True)
class Completion:
    message: Message
    usage: TokenUse
    finish: Finish

    @property
    def truncated(self) -> bool:
        return self.finish == "length"


ModelEvent = RequestSent | TextDelta | ReasoningDelta | Waiting | Completion
