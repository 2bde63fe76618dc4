"""Signing in and out, the first admin, and one's own password."""

import hmac

from flask import Blueprint, abort, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from toolhost.admin import accounts, sessions
from toolhost.web.current import current_host
from toolhost.web.panel.access import (
    current_admin,
    harmless_when_signed_out,
    open_to_readers,
    public,
    signed_in_admin,
)
from toolhost.web.panel.first_admin import first_admin_token

blueprint = Blueprint("account", __name__)


@blueprint.route("/sign-in", methods=["GET", "POST"])
@public
def sign_in() -> ResponseReturnValue:
    if request.method == "POST":
        _start_session(request.form["username"])
    elif not signed_in_admin():
        return render_template("account/sign_in.html", has_admins=current_host().services.admins.exist())
    home, wanted = url_for("panel.home"), request.args.get("next", "")
    return redirect(wanted if wanted.startswith(home) and wanted.isprintable() else home)


@blueprint.post("/sign-out")
@harmless_when_signed_out
def sign_out() -> ResponseReturnValue:
    # Another site's request comes without the cookie, and must not clear it.
    if token := session.get("token"):
        sessions.sign_out(current_host(), token, _address())
        session.clear()
    return redirect(url_for(".sign_in"))


@blueprint.route("/welcome/<token>", methods=["GET", "POST"])
@public
def welcome(token: str) -> ResponseReturnValue:
    expected = first_admin_token(current_host())
    if expected is None:
        flash("The first admin has already been created.", "info")
        return redirect(url_for(".sign_in"))
    if not hmac.compare_digest(token.encode(), expected.encode()):
        abort(404, "This link is not the one that the server printed. Copy the whole of it.")
    if request.method != "POST":
        return render_template("account/welcome.html")
    admin = accounts.create_first(current_host(), request.form["username"], request.form["password"])
    _start_session(admin.username)
    return redirect(url_for("panel.tools.index"))


@blueprint.route("/account", methods=["GET", "POST"])
@open_to_readers
def password() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("account/password.html")
    admin, form = current_admin(), request.form
    sessions.change_password(current_host(), admin, form["current"], form["password"], _address())
    _start_session(admin.username)
    flash("Your password is changed, and your other sessions have ended.")
    return redirect(url_for(".password"))


def _start_session(username: str) -> None:
    token = sessions.sign_in(current_host(), username, request.form["password"], _address())
    session.clear()
    session.permanent = True
    session["token"] = token


def _address() -> str:
    return request.remote_addr or "an unknown address"
