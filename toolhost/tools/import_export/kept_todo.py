"""What imports left to do, kept with each tool and persona until it is done."""

from collections.abc import Collection
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, delete, func, select, true
from sqlalchemy.orm import Session

from toolhost.db.base import is_id
from toolhost.db.connections import ConnectionBindingRow, ConnectionRow
from toolhost.db.database import Database
from toolhost.db.models import ModelRow
from toolhost.db.personas import PersonaRow, PersonaToolRow
from toolhost.db.todo import TodoRow
from toolhost.db.tools import ToolRow
from toolhost.documents import owners
from toolhost.errors import NotFoundError
from toolhost.tools.import_export.report import Imported
from toolhost.tools.store import ToolStore

Owner = Literal["tool", "persona"]

_OWNER_IDS = {"tool": TodoRow.tool_id, "persona": TodoRow.persona_id}


class KeptTodo(BaseModel):
    id: int
    owner: Owner
    owner_id: int
    owner_name: str = Field(description="Of a tool, its tool_name.")
    message: str


def keep_todo(session: Session, imported: Imported) -> None:
    """In place of an earlier import's. An unbound alias is left out: it is flagged whatever its cause."""
    owner_id = _OWNER_IDS[imported.kind]
    session.execute(delete(TodoRow).where(owner_id == imported.id))
    session.add_all(
        TodoRow(**{owner_id.key: imported.id}, kind=todo.kind, message=todo.message, awaits=todo.awaits)
        for todo in imported.todo
        if todo.kind not in ("secret", "connection", "variable")
    )


class TodoList:
    def __init__(self, database: Database, tools: ToolStore) -> None:
        self._database = database
        self._tools = tools

    def all(self) -> list[KeptTodo]:
        return self._left(true())

    def of(self, owner: Owner, owner_ids: Collection[int]) -> list[KeptTodo]:
        return self._left(_OWNER_IDS[owner].in_(owner_ids))

    def tick_off(self, todo_id: int) -> KeptTodo:
        with self._database.write() as session:
            found = self._left(TodoRow.id == todo_id) if is_id(todo_id) else []
            if not found:
                raise NotFoundError(f"Nothing that is left to do has the id {todo_id}. It may be done.")
            session.execute(delete(TodoRow).filter_by(id=todo_id))
            return found[0]

    def _left(self, condition: ColumnElement[bool]) -> list[KeptTodo]:
        query = select(TodoRow, func.coalesce(ToolRow.tool_name, PersonaRow.name))
        query = query.outerjoin_from(TodoRow, ToolRow).outerjoin_from(TodoRow, PersonaRow)
        with self._database.read() as session:
            return [
                KeptTodo(
                    id=row.id,
                    owner="tool" if row.tool_id else "persona",
                    owner_id=row.tool_id or row.persona_id or 0,
                    owner_name=name,
                    message=row.message,
                )
                for row, name in session.execute(query.where(condition).order_by(TodoRow.id)).all()
                if not self._is_done(session, row)
            ]

    def _is_done(self, session: Session, row: TodoRow) -> bool:
        """False for what only an admin can judge."""
        if row.kind == "model":
            return session.scalar(select(ModelRow.id).limit(1)) is not None
        if row.kind == "documents":
            stored = owners.Owner.of_ids(row.tool_id, row.persona_id).filenames(session)
            return bool(stored) and stored.issuperset(row.awaits)
        if row.tool_id and row.kind in ("grant", "limits"):
            spec = self._tools.get_by_id(row.tool_id).spec
            return {*spec.grants, *spec.limits.model_dump(exclude_none=True)}.issuperset(row.awaits)
        if row.kind == "mcp_server":
            return self._has_mcp_tools(session, row)
        return False

    def _has_mcp_tools(self, session: Session, row: TodoRow) -> bool:
        server, *wanted = row.awaits
        bound = select(ConnectionBindingRow.tool_id).join(ConnectionRow).where(ConnectionRow.name == server)
        attached = select(PersonaToolRow.tool_id).filter_by(persona_id=row.persona_id)
        tools = self._tools.get_many(session.scalars(attached.where(PersonaToolRow.tool_id.in_(bound))).all())
        names = {tool.spec.mcp.name for tool in tools if tool.spec.mcp}
        return bool(names) and names.issuperset(wanted)
