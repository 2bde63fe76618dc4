"""MCP clients that people have allowed, their tokens, and the calls that they cancel."""

import sqlalchemy as sa
from alembic import op

revision = "0026"
down_revision = "0025"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _part_of(name: str, table: str, *, nullable: bool = False) -> sa.Column[int]:
    key = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(name, BIG_ID, key, nullable=nullable, index=True)


def upgrade() -> None:
    op.create_table(
        "oauth_clients",
        sa.Column("id", BIG_ID, primary_key=True),
        sa.Column("client_id", sa.Text(), nullable=False, unique=True),
        sa.Column("secret_hash", sa.Text()),
        sa.Column("settings", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("allowed_at", sa.DateTime(), index=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "oauth_authorizations",
        sa.Column("id", BIG_ID, primary_key=True),
        _part_of("client_row_id", "oauth_clients"),
        _part_of("member_id", "members", nullable=True),
        _part_of("admin_id", "admins", nullable=True),
        sa.Column("resource", sa.Text(), nullable=False),
        sa.Column("redirect_uri", sa.Text(), nullable=False),
        sa.Column("code_challenge", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.Column("last_used_at", sa.DateTime()),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "oauth_tokens",
        sa.Column("token_hash", sa.Text(), primary_key=True),
        _part_of("authorization_id", "oauth_authorizations"),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("spent", sa.Boolean(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False, index=True),
    )
    op.create_table(
        "mcp_cancellations",
        sa.Column("id", BIG_ID, primary_key=True),
        sa.Column("call", sa.Text(), nullable=False, index=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
    )
