"""The record of every run."""

from collections.abc import Callable
from typing import Literal

from pydantic_core import to_json
from sqlalchemy import insert, select

from toolhost.db.database import Database
from toolhost.db.runs import RunRow
from toolhost.errors import NotFoundError
from toolhost.tools.run import Recording, Run

RunOutcome = Literal["ok", "returned_error", "error"]
"""A returned `{error: …}` is ordinary output to the caller, but an admin looks for it."""

_INSERT = insert(RunRow.__table__)  # type: ignore[arg-type]


def outcome_of(run: Run) -> RunOutcome:
    if run.error:
        return "error"
    return "returned_error" if isinstance(run.output, dict) and run.output.get("error") else "ok"


class RunLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.listeners: list[Callable[[Run], None]] = []
        """Told of each run, even one that cannot be stored. Its caller waits for them."""

    def record(self, run: Run, tool_id: int | None = None) -> None:
        for listener in self.listeners:
            listener(run)
        row = {
            "id": run.id,
            "tool_id": tool_id,
            "tool_name": run.tool_name,
            "version": run.version,
            "source": run.source,
            "caller": run.caller and run.caller.reference,
            "conversation_id": run.conversation_id,
            "hook": run.recording.entry if run.recording and run.recording.entry != "invoke" else None,
            "outcome": outcome_of(run),
            "error_kind": run.error and run.error.kind,
            "started_at": run.started_at,
            "wall_ms": run.usage.wall_ms,
            "run": to_json(run),
            "recording": run.recording and to_json(run.recording),
        }
        self._database.first_row(_INSERT, row)

    def get(self, run_id: str) -> Run:
        """With its recording."""
        with self._database.read() as session:
            row = session.execute(select(RunRow.run, RunRow.recording).where(RunRow.id == run_id)).first()
        if row is None:
            raise NotFoundError(f"There is no run {run_id!r}.")
        run = Run.model_validate_json(row.run)
        run.recording = row.recording and Recording.model_validate_json(row.recording)
        return run
