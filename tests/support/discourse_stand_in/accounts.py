"""Routes for users and categories."""

import re

from sqlalchemy import select, update

from tests.support.discourse_stand_in.routing import FORBIDDEN, NOT_FOUND, route
from tests.support.web_server import Reply
from toolhost.db.forum import ForumUserRow

# app/models/group.rb
AUTOMATIC_GROUPS = {"admins": 1, "moderators": 2, "staff": 3} | {f"trust_level_{n}": 10 + n for n in range(5)}


def trust_level(site, username):
    return site.trust_levels.get(username, 1)


def groups_of(site, user):
    roles = {"admins": user.admin, "moderators": user.moderator, "staff": user.staff}
    automatic = [name for name, holds in roles.items() if holds]
    automatic += [f"trust_level_{level}" for level in range(trust_level(site, user.username) + 1)]
    return [
        *(
            {"id": AUTOMATIC_GROUPS[one], "name": site.automatic_group_names.get(one, one)}
            for one in automatic
        ),
        *({"id": number, "name": name} for number, name in enumerate(user.groups, 41)),
    ]


def may_create_topic(site, user, category):
    """lib/guardian/topic_guardian.rb, for a category that the user sees."""
    return bool(user) and (user.admin or category.name not in site.read_only_categories)


def basic_user(user):
    return {"id": user.id, "username": user.username, "name": user.name}


def _account(call, user):
    account = call.forum.profile(user).model_dump(mode="json", include={"created_at", "trust_level"})
    account |= {**basic_user(user), "admin": user.admin, "moderator": user.moderator}
    if call.user and (call.user.staff or call.user.id == user.id):
        account |= {"staged": user.staged, "groups": groups_of(call.site, user)}
    return account


@route("GET", "/session/current.json")
def session_page(call):
    """app/serializers/current_user_serializer.rb"""
    if (user := call.user) is None:
        return NOT_FOUND
    rights = {
        "can_create_topic": user.username not in call.site.may_not_create_topics,
        "whisperer": user.staff,
        "trust_level": trust_level(call.site, user.username),
    }
    return {"current_user": basic_user(user) | rights}


@route("GET", "/u/check_username.json")
def check_username(call):
    """app/services/username_checker_service.rb"""
    if not re.fullmatch(r"[\w.-]{3,20}", call.param("username")):
        return {"errors": ["must only include numbers, letters, dashes, dots, and underscores"]}
    return {"available": call.forum.user(call.param("username")) is None}


@route("PUT", "/u/{username}/preferences/username.json")
@route("PUT", "/u/{username}.json")
def change_user(call, username):
    """app/controllers/users_controller.rb"""
    if not call.user.staff:
        return FORBIDDEN
    if (user := call.forum.user(username)) is None:
        return NOT_FOUND
    renamed = call.body.get("new_username")
    change = (
        {"username": renamed, "username_lower": renamed.lower()} if renamed else {"name": call.body["name"]}
    )
    with call.site.database.write() as session:
        session.execute(update(ForumUserRow).filter_by(id=user.id).values(change))
    return {"success": "OK", "user": basic_user(user)}


@route("GET", "/admin/api/web_hooks.json")
def web_hooks(call):
    """app/controllers/admin/web_hooks_controller.rb"""
    return {"web_hooks": call.site.web_hooks} if call.user and call.user.admin else NOT_FOUND


@route("GET", "/u/{username}.json")
def user_page(call, username):
    if (user := call.forum.user(username)) is None:
        return NOT_FOUND
    private = {"user_fields": {"1": "private answer", "2": None}} if call.user else {}
    return {"user": _account(call, user) | private}


@route("GET", "/admin/users/{id}.json")
def admin_user(call, user_id):
    user = call.forum.user(int(user_id))
    if user is None or not (call.user and call.user.staff):
        return NOT_FOUND
    return _account(call, user) | {"ip_address": "192.0.2.7"}


@route("GET", "/admin/users/list/all.json")
def users_by_email(call):
    """lib/admin_user_index_query.rb"""
    with call.site.database.read() as session:
        found = session.scalars(select(ForumUserRow).filter_by(email=call.param("email").lower()))
        return [basic_user(user) for user in found]


@route("POST", "/users.json")
def sign_up(call):
    """app/services/user_activator.rb: an account that is not active is mailed a link."""
    call.site.mails.append(call.body["email"])
    if "@" not in call.body["email"]:
        return Reply({"success": False, "message": "Email is invalid", "errors": {"email": ["is invalid"]}})
    user = call.forum.create_staged_user(call.body["email"], call.body["username"], call.body["name"])
    return {"success": True, "active": False, "message": "Almost done", "user_id": user.id}


def _category(call, category):
    parent = category.parent_name and call.forum.category(call.reader, category.parent_name)
    fields = category.model_dump(include={"id", "name", "slug", "read_restricted"})
    # app/models/site.rb and app/controllers/categories_controller.rb
    if may_create_topic(call.site, call.user, category):
        fields["permission"] = 1
    return fields | ({"parent_category_id": parent.id} if parent else {})


def _categories(call):
    everything = call.site.browser.categories(limit=1000).items
    return [_category(call, one) for one in everything if call.forum.category(call.reader, one.id)]


def tag_objects(site, names):
    if site.old_tags:
        return list(names)
    return [{"id": number, "name": name, "slug": name} for number, name in enumerate(names, 1)]


@route("GET", "/site.json")
def site(call):
    listed = [one for one in _categories(call) if one["name"] not in call.site.unlisted_categories]
    tags = {tag for topic in call.forum.filter_topics(call.reader, "", 0, 5) for tag in topic.tags}
    # app/serializers/site_serializer.rb lists the groups that the viewer may see.
    groups = [{"id": number, "name": name} for number, name in call.site.listed_groups.items()]
    return {"categories": listed, "top_tags": tag_objects(call.site, sorted(tags)), "groups": groups}


@route("GET", "/categories.json")
def category_tree(call):
    categories = _categories(call)

    def with_children(parent):
        children = [one for one in categories if one.get("parent_category_id") == parent["id"]]
        return parent | {"subcategory_list": children}

    tops = [with_children(one) for one in categories if "parent_category_id" not in one]
    return {"category_list": {"categories": tops}}


@route("GET", "/c/{id}/show.json")
def category_page(call, category_id):
    category = call.forum.category(call.reader, int(category_id))
    return {"category": _category(call, category)} if category else FORBIDDEN
