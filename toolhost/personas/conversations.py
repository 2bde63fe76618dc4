"""Finds and reads stored conversations. A turn writes them through its Journal."""

from collections.abc import Callable
from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, delete, select, union, update
from sqlalchemy.orm import Session

from toolhost.context import RecordId
from toolhost.db.base import now
from toolhost.db.batches import paced
from toolhost.db.chunks import Texts, load_texts
from toolhost.db.conversations import (
    ConversationRow,
    EndingRow,
    HistorySpanRow,
    MessageRow,
    ModelRequestRow,
    RatingRow,
    TextRow,
    ToolUseRow,
)
from toolhost.db.database import Database
from toolhost.db.histories import IS_IN_SPAN, drop_history, history_of
from toolhost.db.paging import PAGE_SIZE, Page, page_of
from toolhost.db.personas import PersonaRow
from toolhost.db.runs import RunRow
from toolhost.errors import ConflictError, NotFoundError
from toolhost.personas.message_rows import entries_of, image_chunks
from toolhost.personas.transcript import (
    ChatSource,
    Conversation,
    Ending,
    ModelRequest,
    Rating,
    Transcript,
    TurnStatus,
)
from toolhost.text import clip
from toolhost.tools.signature import Approver
from toolhost.validation import UtcDatetime

DELETED_AT_ONCE = 20
"""Each takes its messages and its runs with it."""

_STOP = (
    update(ConversationRow)
    .filter_by(status="running")
    .values(status="interrupted", lease=None, lease_until=None)
)


