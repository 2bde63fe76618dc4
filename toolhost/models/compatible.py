"""Servers that imitate OpenAI's chat completions, and leave out or repeat what OpenAI never does."""

import json
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any

from openai import AsyncOpenAI
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall, ChoiceDeltaToolCallFunction
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIStreamedResponse
from pydantic_ai.profiles import ModelProfile, merge_profile
from pydantic_ai.profiles.mistral import mistral_model_profile
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers import Provider as SdkProvider
from pydantic_ai.providers.deepseek import DeepSeekProvider
from pydantic_ai.providers.ollama import OllamaProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

from toolhost.models.messages import argument_text
from toolhost.models.providers import Provider
from toolhost.models.schema_cache import caching_schemas

_MISTRALS = re.compile(r"(mis|mix|minis|magis|devs|codes|pix)tral", re.IGNORECASE)
_ANY_SERVER = OpenAIModelProfile(
    openai_chat_streaming_requires_finish_reason=True,
    openai_chat_streaming_repeats_usage_totals=True,
    # OpenAI's newer models refuse `max_tokens`, and say so. Other servers ignore the new name.
    openai_chat_supports_max_completion_tokens=False,
    # Many chat templates take one system message, and only at the start.
    openai_chat_supports_multiple_system_messages=False,
    openai_supports_strict_tool_definition=False,
    # A model's name says little about what its server accepts, so the server is left to refuse.
    supports_thinking=True,
)


def compatible_model(
    provider: Provider, model_id: str, sdk: AsyncOpenAI, profile: ModelProfile
) -> OpenAIChatModel:
    server: SdkProvider[AsyncOpenAI]
    if provider == "ollama":
        server = OllamaProvider(openai_client=sdk)
    elif provider == "deepseek":
        server = DeepSeekProvider(openai_client=sdk)
    else:
        server = OpenAICompatibleProvider(provider, openai_client=sdk)
    # Mistral's form of call id is demanded by the model's own template, whoever serves it.
    family = mistral_model_profile(model_id) if _MISTRALS.search(model_id) else None
    return caching_schemas(_LenientModel)(
        model_id, provider=server, profile=merge_profile(family, _ANY_SERVER, profile)
    )


class _LenientModel(OpenAIChatModel):
    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return _LenientStream

    def validate_completion(self, response: ChatCompletion) -> Any:
        reply = response.model_dump(warnings=False)
        reply |= {"id": reply["id"] or "", "model": reply["model"] or self.model_name}
        reply["object"] = "chat.completion"
        for count in ("prompt_tokens", "completion_tokens", "total_tokens") if reply["usage"] else ():
            reply["usage"][count] = reply["usage"][count] or 0
        for index, choice in enumerate(reply["choices"] or []):
            choice["index"], choice["message"]["role"] = index, "assistant"
            for call in choice["message"]["tool_calls"] or []:
                call["id"] = str(call["id"] or "")
                call["function"]["arguments"] = argument_text(call["function"]["arguments"])
        return super().validate_completion(ChatCompletion.construct(**reply))


class _LenientStream(OpenAIStreamedResponse):
    async def validate_chunks(self) -> AsyncIterator[ChatCompletionChunk]:
        calls = _Calls()
        async for chunk in super().validate_chunks():
            for choice in (chunk.choices or [])[:1]:
                for fragment in (choice.delta and choice.delta.tool_calls) or []:
                    calls.correct(fragment)
            yield chunk


@dataclass(eq=False)
class _Call:
    index: int
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)

    def is_followed_by(self, name: str, arguments: str) -> bool:
        """With no id to go by: the call's arguments are whole, and another name or object begins."""
        if name == self.name and not arguments.startswith("{"):
            return False
        try:
            json.loads("".join(self.arguments))
        except ValueError:
            return False
        return True


class _Calls:
    """Rewrites a stream's fragments of calls as OpenAI would send them."""

    def __init__(self) -> None:
        self._calls: list[_Call] = []
        self._by_index: dict[int | None, _Call] = {}

    def correct(self, fragment: ChoiceDeltaToolCall) -> None:
        function = fragment.function or ChoiceDeltaToolCallFunction()
        call_id, name = str(fragment.id or ""), function.name or ""
        arguments = argument_text(function.arguments)
        call = self._by_index[fragment.index] = self._call_for(fragment.index, call_id, name, arguments)
        new_name = "" if name == call.name else name
        fragment.index, fragment.id = call.index, None if call.id else call_id or None
        fragment.function = ChoiceDeltaToolCallFunction(name=new_name or None, arguments=arguments)
        call.id, call.name = call.id or call_id, call.name + new_name
        call.arguments.append(arguments)

    def _call_for(self, index: int | None, call_id: str, name: str, arguments: str) -> _Call:
        """Servers leave out the index, or give all calls the same one, so the id decides first."""
        latest = self._calls[-1] if self._calls else None
        current = latest if index is None else self._by_index.get(index, None if name else latest)
        if current and call_id and current.id not in ("", call_id):
            current = next((call for call in self._calls if call.id == call_id), None)
        elif current and name and not call_id and current.is_followed_by(name, arguments):
            current = None
        if current is None:
            self._calls.append(current := _Call(len(self._calls)))
        return current
