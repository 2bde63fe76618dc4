from pathlib import Path

import click

from toolhost.cli.output import say, time_of
from toolhost.errors import SecretError, UnavailableError
from toolhost.settings import Settings

_file = click.argument("file", type=click.Path(path_type=Path))


@click.command("backup")
@_file
def backup_command(file: Path) -> None:
    """Write the database and the uploads to FILE. Servers can go on running."""
    from toolhost.operations.backup import back_up

    settings = Settings.load()
    saved = back_up(settings, file)
    rows = sum(table.rows for table in saved.manifest.tables.values())
    say(f"Wrote {file} (rows: {rows:,}, uploads: {saved.uploads:,}, bytes: {file.stat().st_size:,}).")
    for fingerprint in saved.manifest.key_fingerprints:
        say(f"It holds no secret key. To restore it you need {_describe_key(settings, fingerprint)}.")
    if saved.missing_uploads:
        rescued = (
            f" ({saved.rescued_uploads:,} kept from the earlier backup)" if saved.rescued_uploads else ""
        )
        raise UnavailableError(
            f"The upload store lacks {saved.missing_uploads:,} of the uploads{rescued}. "
            "Is TOOLHOST_UPLOADS_URL set as it is for the server?"
        )


def _describe_key(settings: Settings, fingerprint: str) -> str:
    """A backup can be taken without the key, so the place where this command would look may not have it."""
    from toolhost.vault.keys import SecretKeys

    keys = SecretKeys(settings)
    try:
        keys.find(fingerprint)
    except SecretError:
        return f"the server's, whose fingerprint is {fingerprint}. That key is not in {keys.source}"
    return f"the one in {keys.source}, whose fingerprint is {fingerprint}"


@click.command("restore")
@_file
def restore_command(file: Path) -> None:
    """Fill an empty database, SQLite or PostgreSQL, from the backup in FILE."""
    from toolhost.operations.backup import restore

    manifest = restore(Settings.load(), file)
    say(f"Restored the backup of {time_of(manifest.created_at)}.")
