"""The tools of MCP servers: listing them, picking them, and accepting their changes."""

from collections.abc import Mapping
from functools import partial

from toolhost.accounts.caller import Caller
from toolhost.admin import connections, tools
from toolhost.admin.audit import audited, require_admin
from toolhost.connections.mcp.spec import ALIAS, server_of
from toolhost.db.paging import every_item
from toolhost.errors import ConflictError, ConnectionFailedError, NotFoundError, OutdatedError
from toolhost.host import Toolhost
from toolhost.text import clip
from toolhost.tools.from_mcp import McpTool, compared, new_spec, with_definition
from toolhost.tools.spec import MCP_SCRIPT, StoredTool

Seen = Mapping[str, str | None]
"""By a tool's name on the server, the version that the admin saw, or None for whichever was last listed."""


def tools_of(host: Toolhost, name: str) -> list[McpTool]:
    """As the server last listed them."""
    connection = host.services.connection_store.get(name)
    server_of(connection)
    picked = host.tools.get_many(use.tool_id for use in connection.used_by)
    return compared(host.services.mcp_listings.of(connection.id), picked)


def refresh(host: Toolhost, caller: Caller, name: str) -> list[McpTool]:
    """Switches OAuth on for a server that has no key and asks for it."""
    from toolhost.connections.mcp.authorization import SignInNeededError

    require_admin(caller)
    connection, servers = host.services.connection_store.get(name), host.services.connections.mcp
    try:
        servers.refresh(connection)
    except SignInNeededError as error:
        if not servers.authorization.is_offered(connection, error.challenge):
            raise
        spec = connection.spec.model_copy(update={"oauth": True})
        connections.save(host, caller, name, spec, base_version=connections.version(connection))
        raise ConnectionFailedError(
            f"The MCP server {name} asks you to sign in, so OAuth is now on. "
            "Press Connect on its page in the panel."
        ) from None
    return tools_of(host, name)


def pick(host: Toolhost, caller: Caller, name: str, seen: Seen) -> list[StoredTool]:
    """One that is picked already stays as it is."""
    if host.services.mcp_listings.of(host.services.connection_store.get(name).id) is None:
        refresh(host, caller, name)
    host.tools.check_syntax(MCP_SCRIPT)
    with audited(host, caller):
        taken = {each for tool in every_item(host.tools.list) for each in (tool.name, tool.tool_name)}
        picked = []
        for offered in _as_seen(host, name, seen):
            if offered.tool_id:
                picked.append(host.tools.get_by_id(offered.tool_id))
                continue
            spec = new_spec(name, offered.definition, taken)
            taken |= {spec.name, spec.tool_name}
            picked.append(tools.save(host, caller, spec, connections={ALIAS: name}))
        return picked


def accept(host: Toolhost, caller: Caller, name: str, seen: Seen) -> list[StoredTool]:
    """Each held tool gets a new version, with the definition that the server last listed."""
    with audited(host, caller) as audit:
        accepted = []
        for held in _as_seen(host, name, seen):
            if held.status == "held" and held.tool_name:
                edit = partial(with_definition, definition=held.definition)
                accepted.append(tools.update(host, caller, held.tool_name, edit))
                audit.event("connection.accept", name, f"The server's change to {held.tool_name}.")
        if not accepted:
            raise ConflictError("There is no change to accept.")
        return accepted


def _as_seen(host: Toolhost, name: str, seen: Seen) -> list[McpTool]:
    """A server's tool may stand behind several of ours."""
    found = [tool for tool in tools_of(host, name) if tool.name in seen and tool.status != "gone"]
    if missing := seen.keys() - {tool.name for tool in found}:
        raise NotFoundError(f"The MCP server {name} lists no tool named {clip(min(missing), 100)!r}.")
    for tool in found:
        if seen[tool.name] not in (None, tool.version):
            raise OutdatedError(
                f"Nothing was saved, since the server has changed {tool.name} since you saw it. Look again."
            )
    return found
