"""What an import left to do is kept with its tool or persona."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "todo_items",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("tool_id", INTEGER),
        sa.Column("persona_id", INTEGER),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("awaits", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_todo_items"),
        sa.ForeignKeyConstraint(["tool_id"], ["tools.id"], "fk_todo_items_tool_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["persona_id"], ["personas.id"], "fk_todo_items_persona_id", ondelete="CASCADE"
        ),
        sqlite_autoincrement=True,
    )
    for column in ("tool_id", "persona_id"):
        op.create_index(f"ix_todo_items_{column}", "todo_items", [column])
