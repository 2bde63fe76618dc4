"""The `mcp_servers` of a persona's export file, as Discourse writes them."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from pydantic import BaseModel

from toolhost.connections.mcp.spec import ALIAS, McpServer
from toolhost.connections.store import ConnectionStore
from toolhost.errors import NotFoundError
from toolhost.personas.spec import AttachedTool
from toolhost.tools.import_export.report import Todo
from toolhost.tools.store import ToolStore


class McpServerEntry(BaseModel):
    name: str | None = None
    selected_tool_names: list[str] | None = None
    """With none, all of its tools."""


class PersonaServers:
    def __init__(self, connections: ConnectionStore, tools: ToolStore) -> None:
        self._connections = connections
        self._tools = tools

    def attached(self, entries: Iterable[McpServerEntry], todo: list[Todo]) -> Iterator[AttachedTool]:
        """The tools that are picked here. A file names no URL, so the rest is left to an admin."""
        for entry in entries:
            if not (name := (entry.name or "").strip()):
                continue
            connection = self._connections.find(name)
            is_server = connection is not None and isinstance(connection.spec, McpServer)
            users = self._tools.get_many(use.tool_id for use in connection.used_by) if connection else []
            picked = {tool.spec.mcp.name: tool.spec.tool_name for tool in reversed(users) if tool.spec.mcp}
            wanted = entry.selected_tool_names or sorted(picked)
            yield from (AttachedTool(name=picked[each], builtin=False) for each in wanted if each in picked)
            if (missing := [each for each in wanted if each not in picked]) or not wanted:
                todo.append(_to_connect(name, missing, is_added=is_server))

    def exported(self, tools: Sequence[AttachedTool]) -> tuple[list[McpServerEntry], list[AttachedTool]]:
        """The servers, and the other tools. A forced tool is among those, as an entry cannot say that."""
        servers, others = defaultdict(list), []
        for attached in tools:
            tool = None
            if not (attached.builtin or attached.forced):
                # An import's unknown tool is refused when the persona is saved.
                with suppress(NotFoundError):
                    tool = self._tools.get(attached.name)
            if tool and tool.spec.mcp and (server := self._connections.bindings(tool.id).get(ALIAS)):
                servers[server].append(tool.spec.mcp.name)
            else:
                others.append(attached)
        return [McpServerEntry(name=name, selected_tool_names=each) for name, each in servers.items()], others


def _to_connect(name: str, missing: list[str], *, is_added: bool) -> Todo:
    add = f"toolhost connection add {shlex.quote(name)} --kind mcp --url URL"
    pick = shlex.join(["toolhost", "connection", "pick", name, *(missing or ["--all"])])
    message = (
        f"It used {', '.join(missing) or 'the tools'} of the MCP server {name}. "
        "Pick them on the Connections page, then attach them or import the file again. "
        f"The command is: {pick if is_added else f'{add} && {pick}'}"
    )
    return Todo(kind="mcp_server", message=message, awaits=[name, *missing])
