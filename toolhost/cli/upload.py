"""`toolhost upload`."""

import re
from functools import partial

import click

from toolhost.accounts.caller import CLI
from toolhost.admin import uploads
from toolhost.cli.output import json_option, print_list, say, time_of
from toolhost.db.paging import every_item
from toolhost.host import Toolhost
from toolhost.text import counted

_ID = re.compile("[0-9]{1,19}")


@click.group("upload")
def upload_command() -> None:
    """List and delete the files that tools have uploaded."""


@upload_command.command("list")
@click.option("--search", default="", help="A URL or short URL, or words of the name and the user.")
@json_option
def list_uploads(search: str, as_json: bool) -> None:
    """List the uploads, oldest first. Those with one short URL share a file."""
    with Toolhost() as host:
        found = [*every_item(partial(host.services.uploads.list, search=search))][::-1]
    print_list(
        found,
        ("Id", "Name", "User", "Uploaded", "Short URL"),
        lambda one: (one.id, one.filename, one.user, time_of(one.created_at), one.short_url),
        empty="No upload matches." if search else "There are no uploads.",
        as_json=as_json,
    )


@upload_command.command("delete")
@click.argument("id_or_url", default="")
@click.option(
    "--older-than", type=click.IntRange(1, uploads.MAX_DAYS), metavar="DAYS", help="All that are this old."
)
def delete(id_or_url: str, older_than: int | None) -> None:
    """Delete one user's upload by its id, or everyone's by the file's URL or short URL.

    A file goes with its last upload, and links to it then break.
    """
    if bool(id_or_url) == bool(older_than):
        raise click.UsageError("Give either an id, a URL or a short URL, or --older-than.")
    with Toolhost() as host:
        if older_than:
            count = uploads.delete_older_than(host, CLI, older_than)
        else:
            count = uploads.delete(host, CLI, int(id_or_url) if _ID.fullmatch(id_or_url) else id_or_url)
    say(f"Deleted {counted(count, 'upload')}.")
