"""Why a call waits for approval."""

import sqlalchemy as sa
from alembic import op

revision = "0031"
down_revision = "0030"


def upgrade() -> None:
    op.add_column("conversation_tool_uses", sa.Column("approval_reason", sa.Text()))
