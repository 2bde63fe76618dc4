"""Builds Pydantic AI's model class for a provider. Each SDK is imported when it is first needed.

The SDKs never see the key, which the transport adds, and they do not retry, since they know no deadline.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, assert_never, cast

import httpx2
from pydantic_ai.models import Model
from pydantic_ai.profiles import ModelProfile

from toolhost.egress import Egress
from toolhost.models.providers import Provider, require_installed
from toolhost.models.schema_cache import caching_schemas
from toolhost.models.transport import BoundedTransport

if TYPE_CHECKING:
    from openai import AsyncOpenAI

_NO_KEY = "none"
_KEY_HEADERS: dict[Provider, str] = {"anthropic": "X-Api-Key", "gemini": "X-Goog-Api-Key", "azure": "Api-Key"}


Builder = Callable[..., Model[Any]]


def build_clients(
    egress: Egress, provider: Provider, model_id: str, url: str, key: str | None
) -> dict[bool, Model[Any]]:
    """By whether the answer is streamed."""
    build = _builder(egress, provider, model_id, url, key)
    # The prompt is the admin's, and gets no paragraph about Pydantic AI's own tags.
    profile = ModelProfile(default_framing_announcement="never")
    if provider == "anthropic" and "claude" not in model_id:
        # A gateway's own name for a model says nothing of its age, so it is taken to be a recent one.
        profile["supports_json_schema_output"] = True
    # In a whole answer, the library would also cut out tags that the answer merely mentions.
    untagged = profile | ModelProfile(thinking_tags=("", "\0"))
    return {True: build(profile=profile), False: build(profile=untagged)}


def _builder(egress: Egress, provider: Provider, model_id: str, url: str, key: str | None) -> Builder:
    require_installed(provider)
    sdk_headers = ("anthropic-beta", "anthropic-version") if provider == "anthropic" else ()
    transport = BoundedTransport(egress, _credentials(provider, key) if key else {}, sdk_headers)
    http = httpx2.AsyncClient(transport=transport, trust_env=False, timeout=None)
    match provider:
        case "openai" | "openai-responses":
            return _responses(model_id, _openai_sdk(url, http))
        case "azure":
            return _azure(model_id, _openai_sdk(f"{url.partition('/openai')[0]}/openai/v1", http))
        case "openai-compatible" | "ollama" | "deepseek":
            from toolhost.models.compatible import compatible_model

            return partial(compatible_model, provider, model_id, _openai_sdk(url, http))
        case "openrouter":
            return _openrouter(model_id, _openai_sdk(url, http))
        # People write a base URL with its version, as they must for OpenAI.
        case "anthropic":
            return _anthropic(model_id, url.removesuffix("/v1"), http)
        case "gemini":
            return _gemini(model_id, url.removesuffix("/openai").removesuffix("/v1beta"), http)
        case "mistral":
            return _mistral(model_id, url.removesuffix("/v1"), http)
    assert_never(provider)


def _credentials(provider: Provider, key: str) -> dict[str, str]:
    return {_KEY_HEADERS[provider]: key} if provider in _KEY_HEADERS else {"Authorization": f"Bearer {key}"}


def _openai_sdk(url: str, http: httpx2.AsyncClient) -> AsyncOpenAI:
    from openai import AsyncOpenAI

    return AsyncOpenAI(base_url=url, api_key=_NO_KEY, http_client=http, max_retries=0)


def _responses(model_id: str, sdk: AsyncOpenAI) -> Builder:
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    # OpenAI's search models are offered through chat completions only.
    model_class = OpenAIChatModel if "-search-" in model_id else OpenAIResponsesModel
    return partial(caching_schemas(model_class), model_id, provider=OpenAIProvider(openai_client=sdk))


def _azure(model_id: str, sdk: AsyncOpenAI) -> Builder:
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.providers.azure import AzureProvider

    # Azure's v1 API takes OpenAI's own client.
    return partial(
        caching_schemas(OpenAIResponsesModel), model_id, provider=AzureProvider(openai_client=cast(Any, sdk))
    )


def _openrouter(model_id: str, sdk: AsyncOpenAI) -> Builder:
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    return partial(caching_schemas(OpenRouterModel), model_id, provider=OpenRouterProvider(openai_client=sdk))


def _anthropic(model_id: str, url: str, http: httpx2.AsyncClient) -> Builder:
    from anthropic import AsyncAnthropic, omit
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    # The transport lets these two headers pass, so the environment must not be what sets them.
    headers: dict[str, Any] = {"anthropic-beta": omit, "anthropic-version": "2023-06-01"}
    sdk = AsyncAnthropic(
        base_url=url,
        api_key=_NO_KEY,
        http_client=http,
        default_headers=headers,
        max_retries=0,
        open_telemetry=False,
    )
    return partial(
        caching_schemas(AnthropicModel), model_id, provider=AnthropicProvider(anthropic_client=sdk)
    )


def _gemini(model_id: str, url: str, http: httpx2.AsyncClient) -> Builder:
    from google.genai import Client
    from google.genai.types import HttpOptions
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    options = HttpOptions(base_url=url, api_version="v1beta", httpx_async_client=http)
    sdk = Client(vertexai=False, api_key=_NO_KEY, http_options=options)
    return partial(caching_schemas(GoogleModel), model_id, provider=GoogleProvider(client=sdk))


def _mistral(model_id: str, url: str, http: httpx2.AsyncClient) -> Builder:
    from pydantic_ai.models.mistral import MistralModel
    from pydantic_ai.providers.mistral import MistralProvider

    return partial(
        caching_schemas(MistralModel),
        model_id,
        provider=MistralProvider(api_key=_NO_KEY, base_url=url, http_client=http),
    )
