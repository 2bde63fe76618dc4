from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from toolhost.db.admins import AdminRow
from toolhost.db.base import Base, CreatedAt, Id, Json
from toolhost.db.members import MemberRow


class OAuthClientRow(Base):
    __tablename__ = "oauth_clients"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    client_id: Mapped[str] = mapped_column(unique=True)
    """Ours for one that registered, and else the URL of its metadata document."""
    secret_hash: Mapped[str | None]
    settings: Mapped[Json]
    created_at: Mapped[CreatedAt]
    allowed_at: Mapped[datetime | None] = mapped_column(index=True)
    """When someone last allowed it."""


class AuthorizationRow(Base):
    """One consent of a member or an admin, and so one family of tokens."""

    __tablename__ = "oauth_authorizations"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    client_row_id: Mapped[int] = mapped_column(ForeignKey(OAuthClientRow.id, ondelete="CASCADE"), index=True)
    member_id: Mapped[int | None] = mapped_column(ForeignKey(MemberRow.id, ondelete="CASCADE"), index=True)
    admin_id: Mapped[int | None] = mapped_column(ForeignKey(AdminRow.id, ondelete="CASCADE"), index=True)
    resource: Mapped[str]
    redirect_uri: Mapped[str]
    code_challenge: Mapped[str]
    created_at: Mapped[CreatedAt]
    expires_at: Mapped[datetime]
    """When the last of its tokens does."""
    last_used_at: Mapped[datetime | None]

    client: Mapped[OAuthClientRow] = relationship(lazy="joined")
    member: Mapped[MemberRow | None] = relationship(lazy="joined")
    admin: Mapped[AdminRow | None] = relationship(lazy="joined")


class OAuthTokenRow(Base):
    """A code, an access token or a refresh token. A spent one is kept, so that its return is noticed."""

    __tablename__ = "oauth_tokens"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    authorization_id: Mapped[int] = mapped_column(
        ForeignKey(AuthorizationRow.id, ondelete="CASCADE"), index=True
    )
    kind: Mapped[str]
    spent: Mapped[bool] = mapped_column(default=False)
    expires_at: Mapped[datetime] = mapped_column(index=True)

    authorization: Mapped[AuthorizationRow] = relationship(lazy="joined")
