"""The code of the error that ended a turn."""

import sqlalchemy as sa
from alembic import op

revision = "0030"
down_revision = "0029"


def upgrade() -> None:
    for table in ("conversations", "conversation_endings"):
        op.add_column(table, sa.Column("error_code", sa.Text()))
