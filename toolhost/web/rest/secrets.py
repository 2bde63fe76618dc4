"""Secrets. A value goes in and never comes out."""

from pydantic import Field

from toolhost.admin import secrets
from toolhost.db.paging import Page
from toolhost.vault.vault import Secret
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.conditions import IF_MATCH, base_version, tagged
from toolhost.web.endpoints.inputs import Input, Paging
from toolhost.web.endpoints.resource import Resource

resource = Resource("Secrets")


class SecretChange(Input):
    value: str | None = Field(default=None, repr=False, description="Null keeps the value.")
    hosts: list[str] | None = Field(default=None, description="Where it may be sent. Null keeps the hosts.")


@resource.operation("GET /secrets")
def list_secrets(query: Paging) -> Page[Secret]:
    """List the secrets, with what uses them"""
    return current_host().services.vault.list(**dict(query))


@resource.operation("GET /secrets/<path:name>")
def get_secret(name: str) -> Secret:
    """Read a secret's hosts and users"""
    return tagged(current_host().services.vault.get(name), secrets.version)


@resource.operation("PUT /secrets/<path:name>", headers=IF_MATCH)
def set_secret(name: str, body: SecretChange) -> Secret:
    """Create or change a secret"""
    secret = secrets.save(
        current_host(), current_caller(), name, body.value, body.hosts, base_version=base_version()
    )
    return tagged(secret, secrets.version)


@resource.operation("DELETE /secrets/<path:name>", headers=IF_MATCH)
def delete_secret(name: str) -> None:
    """Delete a secret that nothing uses"""
    secrets.delete(current_host(), current_caller(), name, base_version=base_version())
