"""`toolhost upload`."""

import re
from datetime import UTC, datetime, timedelta

import click

from toolhost.cli.output import json_option, note, print_json, print_table, say
from toolhost.db.paging import every_item
from toolhost.host import Toolhost
from toolhost.uploads import UploadRecord

_ID = re.compile("[0-9]{1,19}")


@click.group("upload")
def upload_command() -> None:
    """List and delete the files that tools have uploaded."""


@upload_command.command("list")
@json_option
def list_uploads(as_json: bool) -> None:
    """List the uploads, oldest first. Those with one short URL share a file."""
    with Toolhost() as host:
        uploads = sorted(every_item(host.services.uploads.list), key=lambda upload: upload.created_at)
    if as_json:
        print_json([upload.model_dump(mode="json") for upload in uploads])
    elif uploads:
        print_table(["Id", "Name", "User", "Uploaded", "Short URL"], map(_cells, uploads))
    else:
        note("There are no uploads.")


@upload_command.command("delete")
@click.argument("id_or_url", default="")
@click.option("--older-than", type=click.IntRange(1, 36_500), metavar="DAYS", help="All that are this old.")
def delete(id_or_url: str, older_than: int | None) -> None:
    """Delete one user's upload by its id, or everyone's by the file's URL or short URL.

    A file goes with its last upload, and links to it then break.
    """
    if bool(id_or_url) == bool(older_than):
        raise click.UsageError("Give either an id, a URL or a short URL, or --older-than.")
    with Toolhost() as host:
        uploads = host.services.uploads
        if older_than:
            count = uploads.delete_before(datetime.now(UTC) - timedelta(days=older_than))
        else:
            count = uploads.delete(int(id_or_url) if _ID.fullmatch(id_or_url) else id_or_url)
    say(f"Deleted {count:,} upload{'' if count == 1 else 's'}.")


def _cells(upload: UploadRecord) -> list[object]:
    user = upload.username or upload.user_id or ""
    return [upload.id, upload.filename, user, f"{upload.created_at:%Y-%m-%d %H:%M} UTC", upload.short_url]
