"""Picks the forum that the site's settings name."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from toolhost.context import Context
from toolhost.db.database import Database
from toolhost.errors import ForumError, InvalidError, SecretError, ToolhostError
from toolhost.forum.asker import Asker
from toolhost.forum.built_in.browser import Browser
from toolhost.forum.built_in.setup import Setup
from toolhost.forum.built_in.writing import BuiltInForum
from toolhost.forum.check.findings import ForumCheck, KeyState
from toolhost.forum.custom_fields import CustomFields
from toolhost.forum.lookups import Lookups, PlaceKey, place_key
from toolhost.forum.own_writes import OwnWrites
from toolhost.forum.protocol import Forum, ForumRefusedError
from toolhost.forum.site import LiveForum, SiteStore

if TYPE_CHECKING:
    from toolhost.egress import Egress
    from toolhost.forum.live.client import RestClient
    from toolhost.forum.live.discourse_ai import DiscourseAi
    from toolhost.forum.live.uploads import LiveUploads
    from toolhost.vault.cipher import Cipher
    from toolhost.vault.vault import Vault

SecondsLeft = Callable[[], float]
DEFAULT_SECONDS = 90
KEY_STATE_SECONDS = 10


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
        self._answers: dict[tuple[str, PlaceKey], Lookups] = {}

    def current(
        self, seconds_left: SecondsLeft = lambda: DEFAULT_SECONDS, context: Context | None = None
    ) -> Forum:
        """Use it for one piece of work: a live forum remembers the site's categories while it lives.

        `seconds_left` bounds each request to a live site, with its waits for rate limits. With the
        `context` of an answer that the bot is giving, it shares that answer's look-ups.
        """
        site = self._site.get()
        if site.live_forum is None:
            return BuiltInForum(self._database, site.url)
        return self._live(self._client(site.live_forum, seconds_left, context))

    def until(self, deadline: float | None, context: Context | None = None) -> Forum:
        """As `current`, for work that must be over by a time on the clock of `time.monotonic`."""
        if deadline is None:
            return self.current(context=context)
        return self.current(lambda: deadline - time.monotonic(), context)

    @contextmanager
    def sharing(self, forum: Forum, context: Context) -> Iterator[None]:
        """Meanwhile, whatever works for this user in this place starts from what `forum` has looked up."""
        key = (forum.key, place_key(context))
        self._answers[key] = forum.lookups
        try:
            yield
        finally:
            self._answers.pop(key, None)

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

        client = self._client(settings, seconds_left, context)
        return LiveUploads(client, Asker(self._live(client), context))

    def verify(self, settings: LiveForum) -> None:
        """Raises a ForumError that says what is wrong."""
        self._verify(self._client(settings, lambda: DEFAULT_SECONDS))

    def verify_account(self, username: str) -> None:
        """Raises a ForumError unless a persona may speak through it. The built-in forum opens one on use."""
        if settings := self._site.get().live_forum:
            self.verify(settings.model_copy(update={"bot_username": username}))
        elif (account := self.built_in().user(username)) and account.staff:
            raise ForumError(f"{account.username} is staff. Name an ordinary account.")

    def key_state(self) -> KeyState:
        """Asks the connected site now."""
        settings = self._connected()
        try:
            self._verify(self._client(settings, lambda: KEY_STATE_SECONDS))
        except ToolhostError as error:
            return KeyState(works=False, problem=str(error))
        return KeyState(works=True)

    def check(self, public_url: str, category: str | None = None, accounts: Sequence[str] = ()) -> ForumCheck:
        """Only reads, unless it is given a category to write in. `accounts` are the personas' own."""
        from toolhost.forum.check.site import check_site

        client = self._client(self._connected(), lambda: DEFAULT_SECONDS)
        return check_site(self._live, client, public_url, category, accounts)

    def discourse_ai(self) -> DiscourseAi:
        """The connected site's own tools and agents."""
        from toolhost.forum.live.discourse_ai import read_discourse_ai

        return read_discourse_ai(self._client(self._connected(), lambda: DEFAULT_SECONDS))

    def _connected(self) -> LiveForum:
        if settings := self._site.get().live_forum:
            return settings
        raise InvalidError("No Discourse site is connected.")

    def _verify(self, client: RestClient) -> None:
        from toolhost.forum.check.site import verify_bot

        verify_bot(self._live(client), client)

    def _client(
        self, settings: LiveForum, seconds_left: SecondsLeft, context: Context | None = None
    ) -> RestClient:
        from toolhost.forum.live.client import RestClient

        shared = context and self._answers.get((settings.url, place_key(context)))
        try:
            api_key = self._vault.value_for(settings.api_key_secret, settings.url, "the forum")
        except SecretError as error:
            raise ForumRefusedError(str(error)) from None
        return RestClient(self._egress, settings, api_key, seconds_left, shared or Lookups())

    def _live(self, client: RestClient) -> Forum:
        from toolhost.forum.live.writing import DiscourseForum

        return DiscourseForum(client, self.own_writes)
