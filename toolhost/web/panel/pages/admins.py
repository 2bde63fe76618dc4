"""The accounts that sign in to the panel."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from toolhost.web.current import current_host
from toolhost.web.panel.access import audit, current_admin

blueprint = Blueprint("admins", __name__, url_prefix="/settings/accounts")


@blueprint.get("")
def index() -> str:
    page = current_host().services.admins.list(after=request.args.get("after"))
    return render_template("settings/accounts.html", page=page)


@blueprint.post("")
def create() -> ResponseReturnValue:
    form = request.form
    admin = current_host().services.admins.create(form["username"], form["password"], form["role"])
    return _done("create", admin.username, f"Added {admin.username}.")


@blueprint.post("/<username>/role")
def set_role(username: str) -> ResponseReturnValue:
    role = request.form["role"]
    current_host().services.admins.set_role(username, role)
    now = "an admin" if role == "admin" else "read-only"
    answer = _done("role", f"{username}: {role}", f"{username} is now {now}.")
    # Whoever gave up the role can no longer open this page.
    return redirect(url_for("panel.home")) if username == current_admin().username else answer


@blueprint.post("/<username>/password")
def set_password(username: str) -> ResponseReturnValue:
    current_host().services.admins.set_password(username, request.form["password"])
    return _done("password", username, f"{username} has a new password, and is signed out everywhere.")


@blueprint.post("/<username>/delete")
def delete(username: str) -> ResponseReturnValue:
    current_host().services.admins.delete(username)
    return _done("delete", username, f"Removed {username}.")


def _done(verb: str, subject: str, message: str) -> ResponseReturnValue:
    audit(f"admin.{verb}", subject)
    flash(message)
    return redirect(url_for(".index"))