class ConversationFilter(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    text: str = Field(default="", max_length=200, description="Words that one message must all hold.")
    username: str | None = Field(default=None, description="The author of any of its messages.")
    persona: str | None = None
    source: ChatSource | None = None
    owner: str | None = None
    status: TurnStatus | None = None
    waits_for: Approver | None = Field(default=None, description="Whose approval a call in it needs now.")
    rating: Rating | None = Field(default=None, description="Of any of its answers.")
    post_id: RecordId | None = None
    topic_id: RecordId | None = None
    channel_id: RecordId | None = None
    since: UtcDatetime | None = None
    until: UtcDatetime | None = None


class Conversations:
    """Where an `owner` is given, the conversations of others do not exist."""

    def __init__(self, database: Database, drop_files: Callable[[], None] = lambda: None) -> None:
        self._database = database
        self._drop_files = drop_files

    def list(
        self, wanted: ConversationFilter | None = None, *, after: str | None = None, limit: int = PAGE_SIZE
    ) -> Page[Conversation]:
        """Newest first."""
        query = select(ConversationRow).where(*_conditions(wanted or ConversationFilter()))
        with self._database.read() as session:
            return page_of(
                session, query, ConversationRow.id, described, after=after, limit=limit, descending=True
            )

    def summary(self, conversation_id: str, *, owner: str | None = None) -> Conversation:
        """Without its messages."""
        with self._database.read() as session:
            return described(conversation_row(session, conversation_id, owner))

    def get(self, conversation_id: str, *, owner: str | None = None) -> Transcript:
        with self._database.read() as session:
            row = conversation_row(session, conversation_id, owner)
            own = select(MessageRow).filter_by(conversation_id=row.id).order_by(MessageRow.id)
            messages = [*session.scalars(history_of(row.id)), *session.scalars(own)]
            entries, conversation = entries_of(session, row.scope, messages), described(row)
            earlier = session.scalars(select(EndingRow).filter_by(conversation_id=row.id))
            endings = {one.turn: Ending.model_validate(one) for one in earlier}
            if conversation.ending.notice:
                endings[row.turn] = conversation.ending
            rated = session.scalars(select(RatingRow).filter_by(conversation_id=row.id))
            ratings = {one.turn: one.rating for one in rated}
            return Transcript(**dict(conversation), entries=entries, endings=endings, ratings=ratings)

    def rate(self, conversation_id: str, turn: int, rating: Rating | None, *, owner: str) -> None:
        """None takes a rating back."""
        if not self.get(conversation_id, owner=owner).is_answered(turn):
            raise ConflictError("Only a finished answer can be rated.")
        with self._database.write() as session:
            row = conversation_row(session, conversation_id, owner)
            session.refresh(row, with_for_update=True)
            session.execute(delete(RatingRow).filter_by(conversation_id=row.id, turn=turn))
            if rating:
                session.add(RatingRow(conversation_id=row.id, turn=turn, rating=rating))

    def requests(
        self, conversation_id: str, *, after: str | None = None, limit: int = 20
    ) -> Page[ModelRequest]:
        """Each request to the model as it was sent, oldest first."""
        with self._database.read() as session:
            conversation = conversation_row(session, conversation_id)

            def with_body(row: ModelRequestRow) -> ModelRequest:
                body = load_texts(session, conversation.scope, [row.body_chunk])[row.body_chunk]
                return ModelRequest.model_validate({**vars(row), "body": body})

            query = select(ModelRequestRow).filter_by(conversation_id=conversation.id)
            return page_of(session, query, ModelRequestRow.id, with_body, after=after, limit=limit)

    def stop(self, conversation_id: str, *, owner: str | None = None) -> None:
        """Takes the lease from the turn that is running, which makes it end."""
        with self._database.write() as session:
            session.execute(_STOP.filter_by(id=conversation_row(session, conversation_id, owner).id))

    def delete(self, conversation_id: str, *, owner: str | None = None) -> None:
        with self._database.write() as session:
            self._delete(session, ConversationRow.id == conversation_row(session, conversation_id, owner).id)
        self._database.after_commit(self._drop_files)
        self._database.empty_write_log()

    def stop_all_of(self, owner: str) -> None:
        with self._database.write() as session:
            session.execute(_STOP.filter_by(owner=owner))

    def delete_all_of(self, owner: str) -> None:
        with self._database.write() as session:
            self._delete(session, ConversationRow.owner == owner)
        self._database.after_commit(self._drop_files)
        self._database.empty_write_log()

    def delete_before(self, moment: datetime, between_batches: Callable[[], None] = lambda: None) -> int:
        """Deletes and counts those in which nothing has happened since then."""
        is_idle = ConversationRow.updated_at < moment
        some = select(ConversationRow.id).where(is_idle).limit(DELETED_AT_ONCE)
        deleted = 0
        for _ in paced(between_batches):
            with self._database.write() as session:
                # Asked twice, as PostgreSQL checks only the outer condition again for a row that has changed.
                count = self._delete(session, ConversationRow.id.in_(some) & is_idle)
            if not count:
                break
            deleted += count
        self._database.after_commit(self._drop_files)
        if deleted:
            self._database.empty_write_log()
        return deleted

    def delete_requests_before(self, moment: datetime, between_batches: Callable[[], None]) -> int:
        """Deletes and counts the requests to models, with the parts that nothing else holds."""
        is_old, deleted = ModelRequestRow.created_at < moment, 0
        # Ids rise with time, so only the head of the table is read, and the time needs no index.
        head = (
            select(ModelRequestRow.conversation_id, is_old)
            .order_by(ModelRequestRow.id)
            .limit(DELETED_AT_ONCE)
        )
        for _ in paced(between_batches):
            with self._database.write() as session:
                keys = {key for key, old in session.execute(head) if old}
                held = select(ConversationRow).where(ConversationRow.id.in_(keys)).order_by("id")
                for row in sorted(session.scalars(held.with_for_update()), key=lambda row: row.scope):
                    old_ones = delete(ModelRequestRow).filter_by(conversation_id=row.id).where(is_old)
                    deleted += session.connection().execute(old_ones).rowcount
                    Texts(self._database, session, row.scope).give_up(row.id, but=_texts_in_use(session, row))
            if not keys:
                break
        return deleted

    def _delete(self, session: Session, which: ColumnElement[bool]) -> int:
        """With the texts and the history that no other conversation has."""
        count = session.connection().execute(delete(ConversationRow).where(which)).rowcount
        left = (select(claim.scope).filter_by(conversation_id=None) for claim in (TextRow, HistorySpanRow))
        # In order, as each is locked.
        for scope in sorted(session.scalars(union(*left))):
            texts = Texts(self._database, session, scope)
            texts.give_up(None)
            texts.release(image_chunks(drop_history(session, scope)))
        return count


def _texts_in_use(session: Session, row: ConversationRow) -> set[bytes]:
    of_runs = session.scalars(select(RunRow.messages_chunk).filter_by(conversation_id=row.public_id))
    return {
        *filter(None, of_runs),
        *session.scalars(select(ModelRequestRow.body_chunk).filter_by(conversation_id=row.id)),
        *image_chunks(session.scalars(select(MessageRow.message).filter_by(conversation_id=row.id))),
    }


def conversation_row(session: Session, conversation_id: str, owner: str | None = None) -> ConversationRow:
    row = session.scalar(select(ConversationRow).filter_by(public_id=conversation_id))
    if row is None or owner not in (None, row.owner):
        raise NotFoundError(f"There is no conversation {clip(conversation_id, 100)!r}.")
    return row


def is_held(row: ConversationRow) -> bool:
    return row.lease_until is not None and row.lease_until > now()


def described(row: ConversationRow) -> Conversation:
    fields = {name: getattr(row, name) for name in Conversation.model_fields}
    status = "interrupted" if row.status == "running" and not is_held(row) else row.status
    return Conversation.model_validate(fields | {"id": row.public_id, "status": status})


def _conditions(wanted: ConversationFilter) -> list[ColumnElement[bool]]:
    others = {"text", "username", "persona", "waits_for", "rating", "since", "until"}
    exact = wanted.model_dump(exclude=others, exclude_none=True)
    conditions = [getattr(ConversationRow, name) == value for name, value in exact.items()]
    if wanted.username:
        author = wanted.username.strip().removeprefix("@").casefold()
        conditions.append(
            ConversationRow.id.in_(select(MessageRow.conversation_id).filter_by(author_folded=author))
        )
    if wanted.persona:
        # Those of a deleted persona keep its name, but do not pass to the next one that takes it.
        is_free = ~select(PersonaRow.id).filter_by(name=wanted.persona).exists()
        conditions += [
            ConversationRow.persona == wanted.persona,
            ConversationRow.persona_id.is_not(None) | is_free,
        ]
    if wanted.waits_for:
        waiting = select(ToolUseRow.id).filter_by(state="waiting", approver=wanted.waits_for).join(MessageRow)
        conditions += [
            ConversationRow.status == "needs_approval",
            waiting.where(MessageRow.conversation_id == ConversationRow.id).exists(),
        ]
    if wanted.rating:
        rated = select(RatingRow.conversation_id).filter_by(rating=wanted.rating)
        conditions.append(ConversationRow.id.in_(rated))
    if wanted.since:
        conditions.append(ConversationRow.updated_at >= wanted.since)
    if wanted.until:
        conditions.append(ConversationRow.created_at < wanted.until)
    if words := [
        MessageRow.text_folded.contains(word, autoescape=True) for word in wanted.text.casefold().split()
    ]:
        own = select(MessageRow.id).where(MessageRow.conversation_id == ConversationRow.id)
        brought = select(MessageRow.id).where(
            IS_IN_SPAN, HistorySpanRow.conversation_id == ConversationRow.id
        )
        conditions.append(own.where(*words).exists() | brought.where(*words).exists())
    return conditions
