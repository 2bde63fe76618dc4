"""One's own account: the password, and the providers that are linked to it."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from toolhost.admin import provider_sessions, sessions
from toolhost.web.current import current_address, current_host
from toolhost.web.html.sessions import begin_session
from toolhost.web.people.access import current_person, for_people
from toolhost.web.people.providers import leave_for
from toolhost.web.people.sign_in import CHAT_PATH

blueprint = for_people(Blueprint("account", __name__, url_prefix="/account"))


@blueprint.get("")
def index() -> ResponseReturnValue:
    if not current_person().is_member:
        return redirect(_own_page())
    return show("account/member.html")


@blueprint.post("/password")
def change_password() -> ResponseReturnValue:
    form = request.form
    begin_session(
        sessions.change_password(
            current_host(), current_person(), form["current"], form["password"], current_address()
        )
    )
    flash("Your password is changed. Your other sessions and your MCP clients are signed out.")
    return redirect(_own_page())


@blueprint.post("/link/<int:provider_id>")
def link(provider_id: int) -> ResponseReturnValue:
    person = current_person()
    if person.username is not None:
        # Or whoever found a browser signed in could give themselves a lasting way in.
        sessions.confirm_password(current_host(), person, request.form["current"], current_address())
    return leave_for(provider_id, wanted=_own_page(), link_to=person.reference)


@blueprint.post("/unlink/<int:identity_id>")
def unlink(identity_id: int) -> ResponseReturnValue:
    begin_session(provider_sessions.unlink(current_host(), current_person(), identity_id, current_address()))
    flash("It is unlinked. Your other sessions and your MCP clients are signed out.")
    return redirect(_own_page())


def show(template: str) -> str:
    services, person = current_host().services, current_person()
    identities = services.identities.of(person.reference)
    linked = {identity.provider for identity in identities}
    return render_template(
        template,
        person=person,
        identities=identities,
        unlinked=[one for one in services.providers.list() if one.in_service and one.name not in linked],
        chat_url=request.script_root + CHAT_PATH,
    )


def _own_page() -> str:
    return url_for("account.index" if current_person().is_member else "panel.account.index")
