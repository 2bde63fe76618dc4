"""Connecting a connection: an admin signs in at its provider, and comes back."""

from urllib.parse import urlsplit

from flask import Blueprint, flash, redirect, request, session, url_for
from flask.typing import ResponseReturnValue

from toolhost.admin import connections
from toolhost.errors import InvalidError, ToolhostError
from toolhost.web.current import current_caller, current_host

# They live in the cookie, which has little room.
MAX_PENDING = 3

blueprint = Blueprint("consent", __name__, url_prefix="/connections")


def redirect_uri() -> str:
    """The browser must come back under the name that its cookie is for, and a local server has several."""
    public_url = current_host().settings.public_url
    if urlsplit(public_url).hostname in ("127.0.0.1", "localhost", "0.0.0.0", "::1"):
        return url_for("panel.consent.callback", _external=True)
    return public_url + url_for("panel.consent.callback").removeprefix(request.script_root)


@blueprint.post("/connect")
def begin() -> ResponseReturnValue:
    services = current_host().services
    connection = services.connection_store.get(request.args["name"])
    url, pending = services.connections.consents.begin(connection, redirect_uri())
    session["consents"] = [*session.get("consents", []), pending.model_dump()][-MAX_PENDING:]
    return redirect(url)


@blueprint.get("/callback")
def callback() -> ResponseReturnValue:
    from toolhost.connections.consent import PendingConsent

    waiting = {each["state"]: each for each in session.get("consents", [])}
    if (found := waiting.pop(request.args.get("state"), None)) is None:
        raise InvalidError("This sign-in was not begun in this browser, or is over. Press Connect again.")
    session["consents"] = list(waiting.values())
    host, pending = current_host(), PendingConsent.model_validate(found)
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
    name = connections.disconnect(current_host(), current_caller(), request.args["name"]).name
    flash(f"Disconnected {name}. To end the grant at the provider too, revoke it there.")
    return redirect(url_for("panel.connections.edit", name=name))
