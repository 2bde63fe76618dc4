"""API keys. Only a hash is stored, so a key is shown once."""

import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, computed_field
from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from toolhost.accounts.admins import account_row
from toolhost.accounts.caller import Caller
from toolhost.accounts.credentials import token_digest
from toolhost.accounts.key_scopes import hold_named
from toolhost.accounts.scopes import Scopes
from toolhost.db.admins import AdminRow
from toolhost.db.base import now, row_by_id
from toolhost.db.conversations import ConversationRow
from toolhost.db.database import Database
from toolhost.db.keys import ApiKeyRow
from toolhost.db.paging import PAGE_SIZE, Page, page_of
from toolhost.errors import InvalidError, NotFoundError, UnauthenticatedError

PREFIX = "thk_"
_HINT_LENGTH = len(PREFIX) + 6
_LAST_USE_STEP = timedelta(minutes=1)
_LONGEST_LIFE = timedelta(days=36_500)

_keys = ApiKeyRow.__table__
_OWNED_BY = AdminRow.__table__.c.username.label("owned_by")
_BY_DIGEST = (
    select(_keys, _OWNED_BY).outerjoin(AdminRow.__table__).where(_keys.c.digest == bindparam("digest"))
)


def _in_the_future(moment: datetime) -> datetime:
    if not now() < moment < now() + _LONGEST_LIFE:
        raise ValueError("must be in the future, and within 100 years")
    return moment


class KeySpec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: str = Field(min_length=1, max_length=100)
    scopes: Scopes = Scopes()
    rate_limit: int | None = Field(default=None, ge=1, le=10_000_000, description="Requests a minute.")
    expires_at: Annotated[AwareDatetime, AfterValidator(_in_the_future)] | None = None
    owned_by: str | None = Field(
        default=None,
        description="The account whose removal revokes it, or null. Left out, it stays, or is the caller's.",
    )


class ApiKey(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True)

    id: int
    name: str
    hint: str = Field(description="How the key begins.")
    scopes: Scopes
    rate_limit: int | None = Field(description="Requests a minute.")
    owned_by: str | None = Field(description="The account whose removal revokes it.")
    first_id: int | None = Field(description="Of the replaced key whose `context.caller` this one has.")
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None
    last_used_at: datetime | None = Field(description="To the minute.")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def state(self) -> Literal["active", "expired", "revoked"]:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= now() else "active"

    @cached_property
    def caller(self) -> Caller:
        stands_for = f"key:{self.first_id}" if self.first_id else None
        return Caller(kind="key", id=str(self.id), name=self.name, scopes=self.scopes, stands_for=stands_for)

    @property
    def actor(self) -> str:
        return self.caller.actor

    def renewed(self) -> KeySpec:
        """Its settings, with as long to live from now as it had at first."""
        expires_at = self.expires_at and now() + min(self.expires_at - self.created_at, _LONGEST_LIFE)
        return KeySpec(**self.model_dump(include=set(KeySpec.model_fields)) | {"expires_at": expires_at})


class NewKey(ApiKey):
    key: str = Field(repr=False, description="Shown only this once.")


