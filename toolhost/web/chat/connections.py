"""Connecting one's own accounts, and taking them away."""

from flask import Blueprint, flash, redirect, request, session, url_for
from flask.typing import ResponseReturnValue

from toolhost.admin import own_connections
from toolhost.errors import ToolhostError
from toolhost.web.chat.own import own_conversation, render_page, report
from toolhost.web.consents import answered_consent, leave_for_provider
from toolhost.web.current import current_host
from toolhost.web.html.responses import done
from toolhost.web.people.access import current_person

blueprint = Blueprint("connections", __name__, url_prefix="/connections")


@blueprint.get("")
def index() -> str:
    host, person = current_host(), current_person()
    offered, accounts = (
        own_connections.offered(host, person),
        host.services.personal_accounts.of_person(person),
    )
    return render_page("chat/connections.html", offered=offered.values(), accounts=accounts)


@blueprint.post("/<int:connection_id>/connect")
def begin(connection_id: int) -> ResponseReturnValue:
    connection = own_connections.offered_one(current_host(), current_person(), connection_id)
    session["after_consent"] = own_conversation().id if "conversation_id" in request.args else None
    try:
        return leave_for_provider(connection)
    except ToolhostError as error:
        return _failed(error)


@blueprint.get("/callback")
def callback() -> ResponseReturnValue:
    pending, conversation_id = answered_consent(), session.pop("after_consent", None)
    if request.args.get("error") == "access_denied":
        flash("You did not give access, so nothing was connected.", "info")
        return redirect(url_for(".index", conversation_id=conversation_id))
    try:
        own_connections.connect(current_host(), current_person(), pending, request.args)
    except ToolhostError as error:
        return _failed(error)
    if conversation_id is None:
        return done("Your account is connected.")
    return redirect(url_for("chat.pages.index", conversation_id=conversation_id, connected=1))


@blueprint.post("/<int:connection_id>/disconnect")
def disconnect(connection_id: int) -> ResponseReturnValue:
    name = own_connections.disconnect(current_host(), current_person(), connection_id).name
    return done(f"Disconnected {name}. You can also remove this site in that account's own settings.")


def _failed(error: ToolhostError) -> ResponseReturnValue:
    report(error)
    flash("Your account could not be connected. Try again, and tell an admin if this goes on.", "error")
    return redirect(url_for(".index"))
