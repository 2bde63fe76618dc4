"""The forum that tools read and write: ours, or a live Discourse site. `protocol.py` is the contract."""

from toolhost.services.forum.asker import Asker, acting_reader
from toolhost.services.forum.forums import Forums
from toolhost.services.forum.identity import PUBLIC_READER, SYSTEM_READER, Author, Reader
from toolhost.services.forum.protocol import Forum, ForumDeniedError, HeldForReviewError
from toolhost.services.forum.values import SYSTEM, Channel, ChatMessage, Post, Topic, User

__all__ = [
    "PUBLIC_READER",
    "SYSTEM",
    "SYSTEM_READER",
    "Asker",
    "Author",
    "Channel",
    "ChatMessage",
    "Forum",
    "ForumDeniedError",
    "Forums",
    "HeldForReviewError",
    "Post",
    "Reader",
    "Topic",
    "User",
    "acting_reader",
]
