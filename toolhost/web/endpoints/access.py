"""The API key of the request in hand."""

from typing import Literal

from flask import g, request

from toolhost.accounts.keys import ApiKey
from toolhost.errors import DeniedError, UnauthenticatedError
from toolhost.web.current import current_host

Scope = Literal["tools", "personas", "admin"]
"""The field of `Scopes` that must not be false or empty."""

RATE_WINDOW_SECONDS = 60


def bearer_token() -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token:
        raise UnauthenticatedError("Send an API key in the header `Authorization: Bearer KEY`.")
    return token.strip()


def admit(*any_of: Scope) -> None:
    services = current_host().services
    key = g.api_key = services.keys.authenticate(bearer_token())
    if key.rate_limit:
        services.rate_limits.hit_without_waiting(f"key:{key.id}", key.rate_limit, RATE_WINDOW_SECONDS)
    if not any(getattr(key.scopes, scope) for scope in any_of):
        raise DeniedError(f"This API key lacks the {' or '.join(any_of)} scope.")


def current_key() -> ApiKey:
    key: ApiKey = g.api_key
    return key
