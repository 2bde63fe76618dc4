"""The bench's context picker: who asks, and where."""

from typing import Literal

from flask import Blueprint, jsonify, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, JsonValue

from toolhost.context import Context, RecordId
from toolhost.errors import ForumError, NotFoundError
from toolhost.forum import SYSTEM_READER, Asker, Forum
from toolhost.host import as_context
from toolhost.personas.forum_place import ChatPlace, TopicPlace
from toolhost.text import clip
from toolhost.web.current import current_host

MAX_SUGGESTIONS = 8

blueprint = Blueprint("contexts", __name__, url_prefix="/tools/contexts")


class PickedContext(BaseModel):
    username: str = ""
    post_id: RecordId | None = None
    channel_id: RecordId | None = None
    message_id: RecordId | None = None
    more: dict[str, JsonValue] = {}

    def resolved(self) -> Context:
        """With the keys that a real post or message would bring, such as its topic and its author."""
        if not (self.username or self.post_id or self.channel_id):
            return as_context(self.more)
        forum = current_host().services.forums.current()
        keys = self._place(forum).model_dump(exclude_unset=True)
        if self.username:
            user = forum.user(self.username)
            keys |= {"username": self.username, "user_id": user and user.id}
        return as_context(keys | self.more)

    def _place(self, forum: Forum) -> Context:
        if self.post_id:
            if post := forum.post(SYSTEM_READER, self.post_id):
                return TopicPlace(forum, post).context()
            raise NotFoundError(f"The forum has no post with the id {self.post_id}.")
        if not self.channel_id:
            return Context()
        user = Asker(forum, Context(username=self.username or None)).user
        channel = user and forum.channel(user, self.channel_id)
        if not (user and channel):
            who = self.username or "The bot"
            raise NotFoundError(f"{who} can see no chat channel with the id {self.channel_id}.")
        if not self.message_id:
            return Context(channel_id=channel.id)
        if message := forum.chat_message(user, channel.id, self.message_id):
            return ChatPlace(forum, channel, message).context()
        raise NotFoundError(f"That channel has no message with the id {self.message_id}.")


@blueprint.get("/<any(username, post_id, channel_id, message_id):field>")
def suggestions(field: Literal["username", "post_id", "channel_id", "message_id"]) -> ResponseReturnValue:
    """Pairs of a value and its label. A live forum offers only a search of its posts."""
    services = current_host().services
    if field == "post_id":
        return jsonify(_posts(services.forums.current(), request.args.get("q", "")[:200]))
    if services.site.get().live_forum:
        return jsonify([])
    browser = services.forums.browser
    if field == "username":
        return jsonify([(user.username, user.name) for user in browser.users(limit=200).items])
    if field == "channel_id":
        return jsonify([(channel.id, channel.title) for channel in browser.channels(limit=200).items])
    channel_id = PickedContext.model_validate({"channel_id": request.args.get("channel") or None}).channel_id
    messages = browser.messages(channel_id or 0).items
    return jsonify([(one.id, clip(f"{one.username}: {one.message}", 80)) for one in messages])


def _posts(forum: Forum, words: str) -> list[tuple[int, str]]:
    try:
        hits = forum.search(SYSTEM_READER, f"{words} order:latest", MAX_SUGGESTIONS)
    except ForumError:
        return []  # Often a filter that is half typed. A run reports what is wrong with the forum.
    return [
        (post.id, clip(f"{hit.topic.title} · {hit.username}: {hit.excerpt}", 160))
        for hit in hits
        for post in forum.posts_at(SYSTEM_READER, hit.topic.id, [hit.post_number])
    ]
