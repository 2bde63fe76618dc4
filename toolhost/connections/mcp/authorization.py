"""What an MCP server is sent to let us in: nothing, a key, or a token from OAuth."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from toolhost.connections.mcp.discovery import Discovered, Discovery, challenge_field
from toolhost.connections.mcp.spec import McpServer, server_of
from toolhost.connections.store import Connection
from toolhost.connections.tokens import Grant, RefusedError, Token, Tokens, basis_of
from toolhost.egress import Egress, Response
from toolhost.egress.messages import Url
from toolhost.errors import ConnectionFailedError
from toolhost.text import clip
from toolhost.vault.masking import Masker
from toolhost.vault.vault import Vault

if TYPE_CHECKING:
    from toolhost.connections.oauth import OAuthClient

_SIGNING_IN = "signing in"
"""The holder of what discovery found, until the browser is back. From then on it is kept with the token."""


class SignInNeededError(ConnectionFailedError):
    def __init__(self, name: str, challenge: Response) -> None:
        super().__init__(
            f"The MCP server {name} asks for credentials. An admin can give the connection a key, or switch "
            "OAuth on."
        )
        self.challenge = challenge


@dataclass(frozen=True)
class Credentials:
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    token: Token | None = None


class Authorization:
    def __init__(self, vault: Vault, egress: Egress, tokens: Tokens) -> None:
        self._vault = vault
        self._egress = egress
        self._tokens = tokens

    def credentials(
        self, connection: Connection, masker: Masker, seconds: float, rejected: Token | None = None
    ) -> Credentials:
        server, token = server_of(connection), None
        if server.uses_tokens:
            token = self._tokens.current(self._grant(connection), seconds, rejected)
            key = token.access
        elif server.secret:
            key = self._vault.value_for(server.secret, server.url, f"the MCP server {server.name}").strip()
        else:
            return Credentials()
        self._egress.refuse_plain_text(Url.parse(server.url), server.private_hosts, listed=())
        masker.add(key)
        if server.header:
            return Credentials({server.header: key})
        masker.add(key := key.removeprefix("Bearer "))
        return Credentials({"Authorization": f"Bearer {key}"}, token)

    def is_offered(self, connection: Connection, challenge: Response) -> bool:
        return not Discovery(self._egress, server_of(connection)).find(challenge).is_assumed

    def discover(self, connection: Connection, challenge: Response | None, redirect_uri: str) -> OAuthClient:
        """It registers anew each time, since a provider may have forgotten the last client."""
        server = server_of(connection)
        discovery = Discovery(self._egress, server)
        found = discovery.find(challenge)
        client_id, secret, method = server.client_id, None, found.auth_methods[0]
        if client_id is None:
            registered = discovery.register(found, redirect_uri)
            client_id, secret = registered.client_id, registered.client_secret
            method = registered.token_endpoint_auth_method or method
        details = _details(found, client_id, method, secret)
        self._tokens.keep(connection, Token(access="", extra=details), _SIGNING_IN)
        return self._client(server, details)

    def discovered(self, connection: Connection) -> OAuthClient:
        server = server_of(connection)
        kept = self._tokens.stored(
            Grant(connection, basis_of(server), partial(self._renewed, server), _SIGNING_IN)
        )
        assert kept
        return self._client(server, kept.extra)

    def _grant(self, connection: Connection) -> Grant:
        server = server_of(connection)
        if server.oauth:
            return Grant(connection, basis_of(server), partial(self._renewed, server))
        assert server.secret
        # A new key may be another account's.
        basis = basis_of(server, self._vault.value(server.secret))
        return Grant(connection, basis, partial(self._own_token, server))

    def _own_token(self, server: McpServer, last: Token | None) -> Token:
        """From the provider that gave the last, so that the server cannot lead the secret elsewhere later."""
        from toolhost.connections.http.assertions import client_assertion

        assert server.client_id and server.secret
        if last:
            details = last.extra
        else:
            discovery = Discovery(self._egress, server)
            found = discovery.find(discovery.challenge())
            details = _details(found, server.client_id, found.auth_methods[0])
        client = self._client(server, details)
        if (key := client.client_secret) and "PRIVATE KEY-----" in key:
            assertion = client_assertion(server.secret, key, server.client_id, details["issuer"])
            token = client.for_signed_client(assertion)
        else:
            token = client.for_client()
        return token.model_copy(update={"extra": details})

    def _renewed(self, server: McpServer, token: Token | None) -> Token:
        assert token
        try:
            return self._client(server, token.extra).refreshed(token)
        except RefusedError as error:
            if error.reason in ("invalid_client", "unauthorized_client") and not server.client_id:
                # The provider has forgotten the client that we registered, which connecting again mends.
                raise RefusedError(str(error), "invalid_grant") from None
            raise

    def _client(self, server: McpServer, details: dict[str, str]) -> OAuthClient:
        from toolhost.connections.oauth import OAuthClient

        token_url, secret = details["token_url"], details["client_secret"]
        if server.secret:
            secret = self._vault.value_for(
                server.secret, token_url, f"the token URL of {server.name}"
            ).strip()
        return OAuthClient(
            self._egress,
            token_url,
            details["client_id"],
            secret or None,
            "post" if details["method"] == "client_secret_post" else "basic",
            details["scope"].split(),
            [("resource", details["resource"])],
            server.private_hosts,
            details["authorize_url"],
            details["issuer"],
            extra=details,
        )


def _details(found: Discovered, client_id: str, method: str, secret: str | None = None) -> dict[str, str]:
    """What is kept with a token, to renew it. `secret` is one that registering gave."""
    return {
        "issuer": str(found.metadata.issuer),
        "authorize_url": str(found.metadata.authorization_endpoint),
        "token_url": str(found.metadata.token_endpoint),
        "resource": found.resource,
        "scope": " ".join(found.scopes),
        "client_id": client_id,
        "client_secret": secret if secret and method != "none" else "",
        "method": method,
    }


def explain_refusal(server: McpServer, refusal: Response) -> str:
    status = f"It answered with HTTP {refusal.status}."
    if server.uses_tokens and challenge_field(refusal, "error") == "insufficient_scope":
        scopes = clip(challenge_field(refusal, "scope") or "that it does not name", 500)
        then = ", and connect again" if server.oauth else ""
        return f"{status} It needs the scopes {scopes}. An admin can add them{then}."
    if refusal.status in (401, 403):
        return f"{status} It does not accept the connection's credentials."
    if refusal.status in (404, 405):
        return f"{status} Check that the URL is its Streamable HTTP endpoint, which often ends in /mcp."
    return status
