"""Run by toolhost.db.schema on first use, and by `alembic revision --autogenerate` in a checkout."""

from alembic import context
from sqlalchemy import Connection

from toolhost.db.database import Database
from toolhost.db.drift import AUTOGENERATE_OPTIONS
from toolhost.db.schema import all_tables
from toolhost.settings import Settings


def run(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=all_tables(), **AUTOGENERATE_OPTIONS)
    with context.begin_transaction():
        context.run_migrations()


if "connection" in context.config.attributes:
    run(context.config.attributes["connection"])
else:
    with Database(Settings.load()).connect() as own_connection:
        run(own_connection)
