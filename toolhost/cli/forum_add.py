"""`toolhost forum add`. What it makes is printed as JSON that `toolhost run --context` takes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import click

from toolhost import Toolhost
from toolhost.accounts.caller import CLI
from toolhost.admin import forum
from toolhost.cli.output import note, say

Names = tuple[str, ...]

_sender = click.option("--from", "sender", required=True, metavar="USERNAME")
_members = click.option("--member", "members", multiple=True, metavar="USERNAME")


@click.group("add")
def add_command() -> None:
    """Add something to the built-in forum."""


@contextmanager
def _host() -> Iterator[Toolhost]:
    with Toolhost() as host:
        if live := host.services.site.get().live_forum:
            note(f"This goes to the built-in forum. Tools use {live.url} until `toolhost forum disconnect`.")
        yield host


def _say_context(**keys: object) -> None:
    say(json.dumps(keys, ensure_ascii=False))


@add_command.command()
@click.argument("username")
@click.option("--name", help="The full name.")
@click.option("--admin", is_flag=True)
@click.option("--moderator", is_flag=True)
@click.option("--group", "groups", multiple=True, metavar="GROUP")
def user(username: str, name: str | None, admin: bool, moderator: bool, groups: Names) -> None:
    """Add a user, or give one roles and groups."""
    with _host() as host:
        added = forum.add_user(
            host, CLI, username, name=name, admin=admin, moderator=moderator, groups=groups
        )
    _say_context(username=added.username, user_id=added.id)


@add_command.command()
@click.argument("name")
@_members
def group(name: str, members: Names) -> None:
    """Add a group, or add members to one."""
    with _host() as host:
        forum.add_group(host, CLI, name, members)
    note(f"Saved the group {name}.")


@add_command.command()
@click.argument("name")
@click.option("--parent", metavar="CATEGORY")
@click.option(
    "--group", "groups", multiple=True, metavar="GROUP", help="Only these groups and admins see it."
)
def category(name: str, parent: str | None, groups: Names) -> None:
    """Add a category."""
    with _host() as host:
        added = forum.add_category(host, CLI, name, parent=parent, groups=groups)
    note(f"Added the category {added.full_name}, with id {added.id}.")


@add_command.command()
@click.argument("title")
@click.argument("text")
@_sender
@click.option("--category", "category_name", default="General", show_default=True)
@click.option("--tag", "tags", multiple=True)
def topic(title: str, text: str, sender: str, category_name: str, tags: Names) -> None:
    """Add a topic. TEXT is Markdown."""
    with _host() as host:
        posted = forum.add_topic(host, CLI, sender, category_name, title, text, tags)
    _say_context(username=sender, topic_id=posted.topic_id, post_id=posted.id)


@add_command.command()
@click.argument("title")
@click.argument("text")
@_sender
@click.option("--to", "recipients", multiple=True, required=True, metavar="USERNAME|GROUP")
def message(title: str, text: str, sender: str, recipients: Names) -> None:
    """Add a private message. TEXT is Markdown."""
    with _host() as host:
        posted = forum.add_private_message(host, CLI, sender, recipients, title, text)
    _say_context(username=sender, topic_id=posted.topic_id, post_id=posted.id, private_message=True)


@add_command.command()
@click.argument("name")
@click.option("--category", "category_name", help="Whoever sees it sees the channel. General unless given.")
@_members
def channel(name: str, category_name: str | None, members: Names) -> None:
    """Add a chat channel, or with members, a direct chat."""
    with _host() as host:
        added = forum.add_channel(host, CLI, name, category=category_name, members=members)
    _say_context(channel_id=added.id)
