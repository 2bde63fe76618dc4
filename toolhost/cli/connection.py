"""`toolhost connection`."""

import shlex
from collections import defaultdict
from collections.abc import Mapping
from functools import partial

import click

from toolhost.accounts.caller import CLI
from toolhost.admin import connections
from toolhost.cli import mcp_servers
from toolhost.cli.options import ToolAndAlias, alias_of, given, without_empty
from toolhost.cli.output import json_option, note, print_json, print_list, say
from toolhost.connections.fields import Setting, settings_of
from toolhost.connections.kinds import KINDS
from toolhost.connections.spec import ConnectionSpec
from toolhost.connections.store import Connection
from toolhost.db.paging import every_item
from toolhost.errors import ConnectionFailedError
from toolhost.host import Toolhost
from toolhost.validation import invalid_input

Targets = tuple[tuple[str, str], ...]


def _flag(setting: Setting) -> str:
    name = setting.name.removesuffix("s") if setting.control == "list" else setting.name
    return f"--{name.replace('_', '-')}"


def _setting_options() -> list[click.Parameter]:
    """One for each setting of any kind."""
    settings: dict[str, Setting] = {}
    kinds = defaultdict(list)
    for kind, spec in KINDS.items():
        for setting in settings_of(spec):
            settings.setdefault(setting.name, setting)
            kinds[setting.name].append(kind)
    return [_option(setting, kinds[name]) for name, setting in settings.items()]


def _option(setting: Setting, kinds: list[str]) -> click.Option:
    flag, text = _flag(setting), f"{setting.label}. {setting.hint} [{', '.join(kinds)}]"
    if setting.control == "secret":
        return click.Option([flag], metavar="NAME", help="The secret that holds its key or password.")
    if setting.control == "flag":
        return click.Option([f"{flag}/--no-{flag[2:]}", setting.name], default=None, help=text)
    choices = click.Choice(setting.choices) if setting.choices else None
    return click.Option([flag, setting.name], type=choices, multiple=setting.control == "list", help=text)


@click.group("connection", commands=mcp_servers.COMMANDS)
def connection_command() -> None:
    """Connect tools to outside services, without giving them the credentials."""


@connection_command.command("add", params=_setting_options())
@click.argument("name")
@click.option("--kind", required=True, type=click.Choice(list(KINDS), case_sensitive=False))
@click.option("--bind", "targets", multiple=True, type=ToolAndAlias(), help="A tool's alias to bind it to.")
def add(name: str, kind: str, targets: Targets, **options: object) -> None:
    """Add a connection. Each option names the kinds that take it."""
    spec = _spec(KINDS[kind], {"name": name}, options)
    with Toolhost() as host:
        connection = connections.create(host, CLI, spec, [alias_of(host, target) for target in targets])
    say(f"Saved the connection {connection.name}.")
    for target in targets:
        say(f"Bound it to {':'.join(target)}.")
    _note_status(connection)


@connection_command.command("set", params=_setting_options())
@click.argument("name")
@click.option("--rename", metavar="NAME")
def change(name: str, rename: str | None, **options: object) -> None:
    """Change the settings that are given. An empty value, such as --scope '', clears one."""
    with Toolhost() as host:
        before = host.services.connection_store.get(name)
        spec = _spec(type(before.spec), before.spec.model_dump() | {"name": rename or name}, options)
        connection = connections.save(host, CLI, name, spec, base_version=connections.version(before))
    say(f"Saved the connection {connection.name}.")
    _note_status(connection)


@connection_command.command("list")
@json_option
def list_connections(as_json: bool) -> None:
    """List the connections, with the tools that use them."""
    with Toolhost() as host:
        listed = list(every_item(host.services.connection_store.list))
    print_list(
        listed,
        ("Name", "Kind", "Leads to", "Status", "Used by"),
        lambda c: (
            c.name,
            c.spec.kind,
            c.spec.target,
            c.status.replace("_", " "),
            ", ".join(map(str, c.used_by)),
        ),
        empty="There are no connections. Add one with `toolhost connection add`.",
        as_json=as_json,
    )


