"""The built-in forum, as its system user sees it, and the forms that add to it."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from toolhost.admin import forum as admin
from toolhost.db.paging import PAGE_SIZE
from toolhost.errors import ForumError, NotFoundError
from toolhost.forum import SYSTEM_READER
from toolhost.forum.built_in.browser import Browser
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.fields import filled_in, multiline
from toolhost.web.html.prose import markdown
from toolhost.web.html.responses import done

MAX_SUGGESTIONS = 200

blueprint = Blueprint("forum", __name__, url_prefix="/forum")


@blueprint.context_processor
def _for_every_page() -> dict[str, object]:
    return {
        "live": current_host().services.site.get().live_forum,
        "markdown": markdown,
        "usernames": lambda: [user.username for user in _browser().users(limit=MAX_SUGGESTIONS).items],
        "category_names": lambda: [each.name for each in _browser().categories(limit=MAX_SUGGESTIONS).items],
    }


@blueprint.get("")
@blueprint.get("/categories/<int:category_id>")
def index(category_id: int | None = None) -> str:
    forum = current_host().services.forums.built_in()
    if category_id is None and (words := filled_in(["q"]).get("q")):
        try:
            hits = forum.search(SYSTEM_READER, words[:200], PAGE_SIZE)
        except ForumError as mistake:
            return render_template("forum/topics.html", hits=[], mistake=mistake)
        return render_template("forum/topics.html", hits=hits)
    category = category_id and forum.category(SYSTEM_READER, category_id)
    page = _browser().topics(category_id, after=request.args.get("after"))
    return render_template("forum/topics.html", page=page, category=category)


@blueprint.get("/topics/<int:topic_id>")
def topic(topic_id: int) -> str:
    page = _browser().posts(topic_id, after=request.args.get("after"))
    if not page.items:
        raise NotFoundError(f"The built-in forum has no topic {topic_id}.")
    return render_template("forum/topic.html", topic=page.items[0].topic, page=page)


@blueprint.get("/posts/<int:post_id>/revisions")
def revisions(post_id: int) -> str:
    return render_template("forum/revisions.html", page=_browser().revisions(post_id))


@blueprint.get("/categories")
def categories() -> str:
    page = _browser().categories(after=request.args.get("after"))
    return render_template("forum/categories.html", page=page)


@blueprint.get("/users")
def users() -> str:
    return render_template("forum/users.html", page=_browser().users(after=request.args.get("after")))


@blueprint.get("/groups")
def groups() -> str:
    return render_template("forum/groups.html", page=_browser().groups(after=request.args.get("after")))


@blueprint.get("/channels")
def channels() -> str:
    return render_template("forum/channels.html", page=_browser().channels(after=request.args.get("after")))


@blueprint.get("/channels/<int:channel_id>")
def channel(channel_id: int) -> str:
    page = _browser().messages(channel_id, after=request.args.get("after"))
    return render_template("forum/channel.html", channel=_browser().channel(channel_id), page=page)


@blueprint.post("/users")
def add_user() -> ResponseReturnValue:
    user = admin.add_user(
        current_host(),
        current_caller(),
        _text("username").removeprefix("@"),
        name=_text("name") or None,
        admin="admin" in request.form,
        moderator="moderator" in request.form,
        groups=_names("groups"),
    )
    return done(f"Saved the user {user.username}.", ".users")


@blueprint.post("/groups")
def add_group() -> ResponseReturnValue:
    admin.add_group(current_host(), current_caller(), _text("name"), _names("members"))
    return done(f"Saved the group {_text('name').lower()}.", ".groups")


@blueprint.post("/categories")
def add_category() -> ResponseReturnValue:
    category = admin.add_category(
        current_host(),
        current_caller(),
        _text("name"),
        parent=_text("parent") or None,
        groups=_names("groups"),
    )
    return done(f"Added the category {category.full_name}.", ".categories")


@blueprint.post("/topics")
def add_topic() -> ResponseReturnValue:
    sender, raw = _text("sender").removeprefix("@"), multiline(request.form.get("raw", ""))
    posted = admin.add_topic(
        current_host(), current_caller(), sender, _text("category"), _text("title"), raw, _names("tags")
    )
    return redirect(url_for(".topic", topic_id=posted.topic_id))


@blueprint.post("/channels")
def add_channel() -> ResponseReturnValue:
    category, members = _text("category") or None, _names("members")
    added = admin.add_channel(
        current_host(), current_caller(), _text("title"), category=category, members=members
    )
    return done(f"Added the channel {added.title}.", ".channels")


def _text(field: str) -> str:
    return filled_in([field]).get(field, "")


def _names(field: str) -> list[str]:
    return [name for each in _text(field).split(",") if (name := each.strip().removeprefix("@"))]


def _browser() -> Browser:
    return current_host().services.forums.browser
