"""`toolhost admin`."""

import sys

import click

from toolhost.accounts.admins import MAX_PASSWORD_LENGTH
from toolhost.cli.output import note, print_table, say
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
        admin = host.services.admins.create(username, _read_password(), "read_only" if read_only else "admin")
    say(f"Created the {'read-only account' if read_only else 'admin'} {admin.username}.")


@admin_command.command("password")
@click.argument("username")
def password(username: str) -> None:
    """Set a new password, from stdin or a prompt, and end the account's sessions."""
    with Toolhost() as host:
        host.services.admins.set_password(username, _read_password())
    say(f"Changed the password of {username}.")


@admin_command.command("list")
def list_admins() -> None:
    """List the accounts."""
    with Toolhost() as host:
        admins = host.services.admins.list(limit=10_000).items
    if admins:
        print_table(["Username", "Role"], [(admin.username, admin.role) for admin in admins])
    else:
        note("There are no admins. Add one with `toolhost admin create USERNAME`.")


@admin_command.command("delete")
@click.argument("username")
def delete(username: str) -> None:
    """Delete an account."""
    with Toolhost() as host:
        host.services.admins.delete(username)
    say(f"Deleted {username}.")


def _read_password() -> str:
    if sys.stdin.isatty():
        typed: str = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
        return typed
    line = sys.stdin.buffer.readline(5 * MAX_PASSWORD_LENGTH)
    return line.decode("utf-8-sig", "replace").rstrip("\r\n")
