"""The accounts that sign in to the panel."""

from pydantic import Field

from toolhost.accounts.admins import Admin, Role
from toolhost.admin import accounts
from toolhost.db.paging import Page
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.conditions import IF_MATCH, base_version, tagged
from toolhost.web.endpoints.inputs import Input, Paging
from toolhost.web.endpoints.resource import Resource

resource = Resource("Admins")


class NewPassword(Input):
    password: str = Field(repr=False)


class NewRole(Input):
    role: Role


class NewAdmin(NewPassword):
    username: str
    role: Role = "admin"


class Removal(Input):
    keys_to: str | None = Field(
        default=None, description="This account gets its keys, which are then not revoked."
    )


@resource.operation("GET /admins")
def list_admins(query: Paging) -> Page[Admin]:
    """List the accounts"""
    return current_host().services.admins.list(**dict(query))


@resource.operation("POST /admins", status=201)
def create_admin(body: NewAdmin) -> Admin:
    """Create an account"""
    return accounts.create(current_host(), current_caller(), body.username, body.password, body.role)


@resource.operation("GET /admins/<username>")
def get_admin(username: str) -> Admin:
    """Read an account"""
    return tagged(current_host().services.admins.get(username), accounts.version)


@resource.operation("PUT /admins/<username>/role", headers=IF_MATCH)
def set_admin_role(username: str, body: NewRole) -> None:
    """Change an account's role"""
    accounts.set_role(current_host(), current_caller(), username, body.role, base_version=base_version())


@resource.operation("PUT /admins/<username>/password")
def set_admin_password(username: str, body: NewPassword) -> None:
    """Set an account's password, end its sessions and lift a lockout"""
    accounts.set_password(current_host(), current_caller(), username, body.password)


@resource.operation("DELETE /admins/<username>", headers=IF_MATCH)
def delete_admin(username: str, query: Removal) -> None:
    """Delete an account, and revoke its API keys or hand them over"""
    accounts.delete(
        current_host(),
        current_caller(),
        username,
        new_owner=lambda _key: query.keys_to,
        base_version=base_version(),
    )
