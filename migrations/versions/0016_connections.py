"""Connections, the aliases that are bound to them, and their tokens."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "connections",
        sa.Column("id", BIG_ID, primary_key=True),
        sa.Column("name", sa.Text(), nullable=False, unique=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("secret_id", BIG_ID, sa.ForeignKey("secrets.id"), index=True),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "connection_bindings",
        sa.Column("tool_id", BIG_ID, sa.ForeignKey("tools.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("alias", sa.Text(), primary_key=True),
        sa.Column("connection_id", BIG_ID, sa.ForeignKey("connections.id"), nullable=False, index=True),
    )
    op.create_table(
        "connection_tokens",
        sa.Column("id", BIG_ID, primary_key=True),
        sa.Column(
            "connection_id", BIG_ID, sa.ForeignKey("connections.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("value", sa.LargeBinary()),
        sa.Column("refusal", sa.Text()),
        sa.Column("is_renewing", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.UniqueConstraint("connection_id", "holder"),
        sqlite_autoincrement=True,
    )
