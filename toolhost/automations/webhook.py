"""Takes the live site's webhook: checks who sent it, and queues what it calls for."""

import hmac
from collections.abc import Collection
from contextlib import suppress

from pydantic import BaseModel

from toolhost.automations.bot import Bot
from toolhost.automations.deliveries import Deliveries, Verdict
from toolhost.automations.events import ForumEvent, OtherEvent, read_event
from toolhost.automations.firings import Firings
from toolhost.automations.mentions import mentioned
from toolhost.errors import DeniedError, InvalidError, RateLimitedError, SecretError
from toolhost.forum.site import LiveForum
from toolhost.services import Services

LOG_REFUSALS_EVERY_SECONDS = 600


class Receipt(BaseModel):
    jobs: int
    """How many answers and automations the event calls for."""


class Webhook:
    def __init__(self, services: Services, bot: Bot, firings: Firings, deliveries: Deliveries) -> None:
        self._services = services
        self._bot = bot
        self._firings = firings
        self._deliveries = deliveries

    def receive(self, event_name: str, body: bytes, signature: str) -> Receipt:
        """When it returns, the work is stored. Receiving the same event again adds none."""
        try:
            site = self._sender(body, signature)
            accounts = self._bot.accounts(site.bot_username)
            event = read_event(event_name, body, site.url, accounts)
        except (DeniedError, InvalidError, SecretError) as error:
            self._log_refusal(event_name, str(error))
            raise
        if isinstance(event, OtherEvent):
            self._deliveries.add_other(event, "ignored")
            return Receipt(jobs=0)
        if machine := self._machine_behind(event, accounts):
            self._deliveries.add(event, site.url, Verdict(outcome="ignored", detail=f"{machine} wrote it."))
            return Receipt(jobs=0)
        spoken_to = mentioned(event.text, accounts)
        event = event.model_copy(update={"mentions_bot": bool(spoken_to), "mentioned": spoken_to})
        automations = self._firings.notice(event, site.url)
        verdict, event = self._bot.judge(event, accounts)
        # Before the job, which writes its outcome there.
        self._deliveries.add(event, site.url, verdict, automations)
        if verdict.outcome == "waiting":
            self._bot.queue(event)
        return Receipt(jobs=automations + (verdict.outcome == "waiting"))

    def _sender(self, body: bytes, signature: str) -> LiveForum:
        site = self._services.site.get().live_forum
        if site is None or site.webhook_secret is None:
            raise DeniedError("toolhost has no webhook secret. An admin sets one under Settings, Forum.")
        secret = self._services.vault.value(site.webhook_secret).strip()
        expected = "sha256=" + hmac.digest(secret.encode(), body, "sha256").hex()
        if not hmac.compare_digest(expected.encode(), signature.encode(errors="replace")):
            raise DeniedError("The signature is missing or wrong. Give both sides the same webhook secret.")
        return site

    def _machine_behind(self, event: ForumEvent, accounts: Collection[str]) -> str | None:
        # Discourse gives the system and its own bots ids below 1.
        if event.user_id < 1:
            return "The system or one of the site's own bots"
        if event.username.lower() in accounts:
            return "The bot"
        # An edit is reported under the post's author, whoever made it.
        target = event.place.post_id if event.name == "post_edited" else None
        is_ours = self._services.forums.own_writes.include(target or event.username, event.text)
        return "One of toolhost's tools" if is_ours else None

    def _log_refusal(self, event_name: str, message: str) -> None:
        # Anyone can send these, and must not be able to fill the log.
        with suppress(RateLimitedError):
            self._services.rate_limits.hit(f"webhook:{message[:20]}", 1, LOG_REFUSALS_EVERY_SECONDS)
            self._services.error_log.record("webhook", "A refused delivery", message)
            self._deliveries.add_other(OtherEvent(event_name, message), "refused")
