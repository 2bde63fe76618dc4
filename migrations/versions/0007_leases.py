"""Leases on work that is under way, and the files of uploads that are yet to be removed."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "leases",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("ends_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_leases")),
    )
    op.create_table(
        "upload_removals",
        sa.Column("sha1", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("sha1", name=op.f("pk_upload_removals")),
    )
    op.create_index(op.f("ix_uploads_created_at"), "uploads", ["created_at"])
