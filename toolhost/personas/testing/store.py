"""Stored cases."""

from collections.abc import Collection, Iterator
from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from toolhost.db.base import row_by_id
from toolhost.db.database import Database
from toolhost.db.personas import PersonaCaseRow, PersonaRow
from toolhost.db.tools import ToolRow
from toolhost.errors import ConflictError, LimitError, NotFoundError
from toolhost.personas.testing.case import Case

MAX_CASES = 200
"""For each persona."""


class StoredCase(BaseModel):
    id: int
    persona_id: int
    author: str
    updated_at: datetime
    case: Case


class CaseStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, persona_id: int) -> list[StoredCase]:
        """Oldest first."""
        query = select(PersonaCaseRow).filter_by(persona_id=persona_id).order_by(PersonaCaseRow.id)
        with self._database.read() as session:
            return [_described(session, row) for row in session.scalars(query).all()]

    def every(self) -> Iterator[StoredCase]:
        with self._database.read() as session:
            persona_ids = session.scalars(select(PersonaCaseRow.persona_id).distinct()).all()
        for persona_id in sorted(persona_ids):
            yield from self.of(persona_id)

    def names(self, persona_id: int) -> Collection[str]:
        with self._database.read() as session:
            return session.scalars(select(PersonaCaseRow.name).filter_by(persona_id=persona_id)).all()

    def get(self, persona_id: int, case_id: int) -> StoredCase:
        with self._database.read() as session:
            return _described(session, _row(session, persona_id, case_id))

    def save(self, persona_id: int, case: Case, *, author: str, case_id: int | None = None) -> StoredCase:
        with self._database.write() as session:
            if session.get(PersonaRow, persona_id, with_for_update=True) is None:
                raise NotFoundError("A test belongs to a saved persona. Save the persona first.")
            row = _row(session, persona_id, case_id) if case_id else PersonaCaseRow(persona_id=persona_id)
            taken = session.scalars(select(PersonaCaseRow.name).filter_by(persona_id=persona_id)).all()
            if not case_id and len(taken) >= MAX_CASES:
                raise LimitError(f"A persona can have at most {MAX_CASES} tests. Delete one first.")
            if case.name != row.name and case.name in taken:
                raise ConflictError(f"The persona already has a test named {case.name!r}.")
            named = select(ToolRow.tool_name, ToolRow.id).where(ToolRow.tool_name.in_(case.tool_names))
            row.name, row.spec, row.author = case.name, case.written(), author
            row.tool_ids = dict(session.execute(named).all())
            session.add(row)
            session.flush()
            return _described(session, row)

    def delete(self, case_id: int) -> None:
        with self._database.write() as session:
            session.execute(delete(PersonaCaseRow).filter_by(id=case_id))


def _row(session: Session, persona_id: int, case_id: int) -> PersonaCaseRow:
    row = row_by_id(session, PersonaCaseRow, case_id)
    if row is None or row.persona_id != persona_id:
        raise NotFoundError(f"The persona has no test {case_id}.")
    return row


def _described(session: Session, row: PersonaCaseRow) -> StoredCase:
    names = select(ToolRow.id, ToolRow.tool_name).where(ToolRow.id.in_(row.tool_ids.values()))
    current = dict(session.execute(names).all())
    renamed = {old: new for old, key in row.tool_ids.items() if (new := current.get(key, old)) != old}
    case = Case.model_validate(row.spec)
    return StoredCase(
        id=row.id,
        persona_id=row.persona_id,
        author=row.author,
        updated_at=row.updated_at,
        case=case.with_tools_renamed(renamed) if renamed else case,
    )
