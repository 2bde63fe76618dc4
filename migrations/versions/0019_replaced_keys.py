"""A key that replaces another goes by that key's name in what tools store."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.add_column("api_keys", sa.Column("first_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite")))
