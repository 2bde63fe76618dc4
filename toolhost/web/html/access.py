"""Which views need no sign-in, and the CSRF check of every change."""

import secrets
from collections.abc import Callable
from typing import Any, TypeVar

from flask import request, session

from toolhost.errors import DeniedError

View = TypeVar("View", bound=Callable[..., Any])

READING = ("GET", "HEAD", "OPTIONS")
_public: set[object] = set()
_harmless: set[object] = set()


def public(view: View) -> View:
    """Needs no sign-in."""
    _public.add(view)
    return view


def is_public(view: object) -> bool:
    return view in _public


def harmless_when_signed_out(view: View) -> View:
    """Public, and with no sign-in it needs no CSRF token either, since that ends with the session."""
    _harmless.add(view)
    return public(view)


def csrf_token() -> str:
    """It lives in the signed cookie, and a sign-in makes a new one."""
    token: str = session.setdefault("csrf_token", secrets.token_urlsafe(32))
    return token


def check_csrf(view: object, *, is_signed_in: bool) -> None:
    if request.method in READING or (view in _harmless and not is_signed_in):
        return
    sent = request.headers.get("X-CSRFToken") or request.form.get("csrf_token", "")
    expected = session.get("csrf_token")
    if not (expected and secrets.compare_digest(sent.encode(), expected.encode())):
        raise DeniedError("This page is out of date. Open the site in a new tab, then try again.")
