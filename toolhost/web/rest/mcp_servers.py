"""The tools of connections of the kind `mcp`."""

from pydantic import BaseModel, Field

from toolhost.admin import mcp_servers
from toolhost.tools.from_mcp import McpTool
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.inputs import Input
from toolhost.web.endpoints.resource import Resource

resource = Resource("MCP servers")


class McpTools(BaseModel):
    items: list[McpTool]


class McpPicks(Input):
    tools: dict[str, str | None] = Field(
        min_length=1,
        max_length=2000,
        description="By its name on the server, the `version` that you saw of each, or null for the latest.",
    )


class McpChanges(Input):
    tools: dict[str, str] = Field(
        min_length=1,
        max_length=2000,
        description="By its name on the server, the `version` of each whose diff you saw.",
    )


@resource.operation("GET /connections/<path:name>/tools")
def list_mcp_tools(name: str) -> McpTools:
    """List an MCP server's tools, as it last gave them"""
    return McpTools(items=mcp_servers.tools_of(current_host(), name))


@resource.operation("POST /connections/<path:name>/refresh")
def refresh_mcp_tools(name: str) -> McpTools:
    """Ask an MCP server for its tools"""
    return McpTools(items=mcp_servers.refresh(current_host(), current_caller(), name))


@resource.operation("POST /connections/<path:name>/pick")
def pick_mcp_tools(name: str, body: McpPicks) -> McpTools:
    """Add tools of an MCP server to this site's"""
    mcp_servers.pick(current_host(), current_caller(), name, body.tools)
    return McpTools(items=mcp_servers.tools_of(current_host(), name))


@resource.operation("POST /connections/<path:name>/accept")
def accept_mcp_changes(name: str, body: McpChanges) -> McpTools:
    """Accept an MCP server's changes to held tools"""
    mcp_servers.accept(current_host(), current_caller(), name, body.tools)
    return McpTools(items=mcp_servers.tools_of(current_host(), name))
