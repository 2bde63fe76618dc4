"""Tokens that all tools and nodes share, and that one caller at a time renews.

A provider that rotates refresh tokens takes each only once. So a renewal holds a lease, runs in a thread that
no run's end can stop, and stores what it was given before anyone uses it: on disk, then in the database.
"""

import json
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from secrets import token_hex
from threading import Event, Lock, Thread
from typing import NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import bindparam, delete, select, text
from sqlalchemy.orm import Session

from toolhost.connections.spec import ConnectionSpec
from toolhost.connections.store import Connection
from toolhost.connections.token_spool import TokenSpool
from toolhost.db.connections import SHARED, ConnectionRow, ConnectionTokenRow
from toolhost.db.database import Database
from toolhost.db.leases import Lease
from toolhost.errors import ConnectionFailedError, ToolhostError, UnavailableError
from toolhost.vault.cipher import Cipher

logger = logging.getLogger(__name__)

EARLY_SECONDS = 60
_POLL_SECONDS = 0.05
_EARLY_WAIT_SECONDS = 3
_GRACE_SECONDS = 1
_LAST_TRY_SECONDS = 20
# PostgreSQL can be set up to answer a commit before it is on disk.
_WAIT_FOR_DISK = text(
    "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"
)
_STORED = select(ConnectionTokenRow.value, ConnectionTokenRow.refusal).filter_by(
    connection_id=bindparam("id"), holder=bindparam("holder")
)


class Token(BaseModel):
    access: str = Field(repr=False)
    """Empty if the provider gave only a refresh token."""
    refresh: str | None = Field(default=None, repr=False)
    id_token: str | None = Field(default=None, repr=False, exclude=True)
    """Only for signing in, and never stored."""
    issued_at: float = Field(default_factory=time.time)
    lifetime: float | None = None
    serial: str = Field(default_factory=lambda: token_hex(8))
    """Tells two answers apart, as a provider may give the same access token again."""
    basis: str = ""
    extra: dict[str, str] = Field(default={}, repr=False)
    """Whatever else a kind needs for a renewal."""
    is_doubted: bool = Field(default=False, exclude=True)

    @property
    def is_valid(self) -> bool:
        return bool(self.access) and (self.lifetime is None or time.time() < self.issued_at + self.lifetime)

    @property
    def is_fresh(self) -> bool:
        if self.lifetime is None:
            return self.is_valid
        early = min(EARLY_SECONDS, self.lifetime / 4)
        return self.is_valid and time.time() < self.issued_at + self.lifetime - early


class RefusedError(ConnectionFailedError):
    """The provider answered a token request with an OAuth error."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason


class NotConnectedError(ConnectionFailedError):
    """Nobody has signed in at the provider, or that grant has ended."""


@dataclass(frozen=True)
class Grant:
    """Where one holder's tokens come from."""

    connection: Connection
    basis: str
    """A digest of the settings that they depend on. A token with another is not used."""
    renew: Callable[[Token | None], Token]
    holder: str = SHARED


