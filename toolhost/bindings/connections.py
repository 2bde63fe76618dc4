"""The connections behind a tool's aliases, for the bindings that use them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from toolhost.bindings.scope import RunScope
from toolhost.errors import ConnectionFailedError
from toolhost.text import clip

if TYPE_CHECKING:
    from toolhost.connections.store import Connection


class _Bound(dict[str, "Connection"]):
    """By alias."""


def bound_connection(scope: RunScope, alias: str) -> Connection:
    """Each is read once a run."""
    tool, bound = scope.tool, scope.state(_Bound)
    if alias not in tool.connection_aliases:
        raise ConnectionFailedError(
            f"The connection alias `{clip(alias, 100)}` is not declared for this tool. "
            f"It declares: {', '.join(tool.connection_aliases) or 'none'}."
        )
    if alias in bound:
        return bound[alias]
    store, names = scope.services.connection_store, tool.connection_bindings
    if names is None:
        found = store.bound_to(tool.id, alias) if tool.id else None
    else:
        found = store.named([names[alias]]).get(names[alias]) if alias in names else None
    if found is None:
        raise ConnectionFailedError(
            f"No connection is bound to the alias `{alias}`. An admin can bind one on the tool's Access tab, "
            f"or with: toolhost connection bind NAME {tool.tool_name}:{alias}"
        )
    return bound.setdefault(alias, found)
