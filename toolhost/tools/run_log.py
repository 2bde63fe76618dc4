"""The record of every run."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic_core import from_json, to_json
from sqlalchemy import select

from toolhost.db.database import Database
from toolhost.db.runs import INSERT_RUN, RunRow
from toolhost.errors import NotFoundError
from toolhost.tools.run import Recording, Run

RunOutcome = Literal["ok", "returned_error", "error"]
"""A returned `{error: …}` is ordinary output to the caller, but an admin looks for it."""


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
        row: dict[str, Any] = {
            "id": run.id,
            "tool_id": tool_id,
            "tool_name": run.tool_name,
            "version": run.version,
            "source": run.source,
            "caller": run.caller and run.caller.reference,
            "conversation_id": run.conversation_id,
            "hook": run.hook,
            "outcome": outcome_of(run),
            "error_kind": run.error and run.error.kind,
            "started_at": run.started_at,
            "wall_ms": run.usage.wall_ms,
            "run": to_json(run),
            "recording": None,
            "messages_chunk": None,
        }
        if run.conversation_id:
            # Other runs need not load the conversations' tables.
            from toolhost.tools.conversation_runs import record_in_conversation

            record_in_conversation(self._database, run, row)
        else:
            row["recording"] = run.recording and to_json(run.recording)
            self._database.first_row(INSERT_RUN, row)

    def get(self, run_id: str) -> Run:
        """With its recording."""
        with self._database.read() as session:
            if (row := session.scalar(select(RunRow).filter_by(id=run_id))) is None:
                raise NotFoundError(f"There is no run {run_id!r}.")
            run = Run.model_validate_json(row.run)
            run.conversation_id = row.conversation_id
            if row.recording:
                recording = from_json(row.recording)
                if row.conversation_id and row.messages_chunk:
                    from toolhost.tools.conversation_runs import restore_messages

                    restore_messages(session, row.conversation_id, row.messages_chunk, recording)
                run.recording = Recording.model_validate(recording)
        return run