class ApiKeys:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._parsed: dict[str, tuple[object, ApiKey]] = {}

    def create(self, spec: KeySpec) -> NewKey:
        key = PREFIX + secrets.token_hex(24)
        row = ApiKeyRow(
            **spec.model_dump(exclude={"owned_by"}), digest=token_digest(key), hint=key[:_HINT_LENGTH]
        )
        with self._database.write() as session:
            hold_named(session, spec.scopes)
            _set_owner(session, row, spec.owned_by)
            session.add(row)
        return NewKey(**dict(ApiKey.model_validate(row)), key=key)

    def authenticate(self, key: str) -> ApiKey:
        """Asks the database each time, so a change made on any node counts from the next request."""
        digest = token_digest(key)
        row = self._database.first_row(_BY_DIGEST, {"digest": digest})
        if row is None:
            raise UnauthenticatedError("This API key is not known.")
        last_row, found = self._parsed.get(digest, (None, None))
        if found is None or row != last_row:
            found = ApiKey.model_validate(dict(zip(_BY_DIGEST.selected_columns.keys(), row, strict=True)))
            self._parsed[digest] = row, found
        if found.state != "active":
            raise UnauthenticatedError(f"This API key is {found.state}.")
        if found.last_used_at is None or found.last_used_at + _LAST_USE_STEP <= now():
            self._note_use(found)
        return found

    def get(self, key_id: int) -> ApiKey:
        with self._database.read() as session:
            return ApiKey.model_validate(_row(session, key_id))

    def named(self, name: str) -> list[ApiKey]:
        """Those that are not revoked."""
        query = select(ApiKeyRow).filter_by(name=name, revoked_at=None).order_by(ApiKeyRow.id)
        with self._database.read() as session:
            return [ApiKey.model_validate(row) for row in session.scalars(query)]

    def of_account(self, account_id: int | None) -> Sequence[ApiKey]:
        """Those that are not revoked. With None, those that nobody owns."""
        query = select(ApiKeyRow).filter_by(owner_id=account_id, revoked_at=None).order_by(ApiKeyRow.id)
        with self._database.read() as session:
            return [ApiKey.model_validate(row) for row in session.scalars(query)]

    def list(self, *, after: str | None = None, limit: int = PAGE_SIZE) -> Page[ApiKey]:
        """Newest first."""
        with self._database.read() as session:
            query, shape = select(ApiKeyRow), ApiKey.model_validate
            return page_of(session, query, ApiKeyRow.id, shape, after=after, limit=limit, descending=True)

    def update(self, key_id: int, spec: KeySpec) -> ApiKey:
        with self._database.write() as session:
            hold_named(session, spec.scopes)
            row = _row(session, key_id)
            for name, value in spec.model_dump(exclude={"owned_by"}).items():
                setattr(row, name, value)
            _set_owner(session, row, spec.owned_by if "owned_by" in spec.model_fields_set else row.owned_by)
        return ApiKey.model_validate(row)

    def hand_over(self, key_id: int, username: str) -> ApiKey:
        with self._database.write() as session:
            row = _row(session, key_id)
            _set_owner(session, row, username)
        return ApiKey.model_validate(row)

    def pass_on_caller(self, old: ApiKey, new: ApiKey) -> bool:
        """Gives `new` the `context.caller` of `old`, unless tools may already keep data under its own."""
        unused = update(ApiKeyRow).filter_by(id=new.id, last_used_at=None, first_id=None)
        with self._database.write() as session:
            passed = unused.values(first_id=old.first_id or old.id).returning(ApiKeyRow.id)
            return session.scalar(passed) is not None

    def move_conversations(self, old: ApiKey, new: ApiKey) -> int:
        """Counts them. Who asked in each turn stays as it was."""
        begun = update(ConversationRow).filter_by(owner=old.caller.reference)
        with self._database.write() as session:
            return len(
                session.scalars(begun.values(owner=new.caller.reference).returning(ConversationRow.id)).all()
            )

    def revoke(self, key_id: int) -> ApiKey:
        """For good. The record stays, as logs and conversations name it."""
        with self._database.write() as session:
            row = _row(session, key_id)
            row.revoked_at = row.revoked_at or now()
        return ApiKey.model_validate(row)

    def _note_use(self, key: ApiKey) -> None:
        unchanged = update(ApiKeyRow).filter_by(id=key.id, last_used_at=key.last_used_at)
        self._database.try_write(unchanged.values(last_used_at=now()))


def _set_owner(session: Session, row: ApiKeyRow, username: str | None) -> None:
    row.account = account_row(session, username) if username else None
    if row.account and row.account.role != "admin" and row.scopes["admin"]:
        raise InvalidError(f"{row.account.username} is read-only, and cannot own a key that administers.")


def _row(session: Session, key_id: int) -> ApiKeyRow:
    row = row_by_id(session, ApiKeyRow, key_id)
    if row is None:
        raise NotFoundError(f"No API key has the id {key_id}.")
    return row
