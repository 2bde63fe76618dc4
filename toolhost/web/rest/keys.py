"""API keys."""

from toolhost.accounts.keys import ApiKey, KeySpec, NewKey
from toolhost.db.paging import Page
from toolhost.web.current import current_host
from toolhost.web.endpoints.access import audit
from toolhost.web.endpoints.inputs import Paging
from toolhost.web.endpoints.resource import Resource

resource = Resource("API keys")


@resource.operation("GET /keys")
def list_keys(query: Paging) -> Page[ApiKey]:
    """List the API keys, newest first"""
    return current_host().services.keys.list(**dict(query))


@resource.operation("POST /keys", status=201)
def create_key(body: KeySpec) -> NewKey:
    """Create an API key

    This answer is the only one that holds the key itself.
    """
    key = current_host().services.keys.create(body)
    audit("key.create", key.actor)
    return key


@resource.operation("GET /keys/<int:key_id>")
def get_key(key_id: int) -> ApiKey:
    """Read an API key's scopes and last use"""
    return current_host().services.keys.get(key_id)


@resource.operation("PUT /keys/<int:key_id>")
def update_key(key_id: int, body: KeySpec) -> ApiKey:
    """Replace an API key's name, scopes, rate limit and expiry"""
    key = current_host().services.keys.update(key_id, body)
    audit("key.save", key.actor)
    return key


@resource.operation("DELETE /keys/<int:key_id>")
def revoke_key(key_id: int) -> ApiKey:
    """Revoke an API key"""
    key = current_host().services.keys.revoke(key_id)
    audit("key.revoke", key.actor)
    return key
