"""Who did what, and what it changed."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeGuard

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Text, cast, select

from toolhost.db.database import Database
from toolhost.db.logs import AuditLogRow
from toolhost.db.paging import PAGE_SIZE, Page, page_of
from toolhost.text import clip, storable, well_formed

MAX_TEXT_LENGTH = 500
_LEAD_IN = 40


class Change(BaseModel):
    field: str = Field(description="Dots lead into a group of settings, as in `scopes.admin`.")
    before: Any = Field(description="Null if it was not set. Of a long text, the part that changed.")
    after: Any

    @property
    def label(self) -> str:
        return self.field.replace("_", " ").replace(".", " › ")


class AuditEntry(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    actor: str
    caller: str | None = Field(description="The actor's kind and id, such as `account:3` or `local:cli`.")
    action: str
    subject: str
    changes: list[Change]
    note: str = Field(description="Such as why an attempt failed, or where a sign-in came from.")
    created_at: datetime


class AuditLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(
        self,
        actor: str,
        action: str,
        subject: str,
        *,
        caller: str | None = None,
        changes: Sequence[Change] = (),
        note: str = "",
    ) -> None:
        row = AuditLogRow(actor=actor, caller=caller, action=action, subject=subject)
        row.changes = well_formed([change.model_dump() for change in changes])
        row.note = clip(note, MAX_TEXT_LENGTH)
        with self._database.write() as session:
            session.add(row)

    def list(self, *, search: str = "", after: str | None = None, limit: int = PAGE_SIZE) -> Page[AuditEntry]:
        """Newest first. Each word of `search` must be somewhere in the entry."""
        row = AuditLogRow
        line = (
            row.actor + " " + row.action + " " + row.subject + " " + row.note + " " + cast(row.changes, Text)
        )
        words = storable(search[:200]).split()
        query = select(row).where(*(line.icontains(word, autoescape=True) for word in words))
        with self._database.read() as session:
            shape = AuditEntry.model_validate
            return page_of(session, query, row.id, shape, after=after, limit=limit, descending=True)

    def last_change(self, kind: str, subject: str) -> AuditEntry | None:
        query = select(AuditLogRow).where(
            AuditLogRow.subject == subject,
            AuditLogRow.action.startswith(f"{kind}."),
            cast(AuditLogRow.changes, Text) != "[]",
        )
        with self._database.read() as session:
            row = session.scalar(query.order_by(AuditLogRow.id.desc()).limit(1))
            return AuditEntry.model_validate(row) if row else None


def differences(before: Mapping[str, object], after: Mapping[str, object]) -> list[Change]:
    """Of a record that is new or gone, the fields that are empty or off are left out."""
    changes = _differences(before, after, "")
    return [each for each in changes if (before and after) or each.before or each.after]


def _differences(before: Mapping[str, object], after: Mapping[str, object], path: str) -> Iterator[Change]:
    for name in {**before, **after}:
        old, new = before.get(name), after.get(name)
        if old == new and type(old) is type(new):
            continue
        if _is_records(old) and _is_records(new):
            old, new = ({str(at): each for at, each in enumerate(items, 1)} for items in (old, new))
        if isinstance(old, Mapping | None) and isinstance(new, Mapping | None) and (old or new):
            yield from _differences(old or {}, new or {}, f"{path}{name}.")
        else:
            yield Change(field=path + name, before=_excerpt(old, new), after=_excerpt(new, old))


def _is_records(value: object) -> TypeGuard[list[object]]:
    return isinstance(value, list) and any(isinstance(each, Mapping) for each in value)


def _excerpt(value: object, other: object) -> object:
    """A long text is shown from just before the place where it differs from `other`."""
    if not isinstance(value, str):
        return value
    if isinstance(other, str) and max(len(value), len(other)) > MAX_TEXT_LENGTH:
        unequal = (at for at, (one, two) in enumerate(zip(value, other, strict=False)) if one != two)
        start = next(unequal, min(len(value), len(other))) - _LEAD_IN
        value = f"…{value[start:]}" if start > 0 else value
    return clip(value, MAX_TEXT_LENGTH)
