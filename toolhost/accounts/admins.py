"""The people who sign in to the panel, and their sessions."""

from datetime import datetime
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict
from sqlalchemy import func, literal, select, update
from sqlalchemy.orm import Session

from toolhost.accounts import credentials
from toolhost.accounts.caller import Caller
from toolhost.accounts.credentials import hash_password, normal_username, take_turn, token_digest
from toolhost.accounts.scopes import Scopes
from toolhost.accounts.sign_ins import SignIns
from toolhost.db.admins import AdminRow, AdminSessionRow
from toolhost.db.base import UtcDateTime, now
from toolhost.db.keys import ApiKeyRow
from toolhost.db.paging import PAGE_SIZE, Page, page_of
from toolhost.errors import ConflictError, InvalidError, NotFoundError
from toolhost.text import clip

Role = Literal["admin", "read_only"]


class Admin(BaseModel):
    model_config = ConfigDict(from_attributes=True, frozen=True)

    id: int
    username: str
    role: Role
    created_at: datetime
    signed_in_at: datetime | None

    @property
    def caller(self) -> Caller:
        scopes = Scopes(name_user=True, admin=self.role == "admin")
        return Caller(
            kind="account", id=str(self.id), name=self.username, scopes=scopes, trusted=scopes.admin
        )


class Admins(SignIns):
    _accounts, _sessions, _owner = AdminRow, AdminSessionRow, "admin_id"

    def exist(self) -> bool:
        with self._database.read() as session:
            return _any_exist(session)

    def get(self, username: str) -> Admin:
        with self._database.read() as session:
            return Admin.model_validate(account_row(session, username))

    def list(self, *, after: str | None = None, limit: int = PAGE_SIZE) -> Page[Admin]:
        with self._database.read() as session:
            query, shape = select(AdminRow), Admin.model_validate
            return page_of(session, query, AdminRow.username, shape, after=after, limit=limit)

    def create(self, username: str, password: str, role: str = "admin", *, first: bool = False) -> Admin:
        """With `first`, only if there is no admin yet."""
        username = credentials.checked_username(username)
        row = AdminRow(username=username, role=_checked_role(role), password_hash=hash_password(password))
        with self._database.write() as session:
            take_turn(session)
            if first and _any_exist(session):
                raise ConflictError("The first admin has already been created. Sign in instead.")
            credentials.refuse_taken(session, username)
            session.add(row)
            _require_an_admin(session)
            return Admin.model_validate(row)

    def set_password(self, username: str, password: str) -> None:
        """Ends all of that person's sessions and MCP clients."""
        password_hash = hash_password(password)
        with self._database.write() as session:
            row = account_row(session, username, lock=True)
            row.password_hash = password_hash
            self._end_sessions(session, [row.id])

    def set_role(self, username: str, role: str) -> None:
        with self._database.write() as session:
            take_turn(session)
            account_row(session, username, lock=True).role = _checked_role(role)
            _require_an_admin(session)

    def delete(self, username: str) -> None:
        """Revokes the keys that it still owns."""
        with self._database.write() as session:
            take_turn(session)
            row = account_row(session, username, lock=True)
            revoked = {
                "owner_id": None,
                "revoked_at": func.coalesce(ApiKeyRow.revoked_at, literal(now(), UtcDateTime)),
            }
            session.execute(update(ApiKeyRow).filter_by(owner_id=row.id).values(revoked))
            session.delete(row)
            _require_an_admin(session)

    def signed_in(self, token: str) -> Admin | None:
        query = (
            select(AdminRow)
            .join(AdminSessionRow)
            .where(AdminSessionRow.token_hash == token_digest(token), AdminSessionRow.expires_at > now())
        )
        with self._database.read() as session:
            row = session.scalar(query)
            return Admin.model_validate(row) if row else None


def _any_exist(session: Session) -> bool:
    return session.scalar(select(AdminRow.id).limit(1)) is not None


def _require_an_admin(session: Session) -> None:
    if session.scalar(select(AdminRow.id).filter_by(role="admin").limit(1)) is None:
        raise ConflictError("At least one account must have the admin role.")


def account_row(session: Session, username: str, *, lock: bool = False) -> AdminRow:
    query = select(AdminRow).filter_by(username=normal_username(username))
    if row := session.scalar(query.with_for_update() if lock else query):
        return row
    raise NotFoundError(f"No admin is named {clip(username, 100)!r}.")


def _checked_role(role: str) -> str:
    if role not in get_args(Role):
        raise InvalidError("The role must be admin or read_only.")
    return role
