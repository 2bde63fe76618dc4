"""`toolhost member`."""

from collections.abc import Callable

import click

from toolhost.accounts.caller import CLI
from toolhost.accounts.members import Member, MemberSettings, id_or_username
from toolhost.admin import members
from toolhost.cli.output import json_option, note, print_json, print_list, say
from toolhost.db.paging import every_item
from toolhost.errors import NotFoundError
from toolhost.host import Toolhost
from toolhost.validation import invalid_input

_member = click.argument("member")


@click.group("member")
def member_command() -> None:
    """Manage the people who can chat. MEMBER is a username or an id."""


@member_command.command("add")
@click.argument("username")
@click.option("--name", help="What others see. The username unless given.")
@click.option("--group", "groups", multiple=True, metavar="GROUP", help="Put them in it. May be repeated.")
def add(username: str, name: str | None, groups: tuple[str, ...]) -> None:
    """Add a member, and print the link with which they choose a password."""
    with Toolhost() as host, invalid_input("Member"):
        _print(members.create(host, CLI, username, MemberSettings(name=name or username, groups=groups)))


@member_command.command("invite")
@_member
def invite(member: str) -> None:
    """Print a new link that sets a member's password."""
    with Toolhost() as host:
        _print(members.invite(host, CLI, _found(host, member).id))


@member_command.command("list")
@json_option
def list_members(as_json: bool) -> None:
    """List the members."""
    with Toolhost() as host:
        listed = list(every_item(host.services.members.list))
    print_list(
        listed,
        ("Id", "Name", "Username", "Status", "Groups"),
        lambda m: (m.id, m.name, m.username or "", m.status.replace("_", " "), ", ".join(m.all_groups)),
        empty="There are no members. Add one with `toolhost member add USERNAME`.",
        as_json=as_json,
    )


@member_command.command("show")
@_member
def show(member: str) -> None:
    """Print a member as JSON, with what their providers last said of them."""
    with Toolhost() as host:
        found = _found(host, member)
        identities = [one.model_dump(mode="json") for one in host.services.identities.of(found.reference)]
    print_json({**found.model_dump(mode="json"), "identities": identities})


@member_command.command("set")
@_member
@click.option("--name")
@click.option("--join", multiple=True, metavar="GROUP", help="Put them in a group.")
@click.option("--leave", multiple=True, metavar="GROUP", help="Take them out of a group.")
def set_member(member: str, name: str | None, join: tuple[str, ...], leave: tuple[str, ...]) -> None:
    """Change a member's name or groups."""

    def changes(old: Member) -> dict[str, object]:
        if others := set(leave) - set(old.groups):
            raise NotFoundError(f"No admin has put {old.name} in the group {min(others)!r}.")
        return {"name": name or old.name, "groups": [*(set(old.groups) - set(leave)), *join]}

    saved = _save(member, changes)
    say(f"Saved {saved.name}, whose groups are: {', '.join(saved.all_groups) or 'none'}.")


@member_command.command("disable")
@_member
def disable(member: str) -> None:
    """End a member's sessions, and keep them from signing in."""
    say(f"Disabled {_save(member, lambda _old: {'enabled': False}).name}.")


@member_command.command("enable")
@_member
def enable(member: str) -> None:
    """Let a disabled member sign in again."""
    say(f"Enabled {_save(member, lambda _old: {'enabled': True}).name}.")


@member_command.command("delete")
@_member
def delete(member: str) -> None:
    """Remove a member, with their conversations."""
    with Toolhost() as host:
        deleted = members.delete(host, CLI, _found(host, member).id)
    say(f"Removed {deleted.name}.")
    if deleted.provider_groups:
        note("A rule still admits them. If they come back as a new member, disable that one.")


@member_command.command("unlink")
@click.argument("account")
@click.argument("provider")
@click.option("--admin", "is_admin", is_flag=True, help="ACCOUNT is an admin's username.")
def unlink(account: str, provider: str, is_admin: bool) -> None:
    """Keep a member or an admin from signing in as who they are at a provider."""
    with Toolhost() as host:
        owner = host.services.admins.get(account).caller if is_admin else _found(host, account)
        linked = {one.provider: one for one in host.services.identities.of(owner.reference)}
        if provider not in linked:
            raise NotFoundError(f"{owner.name} has not linked {provider!r}.")
        identity = members.unlink(host, CLI, linked[provider].id)
    say(f"Unlinked {identity.label} at {identity.provider}.")


def _found(host: Toolhost, member: str) -> Member:
    return host.services.members.get(id_or_username(member))


def _save(member: str, changes: Callable[[Member], dict[str, object]]) -> Member:
    with Toolhost() as host, invalid_input("Member"):
        old = _found(host, member)
        settings = MemberSettings.model_validate({**dict(old.settings), **changes(old)})
        return members.save(host, CLI, old.id, settings, base_version=members.version(old))


def _print(invitation: members.Invitation) -> None:
    say(invitation.url)
    note(
        f"Send this link to {invitation.member.name}. It works once, until {invitation.expires_at:%Y-%m-%d}."
    )
    if not invitation.member.all_groups:
        note("They are in no group, so they can use nothing yet. See `toolhost member set --join`.")
