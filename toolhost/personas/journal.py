"""Writes one turn down as it happens, so that any process can resume it.

A turn holds a lease on its conversation. It renews the lease while it lives, and once it has lost the
lease it can neither add a message nor start a tool.
"""

import time
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import count, zip_longest
from threading import Event, RLock, Thread
from typing import Any, Self
from uuid import uuid4

from sqlalchemy import case, delete, func, select, update
from sqlalchemy.orm import Session

from toolhost.accounts.caller import Caller
from toolhost.context import Context
from toolhost.db.base import now
from toolhost.db.chunks import store_text
from toolhost.db.conversations import ConversationRow, EndingRow, MessageRow, ModelRequestRow, ToolUseRow
from toolhost.db.database import Database
from toolhost.errors import ConflictError, NotFoundError, ToolhostError, UnavailableError
from toolhost.models.messages import Completion, Message, TokenUse
from toolhost.personas import results
from toolhost.personas.conversations import conversation_row, described, is_held
from toolhost.personas.files import files_of
from toolhost.personas.message_rows import as_stored, entries_of, message_row
from toolhost.personas.options import ChatOptions
from toolhost.personas.transcript import Ending, Entry, Preface, ToolUse
from toolhost.text import clip
from toolhost.tools.signature import Approver, ToolSignature
from toolhost.uploads.attachments import attachment_row

LEASE = timedelta(seconds=30)
SAVE_SECONDS = 0.5
"""How much of an answer a crash can lose."""
MAX_REMEMBERED_MESSAGES = 2000

_LEFT_BEHIND: dict[str, tuple[str, object]] = {
    "running": ("error", results.INTERRUPTED),
    "declined": ("declined", case(results.DECLINED, value=ToolUseRow.approver)),
    **dict.fromkeys(("waiting", "pending", "approved"), ("withdrawn", results.LEFT_BEHIND)),
}


class LeaseLostError(ConflictError):
    def __init__(self) -> None:
        super().__init__("The conversation was deleted, or went on elsewhere.")


@dataclass(frozen=True)
class Decision:
    use_id: int
    approved: bool
    by: str
    role: Approver


