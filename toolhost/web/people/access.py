"""Pages outside the panel, for anyone who is signed in."""

from functools import partial

from flask import Blueprint, abort, current_app, g, request, session

from toolhost.accounts.people import Person
from toolhost.web.current import current_host
from toolhost.web.html.access import check_csrf, is_public
from toolhost.web.html.responses import finish_response, show_error


def for_people(blueprint: Blueprint) -> Blueprint:
    """Its views need a sign-in unless they are marked `public`, and a CSRF token for every change."""
    blueprint.before_request(_check_access)
    blueprint.after_request(finish_response)
    blueprint.register_error_handler(Exception, partial(show_error, in_panel=False))
    return blueprint


def signed_in_person() -> Person | None:
    if "person" not in g:
        token = session.get("token")
        g.person = current_host().services.people.signed_in(token) if token else None
    person: Person | None = g.person
    return person


def current_person() -> Person:
    return signed_in_person() or abort(401, "You are signed out.")


def _check_access() -> None:
    assert request.endpoint is not None
    view = current_app.view_functions[request.endpoint]
    if not is_public(view):
        current_person()
    check_csrf(view, is_signed_in=signed_in_person() is not None)
