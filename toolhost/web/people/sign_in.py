"""Signing in with a password, signing out, and accepting an invitation."""

from flask import Blueprint, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from toolhost.admin import sessions
from toolhost.web.current import current_address, current_host
from toolhost.web.panel.access import harmless_when_signed_out, public
from toolhost.web.panel.sessions import PANEL_PATH, begin_session
from toolhost.web.people.access import for_people, signed_in_person

CHAT_PATH = "/chat"

blueprint = for_people(Blueprint("sign_in", __name__))


@blueprint.route("/sign-in", methods=["GET", "POST"])
@public
def sign_in() -> ResponseReturnValue:
    host, form = current_host(), request.form
    if request.method == "POST":
        begin_session(sessions.sign_in(host, form["username"], form["password"], current_address()))
    elif not signed_in_person():
        return render_template("account/sign_in.html", has_admins=host.services.admins.exist())
    return redirect(way_back(request.args.get("next", "")))


@blueprint.post("/sign-out")
@harmless_when_signed_out
def sign_out() -> ResponseReturnValue:
    # Another site's request comes without the cookie, and must not clear it.
    if token := session.get("token"):
        sessions.sign_out(current_host(), token, current_address())
        session.clear()
    return redirect(url_for(".sign_in"))


def way_back(wanted: str) -> str:
    """Where someone who is signed in goes: to `wanted` only if it is a page of this site that is for them."""
    person, root = signed_in_person(), request.script_root
    is_member = person is not None and person.is_member
    # Browsers read "//host" and "/\host" as another site, and drop tabs and line breaks first.
    is_ours = wanted.startswith(f"{root}/") and wanted[1:2] not in "/\\" and wanted.isprintable()
    if is_ours and not (is_member and wanted.startswith(root + PANEL_PATH)):
        return wanted
    return root + CHAT_PATH if is_member else url_for("panel.home")
