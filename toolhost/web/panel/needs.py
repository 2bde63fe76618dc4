"""What the tools and personas on a page still need, for templates. Each is asked once for a whole list."""

from collections.abc import Iterable

from toolhost.connections.mcp.spec import ALIAS
from toolhost.connections.store import Connection
from toolhost.personas.toolbox import authored_text
from toolhost.tools.from_mcp import McpTool, compared
from toolhost.tools.import_export.kept_todo import KeptTodo, Owner
from toolhost.variables import names_read_by
from toolhost.web.current import current_host


def unbound_aliases(tool_names: Iterable[str]) -> dict[str, list[str]]:
    return current_host().tools.unbound_aliases(tool_names)


def unready_connections(tool_names: Iterable[str]) -> dict[str, dict[str, Connection | None]]:
    return current_host().tools.unready_connections(tool_names)


def unset_variables(tool_names: Iterable[str]) -> list[str]:
    host = current_host()
    scripts = (authored_text(host.tools.get(name), host.runner) for name in tool_names)
    return host.services.variables.missing(name for script in scripts for name in names_read_by(script))


def left_to_do(owner: Owner, owner_ids: Iterable[int]) -> list[KeptTodo]:
    return current_host().todo.of(owner, list(owner_ids))


def mcp_tools(tool_names: Iterable[str]) -> list[tuple[str, McpTool]]:
    """Those of the tools that come from an MCP server, each with its connection's name."""
    host, found = current_host(), []
    store = host.services.connection_store
    for tool in map(host.tools.get, tool_names):
        if tool.spec.mcp and (server := store.bindings(tool.id).get(ALIAS)):
            listing = host.services.mcp_listings.of(store.get(server).id)
            found.append((server, compared(listing, [tool])[0]))
    return found
