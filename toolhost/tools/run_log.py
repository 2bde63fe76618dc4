"""The record of every run."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic_core import from_json, to_json
from sqlalchemy import bindparam, insert, select

from toolhost.db.base import table_of
from toolhost.db.chunks import Texts, load_texts
from toolhost.db.conversations import ConversationRow
from toolhost.db.database import Database
from toolhost.db.runs import RunRow
from toolhost.errors import NotFoundError
from toolhost.tools.run import Recording, Run

RunOutcome = Literal["ok", "returned_error", "error"]
"""A returned `{error: …}` is ordinary output to the caller, but an admin looks for it."""

_INSERT = insert(table_of(RunRow))
_conversations = table_of(ConversationRow).c
_LOCK_CONVERSATION = (
    select(_conversations.id, _conversations.scope).filter_by(public_id=bindparam("id")).with_for_update()
)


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
            self._record_in_conversation(run, row)
        else:
            row["recording"] = run.recording and to_json(run.recording)
            self._database.first_row(_INSERT, row)

    def _record_in_conversation(self, run: Run, row: dict[str, Any]) -> None:
        with self._database.begin(durable=False) as connection:
            # A conversation that was deleted during the run must leave no copy.
            if (held := connection.execute(_LOCK_CONVERSATION, {"id": run.conversation_id}).first()) is None:
                return
            if run.recording:
                recording = run.recording.model_dump()
                if messages := recording["context"].get("messages"):
                    texts = Texts(self._database, connection, held.scope)
                    row["messages_chunk"] = texts.store(held.id, to_json(messages).decode())
                    _replace_messages(recording, messages, None)
                row["recording"] = to_json(recording)
            connection.execute(_INSERT, row)

    def get(self, run_id: str) -> Run:
        """With its recording."""
        query = select(RunRow, ConversationRow.scope).outerjoin(ConversationRow).where(RunRow.id == run_id)
        with self._database.read() as session:
            if (found := session.execute(query).first()) is None:
                raise NotFoundError(f"There is no run {run_id!r}.")
            row, scope = found
            run = Run.model_validate_json(row.run)
            run.conversation_id = row.conversation_id
            if row.recording:
                recording = from_json(row.recording)
                if root := row.messages_chunk:
                    _replace_messages(recording, None, from_json(load_texts(session, scope, [root])[root]))
                run.recording = Recording.model_validate(recording)
        return run


def _replace_messages(recording: dict[str, Any], old: object, new: object) -> None:
    """They stand in the context that the run was given, and again in the one that the script read."""
    read = (call["result"] for call in recording["calls"] if call["name"] == "context._get")
    for context in (recording["context"], *read):
        if isinstance(context, dict) and context.get("messages") == old:
            context["messages"] = new
