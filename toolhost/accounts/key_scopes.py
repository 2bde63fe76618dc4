"""Keeps each name in a key's scopes on the tool or persona that it was given for.

Otherwise the key would reach whatever took the name next. Both run in the caller's transaction.
"""

from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from toolhost.accounts.scopes import ALL, TAG_PREFIX, Scopes
from toolhost.db.keys import ApiKeyRow
from toolhost.db.personas import PersonaRow
from toolhost.db.tools import ToolRow
from toolhost.errors import NotFoundError


def hold_named(session: Session, scopes: Scopes) -> None:
    """Refuses an unknown name, and keeps the others from changing until the key is stored."""
    tools = tuple(name for name in scopes.tools if not name.startswith(TAG_PREFIX))
    named = ("tool", ToolRow.tool_name, tools), ("persona", PersonaRow.name, scopes.personas)
    for kind, column, names in named:
        found = session.scalars(select(column).where(column.in_(names)).with_for_update(read=True))
        if unknown := set(names) - {ALL, *found}:
            raise NotFoundError(f"No {kind} is named {min(unknown)!r}.")


def follow_name(session: Session, scope: Literal["tools", "personas"], old: str, new: str | None) -> None:
    """`new` is None for one that is deleted."""
    if old in (new, ALL):
        return
    # A persona can be named "*", which in a key means all of them.
    instead = [] if new in (None, ALL) else [new]
    in_use = select(ApiKeyRow).filter_by(revoked_at=None).order_by(ApiKeyRow.id)
    for key in session.scalars(in_use.with_for_update()).all():
        if old in key.scopes[scope]:
            others = [name for name in key.scopes[scope] if name != old]
            key.scopes = {**key.scopes, scope: [*others, *instead]}
