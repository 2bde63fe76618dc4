"""Who may call /mcp: an API key or a client that a person has allowed, and from which pages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from ada_url import URL
from flask import Response, g, request

from toolhost.accounts.authorizations import PREFIXES, Authorization
from toolhost.accounts.caller import Caller
from toolhost.accounts.keys import ApiKey
from toolhost.accounts.people import Person
from toolhost.accounts.scopes import Scopes
from toolhost.context import Context
from toolhost.errors import DeniedError, NotFoundError, UnauthenticatedError
from toolhost.personas.access import context_of
from toolhost.services import Services
from toolhost.text import clip
from toolhost.web.current import current_host
from toolhost.web.endpoints.access import RATE_WINDOW_SECONDS, Scope, admit, bearer_token
from toolhost.web.endpoints.browsers import allow_browsers
from toolhost.web.mcp.oauth import discovery

SESSION_HEADER = "Mcp-Session-Id"


@dataclass(frozen=True)
class Admission:
    """It is used outside the request too, while a call runs."""

    caller: Caller
    is_revoked: Callable[[], bool]
    """Asks the database, so it holds on any node. Expiry ends no call."""
    context: Callable[[], Context] | None = None

    @classmethod
    def of_key(cls, services: Services, key: ApiKey) -> Self:
        return cls(key.caller, lambda: services.keys.get(key.id).state == "revoked")

    @classmethod
    def of_person(cls, services: Services, person: Person, authorization: Authorization) -> Self:
        def is_revoked() -> bool:
            try:
                services.authorizations.get(authorization.id)
            except NotFoundError:
                return True
            return services.people.find(person.reference) is None

        return cls(caller_through_client(person), is_revoked, lambda: context_of(services, person))


def is_access_token(secret: str) -> bool:
    return secret.startswith(PREFIXES["access"])


def admit_key_or_person(*any_of: Scope) -> None:
    """Only this route knows an access token. Everywhere else it is an unknown key."""
    secret = bearer_token()
    if not is_access_token(secret):
        admit(*any_of)
        return
    host = current_host()
    services = host.services
    token = services.authorizations.token("access", secret)
    if token is None or token.resource != discovery.offered_resource():
        raise UnauthenticatedError("This access token has expired, is revoked, or is not for this server.")
    person = services.people.find(token.authorization.person)
    if person is None:
        raise UnauthenticatedError("The person who allowed this client is no longer admitted.")
    # For all of a person's clients together, since anyone can register more.
    bucket = f"mcp:{token.authorization.person}"
    services.rate_limits.hit_without_waiting(bucket, host.settings.mcp_rate_limit, RATE_WINDOW_SECONDS)
    services.authorizations.note_use(token.authorization)
    g.admission = Admission.of_person(services, person, token.authorization)


def caller_through_client(person: Person) -> Caller:
    """An admin allows a client to run tools, and hands it none of an admin's other rights."""
    scopes = Scopes(tools=person.caller.scopes.tools, personas=person.caller.scopes.personas)
    return person.caller.model_copy(update={"scopes": scopes, "trusted": False})


def check_origin() -> None:
    if (origin := request.origin) is None:
        return
    settings = current_host().settings
    if not is_allowed_origin(origin, [settings.public_url, *settings.mcp_origins]):
        raise DeniedError(
            f"Pages of {clip(origin, 200)} may not call this MCP server. "
            "An admin can add that origin to TOOLHOST_MCP_ORIGINS."
        )


def is_allowed_origin(origin: str, allowed: Sequence[str]) -> bool:
    """The Host header is no guide, since a page that rebinds its name to this server sets both alike."""
    if "*" in allowed:
        return True
    if not URL.can_parse(origin):
        return False
    url = URL(origin)
    # An extension or a desktop app has a scheme of its own, which no web page can claim.
    if url.protocol not in ("http:", "https:") or discovery.is_loopback(origin):
        return True
    return any(URL.can_parse(one) and URL(one).origin == url.origin for one in allowed)


def finish_response(response: Response) -> Response:
    if response.status_code == 401:
        response.headers["WWW-Authenticate"] = discovery.challenge(
            was_refused="Authorization" in request.headers
        )
    if request.origin is not None:
        # Also for an origin that is refused, whose page can then read why.
        allow_browsers(response).headers["Access-Control-Expose-Headers"] += (
            f", WWW-Authenticate, {SESSION_HEADER}"
        )
        if request.method == "OPTIONS":
            response.headers["Access-Control-Allow-Methods"] = "GET, POST, DELETE"
    return response
