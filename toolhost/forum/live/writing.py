import secrets
from collections.abc import Sequence
from contextlib import suppress

from pydantic import JsonValue

from toolhost.errors import ForumError
from toolhost.forum.identity import SYSTEM_READER, Author, Reader
from toolhost.forum.live.chat import DiscourseChat
from toolhost.forum.live.client import Fields, parsed
from toolhost.forum.names import tag_names
from toolhost.forum.protocol import ForumDeniedError, HeldForReviewError
from toolhost.forum.values import SYSTEM, Posted, User


class DiscourseForum(DiscourseChat):
    """The site applies its own rules: each request is made as the user."""

    def enrol(self, username: str) -> User | None:
        return None

    def create_staged_user(self, email: str, username: str, name: str) -> User | None:
        # Signing up with a staged user's address would take that account over.
        if self.user(username) or self._client.get_json(SYSTEM, "/admin/users/list/all.json", email=email):
            return None
        account = {"email": email, "username": username, "name": name, "password": secrets.token_urlsafe(32)}
        self._client.write(SYSTEM, "POST", "/users.json", {**account, "staged": True, "approved": True})
        # A site that hides taken addresses reports success for them too.
        return self.user(username)

    def create_topic(
        self, author: Author, category_id: int, title: str, raw: str, tags: Sequence[str] = ()
    ) -> Posted:
        names = tag_names(tags)
        shaped = self._tag_shapes(author.user, names)[0] if names else None
        posted = self._publish(author, {"title": title, "raw": raw, "category": category_id, "tags": shaped})
        if names:
            # The topic exists now, so tags that the site will not take must not fail the call.
            with suppress(ForumError, ForumDeniedError):
                if not self._tags_of(posted.topic_id):
                    self.set_tags(author.rights, posted.topic_id, names)
        return posted

    def create_post(
        self, author: Author, topic_id: int, raw: str, reply_to: int | None = None, whisper: bool = False
    ) -> Posted:
        if author.system_rights and not author.user.staged:
            self._invite_if_left_out(author.user, topic_id)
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
        *guesses, last = self._tag_shapes(user, names)
        for guess in guesses:
            # A site refuses the shape that it does not know, or drops it without a word.
            with suppress(ForumError):
                self._put_tags(user, topic_id, guess)
                return
        self._put_tags(user, topic_id, last)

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

    def _invite_if_left_out(self, user: User, topic_id: int) -> None:
        topic = self.topic(SYSTEM_READER, topic_id)
        if topic and topic.private_message and self.topic(Reader(user), topic_id) is None:
            self._client.write(SYSTEM, "POST", f"/t/{topic_id}/invite.json", {"user": user.username})

    def _publish(self, author: Author, fields: Fields) -> Posted:
        self._own_writes.note(author.user.username, str(fields["raw"]))
        try:
            return self._post_as(author.user, fields)
        except ForumDeniedError:
            if not author.system_rights or author.user.id == SYSTEM.id:
                raise
        # REST lends nobody the system's rights, so the system posts and hands the post over.
        posted = self._post_as(SYSTEM, fields)
        owner = {"username": author.user.username, "post_ids": [posted.id]}
        try:
            self._client.write(SYSTEM, "POST", f"/t/{posted.topic_id}/change-owner.json", owner)
        except (ForumError, ForumDeniedError) as error:
            raise ForumError(f"Post {posted.id} was made, but still belongs to system: {error}") from None
        return posted

    def _post_as(self, user: User, fields: Fields) -> Posted:
        answer = self._client.write(user, "POST", "/posts.json", {**fields, "skip_validations": True})
        if isinstance(answer, dict) and answer.get("action") == "enqueued":
            raise HeldForReviewError("The forum holds it for a moderator's review.")
        return parsed(Posted, answer)
