"""Pydantic AI rewrites each tool's schema for the provider in each request, which takes a while."""

from dataclasses import replace
from threading import Lock
from typing import Any, TypeVar, cast

from cachetools import LRUCache
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

ModelClass = TypeVar("ModelClass", bound=type[Model[Any]])
CACHED_LISTS = 32


class _CachesSchemas(Model[Any]):
    def __init__(self, *given: Any, **named: Any) -> None:
        super().__init__(*given, **named)
        # An entry holds the schemas whose ids are its key, so no other can come to have them.
        self._rewritten = LRUCache[tuple[int, ...], tuple[list[ToolDefinition], list[ToolDefinition]]](
            CACHED_LISTS
        )
        self._rewritten_lock = Lock()

    def customize_request_parameters(
        self, model_request_parameters: ModelRequestParameters
    ) -> ModelRequestParameters:
        parameters, tools = model_request_parameters, model_request_parameters.function_tools
        key = tuple(id(tool.parameters_json_schema) for tool in tools)
        with self._rewritten_lock:
            known, rewritten = self._rewritten.get(key, ([], []))
        if known == tools:
            rest = super().customize_request_parameters(replace(parameters, function_tools=[]))
            return replace(rest, function_tools=[*rewritten])
        parameters = super().customize_request_parameters(parameters)
        with self._rewritten_lock:
            self._rewritten[key] = [*tools], [*parameters.function_tools]
        return parameters


def caching_schemas(model_class: ModelClass) -> ModelClass:
    return cast(ModelClass, type(model_class.__name__, (_CachesSchemas, model_class), {}))
