"""The API key of the request in hand."""

from typing import Literal
from wsgiref.types import WSGIEnvironment

from flask import g, request

from toolhost.accounts.keys import ApiKey
from toolhost.errors import DeniedError, UnauthenticatedError
from toolhost.services import Services
from toolhost.web.current import current_host

Scope = Literal["tools", "personas", "admin"]
"""The field of `Scopes` that must not be false or empty."""

RATE_WINDOW_SECONDS = 60


def bearer_token(environ: WSGIEnvironment | None = None) -> str:
    header: str = (environ or request.environ).get("HTTP_AUTHORIZATION", "")
    scheme, _, token = header.partition(" ")
    if scheme.lower() != "bearer" or not token:
        raise UnauthenticatedError("Send an API key in the header `Authorization: Bearer KEY`.")
    return token.strip()


def admit(*any_of: Scope) -> None:
    g.api_key = admitted_key(current_host().services, bearer_token(), *any_of)


def admitted_key(services: Services, token: str, *any_of: Scope) -> ApiKey:
    key = services.keys.authenticate(token)
    if key.rate_limit:
        services.rate_limits.hit_without_waiting(f"key:{key.id}", key.rate_limit, RATE_WINDOW_SECONDS)
    for scope in any_of:
        if getattr(key.scopes, scope):
            return key
    raise DeniedError(f"This API key lacks the {' or '.join(any_of)} scope.")


def current_key() -> ApiKey:
    key: ApiKey = g.api_key
    return key
