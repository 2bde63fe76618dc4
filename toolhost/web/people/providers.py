"""The way to a provider and back."""

from flask import Blueprint, flash, redirect, request, session
from flask.typing import ResponseReturnValue

from toolhost.admin import provider_sessions
from toolhost.connections.sign_in.attempt import CALLBACK_PATH, Attempt
from toolhost.errors import DeniedError
from toolhost.web.current import current_address, current_host, public_url_for
from toolhost.web.html.access import public
from toolhost.web.html.sessions import begin_session
from toolhost.web.people.access import current_person, for_people
from toolhost.web.people.sign_in import way_back

# Attempts live in the cookie, which a browser drops past 4,096 bytes.
MAX_ATTEMPTS = 3
MAX_WAY_BACK_BYTES = 2000

blueprint = for_people(Blueprint("provider_sign_in", __name__))


@blueprint.get("/sign-in/with/<int:provider_id>")
@public
def begin(provider_id: int) -> ResponseReturnValue:
    wanted = request.args.get("next", "")
    return leave_for(provider_id, wanted=wanted if len(wanted.encode()) <= MAX_WAY_BACK_BYTES else "")


@blueprint.get(CALLBACK_PATH)
@public
def callback() -> ResponseReturnValue:
    waiting = {each["state"]: each for each in session.get("attempts", [])}
    if (found := waiting.pop(request.args.get("state"), None)) is None:
        raise DeniedError(provider_sessions.OVER)
    session["attempts"] = list(waiting.values())
    host, attempt = current_host(), Attempt.model_validate(found)
    if attempt.link_to:
        identity = provider_sessions.link(host, current_person(), attempt, request.args, current_address())
        flash(f"You can now sign in with {identity.provider}.")
    else:
        begin_session(provider_sessions.sign_in(host, attempt, request.args, current_address()))
    return redirect(way_back(attempt.way_back))


def leave_for(provider_id: int, *, wanted: str, link_to: str | None = None) -> ResponseReturnValue:
    attempt = Attempt(provider_id=provider_id, redirect_uri=callback_url(), way_back=wanted, link_to=link_to)
    url, attempt = provider_sessions.begin(current_host(), attempt, current_address())
    earlier = session.get("attempts", [])[1 - MAX_ATTEMPTS :]
    room = MAX_WAY_BACK_BYTES - len(wanted)
    kept = earlier if sum(len(each["way_back"]) for each in earlier) <= room else []
    session["attempts"] = [*kept, attempt.model_dump()]
    return redirect(url)


def callback_url() -> str:
    return public_url_for("provider_sign_in.callback")
