"""Compiled scripts and libraries. Every script that is already stored is classic JavaScript."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("tools", sa.Column("imports", sa.JSON()))
    op.add_column("tool_versions", sa.Column("compiled", sa.JSON()))
    op.create_table(
        "module_state",
        sa.Column("id", BIG_ID, primary_key=True),
        sa.Column("token", sa.Text(), nullable=False),
    )
    op.execute("INSERT INTO module_state (token) VALUES ('')")
    op.create_table(
        "libraries",
        sa.Column("id", BIG_ID, primary_key=True),
        sa.Column("name", sa.Text(), nullable=False, unique=True),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("imports", sa.JSON(), nullable=False),
        sa.Column("version", BIG_ID, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "library_versions",
        sa.Column("id", BIG_ID, primary_key=True),
        sa.Column("library_id", BIG_ID, sa.ForeignKey("libraries.id", ondelete="CASCADE"), nullable=False),
        sa.Column("number", BIG_ID, nullable=False),
        sa.Column("spec", sa.JSON(), nullable=False),
        sa.Column("compiled", sa.JSON(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.UniqueConstraint("library_id", "number"),
    )
