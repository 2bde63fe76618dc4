"""The people who may use personas and tools, and nothing of the panel."""

import re
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from toolhost.accounts import credentials
from toolhost.accounts.admission import caller_of, groups_by_hand, groups_by_rule, is_admitted
from toolhost.accounts.caller import CallerIdentity
from toolhost.accounts.credentials import new_token, normal_username, token_digest
from toolhost.accounts.groups import group_row
from toolhost.accounts.scopes import Names
from toolhost.accounts.sign_ins import SignIns
from toolhost.db.base import is_id, now
from toolhost.db.members import GroupRow, IdentityRow, MemberRow, MemberSessionRow, MembershipRow
from toolhost.db.paging import PAGE_SIZE, Page, page_of
from toolhost.errors import ConflictError, DeniedError, InvalidError, NotFoundError
from toolhost.text import clip

INVITATION_LIFETIME = timedelta(days=7)
NOT_ADMITTED = "Your account is not admitted to this site. Ask an admin for access."

Status = Literal["active", "invited", "not_admitted", "disabled"]


class MemberSettings(BaseModel):
    """What an admin may change of a member."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: Annotated[str, Field(min_length=1, max_length=100)]
    groups: Names = Field(default=(), description="Those that an admin has put the member in.")
    enabled: bool = True


class Member(MemberSettings):
    id: int
    username: str | None = Field(description="Null for a member who came through a provider.")
    provider_groups: tuple[str, ...] = Field(description="Those whose rules admit the member now.")
    status: Status
    created_at: datetime
    signed_in_at: datetime | None

    @property
    def settings(self) -> MemberSettings:
        return MemberSettings(name=self.name, groups=self.groups, enabled=self.enabled)

    @property
    def all_groups(self) -> list[str]:
        return sorted({*self.groups, *self.provider_groups})

    @property
    def reference(self) -> str:
        return f"member:{self.id}"

    @property
    def subject(self) -> str:
        """In the audit log, where it reads as when they act."""
        return CallerIdentity(kind="member", id=str(self.id), name=self.name).actor


class Members(SignIns):
    _accounts, _sessions, _owner = MemberRow, MemberSessionRow, "member_id"

    def get(self, key: int | str) -> Member:
        with self._database.read() as session:
            return _member(session, member_row(session, key))

    def list(self, search: str = "", *, after: str | None = None, limit: int = PAGE_SIZE) -> Page[Member]:
        query = select(MemberRow)
        if search := clip(search.strip(), 100):
            known_as = select(IdentityRow.member_id).where(
                IdentityRow.label.icontains(search, autoescape=True)
            )
            named = (one.icontains(search, autoescape=True) for one in (MemberRow.name, MemberRow.username))
            query = query.where(or_(*named, MemberRow.id.in_(known_as)))
        with self._database.read() as session:
            return page_of(
                session, query, MemberRow.id, lambda row: _member(session, row), after=after, limit=limit
            )

    def create(self, username: str, settings: MemberSettings) -> Member:
        """Nobody can sign in as them until an invitation is accepted."""
        username = credentials.checked_username(username)
        if isinstance(id_or_username(username), int):
            raise InvalidError("A member's username needs more than digits, which would read as an id.")
        with self._database.write() as session:
            credentials.take_turn(session)
            credentials.refuse_taken(session, username)
            return _save(session, MemberRow(username=username), settings)

    def update(self, member_id: int, settings: MemberSettings) -> Member:
        with self._database.write() as session:
            row = member_row(session, member_id, lock=True)
            if row.username is None and settings.name != row.name:
                raise InvalidError(f"The name of {row.name} comes from their provider at each sign-in.")
            if not settings.enabled:
                self._end_sessions_and_invitation(session, row)
            return _save(session, row, settings)

    def delete(self, member_id: int) -> None:
        with self._database.write() as session:
            session.delete(member_row(session, member_id, lock=True))

    def invite(self, member_id: int) -> str:
        """The token of a link that sets the password once. An earlier one stops working."""
        token = new_token()
        with self._database.write() as session:
            row = member_row(session, member_id, lock=True)
            if row.username is None:
                raise ConflictError(f"{row.name} signs in through a provider, and has no password.")
            if not row.enabled:
                raise ConflictError(f"{row.name} is disabled.")
            row.invitation_hash, row.invitation_expires_at = token_digest(token), now() + INVITATION_LIFETIME
        return token

    def invited(self, token: str) -> Member:
        with self._database.read() as session:
            return _member(session, _invited(session, token))

    def accept(self, token: str, password: str) -> Member:
        """Uses the invitation up, and ends the sessions of an earlier password."""
        self.invited(token)
        password_hash = credentials.hash_password(password)
        with self._database.write() as session:
            row = _invited(session, token, lock=True)
            self._set_password(session, row, password_hash)
            return _member(session, row)

    def set_password(self, username: str, password: str) -> None:
        """Ends all of the member's sessions."""
        password_hash = credentials.hash_password(password)
        with self._database.write() as session:
            self._set_password(session, member_row(session, username, lock=True), password_hash)

    def _check_admitted(self, session: Session, account_id: int) -> None:
        if caller_of(session, member_row(session, account_id)) is None:
            raise DeniedError(NOT_ADMITTED)

    def _set_password(self, session: Session, row: MemberRow, password_hash: str) -> None:
        row.password_hash = password_hash
        self._end_sessions_and_invitation(session, row)

    def _end_sessions_and_invitation(self, session: Session, row: MemberRow) -> None:
        row.invitation_hash = row.invitation_expires_at = None
        self._end_sessions(session, [row.id])


