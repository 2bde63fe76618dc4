"""API keys."""

from flask import Blueprint, flash, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from toolhost.accounts.keys import ApiKey, KeySpec
from toolhost.accounts.scopes import Scopes
from toolhost.web.current import current_host
from toolhost.web.panel.access import audit
from toolhost.web.panel.fields import end_of_day, filled_in

MAX_SUGGESTIONS = 20

blueprint = Blueprint("keys", __name__, url_prefix="/keys")


@blueprint.get("")
def index() -> str:
    page = current_host().services.keys.list(after=request.args.get("after"))
    return render_template("keys/index.html", page=page)


@blueprint.get("/new")
def new() -> str:
    return render_template("keys/edit.html", key=None, scopes=Scopes())


@blueprint.post("/new")
def create() -> str:
    """Answers in place: a redirect would have to carry the key in a cookie."""
    key = current_host().services.keys.create(_posted(None))
    audit("key.create", key.actor)
    return render_template("keys/created.html", key=key)


@blueprint.get("/<int:key_id>")
def edit(key_id: int) -> str:
    key = current_host().services.keys.get(key_id)
    return render_template("keys/edit.html", key=key, scopes=key.scopes)


@blueprint.post("/<int:key_id>")
def save(key_id: int) -> ResponseReturnValue:
    keys = current_host().services.keys
    key = keys.update(key_id, _posted(keys.get(key_id)))
    audit("key.save", key.actor)
    flash(f"Saved {key.name}.")
    return redirect(url_for(".index"))


@blueprint.post("/<int:key_id>/revoke")
def revoke(key_id: int) -> ResponseReturnValue:
    key = current_host().services.keys.revoke(key_id)
    audit("key.revoke", key.actor)
    flash(f"Revoked {key.name}.")
    return redirect(url_for(".index"))


@blueprint.get("/tools")
def tool_names() -> ResponseReturnValue:
    page = current_host().tools.list(search=request.args.get("q", ""), limit=MAX_SUGGESTIONS)
    return jsonify([tool.tool_name for tool in page.items])


@blueprint.get("/personas")
def persona_names() -> ResponseReturnValue:
    page = current_host().personas.store.list(search=request.args.get("q", ""), limit=MAX_SUGGESTIONS)
    return jsonify([persona.spec.name for persona in page.items])


def _posted(stored: ApiKey | None) -> KeySpec:
    form = request.form
    scopes = Scopes(
        tools=tuple(form.getlist("tools")),
        personas=tuple(form.getlist("personas")),
        name_user="name_user" in form,
        admin="admin" in form,
    )
    expires_at = end_of_day(form["expires"]) if form.get("expires") else None
    # The form has only the day, and saving it unchanged must not lengthen the key's life.
    if stored and stored.expires_at and expires_at and stored.expires_at.date() == expires_at.date():
        expires_at = stored.expires_at
    return KeySpec.model_validate(
        {**filled_in(["name", "rate_limit"]), "scopes": scopes, "expires_at": expires_at}
    )
