"""`toolhost admin`."""

import sys

import click

from toolhost.accounts.caller import CLI
from toolhost.accounts.credentials import MAX_PASSWORD_LENGTH
from toolhost.admin import accounts
from toolhost.cli.output import json_option, print_list, say
from toolhost.db.paging import every_item
from toolhost.host import Toolhost


@click.group("admin")
def admin_command() -> None:
    """Manage who can sign in to the panel."""


@admin_command.command("create")
@click.argument("username")
@click.option("--read-only", is_flag=True, help="Can read tools, runs and transcripts, and change nothing.")
def create(username: str, read_only: bool) -> None:
    """Create an account. The password is read from stdin or a prompt."""
    with Toolhost() as host:
        admin = accounts.create(host, CLI, username, _read_password(), "read_only" if read_only else "admin")
    say(f"Created the {'read-only account' if read_only else 'admin'} {admin.username}.")


@admin_command.command("password")
@click.argument("username")
def password(username: str) -> None:
    """Set a new password, from stdin or a prompt, end the account's sessions and lift a lockout."""
    with Toolhost() as host:
        accounts.set_password(host, CLI, username, _read_password())
    say(f"Changed the password of {username}.")


@admin_command.command("list")
@json_option
def list_admins(as_json: bool) -> None:
    """List the accounts."""
    with Toolhost() as host:
        admins = list(every_item(host.services.admins.list))
    print_list(
        admins,
        ("Username", "Role"),
        lambda admin: (admin.username, admin.role),
        empty="There are no admins. Add one with `toolhost admin create USERNAME`.",
        as_json=as_json,
    )


@admin_command.command("delete")
@click.argument("username")
@click.option("--keys-to", metavar="USERNAME", help="Hand its API keys over to this account.")
def delete(username: str, keys_to: str | None) -> None:
    """Delete an account, and revoke its API keys unless they are handed over."""
    with Toolhost() as host:
        keys = accounts.delete(host, CLI, username, new_owner=lambda _key: keys_to)
    say(f"Deleted {username}.")
    for key in keys:
        say(f"Revoked {key.actor}." if key.revoked_at else f"{key.owned_by} now owns {key.actor}.")


def _read_password() -> str:
    if sys.stdin.isatty():
        typed: str = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
        return typed
    line = sys.stdin.buffer.readline(5 * MAX_PASSWORD_LENGTH)
    return line.decode("utf-8-sig", "replace").rstrip("\r\n")