class Journal:
    @classmethod
    def begin(
        cls,
        database: Database,
        conversation_id: str,
        persona: tuple[str, int | None],
        message: Message,
        tool_names: list[str],
        options: ChatOptions,
    ) -> Self:
        """Stores the user's message. `persona` is its name, and its id if it is stored."""
        with database.write() as session:
            row = _locked(session, conversation_id)
            if options.conversation is not None and options.owner is not None:
                conversation_row(session, conversation_id, options.owner)
            if row and options.once:
                return cls(database, session, row)
            if row:
                _refuse_if_held(row)
                _close_turn(session, row)
            else:
                names = ", ".join(file.filename for file in files_of(message))
                title = clip(" ".join(message.text[:1000].split()) or names, 100)
                row = ConversationRow(
                    public_id=conversation_id,
                    source=options.source,
                    owner=options.owner,
                    parent_id=options.parent,
                    title=title,
                    turn=0,
                )
            row.persona, row.persona_id = persona
            row.turn, row.status, row.finish_reason = row.turn + 1, "running", None
            row.tool_names, row.can_ask = tool_names, options.can_ask
            row.input_tokens, row.output_tokens, row.cost = 0, 0, 0
            _note_caller(row, options)
            session.add(row)
            session.flush()
            if row.turn == 1:
                said = (
                    one for one in options.history if one.role != "tool" and (one.content or files_of(one))
                )
                session.add_all(_given_row(session, row.id, 0, one, options) for one in said)
            session.add(_given_row(session, row.id, row.turn, message, options))
            return cls(database, session, row)

    @classmethod
    def resume(
        cls,
        database: Database,
        conversation_id: str,
        decision: Decision | None,
        at_hand: Container[str],
        context: Context | None = None,
    ) -> Self:
        """`at_hand` names the tools that could run now. `context` replaces the stored one."""
        with database.write() as session:
            row = _locked(session, conversation_id) or conversation_row(session, conversation_id)
            _refuse_if_held(row)
            if context is not None:
                row.context, row.username = as_stored(context), context.username
            if decision:
                _note_decision(session, row, decision, at_hand)
            elif row.finish_reason not in (None, "stop"):
                # An answer that was cut short is set aside, so the model is asked again.
                last = select(func.max(MessageRow.id)).filter_by(conversation_id=row.id).scalar_subquery()
                session.execute(update(MessageRow).where(MessageRow.id == last).values(interrupted=True))
                row.finish_reason = None
            return cls(database, session, row)

    def __init__(self, database: Database, session: Session, row: ConversationRow) -> None:
        """Takes the lease, in the transaction that has locked `row`."""
        row.lease, row.lease_until, row.updated_at = uuid4().hex, now() + LEASE, now()
        row.status, row.error = "running", None
        self._database = database
        self._key, self._turn, self._lease = row.id, row.turn, row.lease
        self._ours = update(ConversationRow).filter_by(id=row.id, lease=row.lease)
        self._request_id: int | None = None
        self._ended = Event()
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
        entries = _remembered(session, row)
        self.earlier = [entry for entry in entries if entry.turn < row.turn]
        # Where the model broke off in this very turn, it is asked again from before that.
        self.current = [entry for entry in entries if entry.turn == row.turn and not entry.interrupted]
        self.usage = TokenUse(input_tokens=row.input_tokens, output_tokens=row.output_tokens, cost=row.cost)
        """Of the whole turn, with the requests that its tools made."""

    def keep_lease(self, on_lost: Callable[[], None]) -> None:
        keeper = Thread(target=self._keep_lease, args=(on_lost,), name="toolhost-lease", daemon=True)
        # An approval takes the lease within its own transaction, which another thread cannot see into.
        self._database.after_commit(keeper.start)

    def was_stopped(self) -> bool:
        """By `Conversations.stop`, here or on another node."""
        stopped = select(ConversationRow.id).filter_by(id=self._key, turn=self._turn, status="interrupted")
        with self._database.read() as session:
            return session.scalar(stopped) is not None

    def end(self, ending: Ending) -> None:
        """Saves the draft and gives the lease up. Only the first call counts."""
        with self._lock:
            if self._ended.is_set():
                return
            self._ended.set()
            with self._database.write() as session:
                self._save_draft(session)
                session.execute(self._ours.values(**dict(ending), lease=None, lease_until=None))

    def close_open_calls(self) -> None:
        """For a turn that cannot go on."""
        with self._write() as session:
            _close_open_calls(session, self._key, self._turn)
            said = select(MessageRow).filter_by(conversation_id=self._key, turn=self._turn).order_by("id")
            self.current[1:] = entries_of(session, session.scalars(said).all()[1:])

    def add_preface(self, preface: Preface) -> None:
        """To the user's message."""
        question = select(func.min(MessageRow.id)).filter_by(conversation_id=self._key, turn=self._turn)
        with self._write() as session:
            asked = update(MessageRow).where(MessageRow.id == question.scalar_subquery())
            session.execute(asked.values(preface=as_stored(preface)))
        self.current[0].preface = preface

    def add_request(self, model: str, body: str) -> None:
        with self._write() as session:
            root = store_text(session, self._key, body)
            row = ModelRequestRow(conversation_id=self._key, turn=self._turn, model=model, body_chunk=root)
            session.add(row)
        self._request_id = row.id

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
                with self._write() as session:
                    row = message_row(session, self._key, self._turn, self.draft)
                    row.interrupted = True
                    session.add(row)
                self._draft_id, self._saved = row.id, len(self._words)

    def add_answer(
        self, completion: Completion, message: Message, tools: Mapping[str, ToolSignature]
    ) -> None:
        """`message` is what the conversation keeps of the completion. `tools` are by the model's names."""
        uses = []
        for call in message.tool_calls:
            known = tools.get(call.name)
            uses.append(
                ToolUseRow(
                    call_id=call.id,
                    tool_name=known.tool_name if known else call.name,
                    arguments=call.arguments,
                    summary=(known.summary or known.name) if known else "",
                    state="pending",
                )
            )
        with self._lock:
            with self._write() as session:
                self._note_answer(session, completion)
                if self._draft_id:
                    session.execute(delete(MessageRow).filter_by(id=self._draft_id))
                session.execute(self._ours.values(finish_reason=None if uses else completion.finish))
                self._add(session, message, uses)
            self._words, self._thoughts, self._draft_id, self._saved = [], [], None, 0
        self.finish_reason = completion.finish

    def reject_answer(self, completion: Completion) -> None:
        """One that was cancelled or is of no use stays a draft, but its tokens count."""
        with self._database.write() as session:
            self._note_answer(session, completion)

    def add_usage(self, use: TokenUse) -> None:
        """Needs no lease, as a request that was stopped counts too."""
        added = {name: getattr(ConversationRow, name) + amount for name, amount in use}
        with self._lock:
            self.usage += use
        # The reply has the sum all the same, and the turn's next write reports the failure.
        with suppress(UnavailableError), self._database.write() as session:
            session.execute(update(ConversationRow).filter_by(id=self._key, turn=self._turn).values(added))

    def add_text(self, text: str) -> None:
        with self._write() as session:
            self._add(session, Message(role="assistant", content=text), [])

    def advance(self, use: ToolUse, **changes: Any) -> None:
        with self._write() as session:
            session.execute(update(ToolUseRow).filter_by(id=use.id).values(changes))
        vars(use).update(changes)

    def finish(self, use: ToolUse, **changes: Any) -> None:
        """Needs no lease: what a tool has done is worth keeping, whoever holds the conversation by now."""
        with self._database.write() as session:
            session.execute(update(ToolUseRow).filter_by(id=use.id, state="running").values(changes))
        vars(use).update(changes)

    def _note_answer(self, session: Session, completion: Completion) -> None:
        tokens = completion.usage.model_dump(include={"input_tokens", "output_tokens"})
        answered = update(ModelRequestRow).filter_by(id=self._request_id)
        session.execute(answered.values(answer=as_stored(completion.message), **tokens))

    def _add(self, session: Session, message: Message, uses: list[ToolUseRow]) -> None:
        row = message_row(session, self._key, self._turn, message)
        row.tool_uses = uses
        session.add(row)
        session.flush()
        self.current += entries_of(session, [row])

    def _save_draft(self, session: Session) -> None:
        """Needs no lease, as its row is there already."""
        if self._draft_id and self._saved < len(self._words):
            draft, self._saved = self.draft, len(self._words)
            row = update(MessageRow).filter_by(id=self._draft_id, conversation_id=self._key, interrupted=True)
            session.execute(row.values(message=as_stored(draft), text_folded=draft.text.casefold()))

    @contextmanager
    def _write(self) -> Iterator[Session]:
        with self._database.write() as session:
            renewed = self._ours.values(lease_until=now() + LEASE, updated_at=now())
            if session.scalar(renewed.returning(ConversationRow.id)) is None:
                raise LeaseLostError
            yield session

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
                    with self._database.read() as session:
                        is_ours = session.scalar(held) is not None
                    if not is_ours and not self._ended.is_set():
                        on_lost()
                        return
                if self._saved < len(self._words) or time.monotonic() - renewed_at >= renewal_seconds:
                    with self._lock, self._write() as session:
                        self._save_draft(session)
                    renewed_at = time.monotonic()


