"""`toolhost key`."""

from datetime import UTC, datetime, timedelta

import click

from toolhost.accounts.caller import CLI
from toolhost.accounts.keys import ApiKey, KeySpec
from toolhost.accounts.scopes import ALL, Scopes
from toolhost.admin import keys
from toolhost.admin.access import access_of
from toolhost.cli.output import json_option, print_json, print_list, print_table, say, time_of
from toolhost.cli.tools import needs_of
from toolhost.db.paging import every_item
from toolhost.errors import InvalidError, NotFoundError
from toolhost.host import Toolhost
from toolhost.validation import invalid_input


@click.group("key")
def key_command() -> None:
    """Manage the API keys for REST, MCP and chat."""


@key_command.command("create")
@click.argument("name")
@click.option("--tool", "tools", multiple=True, help="A tool that it may run; '*' is every ordinary one.")
@click.option("--persona", "personas", multiple=True, help="A persona that it may chat with; '*' is all.")
@click.option("--name-user", is_flag=True, help="Let it name a user, post or channel in `context`.")
@click.option("--admin", is_flag=True, help="Let it do all that the panel can do.")
@click.option("--rate-limit", type=click.IntRange(1), metavar="N", help="At most N requests a minute.")
@click.option("--expires-in", type=click.IntRange(1, 36_000), metavar="DAYS", help="Default: never.")
@click.option("--owner", metavar="USERNAME", help="The account whose removal revokes it. Default: none.")
def create(
    name: str,
    tools: tuple[str, ...],
    personas: tuple[str, ...],
    name_user: bool,
    admin: bool,
    rate_limit: int | None,
    expires_in: int | None,
    owner: str | None,
) -> None:
    """Create a key and print it. It cannot be shown again.

    With neither --tool nor --persona, it runs every ordinary tool and chats with every persona. With either,
    it has only those named. A tool with a grant or with approval is not ordinary, and must be named.
    """
    if not (tools or personas):
        tools = personas = (ALL,)
    with invalid_input("API key"):
        spec = KeySpec(
            name=name,
            scopes=Scopes(tools=tools, personas=personas, name_user=name_user, admin=admin),
            rate_limit=rate_limit,
            owned_by=owner,
            expires_at=datetime.now(UTC) + timedelta(days=expires_in) if expires_in else None,
        )
    with Toolhost() as host:
        say(keys.create(host, CLI, spec).key)


@key_command.command("list")
@json_option
def list_keys(as_json: bool) -> None:
    """List the keys with their scopes and last use."""
    with Toolhost() as host:
        listed = list(every_item(host.services.keys.list))
    print_list(
        listed,
        ("Id", "Name", "Key", "State", "Tools", "Personas", "Also", "Expires", "Last used", "Owner"),
        _row,
        empty="There are no API keys. Make one with `toolhost key create NAME`.",
        as_json=as_json,
    )


@key_command.command("show")
@click.argument("name_or_id")
@json_option
def show(name_or_id: str, as_json: bool) -> None:
    """List the personas and tools that a key reaches, through personas too."""
    with Toolhost() as host:
        key = host.services.keys.get(_id_of(host, name_or_id))
        access = access_of(host, key.caller)
    if as_json:
        print_json({**key.model_dump(mode="json"), "access": access.model_dump(mode="json")})
        return
    say(f"{key.actor} is {key.state}, and belongs to {key.owned_by or 'no account'}.")
    if access.everything:
        say("It administers, so it can reach what is not listed too.")
    say(f"Personas: {', '.join(access.personas) or 'none'}")
    rows = [
        (tool.name, "yes" * tool.direct, ", ".join(tool.personas), ", ".join(needs_of(tool)) or "ready")
        for tool in access.tools
    ]
    print_table(["Tool", "Directly", "Through", "State"], rows)


@key_command.command("hand-over")
@click.argument("name_or_id")
@click.argument("username")
def hand_over(name_or_id: str, username: str) -> None:
    """Give a key to an account, whose removal then revokes it."""
    with Toolhost() as host:
        key = keys.hand_over(host, CLI, _id_of(host, name_or_id), username)
    say(f"{key.owned_by} now owns {key.actor}.")


@key_command.command("replace")
@click.argument("name_or_id")
def replace(name_or_id: str) -> None:
    """Revoke a key, and print a new one that has its settings and its conversations."""
    with Toolhost() as host:
        say(keys.replace(host, CLI, _id_of(host, name_or_id)).key)


@key_command.command("revoke")
@click.argument("name_or_id")
@click.option("--successor", metavar="NAME_OR_ID", help="The key that takes over its conversations.")
def revoke(name_or_id: str, successor: str | None) -> None:
    """Revoke a key. Every server refuses it from its next request."""
    with Toolhost() as host:
        successor_id = _id_of(host, successor) if successor else None
        key = keys.revoke(host, CLI, _id_of(host, name_or_id), successor_id=successor_id)
    say(f"Revoked {key.actor}.")


def _id_of(host: Toolhost, name_or_id: str) -> int:
    ids = [key.id for key in host.services.keys.named(name_or_id)]
    if len(ids) > 1:
        raise InvalidError(f"Several keys have that name. Give one of their ids: {', '.join(map(str, ids))}.")
    if not (ids or name_or_id.isdecimal()):
        raise NotFoundError(f"No API key in use is named {name_or_id!r}. See `toolhost key list`.")
    return ids[0] if ids else int(name_or_id)


def _row(key: ApiKey) -> list[object]:
    scopes = key.scopes
    also = {"admin": scopes.admin, "name_user": scopes.name_user, f"{key.rate_limit}/min": key.rate_limit}
    return [
        key.id,
        key.name,
        f"{key.hint}…",
        key.state,
        ", ".join(scopes.tools),
        ", ".join(scopes.personas),
        ", ".join(label for label, holds in also.items() if holds),
        time_of(key.expires_at),
        time_of(key.last_used_at),
        key.owned_by or "",
    ]
