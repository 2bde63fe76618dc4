"""The accounts that sign in to the panel."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from toolhost.accounts.keys import ApiKey
from toolhost.admin import accounts
from toolhost.db.paging import every_item
from toolhost.errors import OutdatedError
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.fields import base_version
from toolhost.web.html.responses import done
from toolhost.web.panel.access import current_admin

MAX_KEYS_NAMED = 5

blueprint = Blueprint("admins", __name__, url_prefix="/settings/accounts")


@blueprint.get("")
def index() -> str:
    services = current_host().services
    page = services.admins.list(after=request.args.get("after"))
    identities = {admin.id: services.identities.of(admin.caller.reference) for admin in page.items}
    return render_template(
        "settings/accounts.html", page=page, identities=identities, version=accounts.version
    )


@blueprint.post("")
def create() -> ResponseReturnValue:
    form = request.form
    admin = accounts.create(
        current_host(), current_caller(), form["username"], form["password"], form["role"]
    )
    return done(f"Added {admin.username}.")


@blueprint.post("/<username>/role")
def set_role(username: str) -> ResponseReturnValue:
    role = request.form["role"]
    accounts.set_role(current_host(), current_caller(), username, role, base_version=base_version())
    answer = done(f"{username} is now {'an admin' if role == 'admin' else 'read-only'}.")
    # Whoever gave up the role can no longer open this page.
    return redirect(url_for("panel.home")) if username == current_admin().username else answer


@blueprint.post("/<username>/password")
def set_password(username: str) -> ResponseReturnValue:
    accounts.set_password(current_host(), current_caller(), username, request.form["password"])
    return done(f"{username} has a new password, and is signed out everywhere.")


@blueprint.get("/<username>/delete")
def confirm_delete(username: str) -> str:
    services = current_host().services
    account = services.admins.get(username)
    return render_template(
        "settings/remove_account.html",
        account=account,
        version=accounts.version(account),
        keys=services.keys.of_account(account.id),
        ownerless=services.keys.of_account(None),
        others=[other for other in every_item(services.admins.list) if other.id != account.id],
    )


@blueprint.post("/<username>/delete")
def delete(username: str) -> ResponseReturnValue:
    keys = accounts.delete(
        current_host(),
        current_caller(),
        username,
        new_owner=_chosen_owner,
        base_version=base_version(),
    )
    fates = [
        f"Revoked {key.name}." if key.revoked_at else f"{key.owned_by} now owns {key.name}." for key in keys
    ]
    # The message travels in a cookie, which has no room for a long list.
    shown = fates if len(fates) <= MAX_KEYS_NAMED else [f"The audit log lists the {len(keys)} keys."]
    return done(" ".join([f"Removed {username}.", *shown]))


def _chosen_owner(key: ApiKey) -> str | None:
    if (owner := request.form.get(f"key-{key.id}")) is None:
        raise OutdatedError(f"The account now also owns {key.actor}. Reload, and say what becomes of it.")
    return owner or None
