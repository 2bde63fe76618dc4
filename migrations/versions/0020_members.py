"""Members, their groups, and the providers that people sign in through."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _part_of(name: str, table: str, **options: bool) -> sa.Column[int]:
    return sa.Column(name, BIG_ID, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)  # type: ignore[arg-type]


def upgrade() -> None:
    op.create_table(
        "members",
        sa.Column("id", BIG_ID, primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("username", sa.Text(), unique=True),
        sa.Column("password_hash", sa.Text()),
        sa.Column("invitation_hash", sa.Text(), unique=True),
        sa.Column("invitation_expires_at", sa.DateTime()),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("signed_in_at", sa.DateTime()),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "member_sessions",
        sa.Column("token_hash", sa.Text(), primary_key=True),
        _part_of("member_id", "members", nullable=False, index=True),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
    )
    op.create_table(
        "sign_in_providers",
        sa.Column("id", BIG_ID, primary_key=True),
        sa.Column("name", sa.Text(), nullable=False, unique=True),
        sa.Column("secret_id", BIG_ID, sa.ForeignKey("secrets.id"), index=True),
        sa.Column("issuer", sa.Text(), nullable=False, unique=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "identities",
        sa.Column("id", BIG_ID, primary_key=True),
        _part_of("provider_id", "sign_in_providers", nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        _part_of("member_id", "members", index=True),
        _part_of("admin_id", "admins", index=True),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("verified_domain", sa.Text()),
        sa.Column("groups", sa.JSON(), nullable=False),
        sa.Column("confirmed_at", sa.DateTime(), nullable=False),
        sa.UniqueConstraint("provider_id", "subject"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "member_groups",
        sa.Column("id", BIG_ID, primary_key=True),
        sa.Column("name", sa.Text(), nullable=False, unique=True),
        sa.Column("all_personas", sa.Boolean(), nullable=False),
        sa.Column("all_tools", sa.Boolean(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "member_group_personas",
        _part_of("group_id", "member_groups", primary_key=True),
        _part_of("persona_id", "personas", primary_key=True),
    )
    op.create_table(
        "member_group_tools",
        _part_of("group_id", "member_groups", primary_key=True),
        _part_of("tool_id", "tools", primary_key=True),
    )
    op.create_table(
        "member_group_rules",
        _part_of("group_id", "member_groups", primary_key=True),
        _part_of("provider_id", "sign_in_providers", primary_key=True),
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("value", sa.Text(), primary_key=True),
    )
    op.create_table(
        "memberships",
        _part_of("member_id", "members", primary_key=True),
        _part_of("group_id", "member_groups", primary_key=True),
    )
