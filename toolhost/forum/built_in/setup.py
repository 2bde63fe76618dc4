"""Fills the built-in forum with what no script can make. It is the owner's, so it checks no permission."""

from collections.abc import Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from toolhost.db.database import Database
from toolhost.db.forum import (
    ForumCategoryGroupRow,
    ForumCategoryRow,
    ForumChannelMemberRow,
    ForumChannelRow,
    ForumGroupRow,
    ForumMembershipRow,
    ForumPostRow,
    ForumRecipientRow,
    ForumTopicRow,
    ForumUserRow,
)
from toolhost.errors import ConflictError, InvalidError, NotFoundError
from toolhost.forum.built_in import new_rows, rows
from toolhost.forum.built_in.reading import BuiltInReads
from toolhost.forum.names import slug_of
from toolhost.forum.values import Category, Channel, Posted, User

MAX_NAME_LENGTH = 100


class Setup:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_user(
        self,
        username: str,
        *,
        name: str | None = None,
        admin: bool = False,
        moderator: bool = False,
        groups: Sequence[str] = (),
    ) -> User:
        """A user who exists, perhaps from running a tool, gains the name, the roles and the groups."""
        new_row = new_rows.new_user(username, name)
        with self._database.write() as session:
            row = rows.find_user(session, username) or new_row
            if row.username == BuiltInReads.bot_username and (admin or moderator):
                raise InvalidError("The bot must stay an ordinary account. Give a tool forum_admin instead.")
            row.name = name or row.name
            row.admin, row.moderator = row.admin or admin, row.moderator or moderator
            joined = {membership.group_name for membership in row.memberships}
            names = _groups(session, [*groups, "staff"] if admin or moderator else groups)
            row.memberships += [
                ForumMembershipRow(group_name=group) for group in names if group not in joined
            ]
            session.add(row)
            session.flush()
            return rows.to_user(row)

    def add_group(self, name: str, members: Sequence[str] = ()) -> None:
        """A group that exists gains the members."""
        if not new_rows.is_username(name):
            raise InvalidError("A group's name is up to 60 letters, digits, dots, dashes and underscores.")
        with self._database.write() as session:
            group = session.merge(ForumGroupRow(name=name.lower()))
            for user in _users(session, members):
                session.merge(ForumMembershipRow(user_id=user.id, group_name=group.name))

    def add_category(self, name: str, *, parent: str | None = None, groups: Sequence[str] = ()) -> Category:
        """With groups, only their members and admins see it. It is never more open than its parent."""
        name, slug = _name_and_slug(name)
        with self._database.write() as session:
            if any(session.scalar(rows.category_query(text)) for text in (name, slug)):
                raise ConflictError(f"The forum already has a category {name}.")
            above = _category(session, parent) if parent else None
            inherited = [rule.group_name for rule in above.readers] if above else []
            readers = _groups(session, groups) or inherited
            if above and above.parent:
                raise InvalidError(f"{above.name} is a subcategory, and cannot have one of its own.")
            if inherited and not set(readers) <= set(inherited):
                raise InvalidError(f"A subcategory of {parent} can be open only to: {', '.join(inherited)}.")
            row = ForumCategoryRow(name=name, name_lower=name.lower(), slug=slug, parent=above)
            row.readers = [ForumCategoryGroupRow(group_name=group) for group in readers]
            session.add(row)
            session.flush()
            return rows.to_category(row)

    def add_topic(self, sender: str, category: str, title: str, raw: str, tags: Sequence[str] = ()) -> Posted:
        text = new_rows.rendered(raw)
        with self._database.write() as session:
            (user,) = _users(session, [sender])
            topic = new_rows.new_topic(user.id, title)
            topic.category = _category(session, category)
            new_rows.replace_tags(topic, tags)
            return new_rows.add_post(session, topic, ForumPostRow(user_id=user.id, **text))

    def add_private_message(self, sender: str, recipients: Sequence[str], title: str, raw: str) -> Posted:
        """Each recipient is a user or a group."""
        text = new_rows.rendered(raw)
        with self._database.write() as session:
            names = {name.lower() for name in recipients}
            groups = set(session.scalars(select(ForumGroupRow.name).where(ForumGroupRow.name.in_(names))))
            users = _users(session, [sender, *(name for name in recipients if name.lower() not in groups)])
            topic = new_rows.new_topic(users[0].id, title)
            topic.recipients = [ForumRecipientRow(user_id=user.id) for user in users]
            topic.recipients += [ForumRecipientRow(group_name=group) for group in sorted(groups)]
            return new_rows.add_post(session, topic, ForumPostRow(user_id=users[0].id, **text))

    def add_channel(self, title: str, *, category: str | None = None, members: Sequence[str] = ()) -> Channel:
        """With members, a direct chat between them and the bot. Otherwise as open as its category."""
        if members and category:
            raise InvalidError("A channel has either a category or members.")
        title, slug = _name_and_slug(title)
        with self._database.write() as session:
            if session.scalar(select(ForumChannelRow).filter_by(slug=slug)):
                raise ConflictError(f"The forum already has a channel {title}.")
            row = ForumChannelRow(title=title, title_lower=title.lower(), slug=slug)
            if members:
                users = _users(session, [*members, BuiltInReads.bot_username])
                row.members = [ForumChannelMemberRow(user=user) for user in users]
            else:
                row.category = _category(session, category or "General")
            session.add(row)
            session.flush()
            return rows.to_channel(row)

    def mark_topic(
        self,
        topic_id: int,
        *,
        closed: bool | None = None,
        archived: bool | None = None,
        pinned: bool | None = None,
        views: int | None = None,
        likes: int | None = None,
    ) -> None:
        """None keeps a value. The likes go to the first post."""
        marks = {
            "closed": closed,
            "archived": archived,
            "pinned": pinned,
            "views": views,
            "like_count": likes,
        }
        with self._database.write() as session:
            topic = _topic(session, topic_id)
            for column, value in marks.items():
                if value is not None:
                    setattr(topic, column, value)
            if likes is not None:
                session.execute(
                    update(ForumPostRow).filter_by(id=topic.first_post_id).values(like_count=likes)
                )

    def marks_of(self, topic_id: int) -> dict[str, int]:
        with self._database.read() as session:
            topic = _topic(session, topic_id)
            return {
                name: getattr(topic, name) for name in ("closed", "archived", "pinned", "views", "like_count")
            }


