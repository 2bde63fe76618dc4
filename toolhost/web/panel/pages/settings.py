"""The site, its forum, and what the server was started with."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from toolhost.forum.site import LiveForum
from toolhost.web.current import current_host
from toolhost.web.panel.access import audit
from toolhost.web.panel.fields import filled_in
from toolhost.web.panel.pages.secrets import secret_names
from toolhost.web.webhooks import WEBHOOK_PATH

blueprint = Blueprint("settings", __name__, url_prefix="/settings")


@blueprint.get("")
def index() -> str:
    host = current_host()
    site = host.services.site.get()
    default_url = site.live_forum.url if site.live_forum else host.settings.public_url
    return render_template("settings/site.html", site=site, default_url=default_url)


@blueprint.post("")
def save() -> ResponseReturnValue:
    form = request.form
    site = current_host().services.site.update(
        title=form["title"], description=form["description"], url=form["url"].strip()
    )
    audit("site.save", site.title)
    flash("Saved.")
    return redirect(url_for(".index"))


@blueprint.get("/forum")
def forum() -> str:
    live = current_host().services.site.get().live_forum
    payload_url = current_host().settings.public_url.rstrip("/") + WEBHOOK_PATH
    return render_template("settings/forum.html", live=live, secrets=secret_names(), payload_url=payload_url)


@blueprint.post("/forum")
def connect() -> ResponseReturnValue:
    live = LiveForum.model_validate(filled_in(LiveForum.model_fields))
    current_host().services.forums.connect(live)
    audit("forum.connect", live.url)
    flash(f"The key and the bot's account work. Tools now use {live.url}.")
    return redirect(url_for(".forum"))


@blueprint.post("/forum/disconnect")
def disconnect() -> ResponseReturnValue:
    services = current_host().services
    if live := services.site.get().live_forum:
        services.forums.disconnect()
        audit("forum.disconnect", live.url)
    flash("Tools now use the built-in forum.")
    return redirect(url_for(".forum"))


@blueprint.get("/server")
def server() -> str:
    return render_template("settings/server.html", settings=current_host().settings)
