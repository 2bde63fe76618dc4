"""Writes a backup, while nodes go on serving."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from sqlalchemy import Connection, Table, Text, cast, select, text

from toolhost.db.base import now
from toolhost.db.database import Database
from toolhost.db.schema import check_not_newer, revision_of
from toolhost.errors import ConflictError, InvalidError, NotFoundError, UnavailableError
from toolhost.operations.backup.archive import ArchiveReader, ArchiveWriter, Manifest, TableEntry
from toolhost.operations.backup.tables import codec_of, copied_columns, holds_json, last_id, our_tables
from toolhost.settings import Settings
from toolhost.uploads.files import FileStore

ROWS_AT_ONCE = 50

_FINGERPRINTS = text("SELECT DISTINCT fingerprint FROM data_keys")
_STORED_UPLOADS = text("SELECT DISTINCT sha1 FROM uploads WHERE forum_url IS NULL")
_ATTACHED = text("SELECT DISTINCT sha1 FROM conversation_attachments WHERE message_id IS NOT NULL")


@dataclass(frozen=True)
class Saved:
    manifest: Manifest
    uploads: int
    missing_uploads: int
    """Named by the database, but not in the upload store."""
    rescued_uploads: int
    """Those of the missing that the replaced backup had, and so this one has too."""


def back_up(settings: Settings, path: Path) -> Saved:
    """Leaves the database as it is, even one of an earlier release."""
    _check_replaceable(path)
    files = FileStore(settings)
    with closing(Database(settings)) as database, new_archive(path) as archive:
        # Before the snapshot, whose files may be deleted after it; and then those that came meanwhile.
        copied = _copy_uploads(files.walk(), archive)
        with _snapshot(database) as connection:
            manifest = save_tables(connection, archive)
            named = set(connection.scalars(_STORED_UPLOADS))
            if "conversation_attachments" in manifest.tables:
                named.update(connection.scalars(_ATTACHED))
        copied |= _copy_uploads(files.read_each(named - copied), archive)
        missing = named - copied
        rescued = _rescue_uploads(path, missing, archive) if missing else 0
    return Saved(manifest, len(copied) + rescued, len(missing), rescued)


def _copy_uploads(files: Iterator[tuple[str, bytes]], archive: ArchiveWriter) -> set[str]:
    copied = set()
    for sha1, data in files:
        archive.add_upload(sha1, data)
        copied.add(sha1)
    return copied


def _rescue_uploads(replaced: Path, wanted: set[str], archive: ArchiveWriter) -> int:
    """The backup that is about to be replaced may hold their last copy."""
    count = 0
    with suppress(InvalidError), closing(ArchiveReader(replaced)) as earlier:
        for data in earlier.uploads():
            if (sha1 := hashlib.sha1(data).hexdigest()) in wanted:
                archive.add_upload(sha1, data)
                count += 1
    return count


def save_tables(connection: Connection, archive: ArchiveWriter) -> Manifest:
    if (revision := revision_of(connection)) is None:
        raise _no_data(connection.engine.url)
    check_not_newer(revision, "this database")
    manifest = Manifest(
        format="toolhost backup 1",
        revision=revision,
        created_at=now(),
        key_fingerprints=list(connection.scalars(_FINGERPRINTS)),
        tables={
            table.name: TableEntry(
                columns=[column.name for column in copied_columns(table)],
                rows=archive.add_table(table.name, _rows(connection, table)),
                last_id=last_id(connection, table),
            )
            for table in our_tables(connection, revision)
        },
    )
    archive.add_manifest(manifest)
    return manifest


@contextmanager
def new_archive(path: Path) -> Iterator[ArchiveWriter]:
    """`path` gets the whole file, readable by its owner alone, or stays as it was."""
    try:
        with TemporaryDirectory(prefix=".toolhost-backup-", dir=path.parent) as folder:
            draft = Path(folder, "partial")
            draft.touch(0o600)
            with draft.open("wb") as file:
                with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=2) as archive:
                    yield ArchiveWriter(archive)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise UnavailableError(f"{path} cannot be written: {error.strerror}.") from None


def _check_replaceable(path: Path) -> None:
    """A slip of the hand must not overwrite the database or the key file."""
    if path.is_dir():
        raise InvalidError(f"{path} is a folder. Name a file, such as {path / 'toolhost.zip'}.")
    if path.exists() and not (path.is_file() and _is_empty_or_a_backup(path)):
        raise ConflictError(f"{path} exists and is not a backup, so it is not replaced.")


def _is_empty_or_a_backup(file: Path) -> bool:
    try:
        ArchiveReader(file).close()
    except InvalidError:
        return file.stat().st_size == 0
    return True


@contextmanager
def _snapshot(database: Database) -> Iterator[Connection]:
    if database.is_sqlite and not Path(database.url.database or "").is_file():
        raise _no_data(database.url)
    with database.connect() as connection:
        if database.is_sqlite:
            connection.exec_driver_sql("BEGIN")
        else:
            connection.execution_options(isolation_level="REPEATABLE READ")
        yield connection


def _no_data(place: object) -> NotFoundError:
    return NotFoundError(
        f"There is no toolhost data in {place}. Check TOOLHOST_HOME and TOOLHOST_DATABASE_URL."
    )


def _rows(connection: Connection, table: Table) -> Iterator[list[object]]:
    columns = copied_columns(table)
    codecs = [codec_of(column) for column in columns]
    query = select(*(cast(column, Text) if holds_json(column) else column for column in columns))
    with connection.execute(query.execution_options(yield_per=ROWS_AT_ONCE)) as rows:
        for row in rows:
            yield [
                codec.to_json(value) if codec and value is not None else value
                for codec, value in zip(codecs, row, strict=True)
            ]