def _remembered(session: Session, row: ConversationRow) -> list[Entry]:
    """The latest messages and the caller's system messages, without the attempts that were made again."""
    messages = select(MessageRow).filter_by(conversation_id=row.id)
    found = session.scalars(messages.order_by(MessageRow.id.desc()).limit(MAX_REMEMBERED_MESSAGES)).all()[
        ::-1
    ]
    if len(found) == MAX_REMEMBERED_MESSAGES:
        is_system = MessageRow.message["role"].as_string() == "system"
        older = messages.filter_by(turn=0).where(MessageRow.id < found[0].id, is_system)
        found = [*session.scalars(older.order_by(MessageRow.id)), *found]
    kept = [
        one
        for one, following in zip_longest(found, found[1:])
        if not (one.interrupted and following and following.turn == one.turn)
    ]
    return entries_of(session, kept)


def _given_row(
    session: Session, conversation_key: int, turn: int, message: Message, options: ChatOptions
) -> MessageRow:
    """Who wrote the history that a caller brings along is not known."""
    said, context = Message(role=message.role, content=message.content), options.context
    author = context.username or (options.caller.name if options.source == "chat" else None)
    row = message_row(session, conversation_key, turn, said, author if turn else None)
    row.attachments = [attachment_row(file, options.caller, context) for file in files_of(message)]
    return row


def _locked(session: Session, conversation_id: str) -> ConversationRow | None:
    return session.scalar(select(ConversationRow).filter_by(public_id=conversation_id).with_for_update())


def _refuse_if_held(row: ConversationRow) -> None:
    if is_held(row):
        raise ConflictError("The persona is still answering in this conversation. Try again when it is done.")


def _close_turn(session: Session, row: ConversationRow) -> None:
    """The conversation goes on to its next turn. What went wrong in this one stays with it."""
    ending = described(row).ending
    if ending.notice:
        session.add(EndingRow(conversation_id=row.id, turn=row.turn, **dict(ending)))
    if row.status != "done":
        _close_open_calls(session, row.id, row.turn)


def _close_open_calls(session: Session, conversation_key: int, turn: int) -> None:
    """Providers refuse a history in which a call has no result."""
    messages = select(MessageRow.id).filter_by(conversation_id=conversation_key, turn=turn)
    open_calls = update(ToolUseRow).where(ToolUseRow.message_id.in_(messages), ToolUseRow.result.is_(None))
    for old, (state, result) in _LEFT_BEHIND.items():
        session.execute(open_calls.filter_by(state=old).values(state=state, result=result))


def _note_decision(
    session: Session, row: ConversationRow, decision: Decision, at_hand: Container[str]
) -> None:
    uses = session.scalars(select(ToolUseRow).join(MessageRow).where(MessageRow.conversation_id == row.id))
    use = next((use for use in uses if use.id == decision.use_id), None)
    if use is None:
        raise NotFoundError(f"The conversation has no tool call {decision.use_id}.")
    if use.state != "waiting":
        raise ConflictError(f"The call of {use.tool_name} is not waiting for approval any more.")
    # An admin may decline any call, but does not agree in someone else's place.
    if decision.role != use.approver and (decision.approved or decision.role == "asker"):
        awaited = "an admin" if use.approver == "admin" else "the person who asked"
        raise ConflictError(f"The call of {use.tool_name} waits for the approval of {awaited}.")
    if decision.approved and use.tool_name not in at_hand:
        raise ConflictError(f"{use.tool_name} cannot run from here: it is disabled, detached or not stored.")
    use.state, use.decided_by = "approved" if decision.approved else "declined", decision.by
    use.approver = decision.role


def _note_caller(row: ConversationRow, options: ChatOptions) -> None:
    context, row.caller = options.context, options.caller.model_dump(mode="json")
    row.context = as_stored(context)
    row.username = context.username
    row.post_id, row.topic_id, row.channel_id = context.post_id, context.topic_id, context.channel_id
