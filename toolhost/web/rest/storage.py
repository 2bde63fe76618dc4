"""What a tool keeps between runs."""

from pydantic import Field

from toolhost.admin import storage
from toolhost.storage.service import KeyPage
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.inputs import Input, Paging
from toolhost.web.endpoints.resource import Resource
from toolhost.web.rest.deleted import Deleted

resource = Resource("Storage")


class Prefix(Input):
    prefix: str = Field(default="", description="Only the keys that begin with this.")


class KeySearch(Prefix, Paging):
    pass


@resource.operation("GET /tools/<tool_name>/storage")
def list_stored_keys(tool_name: str, query: KeySearch) -> KeyPage:
    """List a tool's stored keys

    Values are not shown, and a secret in a key is masked.
    """
    return storage.space_of(current_host(), _id_of(tool_name)).list(**dict(query))


@resource.operation("DELETE /tools/<tool_name>/storage")
def clear_storage(tool_name: str, query: Prefix) -> Deleted:
    """Clear a tool's storage"""
    return Deleted(deleted=storage.clear(current_host(), current_caller(), _id_of(tool_name), query.prefix))


@resource.operation("DELETE /tools/<tool_name>/storage/<key_id>")
def delete_stored_key(tool_name: str, key_id: str) -> None:
    """Delete one stored key, by the `id` that the list gives"""
    storage.delete(current_host(), current_caller(), _id_of(tool_name), key_id)


def _id_of(tool_name: str) -> int:
    return current_host().tools.get(tool_name).id
