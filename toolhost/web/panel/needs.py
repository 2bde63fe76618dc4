"""What the tools and personas on a page still need, for templates. Each is asked once for a whole list."""

from collections.abc import Iterable

from toolhost.connections.store import Connection
from toolhost.tools.import_export.kept_todo import KeptTodo, Owner
from toolhost.web.current import current_host


def unbound_aliases(tool_names: Iterable[str]) -> dict[str, list[str]]:
    return current_host().tools.unbound_aliases(tool_names)


def unready_connections(tool_names: Iterable[str]) -> dict[str, dict[str, Connection | None]]:
    return current_host().tools.unready_connections(tool_names)


def left_to_do(owner: Owner, owner_ids: Iterable[int]) -> list[KeptTodo]:
    return current_host().todo.of(owner, list(owner_ids))
