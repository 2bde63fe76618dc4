"""A persona: all that one version of it holds."""

from dataclasses import is_dataclass
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    JsonValue,
    ModelWrapValidatorHandler,
    PrivateAttr,
    StringConstraints,
    TypeAdapter,
    model_validator,
)

from toolhost.documents.owners import CHUNK_OVERLAP_TOKENS, CHUNK_TOKENS
from toolhost.documents.values import MAX_HITS
from toolhost.errors import InvalidError, ModelError
from toolhost.models.messages import Effort, Json
from toolhost.personas.builtin_catalog import builtin_names
from toolhost.tools.spec import Tags
from toolhost.tools.types.model import NOT_BLANK, Declaration, refuse_repeats
from toolhost.validation import invalid_input

CUSTOM_PREFIX = "custom-"
# The most that OpenAI takes in one request.
MAX_TOOLS = 128
# The most that Discourse's editor offers.
MAX_VISION_PIXELS = 4_194_304


def _bare_name(given: object) -> object:
    return given.strip().removeprefix("@") if isinstance(given, str) else given


Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100), NOT_BLANK]
Example = Annotated[str, Field(max_length=20_000), NOT_BLANK]
Username = Annotated[str, BeforeValidator(_bare_name), Field(pattern=r"^[\w.-]{1,60}$")]
ToolMode = Literal["direct", "search", "code"]
FieldType = Literal["string", "number", "integer", "boolean"]
_FOLDED = AfterValidator(lambda names: tuple(sorted({name.lower() for name in names})))


class AttachedTool(Declaration):
    """A bare name stands for the built-in tool of that name, else for the stored tool of that tool_name."""

    name: Name
    builtin: bool = False
    options: dict[str, JsonValue] = Field(default={}, description="Settings of a built-in tool.")
    forced: bool = Field(default=False, description="The model must call it once in each turn.")

    @model_validator(mode="before")
    @classmethod
    def _read_name(cls, given: object) -> object:
        fields = {"name": given} if isinstance(given, str) else given
        if (
            isinstance(fields, dict)
            and "builtin" not in fields
            and isinstance(name := fields.get("name"), str)
        ):
            return {**fields, "name": name.removeprefix(CUSTOM_PREFIX), "builtin": name in builtin_names()}
        return fields

    @property
    def reference(self) -> str:
        return self.name if self.builtin else CUSTOM_PREFIX + self.name

    def as_in_discourse(self) -> list[JsonValue]:
        return [self.reference, self.options or None, self.forced]


class ResponseField(Declaration):
    key: Name
    type: FieldType | Literal["array"]
    array_type: FieldType | None = None

    def json_schema(self) -> Json:
        items = {"items": {"type": self.array_type or "string"}} if self.type == "array" else {}
        return {"type": self.type, **items}


