"""The accounts that sign in to the panel."""

from pydantic import Field

from toolhost.accounts.admins import Admin, Role
from toolhost.db.paging import Page
from toolhost.web.current import current_host
from toolhost.web.endpoints.access import audit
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


@resource.operation("GET /admins")
def list_admins(query: Paging) -> Page[Admin]:
    """List the accounts"""
    return current_host().services.admins.list(**dict(query))


@resource.operation("POST /admins", status=201)
def create_admin(body: NewAdmin) -> Admin:
    """Create an account"""
    admin = current_host().services.admins.create(body.username, body.password, body.role)
    audit("admin.create", admin.username)
    return admin


@resource.operation("PUT /admins/<username>/role")
def set_admin_role(username: str, body: NewRole) -> None:
    """Change an account's role"""
    current_host().services.admins.set_role(username, body.role)
    audit("admin.role", username)


@resource.operation("PUT /admins/<username>/password")
def set_admin_password(username: str, body: NewPassword) -> None:
    """Set an account's password, and end its sessions"""
    current_host().services.admins.set_password(username, body.password)
    audit("admin.password", username)


@resource.operation("DELETE /admins/<username>")
def delete_admin(username: str) -> None:
    """Delete an account"""
    current_host().services.admins.delete(username)
    audit("admin.delete", username)
