"""The checks that change nothing. Each goes through the code that tools and the bot use."""

from urllib.parse import quote

from toolhost.forum.check.findings import StepError, Steps, expect
from toolhost.forum.identity import SYSTEM_READER, Reader
from toolhost.forum.live import wire
from toolhost.forum.live.chat import CHANNELS
from toolhost.forum.live.client import SESSION, RestClient
from toolhost.forum.live.discourse_ai import PLUGIN, PluginOffError, read_discourse_ai
from toolhost.forum.protocol import Forum
from toolhost.forum.site import WEBHOOK_PATH
from toolhost.forum.values import SYSTEM, Topic, User
from toolhost.text import counted

_FAILED_DELIVERY = 2


class ReadingChecks:
    def __init__(self, forum: Forum, client: RestClient, public_url: str) -> None:
        self._forum = forum
        self._client = client
        self._payload_url = public_url.rstrip("/") + WEBHOOK_PATH
        self._sample: Topic | None = None

    def run(self, steps: Steps) -> None:
        steps.run(
            "Users and groups", "/admin/users/{id}, /admin/users/list/all, /u/check_username", self._users
        )
        steps.run("The bot's rights", "/session/current", self._bot_rights)
        steps.run("Categories", "/site, /c/{id}/show, /categories", self._categories)
        steps.run("Tags", "/tags", self._tags)
        steps.run("Visitors", "/site", self._visitors)
        steps.run("Topic lists", "/filter, /t/{id}", self._filter)
        steps.run("Posts", "/t/{id}/posts, /posts/{id}, /posts/by_number", self._posts)
        steps.run("Search", "/search", self._search)
        steps.run("Private messages", "/t/{id}", self._private_messages)
        steps.run("Chat", "/chat/api/channels, with messages and threads", self._chat)
        steps.run("Webhook", "/admin/api/web_hooks", self._webhook)
        steps.run("Tools and agents to import", f"{PLUGIN}/ai-tools, ai-agents, /site", self._discourse_ai)

    def _bot(self) -> User:
        return expect(self._forum.user(self._forum.bot_username), "The bot's account is not found.")

    def _users(self) -> None:
        bot = self._bot()
        by_id = self._client.get(wire.Account, SYSTEM, f"/admin/users/{bot.id}.json")
        for found in (bot, expect(by_id, "A user is not found by id.").to_user()):
            expect("trust_level_0" in found.groups, "A user's groups are not listed, so allowed groups fail.")
        nobody = self._client.get_json(SYSTEM, "/admin/users/list/all.json", email="nobody@toolhost.invalid")
        expect(nobody == [], "Users cannot be looked up by address, which createStagedUser needs.")
        verdict = self._client.get(
            wire.UsernameVerdict, SYSTEM, "/u/check_username.json", username=bot.username
        )
        expect(verdict and not verdict.available, "A username that is taken is not reported as taken.")

    def _bot_rights(self) -> None:
        session = expect(self._client.get(wire.Session, self._bot(), SESSION), "The bot has no session.")
        rights = session.current_user
        expect(
            rights.trust_level != 0,
            "The bot has trust level 0, so the site silences it after 20 chat messages in 30 s. Raise it.",
            "warning",
        )
        expect(rights.can_create_topic, "The bot may not create topics, nor then may its tools.", "warning")

    def _categories(self) -> str:
        site = expect(self._client.get(wire.Site, SYSTEM, "/site.json"), "The site's facts are not shown.")
        tree = self._client.get(wire.CategoryTree, SYSTEM, "/categories.json", include_subcategories="true")
        first = expect(expect(tree, "Categories are not listed.").categories, "There are no categories.")[0]
        page = expect(
            self._client.get(wire.CategoryPage, SYSTEM, f"/c/{first.id}/show.json"), "No category page."
        )
        for category in (page.category, *site.categories[:1]):
            expect(
                "read_restricted" in category.model_fields_set,
                "Categories do not say if they are restricted.",
            )
            expect(category.permission, "Categories do not say who may create topics, so only admins can.")
        return f"{len(self._forum.categories(SYSTEM_READER))} are listed."

    def _tags(self) -> str:
        page = expect(self._client.get(wire.TagList, None, "/tags.json"), "Tagging is off.", "skipped")
        expect("tags" in page.model_fields_set, "Tags are not listed, so ListTags finds none.")
        return f"{sum(len(part.tags) for part in (page, *page.groups))} are listed."

    def _discourse_ai(self) -> str:
        try:
            found = read_discourse_ai(self._client)
        except PluginOffError:
            raise StepError("skipped", "Discourse AI is off.") from None
        for records, field in ((found.tools, "script"), (found.agents, "system_prompt")):
            expect(all(field in one for one in records), f"The list has no {field}, which an import needs.")
        return f"{counted(len(found.tools), 'tool')} and {counted(len(found.agents), 'agent')} are listed."

    def _visitors(self) -> str:
        expect(self._client.get(wire.Site, None, "/site.json"), "A request without the key is refused.")
        if self._forum.lookups.login_required:
            return "The site requires sign-in, so public content is read as the bot."
        return "Public content is read without the key."

    def _filter(self) -> None:
        topics = self._forum.filter_topics(SYSTEM_READER, "order:activity", 0, 1)
        self._sample = topic = expect(topics, "The site has no topics.", "skipped")[0]
        expect(topic.category, f"The category of topic {topic.id} is not found.")
        expect(topic.first_post_id, f"Topic {topic.id} comes without its first post.")

    def _posts(self) -> None:
        topic = expect(self._sample, "No topic was found to read.", "skipped")
        page = self._client.get(wire.TopicPage, SYSTEM, f"/t/{topic.id}.json", include_raw="true")
        page = expect(page, f"Topic {topic.id} is not shown.")
        expect(page.can_create_post, "A topic does not say who may reply, so any refusal reads as a denial.")
        wanted = {"post_ids[]": [topic.first_post_id], "include_raw": "true"}
        more = self._client.get(wire.PostsPage, SYSTEM, f"/t/{topic.id}/posts.json", **wanted)
        by_number = self._client.get_json(SYSTEM, f"/posts/by_number/{topic.id}/1.json")
        post = self._forum.post(SYSTEM_READER, topic.first_post_id or 0)
        raw = expect(post and post.raw, "A post comes without its Markdown.")
        for route, found in (
            ("/t/{id}", page.posts),
            ("/t/{id}/posts", more and more.posts),
            ("by_number", [by_number]),
        ):
            first = found[0] if found else None
            expect(isinstance(first, dict) and first.get("raw") == raw, f"{route} lacks the post's Markdown.")

    def _search(self) -> None:
        topic = expect(self._sample, "No topic was found to search for.", "skipped")
        hits = self._forum.search(SYSTEM_READER, topic.title, 1)
        expect(hits, f"A search for the title of topic {topic.id} finds nothing.", "warning")

    def _private_messages(self) -> None:
        bot = self._bot()
        inbox = self._client.get(wire.TopicList, bot, f"/topics/private-messages/{quote(bot.username)}.json")
        entry = expect(inbox.topics if inbox else [], "Nobody has written to the bot yet.", "skipped")[0]
        message = expect(self._forum.topic(Reader(bot), entry.id), "The bot cannot read its own message.")
        expect(message.participants.users or message.participants.groups, "It does not say who is in it.")

    def _chat(self) -> str | None:
        bot = self._bot()
        if (listed := self._client.get(wire.ChannelList, bot, CHANNELS, limit=1)) is None:
            expect(self._client.get(wire.ChannelList, SYSTEM, CHANNELS, limit=1), "Chat is off.", "skipped")
            raise StepError(
                "warning", "The bot may not chat. Add it to one of the site's chat_allowed_groups."
            )
        first = expect(listed.channels, "The bot sees no channel.", "skipped")[0]
        channel = expect(self._forum.channel(bot, first.id), f"Channel {first.id} is listed but not shown.")
        expect(channel.category, "A channel does not name its category.")
        page = self._client.get(wire.MessageList, bot, f"{CHANNELS}/{channel.id}/messages", page_size=50)
        messages = expect(page, "A channel's messages are not listed.").messages
        if thread_id := channel.threaded and next((one.thread_id for one in messages if one.thread_id), None):
            expect(
                self._forum.chat_history(bot, channel.id, 1, thread_id=thread_id), "A thread is not listed."
            )
            return None
        return "No thread was found to read."

    def _webhook(self) -> None:
        expect(
            self._client.settings.webhook_secret, "No webhook secret is set, so the bot is off.", "skipped"
        )
        listed = expect(self._client.get(wire.WebHooks, SYSTEM, "/admin/api/web_hooks.json"), "Not listed.")
        # The site may reach toolhost under another name than its public one.
        ours = [one for one in listed.web_hooks if one.payload_url.strip().endswith(WEBHOOK_PATH)]
        expect(ours, f"The site has no webhook that leads to {self._payload_url}.")
        active = expect([one for one in ours if one.active], "The site's webhook is not active.")
        # Older sites choose kinds of event, and newer ones single events.
        for kind in ("post", "chat_message"):
            sent = any(one.sends(kind) or one.sends(f"{kind}_created") for one in active)
            expect(sent, f"The site's webhook does not send {kind}_created.", "warning")
        expect(
            all(one.last_delivery_status != _FAILED_DELIVERY for one in active),
            "The site says that its last delivery failed. See the webhook's events there.",
            "warning",
        )
