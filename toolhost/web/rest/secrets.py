"""Secrets. A value goes in and never comes out."""

from pydantic import Field

from toolhost.db.paging import Page
from toolhost.vault.vault import Secret
from toolhost.web.current import current_host
from toolhost.web.endpoints.access import audit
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
    return current_host().services.vault.get(name)


@resource.operation("PUT /secrets/<path:name>")
def set_secret(name: str, body: SecretChange) -> Secret:
    """Create or change a secret"""
    secret = current_host().services.vault.set(name, body.value, body.hosts)
    audit("secret.set", secret.name)
    return secret


@resource.operation("DELETE /secrets/<path:name>")
def delete_secret(name: str) -> None:
    """Delete a secret that nothing uses"""
    current_host().services.vault.delete(name)
    audit("secret.delete", name)
