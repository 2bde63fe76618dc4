"""Routes for users and categories."""

from sqlalchemy import select

from tests.support.discourse_stand_in.routing import FORBIDDEN, NOT_FOUND, route
from tests.support.web_server import Reply
from toolhost.db.forum import ForumUserRow


def basic_user(user):
    return {"id": user.id, "username": user.username, "name": user.name}


def _account(call, user):
    account = call.forum.profile(user).model_dump(mode="json", include={"created_at", "trust_level"})
    account |= {**basic_user(user), "admin": user.admin, "moderator": user.moderator}
    if call.user and (call.user.staff or call.user.id == user.id):
        account |= {"staged": user.staged, "groups": [{"name": name} for name in user.groups]}
    return account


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
    with call.site.database.read() as session:
        found = session.scalars(select(ForumUserRow).filter_by(email=call.param("email").lower()))
        return [basic_user(user) for user in found]


@route("POST", "/users.json")
def sign_up(call):
    assert call.body["staged"] is True
    if "@" not in call.body["email"]:
        return Reply({"success": False, "message": "Email is invalid", "errors": {"email": ["is invalid"]}})
    user = call.forum.create_staged_user(call.body["email"], call.body["username"], call.body["name"])
    return {"success": True, "active": False, "message": "Almost done", "user_id": user.id}


def _category(call, category):
    parent = category.parent_name and call.forum.category(call.reader, category.parent_name)
    fields = category.model_dump(include={"id", "name", "slug", "read_restricted"})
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
    return {"categories": listed, "top_tags": tag_objects(call.site, sorted(tags))}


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
