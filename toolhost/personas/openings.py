"""The ways into a turn: a new message, an admin's decision, or carrying on. Each is one transaction."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import uuid4

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from toolhost.db.conversations import ConversationRow, MessageRow, ToolUseRow
from toolhost.db.database import Database
from toolhost.errors import ConflictError, InvalidError, LimitError, NotFoundError
from toolhost.models.messages import Message
from toolhost.personas import results
from toolhost.personas.conversations import conversation_row, is_held
from toolhost.personas.journal import Journal, as_stored, message_row
from toolhost.personas.options import ChatOptions
from toolhost.text import clip

MAX_ID_LENGTH = 200
MAX_TEXT_LENGTH = 10_000_000
MAX_HISTORY = 10_000

_LEFT_BEHIND = {
    "running": ("error", results.INTERRUPTED),
    "waiting": ("declined", results.LEFT_BEHIND),
    "declined": ("declined", results.DECLINED),
    "pending": ("error", results.LEFT_BEHIND),
    "approved": ("error", results.LEFT_BEHIND),
}


@dataclass(frozen=True)
class Decision:
    use_id: int
    approved: bool
    by: str


def conversation_id_for(options: ChatOptions) -> str:
    if options.conversation is None:
        return uuid4().hex
    chosen = options.conversation
    if not (isinstance(chosen, str) and 0 < len(chosen) <= MAX_ID_LENGTH and chosen.isprintable()):
        raise InvalidError(f"A conversation's id is text of 1 to {MAX_ID_LENGTH} printable characters.")
    return chosen


def check_message(message: Message, history: Sequence[Message]) -> None:
    if all(isinstance(part, str) for part in message.parts) and not message.text.strip():
        raise InvalidError("The message is empty.")
    if len(history) > MAX_HISTORY or sum(len(one.text) for one in (message, *history)) > MAX_TEXT_LENGTH:
        raise LimitError(f"A turn takes at most {MAX_HISTORY:,} messages and {MAX_TEXT_LENGTH:,} characters.")


class Openings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(
        self,
        conversation_id: str,
        persona: tuple[str, int | None],
        message: Message,
        tool_names: list[str],
        options: ChatOptions,
    ) -> Journal:
        """`persona` is its name, and its id if it is stored."""
        with self._database.write() as session:
            row = _locked(session, conversation_id)
            if options.conversation is not None and options.owner is not None:
                conversation_row(session, conversation_id, options.owner)
            if row and options.once:
                return Journal(self._database, session, row)
            if row:
                _refuse_if_held(row)
                _close_open_calls(session, row)
            else:
                title = clip(" ".join(message.text[:1000].split()), 100)
                row = ConversationRow(
                    public_id=conversation_id, source=options.source, owner=options.owner, title=title, turn=0
                )
            row.persona, row.persona_id = persona
            row.turn, row.status, row.tool_names, row.can_ask = (
                row.turn + 1,
                "running",
                tool_names,
                options.can_ask,
            )
            _note_caller(row, options)
            session.add(row)
            session.flush()
            if row.turn == 1:
                said = [
                    Message(role=one.role, content=one.content)
                    for one in options.history
                    if one.role != "tool"
                ]
                session.add_all(message_row(row.id, 0, one) for one in said if one.content)
            session.add(message_row(row.id, row.turn, message))
            return Journal(self._database, session, row)

    def carry_on(self, conversation_id: str, decision: Decision | None, at_hand: Collection[str]) -> Journal:
        """`at_hand` names the tools that could run now."""
        with self._database.write() as session:
            row = _locked(session, conversation_id) or conversation_row(session, conversation_id)
            _refuse_if_held(row)
            if decision:
                _note_decision(session, row, decision, at_hand)
            return Journal(self._database, session, row)


def _note_decision(
    session: Session, row: ConversationRow, decision: Decision, at_hand: Collection[str]
) -> None:
    uses = session.scalars(select(ToolUseRow).join(MessageRow).where(MessageRow.conversation_id == row.id))
    use = next((use for use in uses if use.id == decision.use_id), None)
    if use is None:
        raise NotFoundError(f"The conversation has no tool call {decision.use_id}.")
    if use.state != "waiting":
        raise ConflictError(f"The call of {use.tool_name} is not waiting for approval any more.")
    if decision.approved and use.tool_name not in at_hand:
        raise ConflictError(f"{use.tool_name} cannot run from here: it is disabled, detached or not stored.")
    use.state, use.decided_by = "approved" if decision.approved else "declined", decision.by


def _locked(session: Session, conversation_id: str) -> ConversationRow | None:
    return session.scalar(select(ConversationRow).filter_by(public_id=conversation_id).with_for_update())


def _refuse_if_held(row: ConversationRow) -> None:
    if is_held(row):
        raise ConflictError("The persona is still answering in this conversation. Try again when it is done.")


def _close_open_calls(session: Session, row: ConversationRow) -> None:
    """Providers refuse a history in which a call has no result."""
    if row.status == "done":
        return
    messages = select(MessageRow.id).filter_by(conversation_id=row.id, turn=row.turn)
    open_calls = update(ToolUseRow).where(ToolUseRow.message_id.in_(messages), ToolUseRow.result.is_(None))
    for old, (state, result) in _LEFT_BEHIND.items():
        session.execute(open_calls.filter_by(state=old).values(state=state, result=result))


def _note_caller(row: ConversationRow, options: ChatOptions) -> None:
    context, row.caller = options.context, options.caller.model_dump(mode="json")
    row.context = as_stored(context)
    row.username, row.username_folded = context.username, context.username and context.username.casefold()
    row.post_id, row.topic_id, row.channel_id = context.post_id, context.topic_id, context.channel_id
