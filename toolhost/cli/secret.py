"""`toolhost secret`."""

import sys

import click

from toolhost.accounts.caller import CLI
from toolhost.admin import secrets, tools
from toolhost.cli.options import ToolAndAlias, alias_of
from toolhost.cli.output import json_option, note, print_list, say
from toolhost.db.paging import every_item
from toolhost.errors import InvalidError
from toolhost.host import Toolhost
from toolhost.vault.vault import MAX_VALUE_LENGTH, Secret

# Room for the longest value in the widest characters; what is longer is refused without being read.
_MOST_BYTES_READ = 4 * MAX_VALUE_LENGTH + 16


host_option = click.option(
    "--host",
    "hosts",
    multiple=True,
    metavar="HOST",
    help="A host that the secret may be sent to: api.example.com, *.example.com or example.com:8443.",
)


@click.group("secret")
def secret_command() -> None:
    """Keep API keys and passwords for tools and models."""


@secret_command.command("set")
@click.argument("name")
@host_option
@click.option("--bind", "targets", multiple=True, type=ToolAndAlias(), help="A tool's alias to bind it to.")
def set_secret(name: str, hosts: tuple[str, ...], targets: tuple[tuple[str, str], ...]) -> None:
    """Create a secret or change its value, which is read from stdin or a prompt.

    Without --host, a secret that exists keeps its hosts.
    """
    with Toolhost() as host:
        aliases = [alias_of(host, target) for target in targets]
        secret = secrets.save(host, CLI, name, _read_value(), hosts or None, aliases)
    say(f"Saved the secret {secret.name}. {_use_of(secret)}")
    for tool_name, alias in targets:
        say(f"Bound it to {tool_name}:{alias}.")


@secret_command.command("hosts")
@click.argument("name")
@host_option
@click.option("--clear", is_flag=True, help="List no hosts.")
def set_hosts(name: str, hosts: tuple[str, ...], clear: bool) -> None:
    """Replace the hosts that a secret may be sent to."""
    if bool(hosts) == clear:
        raise click.UsageError("Give either --host or --clear.")
    with Toolhost() as host:
        say(_where(secrets.save(host, CLI, name, None, hosts)))


@secret_command.command("bind")
@click.argument("name")
@click.argument("targets", nargs=-1, required=True, type=ToolAndAlias(), metavar="TOOL:ALIAS...")
def bind(name: str, targets: tuple[tuple[str, str], ...]) -> None:
    """Bind a secret to aliases that tools declare."""
    with Toolhost() as host:
        secrets.save(host, CLI, name, None, bind=[alias_of(host, target) for target in targets])
    for tool_name, alias in targets:
        say(f"Bound {name} to {tool_name}:{alias}.")


@secret_command.command("unbind")
@click.argument("target", type=ToolAndAlias(), metavar="TOOL:ALIAS")
def unbind(target: tuple[str, str]) -> None:
    """Take a secret away from a tool, which cannot run until the alias is bound again."""
    with Toolhost() as host:
        bound = alias_of(host, target)
        tools.unbind(host, CLI, bound.tool_id, bound.alias)
    say(f"Unbound {':'.join(target)}.")


@secret_command.command("list")
@json_option
def list_secrets(as_json: bool) -> None:
    """List the secrets with their hosts and users. Values are never shown."""
    with Toolhost() as host:
        listed = list(every_item(host.services.vault.list))
    print_list(
        listed,
        ("Name", "Hosts", "Used by"),
        lambda one: (one.name, ", ".join(one.hosts), ", ".join(map(str, one.used_by))),
        empty="There are no secrets. Add one with `toolhost secret set NAME`.",
        as_json=as_json,
    )


@secret_command.command("delete")
@click.argument("name")
def delete(name: str) -> None:
    """Delete a secret that nothing uses."""
    with Toolhost() as host:
        secrets.delete(host, CLI, name)
    say(f"Deleted the secret {name}.")


@secret_command.command("rotate-key")
def rotate() -> None:
    """Re-encrypt all secrets and stored values under a new key.

    With a key file, a new key is added to it. With TOOLHOST_SECRET_KEY, first set that to NEW,OLD on every
    node. Servers can keep running, and an interrupted rotation can be run again.
    """
    with Toolhost() as host:
        cipher = host.services.cipher
        before = cipher.fingerprint()
        count = secrets.rotate_key(host, CLI)
        after = cipher.fingerprint()
    say(f"Values re-encrypted: {count:,}. The database now needs the key with fingerprint {after}.")
    if after == before:
        note("That is the same secret key as before. To replace it, set TOOLHOST_SECRET_KEY to NEW,OLD.")
    elif cipher.secret_keys.in_file:
        note(f"Save a copy of {cipher.secret_keys.source}. It keeps the old keys for older backups.")
    else:
        note("TOOLHOST_SECRET_KEY now needs only its first key. Older backups need the old one.")


def _read_value() -> str:
    if sys.stdin.isatty():
        typed: str = click.prompt("Value", hide_input=True, err=True)
        return typed
    data = sys.stdin.buffer.read(_MOST_BYTES_READ)
    if len(data) == _MOST_BYTES_READ:
        raise InvalidError(f"Secret is too long (maximum is {MAX_VALUE_LENGTH} characters)")
    # The vault refuses the bytes that are not UTF-8.
    return data.decode("utf-8-sig", "surrogateescape").rstrip("\r\n")


def _use_of(secret: Secret) -> str:
    """The rule for tools says nothing of a database's URL or a model's key, which no tool is given."""
    if secret.hosts or any(user.kind == "tool" for user in secret.used_by):
        return _where(secret)
    return (
        f"It is used by {', '.join(map(str, secret.used_by))}." if secret.used_by else "Nothing uses it yet."
    )


def _where(secret: Secret) -> str:
    if secret.hosts:
        return f"Tools may send it only to {', '.join(secret.hosts)}."
    return "A tool may send it only to hosts written in its source or among its allowed hosts."