@connection_command.command("test")
@click.argument("name")
def test(name: str) -> None:
    """Try a connection."""
    with Toolhost() as host:
        result = connections.test(host, CLI, name)
    if not result.ok:
        raise ConnectionFailedError(result.message)
    say(result.message)


@connection_command.command("disconnect")
@click.argument("name")
@click.option("--person", metavar="member:ID", help="Only this person's, as `connection users` names them.")
def disconnect(name: str, person: str | None) -> None:
    """Forget a connection's tokens."""
    with Toolhost() as host:
        connection = connections.disconnect(host, CLI, name, person)
    say(f"Forgot the tokens of {name}{f' for {person}' if person else ''}.")
    _note_status(connection)


@connection_command.command("users")
@click.argument("name")
@json_option
def users(name: str, as_json: bool) -> None:
    """List who has connected an account to a personal connection."""
    with Toolhost() as host:
        connection_id = host.services.connection_store.get(name).id
        found = list(every_item(partial(host.services.personal_accounts.of_connection, connection_id)))
    print_list(
        found,
        ("Person", "Name", "Status", "Connected"),
        lambda one: (one.person, one.name, one.status, f"{one.connected_at:%Y-%m-%d}"),
        empty=f"Nobody has connected an account of their own to {name}.",
        as_json=as_json,
    )


@connection_command.command("tables")
@click.argument("name")
@json_option
def tables(name: str, as_json: bool) -> None:
    """List the tables of a SQL connection."""
    with Toolhost() as host:
        found = connections.tables(host, CLI, name)
    if as_json:
        print_json(found.model_dump())
        return
    for table in found.tables:
        say(f"{table.name} ({', '.join(f'{one.name} {one.type}'.strip() for one in table.columns)})")
    if found.truncated:
        say("There are more than can be listed.")


@connection_command.command("bind")
@click.argument("name")
@click.argument("targets", nargs=-1, required=True, type=ToolAndAlias(), metavar="TOOL:ALIAS...")
def bind(name: str, targets: Targets) -> None:
    """Bind a connection to aliases that tools declare."""
    with Toolhost() as host:
        connections.bind(host, CLI, name, [alias_of(host, target) for target in targets])
    for target in targets:
        say(f"Bound {name} to {':'.join(target)}.")


@connection_command.command("unbind")
@click.argument("target", type=ToolAndAlias(), metavar="TOOL:ALIAS")
def unbind(target: tuple[str, str]) -> None:
    """Take a connection away from a tool."""
    with Toolhost() as host:
        connections.unbind(host, CLI, alias_of(host, target))
    say(f"Unbound {':'.join(target)}.")


@connection_command.command("remove")
@click.argument("name")
def remove(name: str) -> None:
    """Remove a connection that no tool uses, with its tokens. Its secret stays."""
    with Toolhost() as host:
        connections.delete(host, CLI, name)
    say(f"Removed the connection {name}.")


def _spec(
    kind: type[ConnectionSpec], fields: dict[str, object], options: Mapping[str, object]
) -> ConnectionSpec:
    flags = {setting.name: _flag(setting) for setting in settings_of(kind)}
    if given(options).keys() - flags.keys():
        raise click.UsageError(f"A connection of this kind takes only {', '.join(flags.values())}.")
    fields = without_empty(fields | given(options))
    if missing := [flags[s.name] for s in settings_of(kind) if s.is_required and s.name not in fields]:
        raise click.UsageError(f"A connection of this kind needs {', '.join(missing)}.")
    with invalid_input("Connection"):
        return kind.model_validate(fields)


def _note_status(connection: Connection) -> None:
    if connection.status != "ready":
        note("It works once an admin has pressed Connect on its page in the panel.")
    elif connection.spec.kind == "mcp":
        note(f"To see what you can pick from it: toolhost connection tools {shlex.quote(connection.name)}")
