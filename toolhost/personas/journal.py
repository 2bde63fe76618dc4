"""Writes one turn down as it happens, so that any process can carry it on.

A turn holds a lease on its conversation. It renews the lease while it lives, and once it has lost the
lease it can neither add a message nor start a tool.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from threading import Event, Thread
from typing import Any
from uuid import uuid4

from pydantic import BaseModel
from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from toolhost.accounts.caller import Caller
from toolhost.context import Context
from toolhost.db.base import now
from toolhost.db.conversations import ConversationRow, MessageRow, ModelRequestRow, ToolUseRow
from toolhost.db.database import Database
from toolhost.errors import ConflictError, ToolhostError
from toolhost.models.messages import Completion, Message, TokenUse
from toolhost.personas.transcript import Entry, ToolUse, TurnStatus
from toolhost.text import storable
from toolhost.tools.signature import ToolSignature

LEASE = timedelta(seconds=30)
MAX_REMEMBERED_MESSAGES = 2000


class Journal:
    def __init__(self, database: Database, session: Session, row: ConversationRow) -> None:
        """Takes the lease, in the transaction that has locked `row`."""
        row.lease, row.lease_until, row.updated_at = uuid4().hex, now() + LEASE, now()
        row.status, row.error = "running", None
        self._database = database
        self._key, self._turn = row.id, row.turn
        self._ours = update(ConversationRow).filter_by(id=row.id, lease=row.lease)
        self._request_id: int | None = None
        self._ended = Event()

        self.conversation_id = row.public_id
        self.context = Context.model_validate({**row.context, "conversation_id": row.public_id})
        self.tool_names: list[str] = row.tool_names
        self.caller, self.can_ask = Caller.model_validate(row.caller), row.can_ask
        latest = select(MessageRow).filter_by(conversation_id=row.id).order_by(MessageRow.id.desc())
        entries = [
            Entry.model_validate(one) for one in session.scalars(latest.limit(MAX_REMEMBERED_MESSAGES))
        ][::-1]
        self.earlier = [entry for entry in entries if entry.turn < row.turn]
        # Where the model broke off in this very turn, it is asked again from before that.
        self.current = [entry for entry in entries if entry.turn == row.turn and not entry.interrupted]
        sums = select(func.sum(ModelRequestRow.input_tokens), func.sum(ModelRequestRow.output_tokens))
        sent, received = session.execute(sums.filter_by(conversation_id=row.id, turn=row.turn)).one()
        self.usage = TokenUse(input_tokens=sent or 0, output_tokens=received or 0)

    def keep_lease(self) -> None:
        Thread(target=self._renew, name="toolhost-lease", daemon=True).start()

    def end(self, status: TurnStatus, error: str | None = None) -> None:
        """Gives the lease up. Only the first call counts."""
        if self._ended.is_set():
            return
        self._ended.set()
        with self._database.write() as session:
            session.execute(self._ours.values(status=status, error=error, lease=None, lease_until=None))

    def add_request(self, model: str, body: str) -> None:
        with self._write() as session:
            row = ModelRequestRow(conversation_id=self._key, turn=self._turn, model=model, body=body)
            session.add(row)
        self._request_id = row.id

    def add_answer(
        self, completion: Completion, message: Message, tools: Mapping[str, ToolSignature]
    ) -> None:
        """`message` is what the conversation keeps of the completion. `tools` are by the model's names."""
        answered = update(ModelRequestRow).filter_by(id=self._request_id)
        row = message_row(self._key, self._turn, message)
        for call in message.tool_calls:
            known = tools.get(call.name)
            row.tool_uses.append(
                ToolUseRow(
                    call_id=call.id,
                    tool_name=known.tool_name if known else call.name,
                    arguments=call.arguments,
                    summary=(known.summary or known.name) if known else "",
                    state="pending",
                )
            )
        with self._write() as session:
            session.execute(answered.values(answer=as_stored(completion.message), **dict(completion.usage)))
            self._add(session, row)
        self.usage += completion.usage

    def add_text(self, text: str, *, interrupted: bool = False) -> None:
        row = message_row(self._key, self._turn, Message(role="assistant", content=text))
        row.interrupted = interrupted
        with self._write() as session:
            self._add(session, row)

    def advance(self, use: ToolUse, **changes: Any) -> None:
        with self._write() as session:
            session.execute(update(ToolUseRow).filter_by(id=use.id).values(changes))
        vars(use).update(changes)

    def finish(self, use: ToolUse, **changes: Any) -> None:
        """Needs no lease: what a tool has done is worth keeping, whoever holds the conversation by now."""
        with self._database.write() as session:
            session.execute(update(ToolUseRow).filter_by(id=use.id, state="running").values(changes))
        vars(use).update(changes)

    def _add(self, session: Session, row: MessageRow) -> None:
        session.add(row)
        session.flush()
        self.current.append(Entry.model_validate(row))

    @contextmanager
    def _write(self) -> Iterator[Session]:
        with self._database.write() as session:
            renewed = self._ours.values(lease_until=now() + LEASE, updated_at=now())
            if session.scalar(renewed.returning(ConversationRow.id)) is None:
                raise ConflictError("The conversation was deleted, or went on elsewhere.")
            yield session

    def _renew(self) -> None:
        while not self._ended.wait(LEASE.total_seconds() / 4):
            with suppress(ToolhostError), self._write():
                pass


def message_row(conversation_key: int, turn: int, message: Message) -> MessageRow:
    return MessageRow(
        conversation_id=conversation_key,
        turn=turn,
        message=as_stored(message),
        text_folded=message.text.casefold(),
        interrupted=False,
        tool_uses=[],
    )


def as_stored(value: BaseModel) -> Any:
    """As JSON that reads back, whatever text a user or a model put in."""
    text = json.dumps(value.model_dump(exclude_defaults=True), ensure_ascii=False, default=str)
    return json.loads(storable(text))
