"""Personal connections: whose account a call may use, and who has connected one."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import delete, select

from toolhost.accounts.caller import Caller
from toolhost.accounts.people import Person
from toolhost.connections.store import Connection
from toolhost.context import Context
from toolhost.db.admins import AdminRow
from toolhost.db.connections import SHARED, ConnectionTokenRow
from toolhost.db.database import Database
from toolhost.db.members import MemberRow
from toolhost.db.paging import PAGE_SIZE, Page, page_of
from toolhost.errors import DeniedError

PAGE_PATH = "/chat/connections"
_PLACES = ("post_id", "topic_id", "channel_id", "message_id", "thread_id")


class ConnectedAccount(BaseModel):
    person: str = Field(description="member:ID, or account:ID for an admin.")
    name: str
    status: Literal["ready", "revoked"]
    connected_at: datetime


def holder_for(
    connection: Connection, caller: Caller, context: Context, find: Callable[[str], Person | None]
) -> str:
    """Whose token a call uses. A name in the context is only someone's word, and so never chooses one."""
    if not connection.spec.is_personal:
        return SHARED
    refused = f"Permission denied: the connection {connection.name} is personal, so it"
    if any(getattr(context, place) is not None for place in _PLACES):
        raise DeniedError(f"{refused} cannot be used where other people will see the reply.")
    person = find(caller.reference)
    if person is None:
        raise DeniedError(f"{refused} works only for someone who is signed in as themselves.")
    names_a_user = context.user_id is not None or context.username is not None
    if names_a_user and (context.user_id is None or context.user_id != person.forum_user_id):
        raise DeniedError(f"{refused} cannot be used in another user's name.")
    return person.reference


class PersonalAccounts:
    """The token table as a list of people. Nothing here needs the secret key."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of_person(self, person: Person) -> dict[int, ConnectedAccount]:
        """By the connection's id."""
        with self._database.read() as session:
            rows = session.scalars(select(ConnectionTokenRow).filter_by(holder=person.reference))
            return {row.connection_id: _account(row, person.name) for row in rows}

    def of_connection(
        self, connection_id: int, *, after: str | None = None, limit: int = PAGE_SIZE
    ) -> Page[ConnectedAccount]:
        """Only a person's holder has a colon. The shared token's has none, nor has an MCP sign-in's."""
        query = (
            select(ConnectionTokenRow)
            .filter_by(connection_id=connection_id)
            .where(ConnectionTokenRow.holder.contains(":"))
        )
        with self._database.read() as session:

            def named(row: ConnectionTokenRow) -> ConnectedAccount:
                kind, _, number = row.holder.partition(":")
                table, name = (
                    (MemberRow, MemberRow.name) if kind == "member" else (AdminRow, AdminRow.username)
                )
                return _account(
                    row, session.scalar(select(name).where(table.id == int(number))) or row.holder
                )

            return page_of(session, query, ConnectionTokenRow.id, named, after=after, limit=limit)

    def forget(self, *, connection_id: int | None = None, holder: str | None = None) -> int:
        """Deletes and counts the tokens of one connection, of one person, or of both."""
        assert connection_id is not None or holder
        wanted = {"connection_id": connection_id, "holder": holder}
        chosen = delete(ConnectionTokenRow).filter_by(
            **{key: value for key, value in wanted.items() if value is not None}
        )
        with self._database.write() as session:
            return session.connection().execute(chosen).rowcount


def _account(row: ConnectionTokenRow, name: str) -> ConnectedAccount:
    status: Literal["ready", "revoked"] = "revoked" if row.refusal else "ready"
    return ConnectedAccount(person=row.holder, name=name, status=status, connected_at=row.created_at)
