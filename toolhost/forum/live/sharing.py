"""The site says what the user may see. This narrows it to what the audience surely may see as well."""

from collections.abc import Callable

from toolhost.forum.identity import Audience, Reader
from toolhost.forum.live.categories import Categories
from toolhost.forum.live.wire import JsonObject
from toolhost.forum.values import Category, Post, Topic, User

MAX_USERS_ASKED = 5
"""Each costs two requests of the sixty a minute that a site allows."""
_LIKE = 2

# A site adds more for some users: flags for staff, and in `link_counts` the titles of restricted topics.
_SAME_FOR_ALL = frozenset(
    """avatar_template display_username user_title primary_group_name flair_name flair_url flair_bg_color
    flair_color flair_group_id post_url posts_count reply_count reply_to_user quote_count incoming_link_count
    reads readers_count score wiki user_deleted action_code accepted_answer""".split()  # noqa: SIM905
)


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


def shared_fields(reader: Reader, post: JsonObject) -> JsonObject:
    if reader.audience is None:
        return post
    shared = {name: post[name] for name in post if name in Post.model_fields or name in _SAME_FOR_ALL}
    likes = [one for one in post.get("actions_summary") or () if one.get("id") == _LIKE]
    return shared | {"actions_summary": [{"id": _LIKE, "count": one.get("count", 0)} for one in likes]}


def _audience(reader: Reader) -> Audience | None:
    """A visitor's request may have been made as the bot, so it is held to what is public."""
    return Audience() if reader.user is None or reader.user.staged else reader.audience
