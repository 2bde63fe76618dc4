"""Signing in and out, the first admin, and one's own password."""

import hmac

from flask import Blueprint, abort, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from toolhost.accounts.admins import normal_username
from toolhost.errors import DeniedError, InvalidError
from toolhost.web.current import current_host
from toolhost.web.panel.access import audit, current_admin, open_to_readers, public, signed_in_admin
from toolhost.web.panel.first_admin import first_admin_token

WINDOW_SECONDS = 300
ATTEMPTS_PER_NAME_AND_ADDRESS = 5
ATTEMPTS_PER_NAME = 30
ATTEMPTS_PER_ADDRESS = 50

blueprint = Blueprint("account", __name__)


@blueprint.route("/sign-in", methods=["GET", "POST"])
@public
def sign_in() -> ResponseReturnValue:
    if request.method == "POST":
        _start_session(_new_token(request.form["username"], request.form["password"]))
    elif not signed_in_admin():
        return render_template("account/sign_in.html", has_admins=current_host().services.admins.exist())
    home, wanted = url_for("panel.home"), request.args.get("next", "")
    return redirect(wanted if wanted.startswith(home) and wanted.isprintable() else home)


@blueprint.post("/sign-out")
@open_to_readers
def sign_out() -> ResponseReturnValue:
    current_host().services.admins.sign_out(session["token"])
    session.clear()
    return redirect(url_for(".sign_in"))


@blueprint.route("/welcome/<token>", methods=["GET", "POST"])
@public
def welcome(token: str) -> ResponseReturnValue:
    services = current_host().services
    expected = first_admin_token(current_host())
    if expected is None:
        flash("The first admin has already been created.", "info")
        return redirect(url_for(".sign_in"))
    if not hmac.compare_digest(token.encode(), expected.encode()):
        abort(404, "This link is not the one that the server printed. Copy the whole of it.")
    if request.method != "POST":
        return render_template("account/welcome.html")
    admin = services.admins.create(request.form["username"], request.form["password"], first=True)
    services.audit_log.record(admin.username, "admin.create", admin.username)
    _start_session(services.admins.sign_in(admin.username, request.form["password"]))
    return redirect(url_for("panel.tools.index"))


@blueprint.route("/account", methods=["GET", "POST"])
@open_to_readers
def password() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("account/password.html")
    admins, username = current_host().services.admins, current_admin().username
    try:
        admins.sign_out(_new_token(username, request.form["current"]))
    except DeniedError:
        raise InvalidError("The current password is wrong.") from None
    admins.set_password(username, request.form["password"])
    audit("admin.password", username)
    _start_session(admins.sign_in(username, request.form["password"]))
    flash("Your password is changed, and your other sessions have ended.")
    return redirect(url_for(".password"))


def _new_token(username: str, password: str) -> str:
    """One guesser is stopped long before an account is closed to its owner at another address."""
    services, name, address = current_host().services, normal_username(username), request.remote_addr
    name_from_address, name_from_anywhere = f"sign-in pair {address} {name}", f"sign-in name {name}"
    services.rate_limits.hit(f"sign-in address {address}", ATTEMPTS_PER_ADDRESS, WINDOW_SECONDS)
    services.rate_limits.hit(name_from_address, ATTEMPTS_PER_NAME_AND_ADDRESS, WINDOW_SECONDS)
    services.rate_limits.hit(name_from_anywhere, ATTEMPTS_PER_NAME, WINDOW_SECONDS)
    token = services.admins.sign_in(username, password)
    services.rate_limits.reset(name_from_address)
    services.rate_limits.reset(name_from_anywhere)
    return token


def _start_session(token: str) -> None:
    session.clear()
    session.permanent = True
    session["token"] = token
