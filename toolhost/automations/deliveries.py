"""What the webhook has delivered, and what the bot made of each event. No text of a post is kept."""

from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import delete, select, update

from toolhost.automations.events import ForumEvent, OtherEvent
from toolhost.db.base import now
from toolhost.db.database import Database
from toolhost.db.deliveries import DeliveryRow
from toolhost.db.paging import PAGE_SIZE, Page, page_of
from toolhost.db.upsert import upsert_into
from toolhost.text import clip, storable

Outcome = Literal[
    "waiting",
    "answered",
    "not_mentioned",
    "not_allowed",
    "no_persona",
    "gone",
    "failed",
    "ignored",
    "refused",
]
MAX_KEPT = 50_000
# The site reports each change of members. This is for a report that never came.
MEMBERS_TRUSTED_FOR = timedelta(hours=6)


class Delivery(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    event: str = Field(description="Discourse's name for it, such as `post_created`.")
    subject: str | None = Field(description="Such as `post 12`.")
    url: str | None = Field(description="Of the post or message on the forum.")
    username: str | None = Field(description="The author. Null for a private one that was not for the bot.")
    outcome: Outcome
    detail: str | None
    automations: int = Field(description="How many it set off.")
    requests: int = Field(
        description="How many requests to the forum the bot made for it, its tools' included."
    )
    conversation_id: str | None
    created_at: datetime


class Verdict(BaseModel):
    outcome: Outcome
    detail: str | None = None
    conversation_id: str | None = None


class Deliveries:
    def __init__(self, database: Database) -> None:
        self._database = database

    def list(
        self, *, outcome: Outcome | None = None, after: str | None = None, limit: int = PAGE_SIZE
    ) -> Page[Delivery]:
        """Newest first."""
        query = select(DeliveryRow).filter_by(outcome=outcome) if outcome else select(DeliveryRow)
        with self._database.read() as session:
            shape = Delivery.model_validate
            return page_of(session, query, DeliveryRow.id, shape, after=after, limit=limit, descending=True)

    def add(self, event: ForumEvent, site_url: str, verdict: Verdict, automations: int = 0) -> None:
        """An event that comes again keeps its entry."""
        self._add(
            key=event.key,
            event=event.name,
            subject=event.subject,
            url=site_url + event.path,
            username=None if event.private else storable(event.username),
            automations=automations,
            message_key=event.message_key,
            **dict(verdict),
        )

    def add_other(self, event: OtherEvent, outcome: Outcome) -> None:
        name, detail = clip(storable(event.name), 60), clip(storable(event.why), 1000)
        self._add(event=name, outcome=outcome, detail=detail, message_key=event.message_key)

    def settle(self, event: ForumEvent, verdict: Verdict, requests: int) -> None:
        changes = dict(verdict) | {
            "detail": verdict.detail and clip(storable(verdict.detail), 1000),
            "requests": DeliveryRow.requests + requests,
        }
        if verdict.conversation_id or verdict.outcome == "not_allowed":
            changes["username"] = storable(event.username)
        with self._database.write() as session:
            session.execute(update(DeliveryRow).filter_by(key=event.key).values(changes))

    def last_found_in_message(self, event: ForumEvent) -> str | None:
        """The outcome of the last look at this private message, unless its members changed."""
        is_small_action = DeliveryRow.key.is_(None)
        query = select(DeliveryRow.outcome).where(
            DeliveryRow.message_key == event.message_key,
            is_small_action | (DeliveryRow.requests > 0),
            DeliveryRow.created_at > now() - MEMBERS_TRUSTED_FOR,
        )
        with self._database.read() as session:
            return session.scalar(query.order_by(DeliveryRow.id.desc()).limit(1))

    def _add(self, **fields: object) -> None:
        insert = upsert_into(self._database, DeliveryRow)
        with self._database.write() as session:
            if added := session.scalar(
                insert.values(fields).on_conflict_do_nothing().returning(DeliveryRow.id)
            ):
                session.execute(delete(DeliveryRow).where(DeliveryRow.id <= added - MAX_KEPT))
