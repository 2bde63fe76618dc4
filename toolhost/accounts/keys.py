"""API keys. Only a hash is stored, so a key is shown once."""

import secrets
from datetime import datetime, timedelta
from functools import cached_property
from hashlib import sha256
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, computed_field
from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from toolhost.accounts.caller import Caller
from toolhost.accounts.key_scopes import hold_named
from toolhost.accounts.scopes import Scopes
from toolhost.db.base import is_id, now
from toolhost.db.database import Database
from toolhost.db.keys import ApiKeyRow
from toolhost.db.paging import PAGE_SIZE, Page, page_of
from toolhost.errors import NotFoundError, UnauthenticatedError

PREFIX = "thk_"
_HINT_LENGTH = len(PREFIX) + 6
_LAST_USE_STEP = timedelta(minutes=1)
_LONGEST_LIFE = timedelta(days=36_500)

_keys = ApiKeyRow.__table__
_BY_DIGEST = select(_keys).where(_keys.c.digest == bindparam("digest"))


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


class ApiKey(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True)

    id: int
    name: str
    hint: str = Field(description="How the key begins.")
    scopes: Scopes
    rate_limit: int | None = Field(description="Requests a minute.")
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
        return Caller(kind="key", id=str(self.id), name=self.name, scopes=self.scopes)

    @property
    def actor(self) -> str:
        return self.caller.actor

    @property
    def owner(self) -> str:
        """Marks the conversations that it begins."""
        return f"key:{self.id}"


class NewKey(ApiKey):
    key: str = Field(repr=False, description="Shown only this once.")


class ApiKeys:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._parsed: dict[str, tuple[object, ApiKey]] = {}

    def create(self, spec: KeySpec) -> NewKey:
        key = PREFIX + secrets.token_hex(24)
        row = ApiKeyRow(**spec.model_dump(), digest=_digest(key), hint=key[:_HINT_LENGTH])
        with self._database.write() as session:
            hold_named(session, spec.scopes)
            session.add(row)
        return NewKey(**dict(ApiKey.model_validate(row)), key=key)

    def authenticate(self, key: str) -> ApiKey:
        """Asks the database each time, so a change made on any node counts from the next request."""
        digest = _digest(key)
        row = self._database.first_row(_BY_DIGEST, {"digest": digest})
        if row is None:
            raise UnauthenticatedError("This API key is not known.")
        last_row, found = self._parsed.get(digest, (None, None))
        if found is None or row != last_row:
            found = ApiKey.model_validate(dict(zip(_keys.c.keys(), row, strict=True)))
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

    def list(self, *, after: str | None = None, limit: int = PAGE_SIZE) -> Page[ApiKey]:
        """Newest first."""
        with self._database.read() as session:
            query, shape = select(ApiKeyRow), ApiKey.model_validate
            return page_of(session, query, ApiKeyRow.id, shape, after=after, limit=limit, descending=True)

    def update(self, key_id: int, spec: KeySpec) -> ApiKey:
        with self._database.write() as session:
            hold_named(session, spec.scopes)
            row = _row(session, key_id)
            for name, value in spec.model_dump().items():
                setattr(row, name, value)
        return ApiKey.model_validate(row)

    def revoke(self, key_id: int) -> ApiKey:
        """For good. The record stays, as logs and conversations name it."""
        with self._database.write() as session:
            row = _row(session, key_id)
            row.revoked_at = row.revoked_at or now()
        return ApiKey.model_validate(row)

    def _note_use(self, key: ApiKey) -> None:
        unchanged = update(ApiKeyRow).filter_by(id=key.id, last_used_at=key.last_used_at)
        self._database.try_write(unchanged.values(last_used_at=now()))


def _digest(key: str) -> str:
    """A key has 192 random bits, so a fast hash with no salt is enough."""
    return sha256(key.encode()).hexdigest()


def _row(session: Session, key_id: int) -> ApiKeyRow:
    row = session.get(ApiKeyRow, key_id) if is_id(key_id) else None
    if row is None:
        raise NotFoundError(f"No API key has the id {key_id}.")
    return row
