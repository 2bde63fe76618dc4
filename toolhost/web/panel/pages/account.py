"""The panel's address for signing in, the first admin, and one's own account."""

import hmac

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from toolhost.admin import accounts, sessions
from toolhost.web.current import current_address, current_host
from toolhost.web.html.access import public
from toolhost.web.html.sessions import begin_session
from toolhost.web.panel.access import open_to_readers
from toolhost.web.panel.first_admin import first_admin_token
from toolhost.web.people.account import show
from toolhost.web.people.sign_in import sign_in

blueprint = Blueprint("account", __name__)
blueprint.add_url_rule("/sign-in", view_func=sign_in, methods=["GET", "POST"])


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
    begin_session(
        sessions.sign_in(current_host(), admin.username, request.form["password"], current_address())
    )
    return redirect(url_for("panel.tools.index"))


@blueprint.get("/account")
@open_to_readers
def index() -> str:
    return show("account/admin.html")
