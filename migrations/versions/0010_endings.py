"""How each turn and tool call ended, and what the model is sent before a user's message."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("conversations", sa.Column("finish_reason", sa.Text()))
    op.add_column("conversation_messages", sa.Column("preface", sa.JSON(none_as_null=True)))
    op.create_table(
        "conversation_endings",
        sa.Column("conversation_id", BIG_ID, nullable=False),
        sa.Column("turn", BIG_ID, nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("finish_reason", sa.Text()),
        sa.Column("error", sa.Text()),
        sa.ForeignKeyConstraint(
            ["conversation_id"],
            ["conversations.id"],
            name="fk_conversation_endings_conversation_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("conversation_id", "turn", name="pk_conversation_endings"),
    )
    op.execute(
        """UPDATE conversation_tool_uses SET state = 'withdrawn'
        WHERE result = 'Error: The tool did not run: the conversation went on without it.'
        AND run_id IS NULL"""
    )
    op.execute(
        """UPDATE conversation_tool_uses SET state = 'returned_error'
        WHERE state = 'ok' AND (SELECT outcome FROM runs WHERE runs.id = run_id) = 'returned_error'"""
    )
