"""The tools that a tool calls."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "tool_dependencies",
        sa.Column("tool_id", BIG_ID, sa.ForeignKey("tools.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True, index=True),
        sa.Column("used_id", BIG_ID, sa.ForeignKey("tools.id", ondelete="SET NULL"), index=True),
    )
