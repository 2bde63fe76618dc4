"""One request in Pydantic AI's terms, and how it changes when a server refuses a part of it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

from pydantic_ai.messages import ModelMessage, UserPromptPart
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from toolhost.models.history import add_part, to_history
from toolhost.models.messages import Json, Message, Prompt
from toolhost.models.spec import ModelSpec
from toolhost.models.tokens import truncate_tokens
from toolhost.text import well_formed

JSON_INSTRUCTION = "Answer with one JSON object and nothing else."
_RESPONSES_API = ("openai", "azure", "openai-responses")
_FEWEST_RESPONSES_TOKENS = 16
_STREAMING = re.compile(r"\bstream(ing)?\b", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    clients: Mapping[bool, Model[Any]]
    model: ModelSpec
    prompt: Prompt
    streaming: bool
    asked: str | None = None
    """Asks in words for a tool that the model cannot be forced to call."""
    body_changes: Json = field(default_factory=dict)

    @property
    def client(self) -> Model[Any]:
        return self.clients[self.streaming]

    def history(self) -> list[ModelMessage]:
        messages = list(self.prompt.messages)
        # OpenAI and DeepSeek refuse to give JSON unless the prompt asks for it, and others have no such mode.
        if self._format.get("type", "text") != "text" and not self._output_object:
            messages.insert(0, Message(role="system", content=JSON_INSTRUCTION))
        history = to_history(messages, self.model, self.client.system)
        add_part(history, UserPromptPart(self.asked) if self.asked else None)
        return self.client.prepare_messages(history, self.parameters)

    @cached_property
    def parameters(self) -> ModelRequestParameters:
        tools = [
            ToolDefinition(
                name=offer.name,
                description=offer.well_formed.description,
                parameters_json_schema=offer.well_formed.schema,
                strict=False,
            )
            for offer in self.prompt.tools
        ]
        parameters = ModelRequestParameters(function_tools=tools)
        if self._format.get("type", "text") == "text" or self._sends_format_as_given:
            return parameters
        is_native = self._output_object and self.client.profile.get("supports_json_schema_output")
        mode = "native" if is_native else "prompted"
        return replace(parameters, output_mode=cast(Any, mode), output_object=self._output_object)

    def settings(self, seconds: float) -> ModelSettings:
        prompt, provider = self.prompt, self.model.served_by
        given_format = {"response_format": self._format} if self._sends_format_as_given else {}
        settings: Json = {
            "max_tokens": self._max_tokens,
            "temperature": prompt.temperature,
            "top_p": prompt.top_p,
            "thinking": prompt.effort,
            "tool_choice": self._tool_choice,
            "stop_sequences": well_formed(prompt.stop_sequences) or None,
            "cache": prompt.cache or None,
            "extra_body": given_format | self.body_changes or None,
        }
        if provider == "anthropic":
            settings["max_tokens"] = self._max_tokens or self.model.output_tokens
            settings["temperature"] = prompt.temperature and min(prompt.temperature, 1)
            # With no timeout, the SDK refuses to wait for a long answer.
            settings["timeout"] = seconds
        elif provider in _RESPONSES_API:
            # Unless told otherwise, this API keeps each conversation on the provider's servers.
            settings |= {"openai_store": False, "stop_sequences": None}
            settings["max_tokens"] = self._max_tokens and max(self._max_tokens, _FEWEST_RESPONSES_TOKENS)
        return cast(ModelSettings, {name: value for name, value in settings.items() if value is not None})

    def cut(self, text: str) -> str:
        """The Responses API has no stop sequences and no very short answers, so they are applied here."""
        if self.model.served_by not in _RESPONSES_API:
            return text
        for stop in filter(None, self.prompt.stop_sequences):
            text = text.partition(stop)[0]
        if self._max_tokens and self._max_tokens < _FEWEST_RESPONSES_TOKENS:
            return truncate_tokens(text, self._max_tokens, self.model.model_id)
        return text

    def after_refusal(self, complaint: str) -> "Request":
        """A model is better asked without an option than not at all. A server names one at a time."""
        prompt, changes = self.prompt, dict(self.body_changes)
        if "tool_choice" in complaint and prompt.forced_tool:
            return self.unforced()
        if "temperature" in complaint or "top_p" in complaint:
            keeps_one = "both" in complaint and prompt.top_p is not None
            prompt = replace(prompt, top_p=None, temperature=prompt.temperature if keeps_one else None)
        if any(word in complaint for word in ("effort", "support thinking")):
            prompt = replace(prompt, effort=None)
        if "cache_control" in complaint:
            prompt = replace(prompt, cache=False)
        if self.model.served_by in ("openai-compatible", "ollama", "deepseek"):
            from openai import omit

            if "stream_options" in complaint:
                changes["stream_options"] = omit
            if "max_completion_tokens" in complaint and self._max_tokens:
                changes |= {"max_tokens": omit, "max_completion_tokens": self._max_tokens}
        streaming = self.streaming and not _STREAMING.search(complaint)
        return replace(self, prompt=prompt, streaming=streaming, body_changes=changes)

    def unforced(self) -> "Request":
        asked = f"Call the tool {self.prompt.forced_tool} now."
        return replace(self, prompt=replace(self.prompt, forced_tool=None), asked=asked)

    def for_software(self, software: str) -> "Request":
        """llama.cpp silently ignores the choice of one tool among several, but heeds "required"."""
        prompt = self.prompt
        if "llama.cpp" not in software or not prompt.forced_tool or len(prompt.tools) == 1:
            return self
        only = [offer for offer in prompt.tools if offer.name == prompt.forced_tool]
        return replace(self, prompt=replace(prompt, tools=only))

    @property
    def _max_tokens(self) -> int | None:
        return self.prompt.max_tokens or self.model.max_output_tokens

    @property
    def _tool_choice(self) -> str | list[str] | None:
        if self.prompt.tools and self.prompt.text_only:
            return "none"
        return [self.prompt.forced_tool] if self.prompt.forced_tool else None

    @property
    def _format(self) -> Json:
        return cast(Json, well_formed(self.prompt.response_format or {}))

    @property
    def _sends_format_as_given(self) -> bool:
        """Such servers have formats of their own, such as a grammar."""
        return bool(self._format) and self.model.served_by in ("openai-compatible", "ollama", "openrouter")

    @property
    def _output_object(self) -> OutputObjectDefinition | None:
        described = self._format.get("json_schema")
        if not (isinstance(described, dict) and described.get("schema")):
            return None
        strict = bool(described.get("strict")) or None
        return OutputObjectDefinition(described["schema"], name=described.get("name"), strict=strict)
