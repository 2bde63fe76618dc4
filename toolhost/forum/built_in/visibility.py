"""Who sees what, as conditions for queries."""

from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import ColumnElement, Select, and_, false, or_, select, true
from sqlalchemy.orm import Session

from toolhost.db.forum import (
    ForumCategoryGroupRow,
    ForumCategoryRow,
    ForumChannelMemberRow,
    ForumChannelRow,
    ForumPostRow,
    ForumRecipientRow,
    ForumTopicRow,
    ForumUserRow,
)
from toolhost.forum.built_in.rows import to_user
from toolhost.forum.identity import Audience, Reader
from toolhost.forum.values import User

Condition = ColumnElement[bool]


@dataclass(frozen=True)
class _Viewer:
    """One user, or any member of a group, or with neither, anyone."""

    user_id: int | None = None
    groups: tuple[str, ...] = ()
    admin: bool = False

    @classmethod
    def of(cls, user: User | None) -> "_Viewer":
        return cls(user.id, user.groups, user.admin) if user else cls()


# Building a condition takes longer than running it. It holds no data, so it never goes stale.
@lru_cache(maxsize=1024)
def _categories_of(viewer: _Viewer) -> Select[int]:
    rule, ids = ForumCategoryGroupRow, select(ForumCategoryRow.id).correlate(None)
    if viewer.admin:
        return ids
    readers = ForumCategoryRow.readers
    return ids.where(~readers.any() | readers.any(rule.group_name.in_(viewer.groups)))


@lru_cache(maxsize=1024)
def _topics_of(viewer: _Viewer) -> Condition:
    if viewer.admin:
        return true()
    named = false() if viewer.user_id is None else ForumRecipientRow.user_id == viewer.user_id
    addressed = ForumTopicRow.recipients.any(named | ForumRecipientRow.group_name.in_(viewer.groups))
    return ForumTopicRow.category_id.in_(_categories_of(viewer)) | addressed


def _viewers(session: Session, audience: Audience | None) -> list[_Viewer]:
    if audience is None:
        return []
    groups = list(audience.groups)
    if audience.category:
        rules = select(ForumCategoryGroupRow.group_name).filter_by(category_id=audience.category.id)
        groups += session.scalars(rules)
    viewers = [_Viewer(groups=(group,)) for group in groups]
    if names := [name.lower() for name in audience.usernames]:
        users = session.scalars(select(ForumUserRow).where(ForumUserRow.username_lower.in_(names)))
        viewers += [_Viewer.of(to_user(row)) for row in users]
    return viewers or [_Viewer()]


def visible_categories(session: Session, reader: Reader) -> Condition:
    viewers = [_Viewer.of(reader.user), *_viewers(session, reader.audience)]
    return and_(*(ForumCategoryRow.id.in_(_categories_of(viewer)) for viewer in viewers))


def visible_topics(session: Session, reader: Reader) -> Condition:
    shared = [_topics_of(viewer) for viewer in _viewers(session, reader.audience)]
    if not reader.messages:
        shared.append(ForumTopicRow.category_id.is_not(None))
    shared_topic_id = reader.audience and reader.audience.topic_id
    here = ForumTopicRow.id == shared_topic_id if shared_topic_id else false()
    return _topics_of(_Viewer.of(reader.user)) & or_(here, and_(true(), *shared))


def listed_topics(reader: Reader) -> Condition:
    """An unlisted topic opens by its id, but only staff find it in lists and searches."""
    alone_staff = reader.user and reader.user.staff and reader.audience is None
    return true() if alone_staff else ForumTopicRow.visible.is_(True)


def visible_posts(session: Session, reader: Reader) -> Select[ForumPostRow]:
    query = select(ForumPostRow).join(ForumPostRow.topic).where(visible_topics(session, reader))
    sees_whispers = reader.may_see_whispers and reader.user and reader.user.staff
    return query if sees_whispers else query.where(~ForumPostRow.whisper)


def visible_channels(user: User) -> Condition:
    is_member = ForumChannelRow.members.any(ForumChannelMemberRow.user_id == user.id)
    return ForumChannelRow.category_id.in_(_categories_of(_Viewer.of(user))) | is_member
