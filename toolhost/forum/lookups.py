"""What one piece of work has learnt of a forum, so that it does not ask twice.

It ends with that work, which is a tool's run or an answer of the bot. Kept longer, it could show a reply
what has since been restricted. Posts and topics that tools read are never kept.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from toolhost.context import Context
from toolhost.forum.values import Channel, Post, User

if TYPE_CHECKING:
    from toolhost.forum.live import wire

PlaceKey = tuple[str | int | None, ...]


def place_key(context: Context) -> PlaceKey:
    asker = context.username or context.user_id
    return (asker, context.post_id, context.topic_id, context.message_id, context.channel_id)


@dataclass
class Lookups:
    users: dict[int | str, User] = field(default_factory=dict)
    """By id, and by username in lower case."""
    groups: dict[int, tuple[str, ...]] = field(default_factory=dict)
    places: dict[PlaceKey, Post | Channel] = field(default_factory=dict)
    """Where the bot was asked, which says who will see its reply."""

    speaker: str | None = None
    """The account that gives the reply, if a persona has its own."""

    # These are by viewer, and None is a visitor.
    sites: dict[str | None, wire.Site] = field(default_factory=dict)
    unlisted_categories: dict[tuple[str | None, int], wire.SiteCategory | None] = field(default_factory=dict)
    rights: dict[str, wire.Rights] = field(default_factory=dict)

    accepted: set[str] = field(default_factory=set)
    """The usernames for which the site has taken the API key."""
    login_required: bool = False
    """Set once the site has turned a visitor away."""
    requests: int = 0

    def know(self, user: User) -> None:
        self.users[user.id] = self.users[user.username.lower()] = user
