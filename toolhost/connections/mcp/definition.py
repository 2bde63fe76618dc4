from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class McpDefinition(BaseModel):
    """All that an MCP server says of a tool which bears on a model or on approval."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    name: str = Field(description="On the server.")
    description: str = ""
    input_schema: dict[str, Any]
    output_schema: dict[str, Any] | None = None
    read_only: bool = False
