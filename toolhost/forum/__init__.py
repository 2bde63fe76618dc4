"""The forum that tools read and write: ours, or a live Discourse site. `protocol.py` is the contract."""

from toolhost.forum.asker import Asker, acting_reader
from toolhost.forum.forums import Forums
from toolhost.forum.identity import PUBLIC_READER, SYSTEM_READER, Author, Reader
from toolhost.forum.protocol import Forum, ForumDeniedError, ForumRefusedError, HeldForReviewError
from toolhost.forum.values import SYSTEM, Channel, ChatMessage, Post, Topic, User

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
    "ForumRefusedError",
    "Forums",
    "HeldForReviewError",
    "Post",
    "Reader",
    "Topic",
    "User",
    "acting_reader",
]
