"""The record of a run that a turn made. Its conversation keeps the messages that the run was given."""

from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from toolhost.db.base import table_of
from toolhost.db.chunks import Texts, load_texts
from toolhost.db.conversations import ConversationRow
from toolhost.db.database import Database
from toolhost.db.runs import INSERT_RUN
from toolhost.errors import NotFoundError
from toolhost.tools.run import Run

_conversations = table_of(ConversationRow).c
_LOCK_CONVERSATION = (
    select(_conversations.id, _conversations.scope).filter_by(public_id=bindparam("id")).with_for_update()
)


def record_in_conversation(database: Database, run: Run, row: dict[str, Any]) -> None:
    with database.begin(durable=False) as connection:
        # A conversation that was deleted during the run must leave no copy.
        if (held := connection.execute(_LOCK_CONVERSATION, {"id": run.conversation_id}).first()) is None:
            return
        if run.recording:
            recording = run.recording.model_dump()
            if messages := recording["context"].get("messages"):
                texts = Texts(database, connection, held.scope)
                row["messages_chunk"] = texts.store(held.id, to_json(messages).decode())
                _replace_messages(recording, messages, None)
            row["recording"] = to_json(recording)
        connection.execute(INSERT_RUN, row)


def restore_messages(session: Session, conversation_id: str, root: bytes, recording: dict[str, Any]) -> None:
    scope = session.scalar(select(ConversationRow.scope).filter_by(public_id=conversation_id))
    if scope is None:
        raise NotFoundError("The run has just been deleted with its conversation.")
    _replace_messages(recording, None, from_json(load_texts(session, scope, [root])[root]))


def _replace_messages(recording: dict[str, Any], old: object, new: object) -> None:
    """They stand in the context that the run was given, and again in the one that the script read."""
    read = (call["result"] for call in recording["calls"] if call["name"] == "context._get")
    for context in (recording["context"], *read):
        if isinstance(context, dict) and context.get("messages") == old:
            context["messages"] = new
