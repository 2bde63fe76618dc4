"""Documents and automations may belong to a persona in place of a tool."""

from typing import Literal

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


def upgrade() -> None:
    _add_persona("documents", "CASCADE", ["persona_id", "filename"])
    _add_persona("document_builds", "CASCADE", ["persona_id"])
    _add_persona("automations", "RESTRICT", ["persona_id"])
    op.add_column("automations", sa.Column("reply", sa.Text()))
    op.add_column("automation_firings", sa.Column("conversation_id", sa.Text()))


def _add_persona(table: str, on_delete: str, indexed: list[str]) -> None:
    connection = op.get_bind()
    is_sqlite = connection.dialect.name == "sqlite"
    sequence = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))
    last_id = connection.scalar(sa.select(sequence.c.seq).filter_by(name=table)) if is_sqlite else None
    recreate: Literal["always", "never"] = "always" if is_sqlite else "never"
    with op.batch_alter_table(table, recreate=recreate, table_kwargs=NEVER_REUSE_IDS) as batch:
        batch.alter_column("tool_id", existing_type=BIG_ID, nullable=True)
        # SQLite reads through a document's text to reach the columns after it.
        batch.add_column(sa.Column("persona_id", BIG_ID), insert_after="tool_id" if is_sqlite else None)
        batch.create_foreign_key(
            f"fk_{table}_persona_id", "personas", ["persona_id"], ["id"], ondelete=on_delete
        )
        batch.create_index(f"ix_{table}_{'_'.join(indexed)}", indexed)
    if last_id:
        # The copy of a table forgets the ids of its deleted rows.
        connection.execute(sequence.delete().filter_by(name=table))
        connection.execute(sequence.insert().values(name=table, seq=last_id))