def basis_of(spec: ConnectionSpec, key: str = "") -> str:
    return sha256(json.dumps([spec.grant_terms, key], sort_keys=True).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class _Claim:
    row_id: int
    basis: str
    token: Token | None


class _Stored(NamedTuple):
    value: bytes | None
    refusal: str | None


class Tokens:
    def __init__(self, database: Database, cipher: Cipher, home: Path) -> None:
        self._database = database
        self._cipher = cipher
        self._spool = TokenSpool(home, cipher)
        self._renewals: dict[tuple[object, ...], tuple[Future[Token], Thread]] = {}
        self._lock = Lock()
        self._closing = Event()

    def stored(self, grant: Grant) -> Token | None:
        row = self._database.first_row(_STORED, {"id": grant.connection.id, "holder": grant.holder})
        return self._token_in(None, _Stored(*row) if row else None, grant)

    def current(self, grant: Grant, seconds: float, rejected: Token | None = None) -> Token:
        """A token that can be used, other than `rejected`. Waits at most `seconds` for a renewal."""
        token = self.stored(grant)
        is_usable = token is not None and token.is_valid and not _is_same(token, rejected)
        cannot_renew = grant.connection.spec.needs_consent and not (token and token.refresh)
        if token and is_usable and (token.is_fresh or cannot_renew):
            return token
        renewal = self._renewal(grant, token)
        try:
            renewed = renewal.result(min(seconds / 2, _EARLY_WAIT_SECONDS) if is_usable else seconds)
        except (TimeoutError, ToolhostError) as error:
            if token and is_usable and token.is_valid and not isinstance(error, NotConnectedError):
                return token
            if isinstance(error, ToolhostError):
                raise
            raise ConnectionFailedError(
                f"The connection {grant.connection.name} got no token within {seconds:.3g} s."
            ) from None
        if not renewed.access:
            raise ConnectionFailedError(f"The provider gave {grant.connection.name} no usable access token.")
        return renewed

    def keep(self, connection: Connection, token: Token, holder: str = SHARED) -> None:
        """The first token of a new grant, in place of any other."""
        with self._database.write() as session:
            _lock_connection(session, connection)
            session.execute(delete(ConnectionTokenRow).filter_by(connection_id=connection.id, holder=holder))
            value = self._sealed(session, token.model_copy(update={"basis": basis_of(connection.spec)}))
            session.add(ConnectionTokenRow(connection_id=connection.id, holder=holder, value=value))

    def doubt(self, grant: Grant, token: Token, refusal: str | None) -> None:
        """Shows a token that cannot be renewed as revoked, or with None no longer. It stays in use, since a
        server may refuse a good token for one request."""
        with self._database.write() as session:
            row = _row_of(session, grant)
            if row and _is_same(token, self._token_in(session, row, grant)):
                row.refusal = refusal

    def drop_stale_files(self) -> None:
        """After a crash, the spool may hold the successor of a token that is since replaced or forgotten."""

        def serials() -> set[str]:
            with self._database.read() as session:
                values = session.scalars(select(ConnectionTokenRow.value)).all()
                return {self._opened(session, value).serial for value in values if value}

        self._spool.keep_only(serials)

    def close(self) -> None:
        """Waits for the renewals under way, whose answers must not be lost."""
        self._closing.set()
        with self._lock:
            threads = [thread for _, thread in self._renewals.values()]
        for thread in threads:
            thread.join()

    def _renewal(self, grant: Grant, stale: Token | None) -> Future[Token]:
        key = (grant.connection.id, grant.holder, grant.basis, stale and stale.serial)
        future: Future[Token] = Future()

        def renew() -> None:
            outcome: Token | Exception
            try:
                outcome = self._renewed(grant, stale)
            except Exception as error:
                outcome = error
            with self._lock:
                del self._renewals[key]
            if isinstance(outcome, Token):
                future.set_result(outcome)
            else:
                future.set_exception(outcome)

        with self._lock:
            if key not in self._renewals:
                thread = Thread(target=renew, name="toolhost-token", daemon=False)
                thread.start()
                self._renewals[key] = future, thread
            return self._renewals[key][0]

    def _renewed(self, grant: Grant, stale: Token | None) -> Token:
        claim = self._claimed(grant, stale)
        if isinstance(claim, Token):
            return claim
        if claim.token and (spooled := self._spool.get(claim.token.serial)):
            token = Token.model_validate_json(spooled)
            self._store(claim, token)
            return token if token.is_valid else self._renewed(grant, token)
        needs_consent = grant.connection.spec.needs_consent
        with self._lease(claim.row_id).kept():
            try:
                if needs_consent and not (claim.token and claim.token.refresh):
                    raise RefusedError("The token has expired, and cannot be renewed.", "invalid_grant")
                token = grant.renew(claim.token).model_copy(update={"basis": grant.basis})
            except RefusedError as error:
                if needs_consent and error.reason == "invalid_grant":
                    if overtaking := self._settle(claim, None, value=None, refusal=str(error)):
                        return overtaking
                    raise _not_connected(grant, str(error)) from None
                # With a grant, anything else is about the client, and connecting again would not mend it.
                self._settle(claim, None, refusal=None if needs_consent else str(error))
                raise
            except Exception:
                self._settle(claim, None)
                raise
            if claim.token and token.refresh != claim.token.refresh:
                self._spool.put(claim.token.serial, token.model_dump_json())
            self._store(claim, token)
            return token

    def _claimed(self, grant: Grant, stale: Token | None) -> _Claim | Token:
        """The right to renew, or the token that someone else has got meanwhile."""
        abandoned_since = None
        while not self._closing.is_set():
            with self._database.write() as session:
                _lock_connection(session, grant.connection)
                row = _row_of(session, grant)
                token = self._token_in(session, row, grant)
                if token and token.is_valid and not _is_same(token, stale):
                    return token
                if row is None:
                    session.add(
                        row := ConnectionTokenRow(connection_id=grant.connection.id, holder=grant.holder)
                    )
                    session.flush()
                lease = self._lease(row.id)
                if not session.scalar(select(lease.is_held)):
                    # Its holder may only have been cut off from the database, and be about to store a token.
                    abandoned_since = abandoned_since or time.monotonic()
                    if not row.is_renewing or time.monotonic() > abandoned_since + _GRACE_SECONDS:
                        row.is_renewing = True
                        lease.take(session)
                        return _Claim(row.id, grant.basis, token)
            self._closing.wait(_POLL_SECONDS)
        raise UnavailableError("toolhost is stopping.")

    def _store(self, claim: _Claim, token: Token) -> None:
        """A refresh token is offered to the database until that takes it, whatever is wrong there."""
        last_try = None
        while True:
            try:
                self._settle(claim, token, refusal=None)
                break
            except Exception:
                if not token.refresh:
                    raise
                if self._closing.is_set():
                    last_try = last_try or time.monotonic() + _LAST_TRY_SECONDS
                    if time.monotonic() > last_try:
                        logger.error(
                            "A connection's renewed token did not reach the database before the stop."
                        )
                        raise
                time.sleep(4 * _POLL_SECONDS)
        if claim.token:
            self._spool.remove(claim.token.serial)

    def _settle(self, claim: _Claim, token: Token | None, **changes: object) -> Token | None:
        """Ends a renewal. If a node whose lease had lapsed stored a newer token meanwhile, gives that."""
        with self._database.write() as session:
            row = session.get(ConnectionTokenRow, claim.row_id, with_for_update=True)
            self._lease(claim.row_id).release(session)
            if row is None:
                return None
            row.is_renewing = False
            stored = self._opened(session, row.value) if row.value else None
            is_anothers = stored and stored.basis == claim.basis and not _is_same(stored, claim.token)
            if stored and is_anothers and (token is None or stored.issued_at > token.issued_at):
                return stored
            if token:
                row.value = self._sealed(session, token)
            for name, value in changes.items():
                setattr(row, name, value)
            return None

    def _token_in(
        self, session: Session | None, row: ConnectionTokenRow | _Stored | None, grant: Grant
    ) -> Token | None:
        """Raises where only someone's consent can bring one."""
        if row and row.value:
            token = self._opened(session, row.value)
            if token.basis == grant.basis:
                return token.model_copy(update={"is_doubted": row.refusal is not None})
        if grant.connection.spec.needs_consent:
            raise _not_connected(grant, row.refusal if row else None)
        return None

    def _opened(self, session: Session | None, value: bytes) -> Token:
        return Token.model_validate_json(self._cipher.decrypt(value, session))

    def _sealed(self, session: Session, token: Token) -> bytes:
        if not self._database.is_sqlite:
            session.execute(_WAIT_FOR_DISK)
        return self._cipher.encrypt(token.model_dump_json().encode(), session)

    def _lease(self, row_id: int) -> Lease:
        return Lease(self._database, f"connection token {row_id}")


def _row_of(session: Session, grant: Grant) -> ConnectionTokenRow | None:
    query = select(ConnectionTokenRow).filter_by(connection_id=grant.connection.id, holder=grant.holder)
    return session.scalar(query)


def _lock_connection(session: Session, connection: Connection) -> None:
    """Its token's row may not exist yet."""
    query = select(ConnectionRow.id).filter_by(id=connection.id).with_for_update(key_share=True)
    if session.scalar(query) is None:
        raise ConnectionFailedError(f"The connection {connection.name} no longer exists.")


def _is_same(token: Token, other: Token | None) -> bool:
    return other is not None and token.serial == other.serial


def _not_connected(grant: Grant, refusal: str | None) -> NotConnectedError:
    name = grant.connection.name
    if refusal:
        return NotConnectedError(
            f"The connection {name} has lost its access, and an admin must connect it again. {refusal}"
        )
    return NotConnectedError(f"The connection {name} is not connected. An admin can connect it on its page.")
