"""A browser's trip to a provider and back, for the panel and the chat page."""

from typing import TYPE_CHECKING

from flask import redirect, request, session
from flask.typing import ResponseReturnValue

from toolhost.connections.store import Connection
from toolhost.errors import InvalidError
from toolhost.web.current import current_host, public_url_for

if TYPE_CHECKING:
    from toolhost.connections.consent import PendingConsent

# They live in the cookie, which has little room.
MAX_PENDING = 3


def redirect_uri(*, personal: bool = False) -> str:
    return public_url_for("chat.connections.callback" if personal else "panel.consent.callback")


def leave_for_provider(connection: Connection) -> ResponseReturnValue:
    consents = current_host().services.connections.consents
    url, pending = consents.begin(connection, redirect_uri(personal=connection.spec.is_personal))
    session["consents"] = [*session.get("consents", []), pending.model_dump()][-MAX_PENDING:]
    return redirect(url)


def answered_consent() -> "PendingConsent":
    """The one that this request comes back from. It can be taken once."""
    from toolhost.connections.consent import PendingConsent

    waiting = {each["state"]: each for each in session.get("consents", [])}
    if (found := waiting.pop(request.args.get("state"), None)) is None:
        raise InvalidError("This sign-in was not begun in this browser, or is over. Press Connect again.")
    session["consents"] = list(waiting.values())
    return PendingConsent.model_validate(found)
