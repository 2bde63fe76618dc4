"""The checks that write. All happens in one new topic, which is unlisted at once and deleted at the end."""

import secrets
from base64 import b64decode

from toolhost.forum.check.findings import StepError, Steps, expect
from toolhost.forum.identity import SYSTEM_READER, Author
from toolhost.forum.live import wire
from toolhost.forum.live.chat import CHANNELS
from toolhost.forum.live.client import RestClient
from toolhost.forum.live.uploads import LiveUploads
from toolhost.forum.protocol import Forum, ForumDeniedError
from toolhost.forum.values import SYSTEM, Category, Post, Topic
from toolhost.limits import MB

# A picture, since a site takes no other files by default. The same bytes are stored only once.
_ONE_PIXEL = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


class WritingChecks:
    def __init__(self, forum: Forum, client: RestClient, uploads: LiveUploads, category: Category) -> None:
        self._forum = forum
        self._client = client
        self._uploads = uploads
        self._category = category
        self._topic_id = self._post_id = 0
        # A site repeats its answer to a post that it has just seen.
        self._text = f"toolhost is checking its connection ({secrets.token_hex(4)})."

    def run(self, steps: Steps) -> None:
        if steps.run("Create a topic", "POST /posts", self._create):
            try:
                steps.run("Unlist it", "PUT /t/{id}/status", self._unlist)
                steps.run("Edit it", "PUT /posts/{id}, PUT /t/-/{id}", self._edit)
                steps.run("Set and clear tags", "PUT /t/{id}/tags", self._tag)
                steps.run("Reply as the bot", "POST /posts", self._reply)
                steps.run("Reply where it is closed", "POST /t/{id}/change-owner", self._reply_when_closed)
            finally:
                steps.run("Delete the topic", "DELETE /t/{id}", self._delete)
        steps.run("Uploads", "POST /uploads, /uploads/lookup-urls, /uploads/short-url", self._upload)
        steps.run("Write in chat", "POST /chat/{id}, /chat/api/channels/{id}/memberships/me", self._chat)

    def _topic(self) -> Topic:
        return expect(self._forum.topic(SYSTEM_READER, self._topic_id), "The new topic is not shown.")

    def _post(self, post_number: int) -> Post:
        found = self._forum.posts_at(SYSTEM_READER, self._topic_id, [post_number])
        return expect(found, "The new post is not shown.")[0]

    def _create(self) -> str:
        posted = self._forum.create_topic(Author(SYSTEM), self._category.id, self._text, self._text)
        self._topic_id, self._post_id = posted.topic_id, posted.id
        return f"Topic {posted.topic_id}."

    def _unlist(self) -> None:
        self._forum.set_visible(SYSTEM, self._topic_id, False)
        expect(not self._topic().visible, "The topic is still listed.")

    def _edit(self) -> None:
        edited = f"{self._text} This is an edit."
        self._forum.edit_post(SYSTEM, self._post_id, edited)
        self._forum.move_topic(SYSTEM, self._topic_id, self._category.id)
        expect(self._post(1).raw == edited, "The edit was not kept.")

    def _tag(self) -> None:
        site = self._client.get(wire.Site, SYSTEM, "/site.json")
        tag = expect(site.top_tags if site else (), "The site has no tag to try.", "skipped")[0]
        self._forum.set_tags(SYSTEM, self._topic_id, [tag if isinstance(tag, str) else tag.name])
        self._forum.set_tags(SYSTEM, self._topic_id, [])
        expect(not self._topic().tags, "The tags were not cleared.")

    def _reply(self) -> None:
        self._answer(f"{self._text} This is a reply.")

    def _reply_when_closed(self) -> str | None:
        closed = {"status": "closed", "enabled": "true"}
        self._client.write(SYSTEM, "PUT", f"/t/{self._topic_id}/status.json", closed)
        try:
            self._forum.create_post(Author(self._forum.bot()), self._topic_id, f"{self._text} May I?")
        except ForumDeniedError:
            self._answer(f"{self._text} The system hands this over.")
            return None
        raise StepError("skipped", "The bot may reply in closed topics, so nothing is handed over.")

    def _answer(self, raw: str) -> None:
        posted = self._forum.create_post(
            Author(self._forum.bot(), system_rights=True), self._topic_id, raw, 1
        )
        author = self._post(posted.post_number).username or ""
        expect(author.lower() == self._forum.bot_username.lower(), f"The reply belongs to {author}.")

    def _delete(self) -> None:
        self._client.submit(SYSTEM, "DELETE", f"/t/{self._topic_id}.json")

    def _upload(self) -> None:
        short_url = self._uploads.create("toolhost-check.png", _ONE_PIXEL).short_url
        expect(self._uploads.download(short_url, MB), "The upload cannot be downloaded.")
        expect(
            self._uploads.url(short_url),
            "It has no public address, as on a site with secure uploads.",
            "warning",
        )

    def _chat(self) -> None:
        bot = self._forum.bot()
        listed = self._client.get(wire.ChannelList, bot, CHANNELS, limit=100)
        in_category = [
            one.id
            for one in (listed.channels if listed else ())
            if isinstance(one.chatable, wire.SiteCategory) and one.chatable.id == self._category.id
        ]
        channel_id = expect(in_category, "The bot sees no channel in that category.", "skipped")[0]
        sent = self._forum.create_chat_message(bot, channel_id, self._text)
        try:
            expect(self._forum.chat_message(bot, channel_id, sent.id), "The new message is not listed.")
        finally:
            self._client.submit(bot, "DELETE", f"{CHANNELS}/{channel_id}/messages/{sent.id}")
