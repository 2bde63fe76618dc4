"""What model requests took, daily budgets, and an admin's own prices."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

BIG_INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
PARTIES = ("persona", "tool", "key", "user")
COUNTS = (
    "requests",
    "failed",
    "estimated",
    "unpriced",
    "input_tokens",
    "cached_tokens",
    "output_tokens",
    "cost",
)


def upgrade() -> None:
    for price in ("input_price", "output_price", "cached_input_price"):
        op.add_column("models", sa.Column(price, sa.Double()))

    op.add_column("conversations", sa.Column("cost", sa.Double(), nullable=False, server_default="0"))
    for count in ("input_tokens", "output_tokens"):
        op.add_column("conversations", sa.Column(count, BIG_INT, nullable=False, server_default="0"))
        # A turn that may yet go on keeps what it has used so far.
        op.execute(
            f"UPDATE conversations SET {count} = (SELECT coalesce(sum(r.{count}), 0) FROM "
            "conversation_requests r "
            "WHERE r.conversation_id = conversations.id AND r.turn = conversations.turn) "
            "WHERE status != 'done'"
        )

    usage_key = ("day", "model", *(f"{party}_ref" for party in PARTIES))
    op.create_table(
        "model_usage",
        *(sa.Column(name, sa.Text(), nullable=False) for name in usage_key),
        *(sa.Column(f"{party}_name", sa.Text(), nullable=False) for party in PARTIES),
        *(sa.Column(name, BIG_INT, nullable=False) for name in COUNTS),
        sa.PrimaryKeyConstraint(*usage_key, name="pk_model_usage"),
    )
    op.create_table(
        "daily_spending",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("day", "scope", "subject")),
        *(sa.Column(name, BIG_INT, nullable=False) for name in ("tokens", "cost")),
        sa.PrimaryKeyConstraint("day", "scope", "subject", name="pk_daily_spending"),
    )
    op.create_table(
        "budgets",
        sa.Column("id", BIG_INT, nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("scope", "subject")),
        *(sa.Column(name, BIG_INT) for name in ("persona_id", "tokens", "cost")),
        sa.PrimaryKeyConstraint("id", name="pk_budgets"),
        sa.UniqueConstraint("scope", "subject", name="uq_budgets_scope_subject"),
        sa.ForeignKeyConstraint(
            ["persona_id"], ["personas.id"], name="fk_budgets_persona_id", ondelete="CASCADE"
        ),
        sqlite_autoincrement=True,
    )
