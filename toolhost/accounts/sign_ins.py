"""Passwords and sessions, which work for admins as they do for members."""

from typing import ClassVar

from sqlalchemy import Select, delete, select, update
from sqlalchemy.orm import Session

from toolhost.accounts import credentials
from toolhost.accounts.credentials import normal_username, token_digest
from toolhost.db.admins import AdminRow, AdminSessionRow
from toolhost.db.base import now
from toolhost.db.database import Database
from toolhost.db.members import IdentityRow, MemberRow, MemberSessionRow
from toolhost.db.oauth import AuthorizationRow
from toolhost.errors import DeniedError


class SignIns:
    _accounts: ClassVar[type[AdminRow | MemberRow]]
    _sessions: ClassVar[type[AdminSessionRow | MemberSessionRow]]
    _owner: ClassVar[str]
    """The column by which sessions, identities and MCP clients name such an account."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def password_stamp(self, username: str) -> str | None:
        """Changes whenever a password is set. None if there is no such account, or no password."""
        _, password_hash = self._password_of(username)
        return token_digest(password_hash) if password_hash else None

    def check_password(self, username: str, password: str) -> tuple[int, str]:
        """Gives the account's id, and the hash that matched."""
        account_id, password_hash = self._password_of(username)
        if not credentials.is_password(password_hash, password) or password_hash is None:
            raise DeniedError(credentials.WRONG)
        return account_id, password_hash

    def sign_in(self, username: str, password: str) -> str:
        """The token of a new session."""
        account_id, password_hash = self.check_password(username, password)
        with self._database.write() as session:
            return self._start_session(session, id=account_id, password_hash=password_hash)

    def start_session(self, account_id: int) -> str:
        with self._database.write() as session:
            return self._start_session(session, id=account_id)

    def sign_out(self, token: str) -> None:
        with self._database.write() as session:
            session.execute(delete(self._sessions).filter_by(token_hash=token_digest(token)))

    def end_sessions(self, account_id: int) -> None:
        with self._database.write() as session:
            self._end_sessions(session, [account_id])

    def end_sessions_through(self, provider_id: int) -> None:
        """Of everyone who can sign in there, as a session does not say how it began."""
        linked = select(getattr(IdentityRow, self._owner)).filter_by(provider_id=provider_id)
        with self._database.write() as session:
            self._end_sessions(session, linked)

    def _check_admitted(self, session: Session, account_id: int) -> None:
        """Raises for an account that may not sign in now."""

    def _password_of(self, username: str) -> tuple[int, str | None]:
        query = select(self._accounts.id, self._accounts.password_hash)
        with self._database.read() as session:
            found = session.execute(query.filter_by(username=normal_username(username))).first()
        return (found.id, found.password_hash) if found else (0, None)

    def _start_session(self, session: Session, **unchanged: object) -> str:
        """The account may have been deleted, or given another password, since it was checked."""
        noted = update(self._accounts).filter_by(**unchanged).values(signed_in_at=now())
        if (account_id := session.scalar(noted.returning(self._accounts.id))) is None:
            raise DeniedError(credentials.WRONG)
        self._check_admitted(session, account_id)
        token, expires_at = credentials.new_token(), now() + credentials.SESSION_LIFETIME
        session.execute(delete(self._sessions).where(self._sessions.expires_at < now()))
        owner = {self._owner: account_id}
        session.add(self._sessions(token_hash=token_digest(token), expires_at=expires_at, **owner))
        return token

    def _end_sessions(self, session: Session, account_ids: list[int] | Select[int]) -> None:
        """With their MCP clients, which any of those sessions could have allowed."""
        for table in (self._sessions, AuthorizationRow):
            session.execute(delete(table).where(getattr(table, self._owner).in_(account_ids)))
