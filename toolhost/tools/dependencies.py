"""Ties each name under a tool's `uses` to a tool's id, so that renaming that tool breaks nothing."""

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from toolhost.db.tools import ToolDependencyRow, ToolRow
from toolhost.tools.spec import ToolSpec


def note_uses(session: Session, tool_id: int, spec: ToolSpec) -> None:
    """In the transaction that saves it. A name that no tool has yet is tied to the first that takes it."""
    ours = ToolDependencyRow.tool_id == tool_id
    session.execute(delete(ToolDependencyRow).where(ours, ToolDependencyRow.name.not_in(spec.uses)))
    if spec.uses:
        new = set(spec.uses).difference(session.scalars(select(ToolDependencyRow.name).where(ours)))
        named = select(ToolRow.tool_name, ToolRow.id).where(ToolRow.tool_name.in_(new))
        ids = dict(session.execute(named).all())
        session.add_all(ToolDependencyRow(tool_id=tool_id, name=name, used_id=ids.get(name)) for name in new)
    session.execute(
        update(ToolDependencyRow).filter_by(name=spec.tool_name, used_id=None).values(used_id=tool_id)
    )


def users_of(session: Session, tool_id: int) -> list[str]:
    """The other tools that call it."""
    users = select(ToolDependencyRow.tool_id).filter_by(used_id=tool_id)
    names = select(ToolRow.tool_name).where(ToolRow.id.in_(users), ToolRow.id != tool_id)
    return sorted(session.scalars(names))
