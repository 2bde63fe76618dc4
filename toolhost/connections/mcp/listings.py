"""What each server last listed. A picked tool is held while that differs from what an admin accepted."""

from collections.abc import Mapping

from sqlalchemy import select

from toolhost.connections.mcp.definition import McpDefinition
from toolhost.db.connections import ConnectionRow, McpListingRow
from toolhost.db.database import Database

Listing = Mapping[str, McpDefinition]


class Listings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, connection_id: int) -> Listing | None:
        """None until the server has answered once."""
        with self._database.read() as session:
            tools = session.scalar(select(McpListingRow.tools).filter_by(connection_id=connection_id))
        return None if tools is None else {each["name"]: McpDefinition(**each) for each in tools}

    def keep(self, connection_id: int, listing: Listing) -> None:
        if listing == self.of(connection_id):
            return
        tools = [definition.model_dump(mode="json") for definition in listing.values()]
        with self._database.write() as session:
            # The lock makes writers take turns. The connection may have been deleted meanwhile.
            if session.get(ConnectionRow, connection_id, with_for_update=True):
                session.merge(McpListingRow(connection_id=connection_id, tools=tools))
