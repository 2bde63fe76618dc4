"""Who may open what. A page needs the admin role unless it is marked otherwise."""

from flask import Blueprint, abort, current_app, g, request, session

from toolhost.accounts.admins import Admin
from toolhost.errors import DeniedError
from toolhost.web.current import current_host
from toolhost.web.html.access import READING, View, check_csrf, is_public

_open_to_readers: set[object] = set()


def open_to_readers(view: View) -> View:
    """A read-only account may use this view, whatever its method."""
    _open_to_readers.add(view)
    return view


def readable(blueprint: Blueprint) -> Blueprint:
    """A read-only account may GET this blueprint's pages, so none of them may change or run anything."""
    _open_to_readers.add(blueprint)
    return blueprint


def signed_in_admin() -> Admin | None:
    admin: Admin | None = g.get("admin")
    return admin


def current_admin() -> Admin:
    return signed_in_admin() or abort(401, "You are signed out.")


def draft_owner() -> str:
    """Whose drafts a browser keeps. The time tells apart two sites that were served at one address."""
    admin = current_admin()
    return f"{admin.username}:{admin.role}:{admin.created_at.timestamp()}"


def can_edit() -> bool:
    admin = signed_in_admin()
    return admin is not None and admin.role == "admin"


def may_open(endpoint: str, method: str = "GET") -> bool:
    """False too for an endpoint that does not exist."""
    view = current_app.view_functions.get(endpoint)
    if view is None:
        return False
    blueprint = current_app.blueprints[endpoint.rpartition(".")[0]]
    return can_edit() or view in _open_to_readers or (method in READING and blueprint in _open_to_readers)


def check_access() -> None:
    assert request.endpoint is not None
    if token := session.get("token"):
        g.admin = current_host().services.admins.signed_in(token)
    view = current_app.view_functions[request.endpoint]
    if not is_public(view):
        if token and not g.admin and current_host().services.people.signed_in(token):
            raise DeniedError("The panel is for admins. Your account can chat.")
        current_admin()
        if not may_open(request.endpoint, request.method):
            raise DeniedError("Your account is read-only. Ask an admin for the admin role.")
    check_csrf(view, is_signed_in=signed_in_admin() is not None)
