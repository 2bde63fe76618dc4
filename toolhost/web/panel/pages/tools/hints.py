"""Advice on what a model is told of a tool. It is only advice: none of it stops a save."""

import re
from collections.abc import Iterator

from toolhost.tools.signature import ToolSignature
from toolhost.tools.types.model import Parameter

SHORTEST_DESCRIPTION = 30
_VAGUE = re.compile(
    "an?|the|my|new|custom|tool|script|function|fn|helper|util|test|demo|untitled|do|run|get|call|"
    "process|handle|data|info|things?|stuff|input|value|arg|param|foo|bar"
)


def hints_on(tool: ToolSignature) -> list[str]:
    return [*_on_name(tool), *_on_description(tool), *_on_parameters(tool.parameters)]


def _telling_words(text: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return {word for word in re.findall(r"[^\W\d_]+", spaced.casefold()) if not _VAGUE.fullmatch(word)}


def _on_name(tool: ToolSignature) -> Iterator[str]:
    if not _telling_words(tool.tool_name):
        yield (
            f"The tool name “{tool.tool_name}” does not say what the tool does. "
            "A verb and its object work well, as in find_order."
        )
    if tool.model_name != tool.tool_name:
        yield f"The tool name is too long for some providers, so models know it as {tool.model_name}."


def _on_description(tool: ToolSignature) -> Iterator[str]:
    adds_nothing = _telling_words(tool.description) <= _telling_words(f"{tool.name} {tool.tool_name}")
    if adds_nothing or len(tool.description.strip()) < SHORTEST_DESCRIPTION:
        yield (
            "The description tells a model little. Say what the tool does, when to use it, "
            "and what it returns."
        )


def _on_parameters(parameters: tuple[Parameter, ...]) -> Iterator[str]:
    for parameter in parameters:
        if not parameter.description.strip() and not parameter.enum:
            yield f"The parameter “{parameter.name}” has no description. Give its meaning and an example."
        if not _telling_words(parameter.name) and len(parameter.name) > 1:
            yield f"The parameter name “{parameter.name}” is vague. Name it after what it holds."
