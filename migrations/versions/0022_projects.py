"""What a project's folder last pushed or pulled, and the git commit of a version."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.create_table(
        "project_syncs",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=True),
        sa.Column("pushed_from", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("earlier", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_project_syncs")),
    )
    for table in ("tool_versions", "library_versions", "persona_versions"):
        op.add_column(table, sa.Column("git_commit", sa.Text()))
