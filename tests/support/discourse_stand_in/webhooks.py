"""The deliveries of the site's webhook."""

import hashlib
import hmac
import itertools
import json
from dataclasses import dataclass

from tests.support.discourse_stand_in.chat import channel_json, message_json
from tests.support.discourse_stand_in.topics import post_json
from toolhost.forum import SYSTEM_READER

WEBHOOK_SECRET = "a long webhook secret"
_event_ids = itertools.count(1)


@dataclass
class Delivery:
    event: str
    body: bytes

    def send(self, client, secret=WEBHOOK_SECRET, **headers):
        """`client` is an httpx client. As in Discourse, each attempt has a new event id."""
        sent = {"X-Discourse-Event": self.event, "X-Discourse-Event-Id": str(next(_event_ids))}
        if secret is not None:
            digest = hmac.new(secret.encode(), self.body, hashlib.sha256).hexdigest()
            sent["X-Discourse-Event-Signature"] = f"sha256={digest}"
        return client.post("/webhooks/discourse", content=self.body, headers=sent | headers)


def connect_with_webhook(site, services):
    events = [{"name": name} for name in ("post_created", "post_edited", "chat_message_created")]
    url = "https://toolhost.example.com/webhooks/discourse"
    site.web_hooks = [{"payload_url": url, "active": True, "web_hook_event_types": events}]
    services.vault.set("webhook", WEBHOOK_SECRET)
    site.connect(services, webhook_secret="webhook")


def post_delivery(site, post_id, event="post_created", **changes):
    """app/serializers/web_hook_post_serializer.rb. It does not say who is in a private message."""
    post = site.forum.post(SYSTEM_READER, post_id)
    category = post.topic.category
    about_topic = {"topic_archetype": post.topic.archetype, "category_id": category and category.id}
    return Delivery(event, json.dumps({"post": post_json(site, post) | about_topic | changes}).encode())


def chat_delivery(site, message):
    """chat: plugin.rb. Both parts are as the author sees them."""
    user = site.forum.user(message.user_id)
    channel = channel_json(site, site.forum.channel(user, message.channel_id), user)
    payload = {"chat_message": {"message": message_json(site, message), "channel": channel}}
    return Delivery("chat_message_created", json.dumps(payload).encode())
