"""Whose documents they are: a tool's or a persona's."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from toolhost.db.documents import BuildRow, DocumentRow
from toolhost.db.personas import PersonaRow, PersonaVersionRow
from toolhost.db.tools import ToolRow, ToolVersionRow

OwnerKind = Literal["tool", "persona"]


@dataclass(frozen=True)
class Owner:
    kind: OwnerKind
    id: int

    @classmethod
    def of(cls, given: Owner | int) -> Owner:
        """A bare id is a tool's."""
        return cls("tool", given) if isinstance(given, int) else given

    @classmethod
    def of_ids(cls, tool_id: int | None, persona_id: int | None) -> Owner:
        return cls("tool", tool_id) if tool_id else cls("persona", persona_id or 0)

    @property
    def columns(self) -> dict[str, Any]:
        """For a new document or build."""
        return {f"{self.kind}_id": self.id}

    def has(self, table: type[DocumentRow | BuildRow]) -> ColumnElement[bool]:
        return (table.tool_id if self.kind == "tool" else table.persona_id) == self.id

    def lock(self, session: Session) -> bool:
        """False if it does not exist. SQLite's write transaction is a lock already."""
        column = ToolRow.id if self.kind == "tool" else PersonaRow.id
        locking = select(column).where(column == self.id).with_for_update(key_share=True)
        return session.scalar(locking) is not None

    def name(self, session: Session) -> str:
        """For logs."""
        if self.kind == "tool":
            return session.get_one(ToolRow, self.id).tool_name
        return f"persona {session.get_one(PersonaRow, self.id).name}"

    def filenames(self, session: Session) -> set[str]:
        return set(session.scalars(select(DocumentRow.filename).where(self.has(DocumentRow))))

    def chunk_sizes(self, session: Session) -> tuple[int, int]:
        """The tokens in a fragment, and in its overlap with the last."""
        if self.kind == "tool":
            version = select(ToolRow.version).filter_by(id=self.id).scalar_subquery()
            specs = select(ToolVersionRow.spec).filter_by(tool_id=self.id, number=version)
        else:
            version = select(PersonaRow.version).filter_by(id=self.id).scalar_subquery()
            specs = select(PersonaVersionRow.spec).filter_by(persona_id=self.id, number=version)
        spec = session.execute(specs).scalar_one()
        return (
            spec.get("rag_chunk_tokens", CHUNK_TOKENS),
            spec.get("rag_chunk_overlap_tokens", CHUNK_OVERLAP_TOKENS),
        )


CHUNK_TOKENS, CHUNK_OVERLAP_TOKENS = 374, 10
"""Discourse's defaults."""
