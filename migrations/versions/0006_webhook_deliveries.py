"""The webhook's deliveries are kept, and an automation remembers whose categories it names."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("automations", sa.Column("forum_url", sa.Text()))
    op.execute("UPDATE automations SET forum_url = (SELECT forum_url FROM site)")
    op.create_table(
        "webhook_deliveries",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("key", sa.Text()),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text()),
        sa.Column("url", sa.Text()),
        sa.Column("username", sa.Text()),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text()),
        sa.Column("automations", INTEGER, nullable=False),
        sa.Column("requests", INTEGER, nullable=False),
        sa.Column("conversation_id", sa.Text()),
        sa.Column("message_key", sa.Text()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_webhook_deliveries"),
        sa.UniqueConstraint("key", name="uq_webhook_deliveries_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_webhook_deliveries_outcome_id", "webhook_deliveries", ["outcome", "id"])
    op.create_index("ix_webhook_deliveries_message_key", "webhook_deliveries", ["message_key"])
