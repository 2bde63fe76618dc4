"""What the built-in forum and a live Discourse site both do."""

from collections.abc import Sequence
from typing import Protocol

from toolhost.errors import DeniedError, ForumError
from toolhost.forum.identity import Author, Reader
from toolhost.forum.lookups import Lookups
from toolhost.forum.values import (
    Category,
    Channel,
    ChatMessage,
    ListedCategory,
    Post,
    Posted,
    Profile,
    SearchHit,
    Tag,
    Topic,
    User,
)

BUILT_IN_KEY = "built-in"


class ForumDeniedError(DeniedError):
    """The author may not do this, or cannot see where."""

    def __init__(self) -> None:
        super().__init__("Permission denied")


class ForumRefusedError(ForumError):
    """A live site understood the request and said no. Asking again would not help."""


class HeldForReviewError(ForumRefusedError):
    """A live site took the post but shows it only once a moderator agrees. Do not send it again."""


class Forum(Protocol):
    """A read answers None, or leaves out, what is missing or unseen: the two look the same.

    A write raises ForumDeniedError, or a ForumError with the forum's reason. Names match in any letter case.
    """

    @property
    def key(self) -> str:
        """Tells this forum's ids from another's, in whatever we store about them."""

    @property
    def base_url(self) -> str: ...

    @property
    def bot_username(self) -> str:
        """An ordinary account, which acts where no user asks."""

    @property
    def lookups(self) -> Lookups: ...

    def bot(self) -> User:
        """Enough of that account to act as it. A live site is not asked, so there its id is 0."""

    def speaking_as(self, username: str | None) -> "Forum":
        """The same forum, with a persona's own account as its bot. None keeps the site's."""

    def user(self, id_or_username: int | str) -> User | None: ...

    def groups(self, user: User) -> tuple[str, ...]:
        """All of them. A user who is known from a webhook lacks the site's own."""

    def enrol(self, username: str) -> User | None:
        """Opens an ordinary account for someone whom the caller vouches for. A live site opens none."""

    def profile(self, user: User) -> Profile: ...

    def category(self, reader: Reader, id_or_name: int | str) -> Category | None:
        """Text is a name, else a slug."""

    def categories(self, reader: Reader) -> list[ListedCategory]: ...

    def public_tags(self, limit: int) -> list[Tag]:
        """Those that the most public topics have."""

    def topic(self, reader: Reader, topic_id: int) -> Topic | None: ...

    def post(self, reader: Reader, post_id: int) -> Post | None: ...

    def posts_at(self, reader: Reader, topic_id: int, post_numbers: Sequence[int]) -> list[Post]:
        """In the topic's order, as all lists of posts are."""

    def first_posts(self, reader: Reader, topic_id: int, limit: int) -> list[Post]: ...

    def recent_posts(self, reader: Reader, topic_id: int, limit: int, up_to: int | None = None) -> list[Post]:
        """The last posts, ending with the one whose id is `up_to` if that is given."""

    def filter_topics(self, reader: Reader, query: str, offset: int, limit: int) -> list[Topic]:
        """`query` is in the language of Discourse's /filter page."""

    def search(self, reader: Reader, query: str, limit: int) -> list[SearchHit]:
        """`query` is in the language of Discourse's search box."""

    def channel(self, user: User, id_or_name: int | str) -> Channel | None:
        """Text is a name, else a slug. A direct chat is found only by its id."""

    def chat_message(
        self, user: User, channel_id: int, message_id: int, thread_id: int | None = None
    ) -> ChatMessage | None:
        """A live site shows a reply in a thread only to those who name the thread."""

    def chat_history(
        self, user: User, channel_id: int, limit: int, up_to: int | None = None, thread_id: int | None = None
    ) -> list[ChatMessage]:
        """The last messages of a channel or of one thread, oldest first, ending with `up_to` if given."""

    def create_topic(
        self, author: Author, category_id: int, title: str, raw: str, tags: Sequence[str] = ()
    ) -> Posted: ...

    def create_post(
        self, author: Author, topic_id: int, raw: str, reply_to: int | None = None, whisper: bool = False
    ) -> Posted:
        """`reply_to` is a post number."""

    def edit_post(self, user: User, post_id: int, raw: str, reason: str | None = None) -> None: ...

    def move_topic(self, user: User, topic_id: int, category_id: int) -> None: ...

    def set_visible(self, user: User, topic_id: int, visible: bool) -> None: ...

    def set_tags(self, user: User, topic_id: int, tags: Sequence[str], append: bool = False) -> None: ...

    def create_chat_message(
        self,
        user: User,
        channel_id: int,
        message: str,
        thread_id: int | None = None,
        in_reply_to_id: int | None = None,
    ) -> ChatMessage: ...

    def create_staged_user(self, email: str, username: str, name: str) -> User | None:
        """None if the address or the username is taken."""
