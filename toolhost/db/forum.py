"""The built-in forum, and the custom fields of either forum."""

from datetime import datetime

from sqlalchemy import ForeignKey, UniqueConstraint, func, select
from sqlalchemy.orm import Mapped, column_property, mapped_column, relationship

from toolhost.db.base import Base, CreatedAt, Id
from toolhost.db.encrypted import Ciphertext


class ForumUserRow(Base):
    __tablename__ = "forum_users"
    # Bots have negative ids, from which SQLite would otherwise count on.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    username: Mapped[str]
    username_lower: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    email: Mapped[str | None] = mapped_column(unique=True)
    admin: Mapped[bool] = mapped_column(default=False)
    moderator: Mapped[bool] = mapped_column(default=False)
    staged: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[CreatedAt]

    memberships: Mapped[list["ForumMembershipRow"]] = relationship(
        lazy="selectin", cascade="all, delete-orphan"
    )


class ForumGroupRow(Base):
    __tablename__ = "forum_groups"

    name: Mapped[str] = mapped_column(primary_key=True)


class ForumMembershipRow(Base):
    __tablename__ = "forum_memberships"

    user_id: Mapped[int] = mapped_column(ForeignKey("forum_users.id"), primary_key=True)
    group_name: Mapped[str] = mapped_column(ForeignKey("forum_groups.name"), primary_key=True)


class ForumCategoryRow(Base):
    __tablename__ = "forum_categories"

    id: Mapped[Id]
    name: Mapped[str]
    name_lower: Mapped[str] = mapped_column(unique=True)
    slug: Mapped[str] = mapped_column(unique=True)
    parent_id: Mapped[int | None] = mapped_column(ForeignKey("forum_categories.id"))

    parent: Mapped["ForumCategoryRow | None"] = relationship(remote_side="ForumCategoryRow.id")
    readers: Mapped[list["ForumCategoryGroupRow"]] = relationship(lazy="selectin")


class ForumCategoryGroupRow(Base):
    """A category with such rows is open only to those groups."""

    __tablename__ = "forum_category_groups"

    category_id: Mapped[int] = mapped_column(ForeignKey("forum_categories.id"), primary_key=True)
    group_name: Mapped[str] = mapped_column(ForeignKey("forum_groups.name"), primary_key=True)


class ForumPostRow(Base):
    __tablename__ = "forum_posts"
    __table_args__ = (UniqueConstraint("topic_id", "post_number"),)

    id: Mapped[Id]
    topic_id: Mapped[int] = mapped_column(ForeignKey("forum_topics.id"))
    post_number: Mapped[int]
    user_id: Mapped[int] = mapped_column(ForeignKey("forum_users.id"), index=True)
    raw: Mapped[str]
    cooked: Mapped[str]
    heading: Mapped[str]
    """For the full-text index: the topic's title on its first post, otherwise empty."""
    plain: Mapped[str]
    """For the full-text index and excerpts: the text without markup."""
    whisper: Mapped[bool] = mapped_column(default=False)
    reply_to_post_number: Mapped[int | None]
    version: Mapped[int] = mapped_column(default=1)
    edit_reason: Mapped[str | None]
    like_count: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[CreatedAt]
    updated_at: Mapped[CreatedAt]

    user: Mapped[ForumUserRow] = relationship(lazy="selectin")
    topic: Mapped["ForumTopicRow"] = relationship(lazy="selectin")


