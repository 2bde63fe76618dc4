"""A case: the messages, what the model must do about the last one, and what its tools answer."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, JsonValue, model_validator

from toolhost.context import Attachment, Context
from toolhost.models.messages import Image, Json
from toolhost.personas.spec import Name
from toolhost.text import clip, storable, well_formed
from toolhost.tools.types.model import NOT_BLANK, Declaration
from toolhost.validation import UtcDatetime

MAX_CASE_BYTES = 5_000_000
CONTAINS = "$contains"

ToolName = Annotated[str, Field(max_length=200), NOT_BLANK]
Words = Annotated[str, Field(max_length=2000, coerce_numbers_to_str=True), NOT_BLANK]
Hook = Literal["customSystemMessage", "customContext"]


class CallPattern(Declaration):
    """A bare name stands for any call of that tool."""

    model_config = ConfigDict(json_schema_extra={"type": ["object", "string"]})

    tool: ToolName
    arguments: dict[str, JsonValue] = Field(
        default={}, description=f'Those that are left out may be anything. Text may be {{"{CONTAINS}": …}}.'
    )

    @model_validator(mode="before")
    @classmethod
    def _read_name(cls, given: object) -> object:
        return {"tool": given} if isinstance(given, str) else given

    def fits(self, tool: str, arguments: object) -> bool:
        return tool == self.tool and _fits(self.arguments, arguments)


class RecordedReply(CallPattern):
    """What a tool answers to a call."""

    result: JsonValue = None
    error: str | None = Field(default=None, description="The message, if the call fails.")
    custom_raw: str | None = Field(default=None, description="From `chain.setCustomRaw`. It is the answer.")


class RecordedHook(Declaration):
    tool: ToolName
    hook: Hook
    text: str = ""


class CaseMessage(Declaration):
    role: Literal["system", "user", "assistant"] = "user"
    text: Annotated[str, Field(coerce_numbers_to_str=True)] = ""
    preface: str = Field(default="", description="What hooks and documents put before an earlier question.")
    calls: tuple[RecordedReply, ...] = Field(default=(), description="Those of an earlier answer.")
    attachments: tuple[Attachment, ...] = ()
    images: tuple[Image, ...] = ()

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if self.calls and self.role != "assistant":
            raise ValueError("only the assistant makes calls")
        if (self.preface or self.attachments or self.images) and self.role != "user":
            raise ValueError("only a user's message has a preface, attachments or images")
        if not (self.text.strip() or self.calls or self.attachments or self.images):
            raise ValueError("the message is empty")
        return self


class Case(Declaration):
    name: Name
    messages: tuple[CaseMessage, ...] = Field(
        min_length=1, max_length=2000, description="The model answers the last one, which is a user's."
    )
    must_call: tuple[CallPattern, ...] = Field(default=(), max_length=200)
    must_not_call: tuple[CallPattern, ...] = Field(default=(), max_length=200)
    must_contain: tuple[Words, ...] = Field(default=(), max_length=100, description="In the answer.")
    must_not_contain: tuple[Words, ...] = Field(default=(), max_length=100)
    pass_rate: float = Field(default=1, gt=0, le=1, description="The share of its trials that must pass.")
    replies: tuple[RecordedReply, ...] = Field(default=(), max_length=2000)
    hooks: tuple[RecordedHook, ...] = Field(default=(), max_length=2000)
    context: Json = Field(default={}, description="Who asks, and where. It fills the prompt's placeholders.")
    asked_at: UtcDatetime | None = Field(default=None, description="For {date} and {time}. Null for now.")
    from_production: bool = Field(default=False, description="It may hold people's data.")

    @model_validator(mode="before")
    @classmethod
    def _well_formed(cls, given: Any) -> Any:
        return well_formed(given)

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if storable(self.name) != self.name or not self.name.isprintable():
            raise ValueError("the name must be one line of text")
        if self.messages[-1].role != "user" or self.messages[-1].preface:
            raise ValueError("the last message must be a user's, with no preface")
        Context.model_validate(self.context)
        for wanted in self.must_call:
            if any(banned.fits(wanted.tool, wanted.arguments) for banned in self.must_not_call):
                raise ValueError(f"must_call and must_not_call both have the same call of {wanted.tool}")
        if len(self.model_dump_json().encode()) > MAX_CASE_BYTES:
            raise ValueError(f"a case can have at most {MAX_CASE_BYTES:,} bytes")
        return self

    def written(self) -> Json:
        """The least that gives it back."""
        return self.model_dump(mode="json", exclude_defaults=True)

    @property
    def tool_names(self) -> set[str]:
        return {one["tool"] for one in _about_tools(self.written())}

    def with_tools_renamed(self, new_names: Mapping[str, str]) -> Self:
        fields = self.written()
        for one in _about_tools(fields):
            one["tool"] = new_names.get(one["tool"], one["tool"])
        return self.model_validate(fields)


def _about_tools(case: Json) -> list[Json]:
    earlier = [call for message in case["messages"] for call in message.get("calls", ())]
    keys = ("must_call", "must_not_call", "replies", "hooks")
    return earlier + [one for key in keys for one in case.get(key, ())]


def call_text(tool: str, arguments: object) -> str:
    return f"{tool}({storable(clip(json.dumps(arguments, ensure_ascii=False), 300)) if arguments else ''})"


def folded(text: str) -> str:
    """A model varies letter case and spaces freely."""
    return " ".join(text.casefold().split())


def _fits(wanted: object, given: object) -> bool:
    if isinstance(wanted, dict):
        if wanted.keys() == {CONTAINS}:
            return isinstance(given, str) and folded(str(wanted[CONTAINS])) in folded(given)
        return isinstance(given, dict) and all(_fits(one, given.get(key)) for key, one in wanted.items())
    if isinstance(wanted, list):
        return isinstance(given, list) and len(given) == len(wanted) and all(map(_fits, wanted, given))
    if isinstance(wanted, str):
        return isinstance(given, str) and folded(wanted) == folded(given)
    return wanted == given and isinstance(wanted, bool) == isinstance(given, bool)
