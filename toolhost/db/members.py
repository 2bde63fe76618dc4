from datetime import datetime

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.admins import AdminRow
from toolhost.db.base import Base, CreatedAt, Id, Json
from toolhost.db.personas import PersonaRow
from toolhost.db.secrets import SecretRow
from toolhost.db.tools import ToolRow


class MemberRow(Base):
    """Kept apart from the admins, so that nothing which looks for an admin can find a member."""

    __tablename__ = "members"
    # Conversations, storage and tokens name a member by this id, so it is never used twice.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    name: Mapped[str]
    username: Mapped[str | None] = mapped_column(unique=True)
    """Null for one who came through a provider."""
    password_hash: Mapped[str | None]
    invitation_hash: Mapped[str | None] = mapped_column(unique=True)
    invitation_expires_at: Mapped[datetime | None]
    enabled: Mapped[bool] = mapped_column(default=True)
    created_at: Mapped[CreatedAt]
    signed_in_at: Mapped[datetime | None]


class MemberSessionRow(Base):
    __tablename__ = "member_sessions"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    member_id: Mapped[int] = mapped_column(ForeignKey(MemberRow.id, ondelete="CASCADE"), index=True)
    expires_at: Mapped[datetime]


class ProviderRow(Base):
    __tablename__ = "sign_in_providers"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    secret_id: Mapped[int | None] = mapped_column(ForeignKey(SecretRow.id), index=True)
    issuer: Mapped[str] = mapped_column(unique=True)
    """An OpenID provider's identifier, or a forum's URL. It never changes."""
    kind: Mapped[str]
    enabled: Mapped[bool]
    settings: Mapped[Json]
    """The other fields of its spec."""


class IdentityRow(Base):
    """A person at a provider, who is one member or one admin here, and what it last said of them."""

    __tablename__ = "identities"
    __table_args__ = (UniqueConstraint("provider_id", "subject"), {"sqlite_autoincrement": True})

    id: Mapped[Id]
    provider_id: Mapped[int] = mapped_column(ForeignKey(ProviderRow.id, ondelete="CASCADE"))
    subject: Mapped[str]
    member_id: Mapped[int | None] = mapped_column(ForeignKey(MemberRow.id, ondelete="CASCADE"), index=True)
    admin_id: Mapped[int | None] = mapped_column(ForeignKey(AdminRow.id, ondelete="CASCADE"), index=True)
    label: Mapped[str]
    verified_domain: Mapped[str | None]
    groups: Mapped[Json]
    confirmed_at: Mapped[datetime]


class GroupRow(Base):
    __tablename__ = "member_groups"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    all_personas: Mapped[bool]
    all_tools: Mapped[bool]


class GroupPersonaRow(Base):
    __tablename__ = "member_group_personas"

    group_id: Mapped[int] = mapped_column(ForeignKey(GroupRow.id, ondelete="CASCADE"), primary_key=True)
    persona_id: Mapped[int] = mapped_column(ForeignKey(PersonaRow.id, ondelete="CASCADE"), primary_key=True)


class GroupToolRow(Base):
    __tablename__ = "member_group_tools"

    group_id: Mapped[int] = mapped_column(ForeignKey(GroupRow.id, ondelete="CASCADE"), primary_key=True)
    tool_id: Mapped[int] = mapped_column(ForeignKey(ToolRow.id, ondelete="CASCADE"), primary_key=True)


class GroupRuleRow(Base):
    """Whom of a provider's people a group admits."""

    __tablename__ = "member_group_rules"

    group_id: Mapped[int] = mapped_column(ForeignKey(GroupRow.id, ondelete="CASCADE"), primary_key=True)
    provider_id: Mapped[int] = mapped_column(ForeignKey(ProviderRow.id, ondelete="CASCADE"), primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str] = mapped_column(primary_key=True)


class MembershipRow(Base):
    """Made by an admin. What a rule admits is worked out on each request, and not stored."""

    __tablename__ = "memberships"

    member_id: Mapped[int] = mapped_column(ForeignKey(MemberRow.id, ondelete="CASCADE"), primary_key=True)
    group_id: Mapped[int] = mapped_column(ForeignKey(GroupRow.id, ondelete="CASCADE"), primary_key=True)
