"""Ratings of answers, and whose approval a tool call waits for."""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column(
        "conversation_tool_uses", sa.Column("approver", sa.Text(), nullable=False, server_default="admin")
    )
    op.create_table(
        "conversation_ratings",
        sa.Column("conversation_id", BIG_ID, nullable=False),
        sa.Column("turn", BIG_ID, nullable=False),
        sa.Column("rating", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["conversation_id"],
            ["conversations.id"],
            name="fk_conversation_ratings_conversation_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("conversation_id", "turn", name="pk_conversation_ratings"),
    )
