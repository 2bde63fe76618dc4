"""What people have allowed MCP clients, and the tokens that follow. Only a token's hash is stored."""

import re
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Select, delete, func, select, update

from toolhost.accounts.credentials import token_digest
from toolhost.accounts.oauth_clients import OAuthClient, allowed_row
from toolhost.accounts.people import Person
from toolhost.db.base import is_id, now
from toolhost.db.batches import DELETED_AT_ONCE, delete_in_batches
from toolhost.db.database import Database
from toolhost.db.oauth import AuthorizationRow, OAuthClientRow, OAuthTokenRow
from toolhost.db.paging import PAGE_SIZE, Page, page_of
from toolhost.errors import InvalidError, LimitError, NotFoundError

TokenKind = Literal["code", "access", "refresh"]

PREFIXES: dict[TokenKind, str] = {"code": "thc_", "access": "tha_", "refresh": "thr_"}
LIFETIMES: dict[TokenKind, timedelta] = {
    "code": timedelta(minutes=5),
    "access": timedelta(hours=1),
    "refresh": timedelta(days=30),
}
MAX_PER_PERSON = 100
PERSON_PATTERN = r"^(member|account):([0-9]{1,18})$"
_LAST_USE_STEP = timedelta(minutes=1)


class Authorization(BaseModel):
    """A client that one person has allowed to run tools as them."""

    model_config = ConfigDict(frozen=True)

    id: int
    client_id: str = Field(description="Given when it registered, or the URL of its metadata document.")
    client_name: str = Field(description="What the client calls itself.")
    publisher: str | None = Field(description="The site that serves its metadata document, if it has one.")
    redirect_uri: str = Field(description="Where the person was sent when they allowed it.")
    person: str = Field(description="member:ID or account:ID.")
    person_name: str
    created_at: datetime
    expires_at: datetime = Field(description="Unless the client refreshes its tokens before then.")
    last_used_at: datetime | None = Field(description="To the minute.")

    @property
    def subject(self) -> str:
        """Its name in the audit log."""
        return f"client {self.id} ({self.client_name})"


@dataclass(frozen=True)
class Token:
    authorization: Authorization
    token_hash: str
    spent: bool
    resource: str
    code_challenge: str


def new_secret(kind: TokenKind) -> str:
    return PREFIXES[kind] + secrets.token_hex(32)


