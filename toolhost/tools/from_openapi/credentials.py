"""How an API wants to know its caller. Each credential becomes an alias, never a parameter."""

import re
from dataclasses import dataclass
from typing import Literal

from toolhost.errors import InvalidError
from toolhost.text import clip, storable
from toolhost.tools.from_openapi.document import Document
from toolhost.tools.from_openapi.names import snake_case
from toolhost.tools.from_openapi.outline import ApiParameter, Flow, Requirements, Root, SecurityScheme

ADDED_ALIAS = "auth"
_ADDED = re.compile(r"(bearer|basic)|(header|query):([\w.\[\]-]{1,200})", re.ASCII | re.IGNORECASE)
_CREDENTIAL_NAMES = {
    "header": re.compile(
        r"authorization|.*(api_?(key|user|username|secret)|(api|auth|access|private)_?token)"
    ),
    "query": re.compile(r"api_?key|(api|auth|access)_?token"),
}


@dataclass(frozen=True)
class Credential:
    alias: str
    location: Literal["header", "query", "cookie"]
    name: str
    scheme: Literal["Bearer", "Basic"] | None = None
    flow: Flow | None = None
    """How a connection gets the token: by the authorization code if it has that URL."""
    scopes: tuple[str, ...] = ()

    @property
    def hint(self) -> str:
        if self.flow:
            return f"With a client id, the OAuth 2 client secret for {self.flow.token_url}. Without, a token"
        if self.scheme == "Basic":
            return "user:password, for Basic authentication"
        if self.scheme == "Bearer":
            return "A token, sent as Bearer"
        return f"Sent as the {'query parameter' if self.location == 'query' else self.location} {self.name}"


def added_credential(auth: str) -> Credential:
    """What an admin says of an API whose file does not: `bearer`, `basic`, `header:NAME` or `query:NAME`."""
    if not (match := _ADDED.fullmatch(auth.strip())):
        raise InvalidError(
            f"{clip(auth, 100)!r} is no kind of authentication. "
            "Give bearer, basic, header:NAME or query:NAME."
        )
    if scheme := match[1]:
        return Credential(
            ADDED_ALIAS, "header", "Authorization", "Basic" if scheme.lower() == "basic" else "Bearer"
        )
    return Credential(ADDED_ALIAS, "query" if match[2].lower() == "query" else "header", match[3])


def credential_in(parameter: ApiParameter) -> Credential | None:
    """Some files, Discourse's among them, declare theirs as ordinary parameters."""
    alias, pattern = snake_case(parameter.name), _CREDENTIAL_NAMES.get(parameter.location)
    if parameter.location != "path" and pattern and pattern.fullmatch(alias):
        return Credential(alias, parameter.location, parameter.name)
    return None


def required_credentials(document: Document, root: Root, alternatives: Requirements) -> list[Credential]:
    """Those of the first alternative that a script can meet. Even where they are optional, they are sent."""
    schemes = root.components.security_schemes
    for names in filter(None, alternatives):
        found = [
            _of(name, SecurityScheme.model_validate(document.resolved(schemes.get(name))), names[name])
            for name in names
        ]
        if all(found):
            return list(filter(None, found))
    if alternatives and all(alternatives):
        needed = clip(", ".join(alternatives[0]), 100)
        raise InvalidError(
            f"It needs {needed}, which is not an API key, a bearer token or Basic authentication."
        )
    return []


def _usable_flow(scheme: SecurityScheme) -> Flow | None:
    """Client credentials come first, as they need nobody to sign in."""
    client, code = scheme.flows.client_credentials, scheme.flows.authorization_code
    if client and client.token_url:
        return client.model_copy(update={"authorization_url": ""})
    return code if code and code.token_url and code.authorization_url else None


def _of(name: str, scheme: SecurityScheme, scopes: object) -> Credential | None:
    alias, kind = snake_case(name) or "credential", scheme.type.lower()
    if kind == "apikey" and scheme.name:
        return Credential(alias, scheme.location, scheme.name)
    if kind == "oauth2" and (flow := _usable_flow(scheme)):
        asked = tuple(storable(str(scope)) for scope in scopes[:200]) if isinstance(scopes, list) else ()
        return Credential(alias, "header", "Authorization", "Bearer", flow, asked)
    if kind in ("oauth2", "openidconnect") or scheme.scheme.lower() == "bearer":
        return Credential(alias, "header", "Authorization", "Bearer")
    return Credential(alias, "header", "Authorization", "Basic") if scheme.scheme.lower() == "basic" else None
