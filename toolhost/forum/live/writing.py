from collections.abc import Sequence
from contextlib import suppress

from pydantic import JsonValue

from toolhost.errors import ForumError
from toolhost.forum.identity import SYSTEM_READER, Author, Reader
from toolhost.forum.live import wire
from toolhost.forum.live.chat import DiscourseChat
from toolhost.forum.live.client import BadRequestError, Fields, parsed
from toolhost.forum.live.staging import stage_user
from toolhost.forum.names import tag_names
from toolhost.forum.protocol import ForumDeniedError, ForumRefusedError, HeldForReviewError
from toolhost.forum.values import SYSTEM, Posted, User


class _UnseenTopicError(ForumDeniedError):
    pass


class DiscourseForum(DiscourseChat):
    """The site applies its own rules: each request is made as the user.

    As in Discourse's own tools, posts skip its validations. That also skips its checks of who may create a
    topic and with which tags, so those are made apart.
    """

    def speaking_as(self, username: str | None) -> "DiscourseForum":
        self.lookups.speaker = username
        return DiscourseForum(self._client.with_bot(username), self._own_writes) if username else self

    def enrol(self, username: str) -> User | None:
        return None

    def create_staged_user(self, email: str, username: str, name: str) -> User | None:
        user_id = stage_user(self._client, email, username, name)
        return None if user_id is None else self.user(user_id)

    def create_topic(
        self, author: Author, category_id: int, title: str, raw: str, tags: Sequence[str] = ()
    ) -> Posted:
        rights, names = author.rights, tag_names(tags)
        if not (rights.admin or self._may_create_topic(rights, category_id)):
            raise ForumDeniedError
        shaped = self._tag_shapes(rights, names)[0] if names and rights.admin else None
        posted = self._publish(author, {"title": title, "raw": raw, "category": category_id, "tags": shaped})
        try:
            if names and not (shaped and self._tags_of(posted.topic_id)):
                self.set_tags(rights, posted.topic_id, names)
        except (ForumError, ForumDeniedError) as error:
            # The topic exists now, so the call must not fail.
            return posted.model_copy(update={"tag_refusal": str(error)})
        return posted

    def create_post(
        self, author: Author, topic_id: int, raw: str, reply_to: int | None = None, whisper: bool = False
    ) -> Posted:
        fields = {
            "topic_id": topic_id,
            "raw": raw,
            "reply_to_post_number": reply_to,
            "whisper": whisper or None,
        }
        return self._publish(author, fields)

    def edit_post(self, user: User, post_id: int, raw: str, reason: str | None = None) -> None:
        post = {"raw": raw} | ({"edit_reason": reason} if reason else {})
        self._own_writes.note(post_id, raw)
        self._client.write(user, "PUT", f"/posts/{post_id}.json", {"post": post})

    def move_topic(self, user: User, topic_id: int, category_id: int) -> None:
        self._client.write(user, "PUT", f"/t/-/{topic_id}.json", {"category_id": category_id})

    def set_visible(self, user: User, topic_id: int, visible: bool) -> None:
        status = {"status": "visible", "enabled": "true" if visible else "false"}
        self._client.write(user, "PUT", f"/t/{topic_id}/status.json", status)

    def set_tags(self, user: User, topic_id: int, tags: Sequence[str], append: bool = False) -> None:
        if (topic := self.topic(Reader(user), topic_id)) is None:
            raise ForumDeniedError
        names = list(dict.fromkeys([*(topic.tags if append else ()), *tag_names(tags)]))
        if not names:
            return self._clear_tags(user, topic_id)
        *guesses, last = self._tag_shapes(user, names)
        for guess in guesses:
            # A site refuses the shape that it does not know, or drops it without a word.
            with suppress(ForumError):
                return self._put_tags(user, topic_id, guess)
        return self._put_tags(user, topic_id, last)

    def _clear_tags(self, user: User, topic_id: int) -> None:
        try:
            self._put_tags(user, topic_id, [])
        except BadRequestError:
            # An older site's tags route wants at least one. This one needs the right to edit the topic.
            self._client.write(user, "PUT", f"/t/-/{topic_id}.json", {"tags": []})

    def _put_tags(self, user: User, topic_id: int, tags: list[JsonValue]) -> None:
        self._client.write(user, "PUT", f"/t/{topic_id}/tags.json", {"tags": tags})
        if tags and not self._tags_of(topic_id):
            raise ForumError("The forum did not keep the tags.")

    def _tags_of(self, topic_id: int) -> Sequence[str]:
        topic = self.topic(SYSTEM_READER, topic_id)
        return topic.tags if topic else ()

    def _tag_shapes(self, user: User, names: Sequence[str]) -> list[list[JsonValue]]:
        """The shape that the site itself uses, or both where it has no tags yet to tell by."""
        plain: list[JsonValue] = list(names)
        objects: list[JsonValue] = [{"name": name} for name in names]
        if examples := self._categories.site(user).top_tags:
            return [plain if isinstance(examples[0], str) else objects]
        return [objects, plain]

    def _may_create_topic(self, user: User, category_id: int) -> bool:
        return (
            not user.staged
            and self._categories.takes_topics_from(user, category_id)
            and self._rights(user).can_create_topic
        )

    def _publish(self, author: Author, fields: Fields) -> Posted:
        self._own_writes.note(author.user.username, str(fields["raw"]))
        try:
            return self._post_as(author.user, fields)
        except ForumDeniedError as denial:
            if not author.system_rights or author.user.id == SYSTEM.id:
                raise
            is_left_out = isinstance(denial, _UnseenTopicError)
        if is_left_out and author.joins and self._invited(author.user, fields["topic_id"]):
            # For two minutes the site repeats its answer to the same fields, so one of them has to differ.
            with suppress(ForumDeniedError):
                return self._post_as(author.user, {**fields, "auto_track": True})
        # REST lends nobody the system's rights, so the system posts and hands the post over.
        posted = self._post_as(SYSTEM, fields)
        try:
            self._hand_over(posted, author.user)
        except (ForumError, ForumDeniedError) as error:
            raise ForumError(f"Post {posted.id} was made, but still belongs to system: {error}") from None
        return posted

    def _hand_over(self, posted: Posted, user: User) -> None:
        path = f"/t/{posted.topic_id}/change-owner.json"
        try:
            self._client.write(SYSTEM, "POST", path, {"username": user.username, "post_ids": [posted.id]})
        except ForumRefusedError:
            # Only here does letter case matter, and an admin typed the bot's name.
            if (account := self.user(user.username)) is None or account.username == user.username:
                raise
            self._hand_over(posted, account)

    def _invited(self, user: User, topic_id: object) -> bool:
        """Adds the user to a private message that they are not in."""
        if topic_id in self._open_topics:
            return False
        page = self._client.get(wire.TopicPage, SYSTEM, f"/t/{topic_id}.json")
        if page is None or page.archetype != "private_message":
            return False
        self._client.write(SYSTEM, "POST", f"/t/{topic_id}/invite.json", {"user": user.username})
        return True

    def _post_as(self, user: User, fields: Fields) -> Posted:
        try:
            answer = self._client.write(user, "POST", "/posts.json", {**fields, "skip_validations": True})
        except ForumRefusedError:
            # A forbidden reply is a 422 like any other, in the site's language. The topic's page tells which.
            if "topic_id" in fields:
                self._check_may_reply(user, fields["topic_id"])
            raise
        if isinstance(answer, dict) and answer.get("action") == "enqueued":
            raise HeldForReviewError("The forum holds it for a moderator's review.")
        return parsed(Posted, answer)

    def _check_may_reply(self, user: User, topic_id: object) -> None:
        page = self._client.get(wire.TopicPage, user, f"/t/{topic_id}.json")
        if page is None:
            raise _UnseenTopicError
        if not page.can_create_post:
            raise ForumDeniedError