class Persona(Declaration):
    name: Name = "Assistant"
    description: str = Field(default="", max_length=2000)
    system_prompt: Annotated[str, Field(max_length=1_000_000), NOT_BLANK]
    examples: tuple[tuple[Example, Example], ...] = Field(
        default=(), max_length=100, description="Pairs of a question and its answer."
    )
    tools: tuple[AttachedTool, ...] = Field(default=(), max_length=MAX_TOOLS)
    tool_tags: Tags = Field(default=(), description="It also has every enabled tool with one of these tags.")
    tool_mode: ToolMode | None = Field(
        default=None,
        description="Null for `direct`, or `search` once the tools would crowd the model's window.",
    )
    forced_tool_count: int = Field(
        default=-1, ge=-1, description="Force tools only up to this many user messages; -1 or 0 for always."
    )
    max_rounds: int = Field(default=12, ge=1, le=100, description="Requests to the model in one turn.")
    response_format: tuple[ResponseField, ...] = Field(default=(), max_length=100)

    model: Name | None = Field(default=None, description="Null for the default model.")
    temperature: float | None = Field(default=None, ge=0, le=2)
    top_p: float | None = Field(default=None, ge=0, le=1)
    thinking_effort: Effort | None = None

    rag_chunk_tokens: int = Field(default=CHUNK_TOKENS, ge=1, le=100_000)
    rag_chunk_overlap_tokens: int = Field(default=CHUNK_OVERLAP_TOKENS, ge=0)
    rag_conversation_chunks: int = Field(
        default=10, ge=1, le=MAX_HITS, description="Fragments of its documents that go with each question."
    )
    vision_enabled: bool = Field(default=False, description="It sees the images in posts and chat messages.")
    vision_max_pixels: int = Field(
        default=1_048_576, ge=1, le=MAX_VISION_PIXELS, description="Larger images are shrunk."
    )

    thinking_message: Annotated[str, Field(max_length=255), NOT_BLANK] = "Thinking..."
    show_thinking: bool = Field(default=True, description="Forum replies show each tool's details.")

    enabled: bool = True
    allowed_groups: Annotated[tuple[Name, ...], Field(max_length=200), _FOLDED] = ("staff",)
    allow_topic_mentions: bool = False
    allow_personal_messages: bool = False
    allow_chat_channel_mentions: bool = False
    allow_chat_direct_messages: bool = False
    forum_username: Username | None = Field(
        default=None, description="The forum account that it speaks through. Null for the site's bot."
    )

    _reply_class: type | None = PrivateAttr(default=None)

    @model_validator(mode="wrap")
    @classmethod
    def _take_reply_class(cls, given: object, check: ModelWrapValidatorHandler[Self]) -> Self:
        if not (isinstance(given, dict) and isinstance(wanted := given.get("response_format"), type)):
            return check(given)
        if not (issubclass(wanted, BaseModel) or is_dataclass(wanted)):
            raise ValueError("a class given as response_format must be a Pydantic model or a dataclass")
        persona = check({**given, "response_format": ()})
        persona._reply_class = wanted
        return persona

    @model_validator(mode="after")
    def _refuse_repeats(self) -> Self:
        refuse_repeats((tool.reference for tool in self.tools), "attached tools")
        refuse_repeats((field.key for field in self.response_format), "response_format keys")
        return self

    @model_validator(mode="after")
    def _check_overlap(self) -> Self:
        if self.rag_chunk_overlap_tokens >= self.rag_chunk_tokens:
            raise ValueError("rag_chunk_overlap_tokens must be less than rag_chunk_tokens")
        return self

    def changed(self, **fields: object) -> Self:
        """A copy with these fields replaced. Unlike `model_copy`, it checks them."""
        with invalid_input(f"Persona {self.name}"):
            kept = {"response_format": self._reply_class} if self._reply_class else {}
            return self.model_validate({**dict(self), **kept, **fields})

    @property
    def reply_class(self) -> type | None:
        """The Pydantic model or dataclass that was given as `response_format`."""
        return self._reply_class

    @property
    def has_response_format(self) -> bool:
        return bool(self.response_format or self._reply_class)

    def json_format(self) -> Json:
        """In OpenAI's shape."""
        if self._reply_class:
            schema = TypeAdapter[object](self._reply_class).json_schema()
            return {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        properties = {field.key: field.json_schema() for field in self.response_format}
        schema = {
            "type": "object",
            "properties": properties,
            "required": [*properties],
            "additionalProperties": False,
        }
        return {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema, "strict": True}}

    def parse_reply(self, text: str) -> object:
        """None unless `response_format` is a class."""
        if self._reply_class is None:
            return None
        try:
            with invalid_input(f"The model's answer does not fit {self._reply_class.__name__}"):
                return TypeAdapter[object](self._reply_class).validate_json(text)
        except InvalidError as error:
            raise ModelError(str(error)) from None


class StoredPersona(Declaration):
    id: int
    version: int
    spec: Persona
