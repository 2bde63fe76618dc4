"""API keys."""

from flask import Blueprint, flash, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from toolhost.accounts.keys import ApiKey, KeySpec
from toolhost.accounts.scopes import Scopes
from toolhost.admin import keys
from toolhost.admin.access import access_of
from toolhost.db.paging import every_item
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.fields import base_version, end_of_day, filled_in
from toolhost.web.html.responses import done

MAX_SUGGESTIONS = 20

blueprint = Blueprint("keys", __name__, url_prefix="/keys")


@blueprint.get("")
def index() -> str:
    page = current_host().services.keys.list(after=request.args.get("after"))
    return render_template("keys/index.html", page=page)


@blueprint.get("/new")
def new() -> str:
    return render_template("keys/edit.html", key=None, scopes=Scopes(), accounts=_accounts())


@blueprint.post("/new")
def create() -> str:
    """Answers in place: a redirect would have to carry the key in a cookie."""
    key = keys.create(current_host(), current_caller(), _posted(None))
    return render_template("keys/created.html", key=key)


@blueprint.get("/<int:key_id>")
def edit(key_id: int) -> str:
    host = current_host()
    key = host.services.keys.get(key_id)
    return render_template(
        "keys/edit.html",
        key=key,
        version=keys.version(key),
        scopes=key.scopes,
        accounts=_accounts(),
        access=access_of(host, key.caller),
        successors=[
            other
            for other in every_item(host.services.keys.list)
            if other.state == "active" and other.id != key.id
        ],
    )


@blueprint.post("/<int:key_id>")
def save(key_id: int) -> ResponseReturnValue:
    host = current_host()
    key = keys.save(
        host, current_caller(), key_id, _posted(host.services.keys.get(key_id)), base_version=base_version()
    )
    return done(f"Saved {key.name}.")


@blueprint.post("/<int:key_id>/revoke")
def revoke(key_id: int) -> ResponseReturnValue:
    successor_id = request.form.get("successor_id", type=int)
    key = keys.revoke(current_host(), current_caller(), key_id, successor_id=successor_id)
    if successor_id:
        successor = current_host().services.keys.get(successor_id)
        flash(f"{key.name} is revoked, and {successor.name} has its conversations.")
    else:
        flash(f"Revoked {key.name}.")
    return redirect(url_for(".index"))


@blueprint.post("/<int:key_id>/replace")
def replace(key_id: int) -> str:
    key = keys.replace(current_host(), current_caller(), key_id)
    return render_template("keys/created.html", key=key, is_replacement=True)


@blueprint.get("/tools")
def tool_names() -> ResponseReturnValue:
    page = current_host().tools.list(search=request.args.get("q", ""), limit=MAX_SUGGESTIONS)
    return jsonify([tool.tool_name for tool in page.items])


@blueprint.get("/personas")
def persona_names() -> ResponseReturnValue:
    page = current_host().personas.store.list(search=request.args.get("q", ""), limit=MAX_SUGGESTIONS)
    return jsonify([persona.spec.name for persona in page.items])


def _accounts() -> list[str]:
    return [account.username for account in every_item(current_host().services.admins.list)]


def _posted(stored: ApiKey | None) -> KeySpec:
    form = request.form
    scopes = Scopes(
        tools=tuple(form.getlist("tools")),
        personas=tuple(form.getlist("personas")),
        name_user="name_user" in form,
        admin="admin" in form,
    )
    expires_at = end_of_day(form["expires_at"]) if form.get("expires_at") else None
    # The form has only the day, and saving it unchanged must not lengthen the key's life.
    if stored and stored.expires_at and expires_at and stored.expires_at.date() == expires_at.date():
        expires_at = stored.expires_at
    owner = {"owned_by": form["owned_by"] or None} if "owned_by" in form else {}
    return KeySpec.model_validate(
        {**filled_in(["name", "rate_limit"]), **owner, "scopes": scopes, "expires_at": expires_at}
    )
