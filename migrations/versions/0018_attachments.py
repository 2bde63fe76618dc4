"""Files that are attached to messages."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    message = sa.ForeignKey("conversation_messages.id", ondelete="SET NULL")
    op.create_table(
        "conversation_attachments",
        sa.Column("key", BIG_ID, primary_key=True),
        sa.Column("id", BIG_ID, nullable=False, index=True),
        sa.Column("message_id", BIG_ID, message, index=True),
        sa.Column("sha1", sa.Text(), nullable=False, index=True),
        sa.Column("filename", sa.Text(), nullable=False),
        sa.Column("content_type", sa.Text(), nullable=False),
        sa.Column("size", BIG_ID, nullable=False),
        sa.Column("user_id", BIG_ID),
        sa.Column("username", sa.Text()),
        sa.Column("caller", sa.Text(), nullable=False),
    )
