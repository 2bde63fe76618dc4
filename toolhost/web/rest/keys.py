"""API keys."""

from pydantic import Field

from toolhost.accounts.keys import ApiKey, KeySpec, NewKey
from toolhost.admin import keys
from toolhost.admin.access import KeyAccess, access_of
from toolhost.db.paging import Page
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.conditions import IF_MATCH, base_version, tagged
from toolhost.web.endpoints.inputs import Input, Paging
from toolhost.web.endpoints.resource import Resource

resource = Resource("API keys")


class Revocation(Input):
    successor_id: int | None = Field(default=None, description="The key that takes over its conversations.")


@resource.operation("GET /keys")
def list_keys(query: Paging) -> Page[ApiKey]:
    """List the API keys, newest first"""
    return current_host().services.keys.list(**dict(query))


@resource.operation("POST /keys", status=201)
def create_key(body: KeySpec) -> NewKey:
    """Create an API key

    This answer is the only one that holds the key itself.
    """
    return keys.create(current_host(), current_caller(), body)


@resource.operation("GET /keys/<int:key_id>")
def get_key(key_id: int) -> ApiKey:
    """Read an API key's scopes and last use"""
    return tagged(current_host().services.keys.get(key_id), keys.version)


@resource.operation("GET /keys/<int:key_id>/access")
def get_key_access(key_id: int) -> KeyAccess:
    """List the personas and tools that an API key reaches, through personas too"""
    host = current_host()
    return access_of(host, host.services.keys.get(key_id).caller)


@resource.operation("PUT /keys/<int:key_id>", headers=IF_MATCH)
def update_key(key_id: int, body: KeySpec) -> ApiKey:
    """Replace an API key's name, scopes, rate limit and expiry"""
    return tagged(
        keys.save(current_host(), current_caller(), key_id, body, base_version=base_version()), keys.version
    )


@resource.operation("DELETE /keys/<int:key_id>")
def revoke_key(key_id: int, query: Revocation) -> ApiKey:
    """Revoke an API key"""
    return keys.revoke(current_host(), current_caller(), key_id, successor_id=query.successor_id)


@resource.operation("POST /keys/<int:key_id>/replace", status=201)
def replace_key(key_id: int) -> NewKey:
    """Revoke an API key, and create one with its settings and its conversations"""
    return keys.replace(current_host(), current_caller(), key_id)
