"""Signing in with a password, signing out, and accepting an invitation."""

from flask import Blueprint, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from toolhost.admin import sessions
from toolhost.admin.members import INVITATION_PATH
from toolhost.web.current import current_address, current_host
from toolhost.web.html.access import harmless_when_signed_out, public
from toolhost.web.html.sessions import PANEL_PATH, begin_session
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
        providers = [one for one in host.services.providers.list() if one.in_service]
        return render_template(
            "account/sign_in.html", has_admins=host.services.admins.exist(), providers=providers
        )
    return redirect(way_back(request.args.get("next", "")))


@blueprint.post("/sign-out")
@harmless_when_signed_out
def sign_out() -> ResponseReturnValue:
    # Another site's request comes without the cookie, and must not clear it.
    if token := session.get("token"):
        sessions.sign_out(current_host(), token, current_address())
        session.clear()
    return redirect(url_for(".sign_in"))


@blueprint.route(f"{INVITATION_PATH}/<token>", methods=["GET", "POST"])
@public
def invitation(token: str) -> ResponseReturnValue:
    host = current_host()
    if request.method != "POST":
        return render_template("account/invitation.html", member=host.services.members.invited(token))
    begin_session(sessions.accept_invitation(host, token, request.form["password"], current_address()))
    return redirect(way_back(""))


def way_back(wanted: str) -> str:
    """Where someone who is signed in goes: to `wanted` only if it is a page of this site that is for them."""
    person, root = signed_in_person(), request.script_root
    is_member = person is not None and person.is_member
    # Browsers read "//host" and "/\host" as another site, and drop tabs and line breaks first.
    is_ours = wanted.startswith(f"{root}/") and wanted[1:2] not in "/\\" and wanted.isprintable()
    if is_ours and not (is_member and wanted.startswith(root + PANEL_PATH)):
        return wanted
    return root + CHAT_PATH if is_member else url_for("panel.home")