class ForumRevisionRow(Base):
    """The text that an edit replaced."""

    __tablename__ = "forum_revisions"

    post_id: Mapped[int] = mapped_column(ForeignKey("forum_posts.id"), primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    raw: Mapped[str]
    editor_id: Mapped[int] = mapped_column(ForeignKey("forum_users.id"))
    edit_reason: Mapped[str | None]
    created_at: Mapped[CreatedAt]

    editor: Mapped[ForumUserRow] = relationship(lazy="selectin")


class ForumTopicRow(Base):
    """Without a category, a private message."""

    __tablename__ = "forum_topics"

    id: Mapped[int] = mapped_column(primary_key=True)
    title: Mapped[str]
    slug: Mapped[str]
    category_id: Mapped[int | None] = mapped_column(ForeignKey("forum_categories.id"), index=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("forum_users.id"))
    visible: Mapped[bool] = mapped_column(default=True)
    visibility_reason_id: Mapped[int | None]
    closed: Mapped[bool] = mapped_column(default=False)
    archived: Mapped[bool] = mapped_column(default=False)
    pinned: Mapped[bool] = mapped_column(default=False)
    views: Mapped[int] = mapped_column(default=0)
    like_count: Mapped[int] = mapped_column(default=0)
    # These four leave whispers out, so that they do not give one away.
    posts_count: Mapped[int] = mapped_column(default=0)
    reply_count: Mapped[int] = mapped_column(default=0)
    highest_post_number: Mapped[int] = mapped_column(default=0)
    last_posted_at: Mapped[datetime] = mapped_column(index=True)
    created_at: Mapped[CreatedAt]

    first_post_id: Mapped[int] = column_property(
        select(func.min(ForumPostRow.id))
        .where(ForumPostRow.topic_id == id, ForumPostRow.post_number == 1)  # noqa: A003
        .correlate_except(ForumPostRow)
        .scalar_subquery()
    )
    category: Mapped[ForumCategoryRow | None] = relationship(lazy="selectin")
    tags: Mapped[list["ForumTagRow"]] = relationship(lazy="selectin", cascade="all, delete-orphan")
    recipients: Mapped[list["ForumRecipientRow"]] = relationship(lazy="selectin")


class ForumTagRow(Base):
    __tablename__ = "forum_tags"

    topic_id: Mapped[int] = mapped_column(ForeignKey("forum_topics.id"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True, index=True)


class ForumRecipientRow(Base):
    """A user or a group that takes part in a private message."""

    __tablename__ = "forum_recipients"

    id: Mapped[Id]
    topic_id: Mapped[int] = mapped_column(ForeignKey("forum_topics.id"), index=True)
    user_id: Mapped[int | None] = mapped_column(ForeignKey("forum_users.id"))
    group_name: Mapped[str | None] = mapped_column(ForeignKey("forum_groups.name"))

    user: Mapped[ForumUserRow | None] = relationship(lazy="selectin")


class ForumChannelRow(Base):
    """Without a category, a direct chat between its members."""

    __tablename__ = "forum_channels"

    id: Mapped[Id]
    title: Mapped[str]
    title_lower: Mapped[str] = mapped_column(unique=True)
    slug: Mapped[str] = mapped_column(unique=True)
    category_id: Mapped[int | None] = mapped_column(ForeignKey("forum_categories.id"))

    category: Mapped[ForumCategoryRow | None] = relationship(lazy="selectin")
    members: Mapped[list["ForumChannelMemberRow"]] = relationship(lazy="selectin")


class ForumChannelMemberRow(Base):
    __tablename__ = "forum_channel_members"

    channel_id: Mapped[int] = mapped_column(ForeignKey("forum_channels.id"), primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("forum_users.id"), primary_key=True)

    user: Mapped[ForumUserRow] = relationship(lazy="selectin")


class ForumChatMessageRow(Base):
    __tablename__ = "forum_chat_messages"

    id: Mapped[Id]
    channel_id: Mapped[int] = mapped_column(ForeignKey("forum_channels.id"), index=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("forum_users.id"))
    message: Mapped[str]
    thread_id: Mapped[int | None]
    """The id of the message that the thread hangs on."""
    in_reply_to_id: Mapped[int | None]
    created_at: Mapped[CreatedAt]

    user: Mapped[ForumUserRow] = relationship(lazy="selectin")


class ForumCustomFieldRow(Base):
    __tablename__ = "forum_custom_fields"

    forum: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)
    record_id: Mapped[int] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[Ciphertext]
    """Scripts from Discourse, which has no `storage`, keep their access tokens here."""
