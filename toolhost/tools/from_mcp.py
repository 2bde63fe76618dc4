"""An MCP server's tools as ordinary stored tools, and how those compare with what it lists now."""

import json
from collections.abc import Container, Iterable, Sequence
from difflib import unified_diff
from hashlib import sha256
from typing import Literal

from pydantic import BaseModel, Field

from toolhost.connections.mcp.definition import McpDefinition
from toolhost.connections.mcp.listings import Listing
from toolhost.connections.mcp.spec import ALIAS
from toolhost.errors import InvalidError
from toolhost.text import clip
from toolhost.tools.from_openapi.document import Document
from toolhost.tools.from_openapi.names import identifier, snake_case, unused
from toolhost.tools.from_openapi.schemas import Schemas, prose
from toolhost.tools.spec import MCP_SCRIPT, StoredTool, ToolSpec, short_description
from toolhost.tools.types.model import ValueType
from toolhost.validation import invalid_input

MAX_DEFINITION_CHARACTERS = 100_000


class McpTool(BaseModel):
    name: str = Field(description="On the server.")
    status: Literal["offered", "picked", "held", "gone"]
    tool_name: str | None = Field(default=None, description="Here, once it is picked.")
    tool_id: int | None = None
    definition: McpDefinition = Field(description="As the server last listed it.")
    version: str = Field(description="Of `definition`. Send it back to pick or accept just what you saw.")
    diff: str = Field(default="", description="Of a held tool, from what was accepted.")


def compared(listing: Listing | None, tools: Iterable[StoredTool]) -> list[McpTool]:
    """The picked tools, then the others. With no listing yet, nothing is known to have changed."""
    found = []
    for tool in tools:
        if accepted := tool.spec.mcp:
            listed = accepted if listing is None else listing.get(accepted.name)
            status = "gone" if listed is None else "picked" if listed == accepted else "held"
            diff = _diff(accepted, listed) if listed and status == "held" else ""
            here = {"tool_name": tool.spec.tool_name, "tool_id": tool.id, "diff": diff}
            found.append(_described(listed or accepted, status=status, **here))
    picked = {tool.name for tool in found}
    offered = [each for name, each in (listing or {}).items() if name not in picked]
    return found + [_described(each, status="offered") for each in offered]


def new_spec(server: str, definition: McpDefinition, taken: Container[str]) -> ToolSpec:
    """`taken` has the names and the tool_names that are in use."""
    tool_name = identifier(f"{snake_case(server)[:20] or 'mcp'} {snake_case(definition.name) or 'tool'}")
    fields = {
        "name": unused(f"{clip(server, 30)}: {prose(definition.name, 60)}", taken),
        "tool_name": unused(tool_name, taken),
        "script": MCP_SCRIPT,
        "connections": [ALIAS],
        "requires_approval": not definition.read_only,
        "parallel_safe": definition.read_only,
        "read_only": definition.read_only,
        "summary": prose(definition.name, 255) or "MCP tool",
    }
    with invalid_input(f"The server's tool {prose(definition.name, 100)}"):
        return ToolSpec.model_validate(fields | _from(definition))


def with_definition(spec: ToolSpec, definition: McpDefinition) -> ToolSpec:
    """What an admin set stays, except that a tool which stops being read-only needs approval again."""
    assert spec.mcp
    fields = _from(definition)
    if spec.description != short_description(spec.mcp):
        del fields["description"]
    if spec.mcp.read_only and not definition.read_only:
        fields |= {"requires_approval": True, "parallel_safe": False, "read_only": False}
    return spec.changed(**fields)


def readable(definition: McpDefinition) -> Sequence[str]:
    """Whole, with the characters that a person would not see, and a model would, written as escapes."""
    told = definition.model_dump(mode="json", exclude={"name", "description"}, exclude_none=True)
    text = f"{definition.description}\n\n{json.dumps(told, indent=2, ensure_ascii=False, sort_keys=True)}"
    return [visible(line) for line in text.split("\n")]


def visible(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _described(definition: McpDefinition, **fields: object) -> McpTool:
    version = sha256(json.dumps(definition.model_dump(), sort_keys=True).encode()).hexdigest()[:20]
    return McpTool.model_validate(
        {"name": definition.name, "definition": definition, "version": version, **fields}
    )


def _diff(accepted: McpDefinition, listed: McpDefinition) -> str:
    """Never cut short: what an admin does not see of it would be accepted too."""
    if _is_too_large(listed):
        return f"+ More than {MAX_DEFINITION_CHARACTERS:,} characters, which cannot be accepted."
    lines = list(unified_diff(readable(accepted), readable(listed), lineterm=""))[3:]
    return "\n".join(" …" if line.startswith("@@") else line for line in lines)


def _is_too_large(definition: McpDefinition) -> bool:
    return len(definition.model_dump_json()) > MAX_DEFINITION_CHARACTERS


def _from(definition: McpDefinition) -> dict[str, object]:
    """Our types come as near to its schemas as they can, for the bench's form and for TypeScript."""
    if _is_too_large(definition):
        raise InvalidError(
            f"The description and schemas of {prose(definition.name, 100)} have more than "
            f"{MAX_DEFINITION_CHARACTERS:,} characters."
        )
    return {
        "mcp": definition,
        "description": short_description(definition),
        "parameters": _type_of(definition.input_schema).fields,
        "returns": _type_of(definition.output_schema) if definition.output_schema else None,
    }


def _type_of(schema: dict[str, object]) -> ValueType:
    # A schema's references start at its own root, so it stands in for the whole file.
    document = Document(json.dumps({**schema, "openapi": "3.1.0"}).encode())
    declared = Schemas(document, takes_files=False).type_of(schema)
    return ValueType.model_validate(declared.model_dump(include=set(ValueType.model_fields)))
