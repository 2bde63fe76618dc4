"""Begins a turn or takes one up again, and closes the turn before it. Each gives the turn's `Journal`."""

import json
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b
from itertools import zip_longest

from sqlalchemy import bindparam, case, func, select, update
from sqlalchemy.orm import Session

from toolhost.context import Context
from toolhost.db.chunks import Texts
from toolhost.db.conversations import ConversationRow, EndingRow, MessageRow, ToolUseRow
from toolhost.db.database import Database
from toolhost.db.histories import history_of, store_history
from toolhost.errors import ConflictError, NotFoundError
from toolhost.models.messages import Message
from toolhost.personas import results
from toolhost.personas.conversations import conversation_row, described, is_held
from toolhost.personas.files import files_of
from toolhost.personas.journal import Journal, take_lease
from toolhost.personas.message_rows import as_stored, entries_of, message_columns
from toolhost.personas.options import ChatOptions
from toolhost.personas.transcript import Entry
from toolhost.text import clip
from toolhost.tools.signature import Approver
from toolhost.uploads.attachments import attachment_row

MAX_REMEMBERED_MESSAGES = 2000

_LOCKED = select(ConversationRow).filter_by(public_id=bindparam("id")).with_for_update()
_LEFT_BEHIND: dict[str, tuple[str, object]] = {
    "running": ("error", results.INTERRUPTED),
    "declined": ("declined", case(results.DECLINED, value=ToolUseRow.approver)),
    **dict.fromkeys(("waiting", "pending", "approved"), ("withdrawn", results.LEFT_BEHIND)),
}


@dataclass(frozen=True)
class Decision:
    use_id: int
    approved: bool
    by: str
    role: Approver


def begin_turn(
    database: Database,
    conversation_id: str,
    persona: tuple[str, int | None],
    message: Message,
    tool_names: list[str],
    options: ChatOptions,
) -> Journal:
    """Stores the user's message. `persona` is its name, and its id if it is stored."""
    with database.write(durable=False) as session:
        row = None if options.conversation is None else session.scalar(_LOCKED, {"id": conversation_id})
        if options.conversation is not None and options.owner is not None:
            conversation_row(session, conversation_id, options.owner)
        if row and options.once:
            take_lease(row)
            return Journal(database, row, _remembered(session, row))
        if row:
            _refuse_if_held(row)
            _close_turn(session, row)
        row = row or _new_conversation(conversation_id, message, options)
        row.persona, row.persona_id = persona
        row.turn, row.finish_reason = row.turn + 1, None
        row.tool_names, row.can_ask = tool_names, options.can_ask
        row.input_tokens, row.output_tokens, row.cost = 0, 0, 0
        _note_caller(row, options)
        take_lease(row)
        session.add(row)
        session.flush()
        texts = Texts(database, session, row.scope)
        if row.turn == 1:
            _add_history(session, texts, row, options)
        asked = _given_row(message, options, partial(texts.store, row.id))
        author = options.context.username or (options.caller.name if options.source == "chat" else None)
        asked.conversation_id, asked.turn = row.id, row.turn
        asked.author, asked.author_folded = author, author and author.casefold()
        session.add(asked)
        session.flush()
        is_all = row.turn == 1 and not options.history
        entries = entries_of(session, row.scope, [asked]) if is_all else _remembered(session, row)
        return Journal(database, row, entries)


def resume_turn(
    database: Database,
    conversation_id: str,
    decision: Decision | None,
    at_hand: Container[str],
    context: Context | None = None,
    *,
    only_to_end: bool = False,
) -> Journal:
    """`at_hand` names the tools that could run now. `context` replaces the stored one."""
    with database.write() as session:
        row = session.scalar(_LOCKED, {"id": conversation_id}) or conversation_row(session, conversation_id)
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
        if only_to_end:
            _close_open_calls(session, row)
        take_lease(row)
        return Journal(database, row, _remembered(session, row))


def _new_conversation(conversation_id: str, message: Message, options: ChatOptions) -> ConversationRow:
    names = ", ".join(file.filename for file in files_of(message))
    asker = json.dumps([options.caller.reference, options.context.user_id, options.context.username])
    return ConversationRow(
        public_id=conversation_id,
        source=options.source,
        owner=options.owner,
        scope=int.from_bytes(blake2b(asker.encode(), digest_size=8).digest()) >> 1,
        parent_id=options.parent,
        title=clip(" ".join(message.text[:1000].split()) or names, 100),
        turn=0,
    )


def _add_history(session: Session, texts: Texts, row: ConversationRow, options: ChatOptions) -> None:
    """Who wrote the history that a caller brings along is not known."""
    if said := [one for one in options.history if one.role != "tool" and (one.content or files_of(one))]:
        texts.lock()
        contents = list(_contents(said))
        store_history(session, row, contents, lambda index: _given_row(said[index], options, texts.keep))


def _contents(history: Sequence[Message]) -> Iterator[bytes]:
    """Each with the one that it follows, so that chats which share a "Thanks" do not get entangled.

    A system message stands alone, as some clients write a new one for each request.
    """
    previous = b""
    for message in history:
        files = [(file.sha1, file.filename) for file in files_of(message)]
        own = blake2b(json.dumps([message.model_dump(include={"role", "content"}), files]).encode()).digest()
        if message.role == "system":
            yield own
        else:
            yield previous + own
            previous = own


def _given_row(message: Message, options: ChatOptions, store_image: Callable[[str], bytes]) -> MessageRow:
    return MessageRow(
        **message_columns(Message(role=message.role, content=message.content), store_image),
        turn=0,
        interrupted=False,
        tool_uses=[],
        attachments=[attachment_row(file, options.caller, options.context) for file in files_of(message)],
    )


def _remembered(session: Session, row: ConversationRow) -> list[Entry]:
    """The latest messages and the caller's system messages, without the attempts that were made again."""
    own = select(MessageRow).filter_by(conversation_id=row.id)
    latest = session.scalars(own.order_by(MessageRow.id.desc()).limit(MAX_REMEMBERED_MESSAGES)).all()[::-1]
    brought = list(session.scalars(history_of(row.id)))
    if len(latest) == MAX_REMEMBERED_MESSAGES:
        # In a conversation from the first release, the history is among its own messages.
        older = own.filter_by(turn=0).where(MessageRow.id < latest[0].id)
        brought += session.scalars(older.order_by(MessageRow.id))
    forgotten = max(len(brought) + len(latest) - MAX_REMEMBERED_MESSAGES, 0)
    system = [one for one in brought[:forgotten] if one.message["role"] == "system"]
    found = [*system, *brought[forgotten:], *latest]
    kept = [
        one
        for one, following in zip_longest(found, found[1:])
        if not (one.interrupted and following and following.turn == one.turn)
    ]
    return entries_of(session, row.scope, kept)


def _refuse_if_held(row: ConversationRow) -> None:
    if is_held(row):
        raise ConflictError("The persona is still answering in this conversation. Try again when it is done.")


def _close_turn(session: Session, row: ConversationRow) -> None:
    """The conversation goes on to its next turn. What went wrong in this one stays with it."""
    ending = described(row).ending
    if ending.notice:
        session.add(EndingRow(conversation_id=row.id, turn=row.turn, **dict(ending)))
    if row.status != "done":
        _close_open_calls(session, row)


def _close_open_calls(session: Session, row: ConversationRow) -> None:
    """Providers refuse a history in which a call has no result."""
    messages = select(MessageRow.id).filter_by(conversation_id=row.id, turn=row.turn)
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
