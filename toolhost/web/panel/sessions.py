"""The signed cookie that holds the session's token, the CSRF token and messages for the next page."""

from flask import Flask, Request, request
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface

PANEL_PATH = "/admin"


class PanelSessions(SecureCookieSessionInterface):
    def __init__(self, https: bool) -> None:
        self._https = https

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        return super().open_session(app, request) if request.path.startswith(PANEL_PATH) else None

    def should_set_cookie(self, app: Flask, session: object) -> bool:
        """Only on a change: a slow response must not put back a cookie that a sign-in has replaced."""
        return isinstance(session, SecureCookieSession) and session.modified

    def get_cookie_name(self, app: Flask) -> str:
        return "toolhost_session"

    def get_cookie_path(self, app: Flask) -> str:
        return request.script_root + PANEL_PATH

    def get_cookie_samesite(self, app: Flask) -> str:
        return "Lax"

    def get_cookie_secure(self, app: Flask) -> bool:
        return self._https or request.is_secure