class Authorizations:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(
        self,
        person: Person,
        client: OAuthClient,
        code: str,
        *,
        resource: str,
        redirect_uri: str,
        challenge: str,
    ) -> Authorization:
        theirs = select(func.count(AuthorizationRow.id)).where(_is_live(), _is_of(person.reference))
        row = AuthorizationRow(
            member_id=person.id if person.is_member else None,
            admin_id=None if person.is_member else person.id,
            resource=resource,
            redirect_uri=redirect_uri,
            code_challenge=challenge,
            expires_at=now() + LIFETIMES["code"],
        )
        with self._database.write() as session:
            if session.execute(theirs).scalar_one() >= MAX_PER_PERSON:
                raise LimitError(f"You can allow at most {MAX_PER_PERSON} MCP clients. Revoke one first.")
            row.client = allowed_row(session, client)
            session.add(
                OAuthTokenRow(
                    token_hash=token_digest(code), authorization=row, kind="code", expires_at=row.expires_at
                )
            )
        return self.get(row.id)

    def add_tokens(self, authorization_id: int, tokens: dict[TokenKind, str]) -> bool:
        """False if it has been revoked meanwhile."""
        ends = {kind: now() + LIFETIMES[kind] for kind in tokens}
        extended = (
            update(AuthorizationRow).filter_by(id=authorization_id).values(expires_at=max(ends.values()))
        )
        with self._database.write() as session:
            if session.scalar(extended.returning(AuthorizationRow.id)) is None:
                return False
            session.add_all(
                OAuthTokenRow(
                    token_hash=token_digest(secret),
                    authorization_id=authorization_id,
                    kind=kind,
                    expires_at=ends[kind],
                )
                for kind, secret in tokens.items()
            )
        return True

    def token(self, kind: TokenKind, secret: str) -> Token | None:
        """None unless it is of that kind, and neither expired nor revoked."""
        with self._database.read() as session:
            row = session.get(OAuthTokenRow, token_digest(secret))
            if row is None or row.kind != kind or row.expires_at <= now():
                return None
            of = row.authorization
            return Token(_authorization(of), row.token_hash, row.spent, of.resource, of.code_challenge)

    def spend(self, token: Token) -> bool:
        """True for only one of the requests that bring the same token."""
        unspent = update(OAuthTokenRow).filter_by(token_hash=token.token_hash, spent=False)
        with self._database.write() as session:
            return session.scalar(unspent.values(spent=True).returning(OAuthTokenRow.kind)) is not None

    def note_use(self, authorization: Authorization) -> None:
        if authorization.last_used_at is None or authorization.last_used_at + _LAST_USE_STEP <= now():
            used = update(AuthorizationRow).filter_by(id=authorization.id).values(last_used_at=now())
            self._database.try_write(used)

    def get(self, authorization_id: int, person: str | None = None) -> Authorization:
        """With `person`, anyone else's seems not to exist."""
        query = _matching(person).where(AuthorizationRow.id == authorization_id)
        with self._database.read() as session:
            if is_id(authorization_id) and (row := session.scalar(query)):
                return _authorization(row)
        raise NotFoundError(f"No MCP client has the id {authorization_id}. It may have been revoked.")

    def of_client(self, client_id: str) -> Sequence[Authorization]:
        query = _matching(None).join(AuthorizationRow.client).where(OAuthClientRow.client_id == client_id)
        with self._database.read() as session:
            return [_authorization(row) for row in session.scalars(query)]

    def list(
        self, person: str | None = None, *, after: str | None = None, limit: int = PAGE_SIZE
    ) -> Page[Authorization]:
        """Newest first."""
        with self._database.read() as session:
            query, key = _matching(person), AuthorizationRow.id
            return page_of(session, query, key, _authorization, after=after, limit=limit, descending=True)

    def revoke(self, authorization_id: int) -> bool:
        """With all its tokens. False if it is gone already."""
        gone = delete(AuthorizationRow).filter_by(id=authorization_id).returning(AuthorizationRow.id)
        with self._database.write() as session:
            return session.scalar(gone) is not None

    def drop_expired(self, moment: datetime, between_batches: Callable[[], None]) -> None:
        for table, key in (
            (OAuthTokenRow, OAuthTokenRow.token_hash),
            (AuthorizationRow, AuthorizationRow.id),
        ):
            batch = select(key).where(table.expires_at <= moment).limit(DELETED_AT_ONCE)
            delete_in_batches(self._database, delete(table).where(key.in_(batch)), between_batches)


def _is_live() -> ColumnElement[bool]:
    return AuthorizationRow.expires_at > now()


def _is_of(person: str) -> ColumnElement[bool]:
    if not (named := re.fullmatch(PERSON_PATTERN, person)):
        raise InvalidError("Name a person as member:ID or account:ID.")
    return (AuthorizationRow.member_id if named[1] == "member" else AuthorizationRow.admin_id) == int(
        named[2]
    )


def _matching(person: str | None) -> Select[AuthorizationRow]:
    query = select(AuthorizationRow).where(_is_live())
    return query if person is None else query.where(_is_of(person))


def _authorization(row: AuthorizationRow) -> Authorization:
    client = OAuthClient.of(row.client)
    if row.member:
        person, name = f"member:{row.member.id}", row.member.name
    else:
        assert row.admin is not None
        person, name = f"account:{row.admin.id}", row.admin.username
    return Authorization(
        id=row.id,
        client_id=client.client_id,
        client_name=client.metadata.name,
        publisher=client.publisher,
        redirect_uri=row.redirect_uri,
        person=person,
        person_name=name,
        created_at=row.created_at,
        expires_at=row.expires_at,
        last_used_at=row.last_used_at,
    )
