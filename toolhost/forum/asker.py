"""Who a tool acts as. Scripts and the built-in tools both follow these rules."""

from collections.abc import Collection
from functools import cached_property

from toolhost.context import Context
from toolhost.errors import ForumError
from toolhost.forum.identity import PUBLIC_READER, SYSTEM_READER, Audience, Reader
from toolhost.forum.lookups import place_key
from toolhost.forum.protocol import Forum
from toolhost.forum.values import Category, Channel, Participants, Post, Topic, User

EVERYONE = Audience()


def acting_reader(forum: Forum, context: Context, grants: Collection[str] = ()) -> Reader:
    return SYSTEM_READER if "forum_admin" in grants else Asker(forum, context).reader


class Asker:
    """The user in a context, or the bot where it names none. Each fact is looked up once."""

    def __init__(self, forum: Forum, context: Context) -> None:
        self.forum = forum
        self._context = context
        self.reference: int | str | None = context.username or context.user_id
        """How the context names the user."""
        self.is_visitor = context.is_visitor

    @cached_property
    def user(self) -> User | None:
        """None if the forum does not know the user."""
        return self.forum.user(self.forum.bot_username if self.reference is None else self.reference)

    def is_named(self, id_or_username: int | str) -> bool:
        if self.is_visitor:
            return False
        names = (self.user.id, self.user.username.lower()) if self.user else (str(self.reference).lower(),)
        return (id_or_username.lower() if isinstance(id_or_username, str) else id_or_username) in names

    def account(self) -> User:
        """The user to write as. The built-in forum gives a newcomer an account, as single sign-on would."""
        if self.user is None and isinstance(self.reference, str):
            self.user = self.forum.enrol(self.reference)
            vars(self).pop("reader", None)
        if self.user is None:
            raise ForumError(f"User not found: {self.reference or self.forum.bot_username}")
        return self.user

    @cached_property
    def reader(self) -> Reader:
        if self.is_visitor or self.user is None:
            return PUBLIC_READER
        # Everyone's private messages to the bot are in the bot's inbox.
        return Reader(self.user, self._audience(self.user), messages=self.reference is not None)

    def _audience(self, user: User) -> Audience | None:
        """A place that cannot be looked up counts as public."""
        context = self._context
        in_topic = context.post_id is not None or context.topic_id is not None
        in_chat = context.channel_id is not None or context.message_id is not None
        if not (in_topic or in_chat):
            return None
        if in_topic and in_chat:
            return EVERYONE
        match self.forum.lookups.places.get(place_key(context)) or self._place(user):
            case Post(topic=topic) as post:
                return self._gathered(user, topic.category, topic.participants, topic.id, post.whisper)
            case Topic() as topic:
                return self._gathered(user, topic.category, topic.participants, topic.id)
            case Channel() as channel:
                return self._gathered(user, channel.category, channel.participants)
        return EVERYONE

    def _place(self, user: User) -> Post | Topic | Channel | None:
        context = self._context
        if context.post_id is not None:
            post = self.forum.post(Reader(user), context.post_id)
            return post if post and context.topic_id in (None, post.topic_id) else None
        if context.topic_id is not None:
            return self.forum.topic(Reader(user), context.topic_id)
        return None if context.channel_id is None else self.forum.channel(user, context.channel_id)

    def _gathered(
        self,
        user: User,
        category: Category | None,
        participants: Participants,
        topic_id: int | None = None,
        whispers: bool = False,
    ) -> Audience | None:
        bots = (self.forum.bot_username.lower(), (self.forum.lookups.speaker or "").lower())
        people = [one for one in participants.users if one.id > 0 and one.username.lower() not in bots]
        if [one.id for one in people] == [user.id] and not participants.groups:
            return None
        return Audience(
            usernames=tuple(one.username for one in people),
            groups=participants.groups,
            category=category if category and category.read_restricted else None,
            topic_id=topic_id,
            whispers=whispers,
        )
