"""On whose behalf the forum is read and written."""

from dataclasses import dataclass

from toolhost.forum.values import SYSTEM, Category, User


@dataclass(frozen=True)
class Audience:
    """The other people who will see a reply."""

    usernames: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    category: Category | None = None
    """A restricted category, standing for whoever can see it."""
    topic_id: int | None = None
    """Where they meet, which all of them can therefore see."""
    whispers: bool = False
    """The reply answers a whisper, and so is one."""

    @property
    def is_everyone(self) -> bool:
        return not (self.usernames or self.groups or self.category)


@dataclass(frozen=True)
class Reader:
    """Sees what both the user and the whole audience can see. `Reader(user)` is that user alone."""

    user: User | None
    """None is a visitor who has not signed in."""
    audience: Audience | None = None
    messages: bool = True
    """False hides private messages, all but the one where the audience meets."""

    @property
    def may_see_whispers(self) -> bool:
        """Provided that the forum lets the user see them."""
        return self.user is not None and (self.audience is None or self.audience.whispers)


PUBLIC_READER = Reader(None)
SYSTEM_READER = Reader(SYSTEM)


@dataclass(frozen=True)
class Author:
    user: User
    system_rights: bool = False
    """Creates topics and posts under the user's name even where the user could not."""
    joins: bool = True
    """With those rights, becomes a member of a private message to reply in it, and so can read it all."""

    @property
    def rights(self) -> User:
        return SYSTEM if self.system_rights else self.user
