"""Connecting a connection: an admin signs in at its provider, and comes back."""

from flask import Blueprint, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from toolhost.admin import connections
from toolhost.errors import ToolhostError
from toolhost.web.consents import answered_consent, leave_for_provider
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.responses import done

blueprint = Blueprint("consent", __name__, url_prefix="/connections")


@blueprint.post("/connect")
def begin() -> ResponseReturnValue:
    return leave_for_provider(current_host().services.connection_store.get(request.args["name"]))


@blueprint.get("/callback")
def callback() -> ResponseReturnValue:
    host, pending = current_host(), answered_consent()
    name = host.services.connection_store.get_by_id(pending.connection_id).name
    try:
        token = connections.connect(host, current_caller(), pending, request.args)
    except ToolhostError as error:
        flash(str(error), "error")
    else:
        flash(f"Connected {name}.")
        if token.lifetime and not token.refresh:
            flash(
                "The provider gave no refresh token, so this access will expire. Most give one for the scope "
                "offline_access, and Google for the parameters access_type=offline and prompt=consent.",
                "warn",
            )
    return redirect(url_for("panel.connections.edit", name=name))


@blueprint.post("/disconnect")
def disconnect() -> ResponseReturnValue:
    name = connections.disconnect(
        current_host(), current_caller(), request.args["name"], request.form.get("person")
    ).name
    return done(
        f"Disconnected {name}. To end the grant at the provider too, revoke it there.",
        "panel.connections.edit",
        name=name,
    )
