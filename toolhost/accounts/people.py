"""An admin or a member, as the pages and tokens that serve both see them."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from toolhost.accounts.admins import Admin, Admins
from toolhost.accounts.admission import caller_of, current_identities
from toolhost.accounts.caller import Caller
from toolhost.accounts.credentials import token_digest
from toolhost.accounts.members import Members
from toolhost.accounts.scopes import Scopes
from toolhost.db.admins import AdminRow
from toolhost.db.base import now
from toolhost.db.database import Database
from toolhost.db.members import IdentityRow, MemberRow, MemberSessionRow, ProviderRow


@dataclass(frozen=True)
class Person:
    """Made for one request, from the groups and the role that they have then."""

    caller: Caller
    username: str | None
    """None for a member who came through a provider."""
    forum_user_id: int | None
    """Who they have signed in as on the forum that is connected now."""

    @property
    def reference(self) -> str:
        """member:ID or account:ID. It is never used twice."""
        return self.caller.reference

    @property
    def name(self) -> str:
        return self.caller.name

    @property
    def is_member(self) -> bool:
        return self.caller.kind == "member"

    @property
    def id(self) -> int:
        """Among the members, or among the admins."""
        return int(self.caller.id)


class People:
    """Someone who is deleted, disabled or no longer admitted is not found."""

    def __init__(self, database: Database, admins: Admins, members: Members) -> None:
        self._database = database
        self._admins = admins
        self._members = members

    def signed_in(self, token: str) -> Person | None:
        admin = self._admins.signed_in(token)
        query = (
            select(MemberRow)
            .join(MemberSessionRow)
            .where(MemberSessionRow.token_hash == token_digest(token), MemberSessionRow.expires_at > now())
        )
        with self._database.read() as session:
            return _of_admin(session, admin) if admin else _of_member(session, session.scalar(query))

    def find(self, reference: str) -> Person | None:
        kind, _, number = reference.partition(":")
        with self._database.read() as session:
            if kind == "member":
                return _of_member(session, session.get(MemberRow, int(number)))
            row = session.get(AdminRow, int(number)) if kind == "account" else None
            return _of_admin(session, Admin.model_validate(row)) if row else None

    def start_session(self, person: Person) -> str:
        """For someone who has proved without a password who they are."""
        return (self._members if person.is_member else self._admins).start_session(person.id)

    def end_sessions(self, reference: str) -> None:
        """With their MCP clients."""
        kind, _, number = reference.partition(":")
        (self._members if kind == "member" else self._admins).end_sessions(int(number))

    def end_sessions_through(self, provider_id: int) -> None:
        for accounts in (self._admins, self._members):
            accounts.end_sessions_through(provider_id)


def _of_admin(session: Session, admin: Admin) -> Person:
    caller = admin.caller
    if admin.role != "admin":
        # A read-only account runs nothing in the panel, and so nothing outside it.
        caller = Caller(kind="account", id=caller.id, name=caller.name, scopes=Scopes(tools=(), personas=()))
    return Person(caller, admin.username, _forum_user_id(session, IdentityRow.admin_id == admin.id))


def _of_member(session: Session, row: MemberRow | None) -> Person | None:
    if row is None or (caller := caller_of(session, row)) is None:
        return None
    return Person(caller, row.username, _forum_user_id(session, IdentityRow.member_id == row.id))


def _forum_user_id(session: Session, is_theirs: ColumnElement[bool]) -> int | None:
    found = current_identities(session, is_theirs, ProviderRow.kind == "discourse")
    return int(found[0].subject) if found else None
