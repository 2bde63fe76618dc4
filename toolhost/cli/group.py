"""`toolhost group`."""

from functools import partial
from typing import Any

import click

from toolhost.accounts.caller import CLI
from toolhost.accounts.groups import Group, GroupSpec, Rule
from toolhost.accounts.scopes import ALL
from toolhost.admin import groups
from toolhost.cli.options import together
from toolhost.cli.output import json_option, note, print_list, print_table, say
from toolhost.errors import NotFoundError
from toolhost.host import Toolhost
from toolhost.validation import invalid_input

Given = dict[str, tuple[Any, ...]]

_HEADINGS = ("Name", "Personas", "Tools", "Admits")


_repeated = partial(click.option, multiple=True)
_contents = together(
    _repeated("--persona", metavar="NAME", help="Its members may chat with it. '*' is all."),
    _repeated(
        "--tool",
        metavar="NAME",
        help="Its members may run it over MCP. '*' is all with no grant and no approval.",
    ),
    _repeated(
        "--admit-group",
        nargs=2,
        metavar="PROVIDER GROUP",
        help="Admit those in this group of the provider's.",
    ),
    _repeated(
        "--admit-domain",
        nargs=2,
        metavar="PROVIDER DOMAIN",
        help="Admit those with a verified address there.",
    ),
    _repeated("--admit-everyone", metavar="PROVIDER", help="Admit whoever can sign in there."),
)


@click.group("group")
def group_command() -> None:
    """Manage groups of members: whom they admit, and what they may use."""


@group_command.command("add")
@click.argument("name")
@_contents
def add(name: str, **given: tuple[Any, ...]) -> None:
    """Add a group. Each option may be repeated."""
    with Toolhost() as host, invalid_input("Group"):
        group = groups.create(host, CLI, GroupSpec(name=name, **_lists(given)))
        _note_approvals(host, group, given["tool"])
    say(f"Added the group {group.name}.")


@group_command.command("set")
@click.argument("name")
@click.option("--name", "new_name", help="Rename it.")
@click.option("--remove", is_flag=True, help="Take away what the other options name, in place of adding it.")
@_contents
def set_group(name: str, new_name: str | None, remove: bool, **given: tuple[Any, ...]) -> None:
    """Add personas, tools or rules to a group, or remove them."""
    with Toolhost() as host, invalid_input("Group"):
        old, lists = host.services.groups.get(name), {}
        for field, named in _lists(given).items():
            had = getattr(old, field)
            if remove and (absent := [one for one in named if one not in had]):
                raise NotFoundError(f"The group {old.name} does not have {absent[0]}.")
            lists[field] = (*(one for one in had if one not in named), *(() if remove else named))
        spec = GroupSpec(name=new_name or old.name, **lists)
        group = groups.save(host, CLI, old.id, spec, base_version=groups.version(old))
        _note_approvals(host, group, given["tool"])
    print_table(_HEADINGS, [_row(group)])


@group_command.command("list")
@json_option
def list_groups(as_json: bool) -> None:
    """List the groups."""
    with Toolhost() as host:
        listed = host.services.groups.list()
    print_list(
        listed,
        _HEADINGS,
        _row,
        empty="There are no groups. Add one with `toolhost group add NAME --persona NAME`.",
        as_json=as_json,
    )


@group_command.command("delete")
@click.argument("name")
def delete(name: str) -> None:
    """Delete a group. Those whom only it admitted can no longer sign in."""
    with Toolhost() as host:
        groups.delete(host, CLI, host.services.groups.get(name).id)
    say(f"Deleted the group {name}.")


def _lists(given: Given) -> Given:
    rules = (
        *(Rule(provider=provider, group=group) for provider, group in given["admit_group"]),
        *(Rule(provider=provider, domain=domain) for provider, domain in given["admit_domain"]),
        *(Rule(provider=provider, everyone=True) for provider in given["admit_everyone"]),
    )
    return {"personas": given["persona"], "tools": given["tool"], "admits": rules}


def _note_approvals(host: Toolhost, group: Group, named: tuple[str, ...]) -> None:
    for name in group.tools:
        if name != ALL and name in named and host.tools.get(name).spec.requires_approval:
            note(f"{name} needs approval, so members can use it only through a persona, and not over MCP.")


def _row(group: Group) -> tuple[str, ...]:
    return group.name, ", ".join(group.personas), ", ".join(group.tools), "; ".join(map(str, group.admits))
