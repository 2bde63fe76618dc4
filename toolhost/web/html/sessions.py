"""The signed cookie that holds the session's token, the CSRF token and messages for the next page."""

from flask import Flask, Request, g, request, session
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface, SessionMixin

PANEL_PATH = "/admin"
COOKIE = "toolhost_sign_in"


def begin_session(token: str) -> None:
    """Nothing from before the sign-in carries over."""
    session.clear()
    session.permanent = True
    session["token"] = token
    g.pop("person", None)


class CookieSessions(SecureCookieSessionInterface):
    def __init__(self, https: bool) -> None:
        self._https = https

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        """Programs send no cookie, and so pay for no signature."""
        return super().open_session(app, request) if COOKIE in request.cookies else self.session_class()

    def should_set_cookie(self, app: Flask, session: SessionMixin) -> bool:
        """Only on a change: a slow response must not put back a cookie that a sign-in has replaced."""
        return session.modified

    def get_cookie_name(self, app: Flask) -> str:
        return COOKIE

    def get_cookie_path(self, app: Flask) -> str:
        return request.script_root or "/"

    def get_cookie_samesite(self, app: Flask) -> str:
        return "Lax"

    def get_cookie_secure(self, app: Flask) -> bool:
        return self._https or request.is_secure
