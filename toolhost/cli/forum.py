from collections.abc import Callable

import click

from toolhost import Toolhost
from toolhost.accounts.caller import CLI
from toolhost.admin import forum, site
from toolhost.cli.forum_add import add_command
from toolhost.cli.forum_connection import check_command, deliveries_command
from toolhost.cli.output import json_option, note, print_json, say
from toolhost.db.paging import Item, Page
from toolhost.forum.site import LiveForum
from toolhost.validation import invalid_input

COUNT = click.IntRange(0, 2**31 - 1)


@click.group("forum", commands=[add_command, check_command, deliveries_command])
def forum_command() -> None:
    """Connect a Discourse site, or fill the built-in forum."""


@forum_command.command()
@click.argument("url")
@click.option("--key-secret", required=True, metavar="NAME", help="The secret with an API key for all users.")
@click.option("--bot", required=True, metavar="USERNAME", help="An ordinary account, for runs with no user.")
@click.option("--webhook-secret", metavar="NAME", help="The secret that the site signs its webhooks with.")
def connect(url: str, key_secret: str, bot: str, webhook_secret: str | None) -> None:
    """Make tools use the Discourse site at URL. The key is tried first."""
    with invalid_input("Forum"):
        live = LiveForum(url=url, api_key_secret=key_secret, bot_username=bot, webhook_secret=webhook_secret)
    with Toolhost() as host:
        site.connect_forum(host, CLI, live)
    note(f"Tools now use {live.url}.")


@forum_command.command()
def disconnect() -> None:
    """Make tools use the built-in forum again."""
    with Toolhost() as host:
        site.disconnect_forum(host, CLI)
    note("Tools now use the built-in forum.")


@forum_command.command()
@json_option
def show(as_json: bool) -> None:
    """Say which forum tools use, and what the built-in one holds."""
    with Toolhost() as host:
        live, browser = host.services.site.get().live_forum, host.services.forums.browser
        facts: dict[str, object]
        if live:
            facts = {"forum": "live", **live.model_dump()}
        else:
            facts = {
                "forum": "built-in",
                "bot_username": host.services.forums.current().bot_username,
                "users": _names(browser.users(), lambda user: user.username),
                "categories": _names(browser.categories(), lambda category: category.full_name),
                "channels": _names(browser.channels(), lambda channel: f"{channel.title} ({channel.id})"),
                "latest_topics": _names(
                    browser.topics(limit=10), lambda topic: f"{topic.title} ({topic.id})"
                ),
            }
    if as_json:
        print_json(facts)
        return
    for name, value in facts.items():
        shown = ", ".join(value) if isinstance(value, list) else value
        say(f"{name.replace('_', ' ')}: {shown or 'none'}")


@forum_command.command()
@click.argument("topic_id", type=COUNT)
@click.option("--closed/--open", default=None)
@click.option("--archived/--unarchived", default=None)
@click.option("--pinned/--unpinned", default=None)
@click.option("--views", type=COUNT)
@click.option("--likes", type=COUNT)
def mark(
    topic_id: int,
    closed: bool | None,
    archived: bool | None,
    pinned: bool | None,
    views: int | None,
    likes: int | None,
) -> None:
    """Set the state of a topic in the built-in forum."""
    with Toolhost() as host:
        forum.mark_topic(
            host, CLI, topic_id, closed=closed, archived=archived, pinned=pinned, views=views, likes=likes
        )
    note(f"Marked topic {topic_id}.")


def _names(page: Page[Item], name: Callable[[Item], str]) -> list[str]:
    return [name(item) for item in page.items] + (["…"] if page.next else [])
