"""Picks the forum that the site's settings name."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from toolhost.context import Context
from toolhost.db.database import Database
from toolhost.errors import ForumError
from toolhost.forum.asker import Asker
from toolhost.forum.built_in.browser import Browser
from toolhost.forum.built_in.setup import Setup
from toolhost.forum.built_in.writing import BuiltInForum
from toolhost.forum.custom_fields import CustomFields
from toolhost.forum.own_writes import OwnWrites
from toolhost.forum.protocol import Forum
from toolhost.forum.site import LiveForum, SiteStore

if TYPE_CHECKING:
    from toolhost.egress import Egress
    from toolhost.forum.live.client import RestClient
    from toolhost.forum.live.uploads import LiveUploads
    from toolhost.vault.cipher import Cipher
    from toolhost.vault.vault import Vault

SecondsLeft = Callable[[], float]
DEFAULT_SECONDS = 90


class Forums:
    def __init__(
        self, database: Database, site: SiteStore, vault: Vault, egress: Egress, cipher: Cipher
    ) -> None:
        self._database = database
        self._site = site
        self._vault = vault
        self._egress = egress
        self.custom_fields = CustomFields(database, cipher)
        self.own_writes = OwnWrites(database)
        self.browser = Browser(database)
        self.setup = Setup(database)

    def current(self, seconds_left: SecondsLeft = lambda: DEFAULT_SECONDS) -> Forum:
        """Use it for one piece of work: a live forum remembers the site's categories while it lives.

        `seconds_left` bounds each request to a live site, with its waits for rate limits.
        """
        site = self._site.get()
        if site.live_forum is None:
            return BuiltInForum(self._database, site.url)
        return self._live(site.live_forum, seconds_left)

    def until(self, deadline: float | None) -> Forum:
        """As `current`, for work that must be over by a time on the clock of `time.monotonic`."""
        if deadline is None:
            return self.current()
        return self.current(lambda: deadline - time.monotonic())

    def built_in(self) -> BuiltInForum:
        """Even while a live site is connected."""
        return BuiltInForum(self._database, self._site.get().url)

    def live_uploads(self, context: Context, seconds: float) -> LiveUploads | None:
        """The live site's uploads, as the context's user. None with the built-in forum."""
        if (settings := self._site.get().live_forum) is None:
            return None
        from toolhost.forum.live.uploads import LiveUploads

        deadline = time.monotonic() + seconds

        def seconds_left() -> float:
            return deadline - time.monotonic()

        asker = Asker(self._live(settings, seconds_left), context)
        return LiveUploads(self._client(settings, seconds_left), asker)

    def connect(self, settings: LiveForum) -> None:
        """Switches every tool to a live site, once its key and its bot account prove usable."""
        self.verify(settings)
        self._site.set_live_forum(settings)

    def disconnect(self) -> None:
        self._site.set_live_forum(None)

    def verify(self, settings: LiveForum) -> None:
        """Raises a ForumError that says what is wrong."""
        forum = self._live(settings, lambda: DEFAULT_SECONDS)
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
        self._client(settings, lambda: DEFAULT_SECONDS).check_acts_as(bot)

    def _live(self, settings: LiveForum, seconds_left: SecondsLeft) -> Forum:
        from toolhost.forum.live.writing import DiscourseForum

        return DiscourseForum(self._client(settings, seconds_left), self.own_writes)

    def _client(self, settings: LiveForum, seconds_left: SecondsLeft) -> RestClient:
        from toolhost.forum.live.client import RestClient

        return RestClient(self._egress, settings, self._vault.value(settings.api_key_secret), seconds_left)