def id_or_username(typed: str) -> int | str:
    """An id may be written as in the usage report. A username has no colon, and is never only digits."""
    number = re.fullmatch(r"(?:member:)?([0-9]{1,18})", typed)
    return int(number[1]) if number else typed


def member_row(session: Session, key: int | str, *, lock: bool = False) -> MemberRow:
    if isinstance(key, str):
        query = select(MemberRow).filter_by(username=normal_username(key))
    else:
        query = select(MemberRow).filter_by(id=key if is_id(key) else 0)
    if row := session.scalar(query.with_for_update() if lock else query):
        return row
    raise NotFoundError(f"There is no member {clip(str(key), 100)!r}.")


def _invited(session: Session, token: str, *, lock: bool = False) -> MemberRow:
    query = select(MemberRow).filter_by(invitation_hash=token_digest(token))
    query = query.where(MemberRow.invitation_expires_at > now())
    if row := session.scalar(query.with_for_update() if lock else query):
        return row
    raise NotFoundError("This invitation has been used, or has expired. Ask an admin for a new one.")


def _save(session: Session, row: MemberRow, settings: MemberSettings) -> Member:
    group_ids = {group_row(session, name).id for name in settings.groups}
    row.name, row.enabled = settings.name, settings.enabled
    session.add(row)
    session.flush()
    session.execute(delete(MembershipRow).filter_by(member_id=row.id))
    session.add_all(MembershipRow(member_id=row.id, group_id=one) for one in group_ids)
    session.flush()
    return _member(session, row)


def _member(session: Session, row: MemberRow) -> Member:
    def names(ids: Collection[int]) -> tuple[str, ...]:
        return (
            tuple(sorted(session.scalars(select(GroupRow.name).where(GroupRow.id.in_(ids))))) if ids else ()
        )

    by_rule = groups_by_rule(session, row)
    return Member(
        id=row.id,
        name=row.name,
        username=row.username,
        enabled=row.enabled,
        groups=names(groups_by_hand(session, row)),
        provider_groups=names(by_rule),
        status=_status(row, by_rule),
        created_at=row.created_at,
        signed_in_at=row.signed_in_at,
    )


def _status(row: MemberRow, by_rule: Collection[int]) -> Status:
    if not is_admitted(row, by_rule):
        return "not_admitted" if row.enabled else "disabled"
    return "active" if row.signed_in_at else "invited"
