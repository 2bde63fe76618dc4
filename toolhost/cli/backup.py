from pathlib import Path

import click

from toolhost.cli.output import say
from toolhost.errors import UnavailableError
from toolhost.settings import Settings

_file = click.argument("file", type=click.Path(path_type=Path))


@click.command("backup")
@_file
def backup_command(file: Path) -> None:
    """Write the database and the uploads to FILE. Servers can go on running."""
    from toolhost.operations.backup import back_up
    from toolhost.services.secret_keys import SecretKeys

    settings = Settings.load()
    saved = back_up(settings, file)
    rows = sum(table.rows for table in saved.manifest.tables.values())
    say(f"Wrote {file} (rows: {rows:,}, uploads: {saved.uploads:,}, bytes: {file.stat().st_size:,}).")
    if saved.manifest.key_fingerprints:
        say(f"It holds no secret key. To restore it you need the one in {SecretKeys(settings).source}.")
    if saved.missing_uploads:
        raise UnavailableError(
            f"The backup lacks {saved.missing_uploads:,} of the uploads: the upload store has no such files. "
            "Is TOOLHOST_UPLOADS_URL set as it is for the server?"
        )


@click.command("restore")
@_file
def restore_command(file: Path) -> None:
    """Fill an empty database, SQLite or PostgreSQL, from the backup in FILE."""
    from toolhost.operations.backup import restore

    manifest = restore(Settings.load(), file)
    say(f"Restored the backup of {manifest.created_at:%Y-%m-%d %H:%M} UTC.")
