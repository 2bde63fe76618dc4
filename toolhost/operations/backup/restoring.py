"""Fills an empty database from a backup, in one transaction."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Table, column, delete, insert, table
from sqlalchemy.schema import AddConstraint, DropConstraint

from toolhost.db.database import Database
from toolhost.db.dbos_internals import forget_jobs
from toolhost.db.schema import (
    check_not_newer,
    exclusive_transaction,
    newest_revision,
    revision_of,
    revisions,
    upgrade,
)
from toolhost.errors import ConflictError
from toolhost.jobs import Jobs
from toolhost.operations.backup.archive import ArchiveReader, Manifest
from toolhost.operations.backup.saving import new_archive, save_tables
from toolhost.operations.backup.tables import (
    codec_of,
    continue_ids,
    copied_columns,
    count_rows,
    holds_json,
    our_tables,
    rows_when_new,
)
from toolhost.settings import Settings
from toolhost.uploads.files import FileStore
from toolhost.vault.keys import SecretKeys

BATCH_BYTES = 2_000_000
# A site that was started, and never used, has rows in these.
_FILLED_BY_STARTING = ("data_keys", "job_requests", "module_state", "rate_windows", "run_tally_mark")


def restore(settings: Settings, path: Path) -> Manifest:
    with closing(ArchiveReader(path)) as archive:
        check_not_newer(archive.manifest.revision, "this backup")
        if archive.manifest.revision not in revisions():
            raise archive.damaged(f"unknown format {archive.manifest.revision!r}")
        for fingerprint in archive.manifest.key_fingerprints:
            SecretKeys(settings).find(fingerprint)
        settings.make_home()
        files = FileStore(settings)
        with closing(Database(settings)) as database, _schema_change(database) as connection:
            _check_empty(database, connection)
            forget_jobs(connection)
            with _brought_up_to_date(archive, settings.home) as current:
                upgrade(connection)
                _load_tables(connection, current)
            for data in archive.uploads():
                files.put(data)
        return archive.manifest


@contextmanager
def _schema_change(database: Database) -> Iterator[Connection]:
    with database.connect() as connection, exclusive_transaction(database, connection):
        yield connection


def _check_empty(database: Database, connection: Connection) -> None:
    if (revision := revision_of(connection)) is None:
        return
    check_not_newer(revision, "this database")
    used = [
        name
        for name, when_new in rows_when_new(revision).items()
        if name not in _FILLED_BY_STARTING and count_rows(connection, name) > when_new
    ]
    if used:
        raise ConflictError(
            f"The database {database.url} is not empty: it has {', '.join(used[:5])}. "
            "Restore into a new TOOLHOST_HOME or a new database."
        )
    if revision == newest_revision() and Jobs(database).has_worker():
        raise ConflictError("A server is running on this database. Stop it, then restore.")


@contextmanager
def _brought_up_to_date(archive: ArchiveReader, home: Path) -> Iterator[ArchiveReader]:
    """An older backup goes into a scratch database of its own revision, and through the migrations."""
    if archive.manifest.revision == newest_revision():
        yield archive
        return
    with ExitStack() as opened:
        folder = Path(opened.enter_context(TemporaryDirectory(prefix="restore-", dir=home)))
        scratch = Database(Settings.load(database_url=f"sqlite:///{folder / 'scratch.db'}"))
        with closing(scratch), _schema_change(scratch) as connection:
            upgrade(connection, archive.manifest.revision)
            _load_tables(connection, archive)
            upgrade(connection)
            with new_archive(folder / "current") as current:
                save_tables(connection, current)
        yield opened.enter_context(closing(ArchiveReader(folder / "current")))


def _load_tables(connection: Connection, archive: ArchiveReader) -> None:
    entries = archive.manifest.tables
    tables = our_tables(connection, archive.manifest.revision)
    expected = {each.name: {column.name for column in copied_columns(each)} for each in tables}
    if expected != {name: set(entry.columns) for name, entry in entries.items()}:
        raise archive.damaged(f"its tables are not those of format {archive.manifest.revision}")
    with _foreign_keys_checked_last(connection, tables, archive):
        for each in tables:
            connection.execute(delete(each))
            if _insert_rows(connection, each, archive) != entries[each.name].rows:
                raise archive.damaged(f"rows of {each.name} are missing")
            continue_ids(connection, each, entries[each.name].last_id)


@contextmanager
def _foreign_keys_checked_last(
    connection: Connection, tables: list[Table], archive: ArchiveReader
) -> Iterator[None]:
    """So that rows can come in any order, also where they refer to their own table."""
    if connection.dialect.name == "sqlite":
        yield
        if broken := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise archive.damaged(f"a row of {broken.table} refers to a missing row of {broken.parent}")
        return
    keys = [key for each in tables for key in each.foreign_key_constraints]
    for key in keys:
        connection.execute(DropConstraint(key))
    yield
    # Without statistics the planner takes every table for empty, in these checks and in the first requests.
    for each in tables:
        connection.exec_driver_sql(f'ANALYZE "{each.name}"')
    for key in keys:
        connection.execute(AddConstraint(key))


def _insert_rows(connection: Connection, into: Table, archive: ArchiveReader) -> int:
    columns = [into.c[name] for name in archive.manifest.tables[into.name].columns]
    codecs = [codec_of(each) for each in columns]
    typed = (column(each.name, None if holds_json(each) else each.type) for each in columns)
    statement = insert(table(into.name, *typed))
    batch: list[dict[str, object]] = []
    count = batch_bytes = 0
    for row, size in archive.rows(into.name):
        try:
            batch.append(
                {
                    each.name: codec.from_json(value) if codec and value is not None else value
                    for each, codec, value in zip(columns, codecs, row, strict=True)
                }
            )
        except (ValueError, TypeError):
            raise archive.damaged(f"a row of {into.name} cannot be read") from None
        count += 1
        if (batch_bytes := batch_bytes + size) >= BATCH_BYTES:
            connection.execute(statement, batch)
            batch, batch_bytes = [], 0
    if batch:
        connection.execute(statement, batch)
    return count
