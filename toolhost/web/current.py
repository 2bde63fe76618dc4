from urllib.parse import urlsplit

from flask import current_app, g, request, url_for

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


def public_url_for(endpoint: str) -> str:
    """A browser must come back under the name that its cookie is for, and a local server has several."""
    public_url = current_host().settings.public_url
    if urlsplit(public_url).hostname in ("127.0.0.1", "localhost", "0.0.0.0", "::1"):
        return url_for(endpoint, _external=True)
    return public_url + url_for(endpoint).removeprefix(request.script_root)