def _topic(session: Session, topic_id: int) -> ForumTopicRow:
    if (topic := session.get(ForumTopicRow, topic_id)) is None:
        raise NotFoundError(f"The forum has no topic {topic_id}.")
    return topic


def _name_and_slug(name: str) -> tuple[str, str]:
    name = new_rows.checked("Name", name, MAX_NAME_LENGTH).strip()
    if not slug_of(name):
        raise InvalidError("A name needs a letter or a digit.")
    return name, slug_of(name)


def _users(session: Session, usernames: Sequence[str]) -> list[ForumUserRow]:
    users = []
    for username in usernames:
        if (user := rows.find_user(session, username)) is None:
            raise NotFoundError(f"The forum has no user {username}. Add one with `toolhost forum add user`.")
        users.append(user)
    return list(dict.fromkeys(users))


def _groups(session: Session, names: Sequence[str]) -> list[str]:
    for name in names:
        if session.get(ForumGroupRow, name.lower()) is None:
            raise NotFoundError(f"The forum has no group {name}. Add one with `toolhost forum add group`.")
    return sorted({name.lower() for name in names})


def _category(session: Session, name: str) -> ForumCategoryRow:
    if (category := session.scalar(rows.category_query(name))) is None:
        raise NotFoundError(f"The forum has no category {name}.")
    return category
