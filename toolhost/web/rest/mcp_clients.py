"""The MCP clients that people have allowed."""

from pydantic import Field

from toolhost.accounts.authorizations import PERSON_PATTERN, Authorization
from toolhost.admin import mcp_clients
from toolhost.db.paging import Page
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.inputs import Input, Paging
from toolhost.web.endpoints.resource import Resource

resource = Resource("MCP clients")


class ClientFilter(Paging):
    person: str | None = Field(default=None, pattern=PERSON_PATTERN, description="member:ID or account:ID.")


class ClientRevocation(Input):
    for_everyone: bool = Field(default=False, description="Also for all others who allowed the same client.")


@resource.operation("GET /mcp-clients")
def list_mcp_clients(query: ClientFilter) -> Page[Authorization]:
    """List the MCP clients that people have allowed, newest first"""
    return current_host().services.authorizations.list(**dict(query))


@resource.operation("DELETE /mcp-clients/<int:authorization_id>")
def revoke_mcp_client(authorization_id: int, query: ClientRevocation) -> None:
    """Revoke an MCP client, with all its tokens"""
    mcp_clients.revoke(current_host(), current_caller(), authorization_id, for_everyone=query.for_everyone)
