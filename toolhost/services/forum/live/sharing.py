"""The site says what the user may see. This narrows it to what the audience surely may see as well."""

from collections.abc import Callable

from toolhost.services.forum.identity import Audience, Reader
from toolhost.services.forum.live.categories import Categories
from toolhost.services.forum.values import Category, Post, Topic, User

MAX_USERS_ASKED = 5
"""Each costs two requests of the sixty a minute that a site allows."""


class Sharing:
    def __init__(self, categories: Categories, find_user: Callable[[str], User | None]) -> None:
        self._categories = categories
        self._find_user = find_user

    def allows_category(self, reader: Reader, category: Category) -> bool:
        audience = _audience(reader)
        if audience is None or not category.read_restricted:
            return True
        if audience.category:
            return audience.category.id == category.id
        # REST does not say cheaply which categories a group can see.
        if audience.groups or not 0 < len(audience.usernames) <= MAX_USERS_ASKED:
            return False
        users = map(self._find_user, audience.usernames)
        return all(user and not user.staged and self._categories.find(user, category.id) for user in users)

    def allows_topic(self, reader: Reader, topic: Topic) -> bool:
        audience = _audience(reader)
        if audience and audience.topic_id == topic.id:
            return True
        if not topic.private_message:
            return self.allows_category(reader, topic.category) if topic.category else audience is None
        if audience is None or not reader.messages:
            return reader.messages
        return (
            bool(audience.usernames or audience.groups)
            and set(audience.usernames) <= {user.username for user in topic.participants.users}
            and set(audience.groups) <= set(topic.participants.groups)
        )

    def allows_post(self, reader: Reader, post: Post) -> bool:
        """Of a topic that is allowed."""
        if post.deleted_at or (post.hidden and _audience(reader)):
            return False
        return reader.may_see_whispers or not post.whisper


def _audience(reader: Reader) -> Audience | None:
    """A visitor's request may have been made as the bot, so it is held to what is public."""
    return Audience() if reader.user is None or reader.user.staged else reader.audience
