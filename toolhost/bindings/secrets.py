"""`secrets`: the values behind a tool's aliases."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from toolhost.bindings.function import Effect, host_function
from toolhost.bindings.scope import RunScope
from toolhost.errors import LimitError, SecretError
from toolhost.vault.forms import parts_of

if TYPE_CHECKING:
    from toolhost.vault.vault import OpenSecret

MAX_MASKED_VALUES = 100
MAX_MASKED_PIECES = 500


@dataclass
class _Held:
    secrets: Mapping[str, OpenSecret | None] | None = None
    masked: set[str] = field(default_factory=set)
    pieces: set[str] = field(default_factory=set)


def bound_secrets(scope: RunScope) -> Mapping[str, OpenSecret | None]:
    """By alias, read once a run; None where a draft names a secret that does not exist.

    All are masked from then on, asked for or not: a value may also come back from storage or a server.
    """
    held = scope.state(_Held)
    if held.secrets is None:
        opened = _opened(scope)
        for secret in filter(None, opened.values()):
            scope.masker.add(secret.value)
        held.secrets = opened
    return held.secrets


def _opened(scope: RunScope) -> Mapping[str, OpenSecret | None]:
    tool, aliases = scope.tool, scope.tool.secret_aliases
    if (bindings := tool.secret_bindings) is None:
        return scope.services.vault.open_bound(tool.id, aliases) if tool.id and aliases else {}
    names = {alias: bindings[alias] for alias in aliases if bindings.get(alias)}
    opened = scope.services.vault.open_all(list(names.values())) if names else {}
    return {alias: opened.get(name) for alias, name in names.items()}


@host_function("secrets.get", Effect.READ)
def get(scope: RunScope, alias: str) -> str:
    if alias not in scope.tool.secret_aliases:
        raise SecretError(f"Credential alias `{alias}` is not declared for this tool.")
    bound = bound_secrets(scope)
    if alias not in bound:
        raise SecretError(f"Credential alias `{alias}` is required but not bound.")
    if (secret := bound[alias]) is None:
        raise SecretError(f"Credential alias `{alias}` is bound to a missing credential.")
    return secret.value


@host_function("secrets.mask", Effect.LOCAL)
def mask(scope: RunScope, value: Annotated[str, Field(max_length=10_000, coerce_numbers_to_str=True)]) -> str:
    held, parts = scope.state(_Held), parts_of(value)
    held.masked |= parts.values
    held.pieces |= parts.pieces
    if len(held.masked) > MAX_MASKED_VALUES or len(held.pieces) > MAX_MASKED_PIECES:
        raise LimitError(
            f"A run can give secrets.mask at most {MAX_MASKED_VALUES} values, "
            f"with {MAX_MASKED_PIECES} parts between them."
        )
    scope.masker.add(value)
    return value
