"""`toolhost audit`."""

import json

import click

from toolhost.cli.output import json_option, note, print_json, say
from toolhost.host import Toolhost


@click.command("audit")
@click.argument("words", nargs=-1)
@click.option("--limit", type=click.IntRange(1, 100_000), default=50, show_default=True)
@json_option
def audit_command(words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """List who changed what, newest first, or the entries that hold WORDS."""
    with Toolhost() as host:
        entries = host.services.audit_log.list(search=" ".join(words), limit=limit).items
    if as_json:
        print_json([entry.model_dump(mode="json") for entry in entries])
        return
    for entry in entries:
        line = f"{entry.created_at:%Y-%m-%d %H:%M:%S} UTC  {entry.actor}  {entry.action}  {entry.subject}"
        # A line break in a name would look like another entry.
        say(" ".join(f"{line}  {entry.note}".rstrip().splitlines()))
        for change in entry.changes:
            say(f"    {_shown(change.field)}: {_shown(change.before)} -> {_shown(change.after)}")
    if not entries:
        note("No entry matches." if words else "Nothing has been changed yet.")


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
