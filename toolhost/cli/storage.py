"""`toolhost storage`."""

import click

from toolhost.accounts.caller import CLI
from toolhost.admin import storage
from toolhost.cli.output import json_option, print_list, say, time_of
from toolhost.host import Toolhost
from toolhost.storage.service import MAX_KEYS
from toolhost.text import counted

tool_argument = click.argument("tool_name", metavar="TOOL")
prefix_option = click.option("--prefix", default="", help="Only the keys that begin with this.")


@click.group("storage")
def storage_command() -> None:
    """List and delete what a tool keeps between runs."""


@storage_command.command("list")
@tool_argument
@prefix_option
@json_option
def list_keys(tool_name: str, prefix: str, as_json: bool) -> None:
    """List a tool's keys. Values are not shown, and a secret in a key is masked."""
    with Toolhost() as host:
        keys = storage.space_of(host, host.tools.get(tool_name).id).list(prefix=prefix, limit=MAX_KEYS).items
    print_list(
        keys,
        ("Key", "Bytes", "Expires"),
        lambda key: (key.key, f"{key.size:,}", time_of(key.expires_at)),
        empty=f"{tool_name} has no {'such ' if prefix else ''}keys.",
        as_json=as_json,
    )


@storage_command.command("delete")
@tool_argument
@click.argument("key")
def delete(tool_name: str, key: str) -> None:
    """Delete one key."""
    with Toolhost() as host:
        tool_id = host.tools.get(tool_name).id
        storage.delete(host, CLI, tool_id, storage.space_of(host, tool_id).id_of(key))
    say("Deleted 1 key.")


@storage_command.command("clear")
@tool_argument
@prefix_option
def clear(tool_name: str, prefix: str) -> None:
    """Delete all of a tool's keys."""
    with Toolhost() as host:
        count = storage.clear(host, CLI, host.tools.get(tool_name).id, prefix)
    say(f"Deleted {counted(count, 'key')}.")
