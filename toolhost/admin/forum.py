"""What the built-in forum holds."""

from collections.abc import Sequence

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import Fields, audited
from toolhost.forum.values import Category, Channel, Posted, User
from toolhost.host import Toolhost


def add_user(
    host: Toolhost,
    caller: Caller,
    username: str,
    *,
    name: str | None = None,
    admin: bool = False,
    moderator: bool = False,
    groups: Sequence[str] = (),
) -> User:
    """A user who exists gains the name, the roles and the groups."""
    forums = host.services.forums
    with audited(host, caller) as audit:
        before = forums.built_in().user(username)
        user = forums.setup.add_user(username, name=name, admin=admin, moderator=moderator, groups=groups)
        audit.change("forum.user", user.username, _user_fields(before), _user_fields(user))
        return user


def add_group(host: Toolhost, caller: Caller, name: str, members: Sequence[str] = ()) -> None:
    """A group that exists gains the members."""
    setup = host.services.forums.setup
    with audited(host, caller) as audit:
        setup.add_group(name, members)
        audit.event("forum.group", name.lower(), f"Members given: {', '.join(members) or 'none'}.")


def add_category(
    host: Toolhost, caller: Caller, name: str, *, parent: str | None = None, groups: Sequence[str] = ()
) -> Category:
    setup = host.services.forums.setup
    with audited(host, caller) as audit:
        category = setup.add_category(name, parent=parent, groups=groups)
        audit.change("forum.category", category.full_name, {}, {"id": category.id, "groups": [*groups]})
        return category


def add_topic(
    host: Toolhost, caller: Caller, sender: str, category: str, title: str, raw: str, tags: Sequence[str] = ()
) -> Posted:
    setup = host.services.forums.setup
    with audited(host, caller, deferred=True) as audit:
        posted = setup.add_topic(sender, category, title, raw, tags)
        fields = {"id": posted.topic_id, "from": sender, "category": category, "tags": [*tags]}
        audit.change("forum.topic", title, {}, fields)
        return posted


def add_private_message(
    host: Toolhost, caller: Caller, sender: str, recipients: Sequence[str], title: str, raw: str
) -> Posted:
    setup = host.services.forums.setup
    with audited(host, caller, deferred=True) as audit:
        posted = setup.add_private_message(sender, recipients, title, raw)
        audit.change("forum.message", f"topic {posted.topic_id}", {}, {"from": sender, "to": [*recipients]})
        return posted


def add_channel(
    host: Toolhost, caller: Caller, title: str, *, category: str | None = None, members: Sequence[str] = ()
) -> Channel:
    setup = host.services.forums.setup
    with audited(host, caller) as audit:
        channel = setup.add_channel(title, category=category, members=members)
        fields = {"id": channel.id, "category": category, "members": [*members]}
        audit.change("forum.channel", channel.title, {}, fields)
        return channel


def mark_topic(
    host: Toolhost,
    caller: Caller,
    topic_id: int,
    *,
    closed: bool | None = None,
    archived: bool | None = None,
    pinned: bool | None = None,
    views: int | None = None,
    likes: int | None = None,
) -> None:
    """None keeps a value."""
    setup = host.services.forums.setup
    with audited(host, caller) as audit:
        before = setup.marks_of(topic_id)
        setup.mark_topic(topic_id, closed=closed, archived=archived, pinned=pinned, views=views, likes=likes)
        audit.change("forum.mark", f"topic {topic_id}", before, setup.marks_of(topic_id))


def _user_fields(user: User | None) -> Fields:
    if user is None:
        return {}
    roles = {"admin": user.admin, "moderator": user.moderator, "groups": sorted(user.groups)}
    return {"id": user.id, "name": user.name, **roles}
