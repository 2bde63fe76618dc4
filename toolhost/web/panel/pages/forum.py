"""The built-in forum, as its system user sees it."""

from flask import Blueprint, render_template, request

from toolhost.db.paging import PAGE_SIZE
from toolhost.errors import NotFoundError
from toolhost.forum import SYSTEM_READER
from toolhost.forum.built_in.browser import Browser
from toolhost.web.current import current_host
from toolhost.web.panel.fields import filled_in
from toolhost.web.panel.prose import markdown

blueprint = Blueprint("forum", __name__, url_prefix="/forum")


@blueprint.context_processor
def _for_every_page() -> dict[str, object]:
    return {"live": current_host().services.site.get().live_forum, "markdown": markdown}


@blueprint.get("")
@blueprint.get("/categories/<int:category_id>")
def index(category_id: int | None = None) -> str:
    forum = current_host().services.forums.built_in()
    if category_id is None and (words := filled_in(["q"]).get("q")):
        return render_template("forum/topics.html", hits=forum.search(SYSTEM_READER, words[:200], PAGE_SIZE))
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


@blueprint.get("/channels")
def channels() -> str:
    return render_template("forum/channels.html", page=_browser().channels(after=request.args.get("after")))


@blueprint.get("/channels/<int:channel_id>")
def channel(channel_id: int) -> str:
    # Pages follow ids, so this one begins with the channel if it exists.
    found = _browser().channels(after=str(max(0, channel_id - 1)), limit=1).items
    if not found or found[0].id != channel_id:
        raise NotFoundError(f"The built-in forum has no channel {channel_id}.")
    page = _browser().messages(channel_id, after=request.args.get("after"))
    return render_template("forum/channel.html", channel=found[0], page=page)


def _browser() -> Browser:
    return current_host().services.forums.browser
