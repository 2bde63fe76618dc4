"""What each server last listed. A picked tool is held while that differs from what an admin accepted."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import bindparam, select

from toolhost.connections.mcp.definition import McpDefinition
from toolhost.db.connections import ConnectionBindingRow, ConnectionRow, McpListingRow
from toolhost.db.database import Database

Listing = Mapping[str, McpDefinition]

_TOOLS = select(McpListingRow.tools).where(McpListingRow.connection_id == bindparam("id"))


class Listings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, connection_id: int) -> Listing | None:
        """None until the server has answered once."""
        tools = self._stored(connection_id)
        return None if tools is None else {each["name"]: McpDefinition(**each) for each in tools}

    def differing(self, accepted: Mapping[int, McpDefinition]) -> set[int]:
        """Of these tools' ids, those that their server no longer lists as they were accepted."""
        bound = ConnectionBindingRow
        query = select(bound.tool_id, bound.connection_id).where(bound.tool_id.in_(accepted))
        with self._database.read() as session:
            servers = dict(session.execute(query).all())
        listings = {server: self.of(server) for server in set(servers.values())}
        return {
            tool_id
            for tool_id, server in servers.items()
            if (listing := listings[server]) is not None
            and listing.get(accepted[tool_id].name) != accepted[tool_id]
        }

    def keep(self, connection_id: int, listing: Listing) -> None:
        # Compared as plain values, because every call to one of the server's tools pays for it.
        stored, listed = self._stored(connection_id), {name: vars(each) for name, each in listing.items()}
        if stored is not None and {each["name"]: each for each in stored} == listed:
            return
        tools = [definition.model_dump(mode="json") for definition in listing.values()]
        with self._database.write() as session:
            # The lock makes writers take turns. The connection may have been deleted meanwhile.
            if session.get(ConnectionRow, connection_id, with_for_update=True):
                session.merge(McpListingRow(connection_id=connection_id, tools=tools))

    def _stored(self, connection_id: int) -> list[dict[str, Any]] | None:
        row = self._database.first_row(_TOOLS, {"id": connection_id})
        return row[0] if row else None
