"""What each audit entry changed, and who owns each API key."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


def upgrade() -> None:
    op.add_column("audit_log", sa.Column("caller", sa.Text()))
    op.add_column("audit_log", sa.Column("changes", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("audit_log", sa.Column("note", sa.Text(), nullable=False, server_default=""))

    # Keys that exist get no owner: who made one need not be who uses it.
    if op.get_bind().dialect.name == "sqlite":
        op.execute(
            "ALTER TABLE api_keys ADD COLUMN owner_id INTEGER "
            "CONSTRAINT fk_api_keys_owner_id REFERENCES admins (id)"
        )
        with op.batch_alter_table("admins", recreate="always", table_kwargs=NEVER_REUSE_IDS):
            pass
    else:
        op.add_column("api_keys", sa.Column("owner_id", BIG_ID))
        op.create_foreign_key("fk_api_keys_owner_id", "api_keys", "admins", ["owner_id"], ["id"])
