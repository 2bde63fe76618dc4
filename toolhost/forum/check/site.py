"""Checks the key and the bot's account, and then runs the other checks."""

from collections.abc import Callable, Sequence
from functools import partial

from toolhost.context import Context
from toolhost.errors import ForumError, InvalidError
from toolhost.forum.asker import Asker
from toolhost.forum.check.findings import ForumCheck, Steps
from toolhost.forum.check.reading import ReadingChecks
from toolhost.forum.check.writing import WritingChecks
from toolhost.forum.identity import SYSTEM_READER
from toolhost.forum.live.client import RestClient
from toolhost.forum.live.uploads import LiveUploads
from toolhost.forum.protocol import Forum


def verify_bot(forum: Forum, client: RestClient) -> None:
    """Raises a ForumError that says what is wrong."""
    settings = client.settings
    if forum.user("system") is None:
        raise ForumError(f"There is no Discourse site at {settings.url}. Include its subfolder, if any.")
    bot = forum.user(settings.bot_username)
    if bot is None:
        raise ForumError(f"The site has no user {settings.bot_username}. Create the bot's account there.")
    if bot.staff:
        raise ForumError(
            f"{bot.username} is staff, so tools that run for no user would have staff rights. "
            "Name an ordinary account as the bot."
        )
    client.check_acts_as(bot.username)


def check_site(
    forum_of: Callable[[RestClient], Forum],
    client: RestClient,
    public_url: str,
    category: str | None,
    accounts: Sequence[str],
) -> ForumCheck:
    forum, steps = forum_of(client), Steps()
    if steps.run(
        "The key and the bot's account", "/u/{username}", lambda: verify_bot(forum_of(client), client)
    ):
        place = forum.category(SYSTEM_READER, category) if category else None
        if category and place is None:
            raise InvalidError(f"The forum has no category {category!r}.")
        for account in accounts:
            theirs = client.with_bot(account)
            verify = partial(verify_bot, forum_of(theirs), theirs)
            steps.run(f"The account {account}", "/u/{username}, /session/current", verify)
        ReadingChecks(forum, client, public_url).run(steps)
        if place:
            WritingChecks(forum, client, LiveUploads(client, Asker(forum, Context())), place).run(steps)
    return ForumCheck(url=forum.base_url, findings=steps.findings, requests=forum.lookups.requests)
