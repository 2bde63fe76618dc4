"""What answers in flight may yet take of a budget."""

import sqlalchemy as sa
from alembic import op

revision = "0029"
down_revision = "0028"

BIG_INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "budget_holds",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("request", "scope", "subject")),
        *(sa.Column(name, BIG_INT, nullable=False) for name in ("tokens", "cost")),
        sa.Column("ends_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("request", "scope", "subject", name="pk_budget_holds"),
    )
