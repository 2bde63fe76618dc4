"""Brings a database to the current schema, once, however many processes start together."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from sqlalchemy import Connection, MetaData, inspect, text

from toolhost.db.base import Base
from toolhost.db.database import LOCK_WAIT_SECONDS, Database
from toolhost.errors import UnavailableError
from toolhost.settings import BUNDLED

MIGRATIONS = BUNDLED / "migrations"
_ADVISORY_LOCK = int.from_bytes(b"toolhost")


def all_tables() -> MetaData:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"toolhost.db.{module.name}")
    return Base.metadata


def revisions() -> list[str]:
    """Files are named <revision>_<subject>.py, so the usual start needs no import of Alembic."""
    return [file.name.partition("_")[0] for file in (MIGRATIONS / "versions").glob("[0-9]*.py")]


def newest_revision() -> str:
    return max(revisions())


def check_not_newer(revision: str, what: str) -> None:
    if revision > newest_revision():
        raise UnavailableError(f"A newer toolhost wrote {what} (format {revision}). Upgrade toolhost.")


def is_search_structure(name: str) -> bool:
    """Full-text and vector structures differ by database, so only their migrations know them."""
    return "_search" in name


def migrate(database: Database) -> None:
    with database.connect() as connection:
        if revision_of(connection) == newest_revision():
            return
        from toolhost.db.dbos_internals import forget_jobs

        connection.rollback()
        with exclusive_transaction(database, connection):
            if revision_of(connection) is None:
                forget_jobs(connection)
            upgrade(connection)


def revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]


@contextmanager
def exclusive_transaction(database: Database, connection: Connection) -> Iterator[None]:
    """For changes to the schema. On SQLite, foreign keys are not enforced in it."""
    if not database.is_sqlite:
        with connection.begin():
            connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _ADVISORY_LOCK})
            yield
        return

    from filelock import FileLock

    # SQLite does not wait for its own lock when it changes the journal mode.
    with FileLock(f"{database.url.database}.lock", timeout=10 * LOCK_WAIT_SECONDS), connection.begin():
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        # Altering a table copies it and drops the old one, which would cascade into its children.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield
    connection.invalidate()


def upgrade(connection: Connection, revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    check_not_newer(revision_of(connection) or "", "this database")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)
