from flask import current_app, g, request

from toolhost.accounts.caller import Caller
from toolhost.host import Toolhost


def current_host() -> Toolhost:
    host: Toolhost = current_app.extensions["toolhost"]
    return host


def current_caller() -> Caller:
    """The API key or the account that the request was admitted with."""
    caller: Caller = (g.get("api_key") or g.get("admin") or g.person).caller
    return caller


def current_address() -> str:
    return request.remote_addr or "an unknown address"
