"""What tools keep between runs. The log gets no key, as keys name users and may hold tokens."""

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import audited
from toolhost.errors import NotFoundError
from toolhost.host import Toolhost
from toolhost.storage.service import Space
from toolhost.text import counted


def space_of(host: Toolhost, tool_id: int) -> Space:
    return host.services.storage.of(tool_id, host.tools.get_by_id(tool_id).spec.tool_name)


def clear(host: Toolhost, caller: Caller, tool_id: int, prefix: str = "") -> int:
    """Deletes and counts the keys that begin with `prefix`."""
    space = space_of(host, tool_id)
    with audited(host, caller) as audit:
        tool_name = host.tools.get_by_id(tool_id).spec.tool_name
        if count := space.clear(prefix):
            which = "Those with one prefix" if prefix else "All"
            audit.event("storage.clear", tool_name, f"{which}: {counted(count, 'key')}.")
        return count


def delete(host: Toolhost, caller: Caller, tool_id: int, key_id: str) -> None:
    space = space_of(host, tool_id)
    with audited(host, caller) as audit:
        tool_name = host.tools.get_by_id(tool_id).spec.tool_name
        if not space.delete_by_id(key_id):
            raise NotFoundError(f"The tool {tool_name} has no such key in its storage.")
        audit.event("storage.delete", tool_name, "1 key.")
