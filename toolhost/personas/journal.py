"""Writes one turn down as it happens, so that any process can resume it.

A turn holds a lease on its conversation. It renews the lease while it lives, and once it has lost the
lease it can neither add a message nor start a tool.

Only the start of a call, which must never run twice, and the end of the turn wait for the disk. That makes
all before them durable too.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import count
from threading import Event, RLock, Thread, current_thread
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from toolhost.accounts.caller import Caller
from toolhost.context import Context
from toolhost.db.base import now, table_of
from toolhost.db.chunks import Texts
from toolhost.db.conversations import ConversationRow, MessageRow, ModelRequestRow, ToolUseRow
from toolhost.db.database import Database
from toolhost.errors import ConflictError, ToolhostError, UnavailableError
from toolhost.models.messages import Completion, Message, TokenUse, ToolCall
from toolhost.personas.conversations import described
from toolhost.personas.message_rows import as_stored, message_columns
from toolhost.personas.transcript import Ending, Entry, Preface, ToolUse
from toolhost.tools.signature import ToolSignature

LEASE = timedelta(seconds=30)
SAVE_SECONDS = 0.5
"""How much of an answer a crash can lose."""

# Built once, as building a statement takes longer than running it. An update sets what it is given.
_conversations, _messages = table_of(ConversationRow), table_of(MessageRow)
_requests, _uses = table_of(ModelRequestRow), table_of(ToolUseRow)
_CHANGE_CONVERSATION = update(_conversations).filter_by(id=bindparam("key"))
_CHANGE_IF_HELD = _CHANGE_CONVERSATION.filter_by(lease=bindparam("held")).returning(_conversations.c.id)
_ADD_USAGE = _CHANGE_CONVERSATION.filter_by(turn=bindparam("of_turn")).values(
    {name: _conversations.c[name] + bindparam(f"more_{name}") for name in TokenUse.model_fields}
)
_ADD_MESSAGE = insert(_messages).returning(_messages.c.id, _messages.c.created_at)
_DROP_MESSAGE = delete(_messages).filter_by(id=bindparam("key"))
_ADD_REQUEST = insert(_requests).returning(_requests.c.id)
_CHANGE_REQUEST = update(_requests).filter_by(id=bindparam("key"), conversation_id=bindparam("within"))
_ADD_USE = insert(_uses).returning(_uses)
_CHANGE_USE = update(_uses).filter_by(id=bindparam("key"))
_CHANGE_IF_RUNNING = _CHANGE_USE.filter_by(state="running")


class LeaseLostError(ConflictError):
    def __init__(self) -> None:
        super().__init__("The conversation was deleted, or went on elsewhere.")


def take_lease(row: ConversationRow) -> None:
    """In the transaction that has locked `row`."""
    row.lease, row.lease_until, row.updated_at = uuid4().hex, now() + LEASE, now()
    row.status, row.error, row.error_code = "running", None, None


class Journal:
    def __init__(self, database: Database, row: ConversationRow, entries: Sequence[Entry]) -> None:
        """`row` has the lease that this turn took, and `entries` are what the model is to remember."""
        self._database = database
        self._key, self._turn, self._scope, self._lease = row.id, row.turn, row.scope, row.lease
        self._ours = {"key": row.id, "held": row.lease}
        self._request_id: int | None = None
        self._ended = Event()
        self._keeper: Thread | None = None
        # The draft is written by the turn, by the thread that keeps the lease, and by whoever stops the turn.
        self._lock = RLock()
        self._words: list[str] = []
        self._thoughts: list[str] = []
        self._draft_id: int | None = None
        self._saved = 0

        self.conversation_id, self.created_at = row.public_id, row.created_at
        self.context = Context.model_validate({**row.context, "conversation_id": row.public_id})
        self.tool_names: list[str] = row.tool_names
        self.caller, self.can_ask = Caller.model_validate(row.caller), row.can_ask
        self.can_ask_caller = row.source == "chat" and row.owner == self.caller.reference
        """Only the chat page puts a call before the person who asked."""
        self.finish_reason = described(row).finish_reason
        """Of the turn's last answer."""
        self.earlier = [entry for entry in entries if entry.turn < row.turn]
        # Where the model broke off in this very turn, it is asked again from before that.
        self.current = [entry for entry in entries if entry.turn == row.turn and not entry.interrupted]
        self.usage = TokenUse(input_tokens=row.input_tokens, output_tokens=row.output_tokens, cost=row.cost)
        """Of the whole turn, with the requests that its tools made."""

    def keep_lease(self, on_lost: Callable[[], None]) -> None:
        self._keeper = Thread(target=self._keep_lease, args=(on_lost,), name="toolhost-lease", daemon=True)
        # An approval takes the lease within its own transaction, which another thread cannot see into.
        self._database.after_commit(self._keeper.start)

    def was_stopped(self) -> bool:
        """By `Conversations.stop`, here or on another node."""
        stopped = select(ConversationRow.id).filter_by(id=self._key, turn=self._turn, status="interrupted")
        with self._database.connect() as connection:
            return connection.scalar(stopped) is not None

    def end(self, ending: Ending) -> None:
        """Saves the draft and gives the lease up. Only the first call counts."""
        try:
            with self._lock:
                if self._ended.is_set():
                    return
                self._ended.set()
                with self._database.begin() as connection:
                    self._save_draft(connection)
                    freed = {"lease": None, "lease_until": None}
                    connection.execute(_CHANGE_IF_HELD, self._ours | dict(ending) | freed).all()
        finally:
            # The host may be closed next, and the keeper must not be in the database then.
            if self._keeper and self._keeper.is_alive() and self._keeper is not current_thread():
                self._keeper.join()

    def add_preface(self, preface: Preface) -> None:
        """To the user's message."""
        question = select(func.min(MessageRow.id)).filter_by(conversation_id=self._key, turn=self._turn)
        with self._write() as connection:
            asked = update(_messages).filter_by(id=question.scalar_subquery())
            connection.execute(asked, {"preface": as_stored(preface)})
        self.current[0].preface = preface

    def add_request(self, model: str, body: str) -> None:
        with self._write() as connection:
            root = Texts(self._database, connection, self._scope).store(self._key, body)
            row = {"conversation_id": self._key, "turn": self._turn, "model": model, "body_chunk": root}
            request_id = connection.scalar(_ADD_REQUEST, row)
        self._request_id = request_id

    @property
    def draft(self) -> Message:
        """The answer that is arriving. It is stored as an interrupted one until it is whole."""
        return Message(role="assistant", content="".join(self._words), reasoning="".join(self._thoughts))

    def add_to_draft(self, *, text: str = "", reasoning: str = "") -> None:
        with self._lock:
            if self._ended.is_set():
                raise LeaseLostError
            self._words.append(text)
            self._thoughts.append(reasoning)
            if self._draft_id is None:
                with self._write() as connection:
                    draft_id = connection.scalar(_ADD_MESSAGE, self._row_of(self.draft, interrupted=True))
                self._draft_id, self._saved = draft_id, len(self._words)

    def add_answer(
        self, completion: Completion, message: Message, tools: Mapping[str, ToolSignature]
    ) -> None:
        """`message` is what the conversation keeps of the completion. `tools` are by the model's names."""
        uses = [_use_of(call, tools.get(call.name)) for call in message.tool_calls]
        with self._lock:
            with self._write(finish_reason=None if uses else completion.finish) as connection:
                self._note_answer(connection, completion)
                if self._draft_id:
                    connection.execute(_DROP_MESSAGE, {"key": self._draft_id})
                self._add(connection, message, uses)
            self._words, self._thoughts, self._draft_id, self._saved = [], [], None, 0
        # The next answer may be cancelled before it has a request.
        self.finish_reason, self._request_id = completion.finish, None

    def reject_answer(self, completion: Completion) -> None:
        """One that was cancelled or is of no use stays a draft, but its tokens count."""
        with self._database.begin(durable=False) as connection:
            self._note_answer(connection, completion)

    def add_usage(self, use: TokenUse) -> None:
        """Needs no lease, as a request that was stopped counts too."""
        added = {f"more_{name}": amount for name, amount in use}
        with self._lock:
            self.usage += use
        # The reply has the sum all the same, and the turn's next write reports the failure.
        with suppress(UnavailableError), self._database.begin(durable=False) as connection:
            connection.execute(_ADD_USAGE, {"key": self._key, "of_turn": self._turn, **added})

    def add_text(self, text: str) -> None:
        with self._write() as connection:
            self._add(connection, Message(role="assistant", content=text), [])

    def advance(self, use: ToolUse, **changes: Any) -> None:
        with self._write(durable=changes["state"] == "running") as connection:
            connection.execute(_CHANGE_USE, {"key": use.id, **changes})
        vars(use).update(changes)

    def finish(self, use: ToolUse, **changes: Any) -> None:
        """Needs no lease: what a tool has done is worth keeping, whoever holds the conversation by now."""
        with self._database.begin(durable=False) as connection:
            connection.execute(_CHANGE_IF_RUNNING, {"key": use.id, **changes})
        vars(use).update(changes)

    def _note_answer(self, connection: Connection, completion: Completion) -> None:
        tokens = completion.usage.model_dump(include={"input_tokens", "output_tokens"})
        # SQLite may have given the id of a deleted conversation's request to another's.
        ours = {"key": self._request_id, "within": self._key}
        connection.execute(_CHANGE_REQUEST, {**ours, "answer": as_stored(completion.message), **tokens})

    def _add(self, connection: Connection, message: Message, uses: Sequence[dict[str, str]]) -> None:
        row = self._row_of(message)
        message_id, created_at = connection.execute(_ADD_MESSAGE, row).one()
        added = [connection.execute(_ADD_USE, {"message_id": message_id, **use}).one() for use in uses]
        self.current.append(Entry.model_validate(row | {"tool_uses": added, "created_at": created_at}))

    def _row_of(self, message: Message, *, interrupted: bool = False) -> dict[str, Any]:
        place = {"conversation_id": self._key, "turn": self._turn, "interrupted": interrupted}
        return place | message_columns(message)

    def _save_draft(self, connection: Connection) -> None:
        """Needs no lease, as its row is there already."""
        if self._draft_id and self._saved < len(self._words):
            draft, self._saved = self.draft, len(self._words)
            row = update(_messages).filter_by(id=self._draft_id, conversation_id=self._key, interrupted=True)
            connection.execute(row, message_columns(draft))

    @contextmanager
    def _write(self, *, durable: bool = False, **changes: object) -> Iterator[Connection]:
        """Renews the lease, and makes `changes` to the conversation."""
        with self._database.begin(durable=durable) as connection:
            renewed = {"lease_until": now() + LEASE, "updated_at": now(), **changes}
            if connection.scalar(_CHANGE_IF_HELD, self._ours | renewed) is None:
                raise LeaseLostError
            yield connection

    def _keep_lease(self, on_lost: Callable[[], None]) -> None:
        """Saves the draft, renews the lease, and notices within a second when the lease is taken away."""
        held = select(ConversationRow.id).filter_by(id=self._key, lease=self._lease)
        renewal_seconds = LEASE.total_seconds() / 4
        renewed_at = time.monotonic()
        for tick in count():
            if self._ended.wait(min(SAVE_SECONDS, renewal_seconds)):
                return
            # A database that is away may be back before the lease runs out.
            with suppress(ToolhostError):
                if tick % 2:
                    with self._database.connect() as connection:
                        is_ours = connection.scalar(held) is not None
                    if not is_ours and not self._ended.is_set():
                        on_lost()
                        return
                if self._saved < len(self._words) or time.monotonic() - renewed_at >= renewal_seconds:
                    with self._lock:
                        if self._ended.is_set():
                            return
                        with self._write() as connection:
                            self._save_draft(connection)
                    renewed_at = time.monotonic()


def _use_of(call: ToolCall, tool: ToolSignature | None) -> dict[str, str]:
    return {
        "call_id": call.id,
        "tool_name": tool.tool_name if tool else call.name,
        "arguments": call.arguments,
        "summary": (tool.summary or tool.name) if tool else "",
        "state": "pending",
    }
