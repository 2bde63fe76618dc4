"""Who a person at a provider is here. Only the provider's id for them counts, never a name or an address."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from toolhost.accounts.admission import admitting_groups
from toolhost.accounts.credentials import take_turn
from toolhost.db.base import now, row_by_id
from toolhost.db.database import Database
from toolhost.db.members import IdentityRow, MemberRow, ProviderRow
from toolhost.errors import ConflictError, NotFoundError
from toolhost.text import storable

MAX_NAME_LENGTH = 100


@dataclass(frozen=True)
class Profile:
    """What a provider says of the person whom it has signed in."""

    subject: str
    name: str
    label: str
    verified_domain: str | None
    groups: tuple[str, ...]


class Identity(BaseModel):
    id: int
    owner: str = Field(description="member:ID, or account:ID for an admin.")
    provider: str
    subject: str = Field(description="The provider's id for the person.")
    label: str = Field(description="Their address or username there. It is only for people to read.")
    verified_domain: str | None
    groups: tuple[str, ...] = Field(description="As the provider named them.")
    confirmed_at: datetime = Field(description="When they last signed in there.")


class Identities:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, identity_id: int) -> Identity:
        with self._database.read() as session:
            return _identity(session, _row(session, identity_id))

    def of(self, reference: str) -> list[Identity]:
        query = select(IdentityRow).where(_owned_by(reference)).order_by(IdentityRow.id)
        with self._database.read() as session:
            return [_identity(session, row) for row in session.scalars(query).all()]

    def arrive(self, provider_id: int, profile: Profile) -> Identity | None:
        """Keeps what the provider now says. A stranger becomes a member if a rule admits them, else None."""
        with self._database.write() as session:
            row = _described(session, provider_id, profile)
            if row in session:
                member = session.get(MemberRow, row.member_id) if row.member_id else None
                if member is None or member.username is not None:
                    return _identity(session, row)
            elif admitting_groups(session, [row]):
                session.add(member := MemberRow())
            else:
                return None
            member.name = _line(profile.name) or row.label
            session.flush()
            row.member_id = member.id
            session.add(row)
            session.flush()
            return _identity(session, row)

    def link(self, reference: str, provider_id: int, profile: Profile) -> Identity:
        with self._database.write() as session:
            row = _described(session, provider_id, profile)
            theirs = select(IdentityRow).where(_owned_by(reference)).filter_by(provider_id=provider_id)
            linked = session.scalar(theirs)
            if row in session and linked is not row:
                raise ConflictError(
                    f"{row.label} belongs to another account here. An admin can unlink it there."
                )
            if linked not in (None, row):
                raise ConflictError(
                    "You have linked another account of this provider. Unlink that one first."
                )
            column, number = _owner_column(reference)
            setattr(row, column, number)
            session.add(row)
            session.flush()
            return _identity(session, row)

    def unlink(self, identity_id: int) -> None:
        with self._database.write() as session:
            session.delete(_row(session, identity_id))


def domain_of(address: str) -> str | None:
    """Only of ASCII, since other letters can turn into those of another domain in lower case."""
    person, _, domain = address.strip().rpartition("@")
    return domain.lower() if person and domain and domain.isascii() else None


def _described(session: Session, provider_id: int, profile: Profile) -> IdentityRow:
    """It is in the session only if it was stored before."""
    take_turn(session)
    key = {"provider_id": provider_id, "subject": profile.subject}
    row = session.scalar(select(IdentityRow).filter_by(**key)) or IdentityRow(**key)
    row.label, row.verified_domain = _line(profile.label) or profile.subject, profile.verified_domain
    row.groups, row.confirmed_at = [storable(name) for name in profile.groups], now()
    return row


def _line(text: str) -> str:
    return " ".join(storable(text).split())[:MAX_NAME_LENGTH].strip()


def _owner_column(reference: str) -> tuple[str, int]:
    kind, _, number = reference.partition(":")
    return {"member": "member_id", "account": "admin_id"}[kind], int(number)


def _owned_by(reference: str) -> ColumnElement[bool]:
    column, number = _owner_column(reference)
    return IdentityRow.__table__.c[column] == number


def _row(session: Session, identity_id: int) -> IdentityRow:
    if row := row_by_id(session, IdentityRow, identity_id):
        return row
    raise NotFoundError(f"No identity has the id {identity_id}.")


def _identity(session: Session, row: IdentityRow) -> Identity:
    return Identity(
        id=row.id,
        owner=f"member:{row.member_id}" if row.member_id else f"account:{row.admin_id}",
        provider=session.get_one(ProviderRow, row.provider_id).name,
        subject=row.subject,
        label=row.label,
        verified_domain=row.verified_domain,
        groups=row.groups,
        confirmed_at=row.confirmed_at,
    )
