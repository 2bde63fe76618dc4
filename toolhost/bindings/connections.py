"""The connections behind a tool's aliases, for the bindings that use them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from toolhost.bindings.scope import RunScope
from toolhost.errors import ConnectionFailedError
from toolhost.text import clip

if TYPE_CHECKING:
    from toolhost.connections.store import Connection


@dataclass
class _Bound:
    connections: Mapping[str, Connection] | None = None


def bound_connection(scope: RunScope, alias: str) -> Connection:
    """A tool's connections are read once a run."""
    tool, bound = scope.tool, scope.state(_Bound)
    if alias not in tool.connection_aliases:
        raise ConnectionFailedError(
            f"The connection alias `{clip(alias, 100)}` is not declared for this tool. "
            f"It declares: {', '.join(tool.connection_aliases) or 'none'}."
        )
    if bound.connections is None:
        store, names = scope.services.connection_store, tool.connection_bindings
        if names is None:
            names = store.bindings(tool.id) if tool.id else {}
        found = store.named(list(names.values()))
        bound.connections = {each: found[name] for each, name in names.items() if name in found}
    if alias not in bound.connections:
        raise ConnectionFailedError(
            f"No connection is bound to the alias `{alias}`. An admin can bind one on the tool's Access tab, "
            f"or with: toolhost connection bind NAME {tool.tool_name}:{alias}"
        )
    return bound.connections[alias]
