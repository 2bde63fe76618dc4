"""What this server calls itself, and the two documents from which a client learns the rest."""

from typing import get_args
from urllib.parse import urlsplit

from ada_url import URL
from flask import request

from toolhost.accounts.oauth_clients import LOOPBACK_NAMES, AuthMethod
from toolhost.errors import NotFoundError
from toolhost.web.current import current_host

SCOPE = "tools"
AUTH_METHODS: list[str] = list(get_args(AuthMethod))
RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource/mcp"


def is_loopback(url: str) -> bool:
    return URL.can_parse(url) and URL(url).hostname in LOOPBACK_NAMES


def is_offered() -> bool:
    public_url = current_host().settings.public_url
    return public_url.startswith("https:") or is_loopback(public_url)


def issuer() -> str:
    """A local server has several names, and a client insists on the one that it used."""
    if not is_offered():
        raise NotFoundError("OAuth needs a TOOLHOST_PUBLIC_URL that begins with https. Use an API key.")
    public_url = current_host().settings.public_url
    is_local = is_loopback(public_url) and is_loopback(request.root_url)
    return request.root_url.rstrip("/") if is_local else public_url


def resource() -> str:
    return f"{issuer()}/mcp"


def offered_resource() -> str | None:
    return resource() if is_offered() else None


def is_our_resource(named: str) -> bool:
    """A client may name the URL that it was given, with `?mode=code`."""
    if not URL.can_parse(named):
        return False
    url, ours = URL(named), URL(resource())
    return (url.origin, url.pathname.rstrip("/"), url.hash) == (ours.origin, ours.pathname, "")


def is_issuers_path(path: str) -> bool:
    return f"/{path}" == urlsplit(issuer()).path


def challenge(*, was_refused: bool) -> str:
    """For the WWW-Authenticate header of a 401."""
    if not is_offered():
        return "Bearer"
    error = 'error="invalid_token", ' if was_refused else ""
    return f'Bearer {error}resource_metadata="{issuer()}{RESOURCE_METADATA_PATH}", scope="{SCOPE}"'


def resource_metadata() -> dict[str, object]:
    """RFC 9728."""
    return {
        "resource": resource(),
        "resource_name": "toolhost",
        "authorization_servers": [issuer()],
        "scopes_supported": [SCOPE],
        "bearer_methods_supported": ["header"],
    }


def server_metadata() -> dict[str, object]:
    """RFC 8414."""
    base = issuer()
    return {
        "issuer": base,
        "authorization_endpoint": f"{base}/oauth/authorize",
        "token_endpoint": f"{base}/oauth/token",
        "registration_endpoint": f"{base}/oauth/register",
        "revocation_endpoint": f"{base}/oauth/revoke",
        "scopes_supported": [SCOPE],
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": AUTH_METHODS,
        "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
        "client_id_metadata_document_supported": True,
        "authorization_response_iss_parameter_supported": True,
    }
