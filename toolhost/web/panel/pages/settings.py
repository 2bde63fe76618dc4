"""The site, its forum, and what the server was started with."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from toolhost.admin import site
from toolhost.forum.site import WEBHOOK_PATH, LiveForum
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.fields import base_version, filled_in
from toolhost.web.html.responses import done
from toolhost.web.panel.pages.secrets import secret_names

blueprint = Blueprint("settings", __name__, url_prefix="/settings")


@blueprint.get("")
def index() -> str:
    host = current_host()
    stored = host.services.site.get()
    default_url = stored.live_forum.url if stored.live_forum else host.settings.public_url
    return render_template(
        "settings/site.html", site=stored, version=site.version(stored), default_url=default_url
    )


@blueprint.post("")
def save() -> ResponseReturnValue:
    form = request.form
    site.save(
        current_host(),
        current_caller(),
        title=form["title"],
        description=form["description"],
        url=form["url"].strip(),
        base_version=base_version(),
    )
    return done("Saved.")


@blueprint.get("/forum")
def forum() -> str:
    stored = current_host().services.site.get()
    payload_url = current_host().settings.public_url.rstrip("/") + WEBHOOK_PATH
    return render_template(
        "settings/forum.html",
        live=stored.live_forum,
        version=site.forum_version(stored),
        secrets=secret_names(),
        payload_url=payload_url,
    )


@blueprint.post("/forum")
def connect() -> ResponseReturnValue:
    live = LiveForum.model_validate(filled_in(LiveForum.model_fields))
    site.connect_forum(current_host(), current_caller(), live, base_version=base_version())
    return done(f"The key and the bot's account work. Tools now use {live.url}.", ".forum")


@blueprint.post("/forum/disconnect")
def disconnect() -> ResponseReturnValue:
    site.disconnect_forum(current_host(), current_caller(), base_version=base_version())
    return done("Tools now use the built-in forum.", ".forum")


@blueprint.get("/server")
def server() -> str:
    return render_template("settings/server.html", settings=current_host().settings)
