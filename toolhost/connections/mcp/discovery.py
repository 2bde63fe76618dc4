"""Finds an MCP server's authorization server, and registers toolhost there.

The server names every URL here, so each request goes through the egress rules. The SDK's own flow is not
used, since it waits in one process for the browser to come back.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import urljoin

import httpx2
from mcp.client.auth import utils as sdk
from mcp.shared.auth import OAuthClientInformationFull, OAuthMetadata, ProtectedResourceMetadata
from mcp.shared.auth_utils import check_resource_allowed, resource_url_from_server_url
from pydantic import BaseModel, ValidationError

from toolhost.connections.mcp.spec import McpServer
from toolhost.egress import Egress, Permit, Redirects, Request, Response
from toolhost.egress.messages import Url
from toolhost.errors import ConnectionFailedError
from toolhost.limits import MB
from toolhost.text import clip

GRANT_TYPES = ["authorization_code", "refresh_token"]
AUTH_METHODS = ("client_secret_basic", "client_secret_post", "none")

Metadata = TypeVar("Metadata", bound=BaseModel)


@dataclass(frozen=True)
class Discovered:
    metadata: OAuthMetadata
    resource: str
    scopes: tuple[str, ...]
    is_assumed: bool
    """The server publishes no metadata, so it may want a key instead."""

    @property
    def auth_methods(self) -> list[str]:
        """Those that both sides know. RFC 8414 gives the default."""
        theirs = self.metadata.token_endpoint_auth_methods_supported or ["client_secret_basic"]
        return [method for method in AUTH_METHODS if method in theirs] or ["client_secret_basic"]


def challenge_field(refusal: Response | None, name: str) -> str | None:
    if refusal is None:
        return None
    header = {b"www-authenticate": refusal.headers.get("www-authenticate", "").encode()}
    return sdk.extract_field_from_www_auth(httpx2.Response(refusal.status, headers=header), name)


class Discovery:
    def __init__(self, egress: Egress, server: McpServer) -> None:
        self._egress = egress
        self._server = server

    def challenge(self) -> Response | None:
        """The server's 401 to a message with no credentials."""
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        ping = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}).encode()
        reply = self._send(Request("POST", Url.parse(self._server.url), headers, ping))
        return reply if reply.status == 401 else None

    def find(self, challenge: Response | None) -> Discovered:
        """`challenge` is the server's 401, if it gave one."""
        url, resource = self._server.url, resource_url_from_server_url(self._server.url)
        named = challenge_field(challenge, "resource_metadata")
        urls = sdk.build_protected_resource_metadata_discovery_urls(named, url)
        protected, issuer = self._first(urls, ProtectedResourceMetadata), None
        if protected:
            if not check_resource_allowed(resource, str(protected.resource)):
                other = clip(str(protected.resource), 200)
                raise ConnectionFailedError(f"The server asks for a token for another resource, {other}.")
            resource, issuer = str(protected.resource), str(protected.authorization_servers[0])
        published = self._authorization_server(issuer)
        metadata = published or _default_metadata(url)
        wanted = challenge_field(challenge, "scope")
        grant_types = ["client_credentials"] if self._server.client_credentials else GRANT_TYPES
        scope = sdk.get_client_metadata_scopes(
            " ".join(self._server.scopes) or wanted, protected, metadata, grant_types
        )
        return Discovered(metadata, resource, tuple((scope or "").split()), is_assumed=published is None)

    def register(self, found: Discovered, redirect_uri: str) -> OAuthClientInformationFull:
        if (endpoint := found.metadata.registration_endpoint) is None:
            raise ConnectionFailedError(
                "The server's provider does not register clients itself. Register one there with the "
                f"redirect URI {redirect_uri}, and give the connection its client id and secret."
            )
        asked = {
            "client_name": "toolhost",
            "redirect_uris": [redirect_uri],
            "grant_types": GRANT_TYPES,
            "response_types": ["code"],
            "token_endpoint_auth_method": found.auth_methods[0],
        } | ({"scope": " ".join(found.scopes)} if found.scopes else {})
        headers = {"Content-Type": "application/json", "Accept": "application/json"}
        reply = self._send(Request("POST", Url.parse(str(endpoint)), headers, json.dumps(asked).encode()))
        if reply.status not in (200, 201):
            said = clip(reply.body.decode(errors="replace"), 300)
            raise ConnectionFailedError(
                f"The provider did not register toolhost: HTTP {reply.status}. {said}"
            )
        try:
            return OAuthClientInformationFull.model_validate_json(reply.body)
        except ValidationError:
            raise ConnectionFailedError("The provider's answer to our registration cannot be read.") from None

    def _authorization_server(self, issuer: str | None) -> OAuthMetadata | None:
        url = self._server.url
        urls = sdk.build_oauth_authorization_server_metadata_discovery_urls(issuer, url)
        metadata = self._first(urls, OAuthMetadata)
        if metadata is None and issuer:
            raise ConnectionFailedError(f"The server's provider, {clip(issuer, 200)}, has no OAuth metadata.")
        if metadata is None:
            return None
        if issuer and not sdk.issuers_match(str(metadata.issuer), issuer):
            raise ConnectionFailedError(
                f"The metadata of {clip(issuer, 200)} is that of {clip(str(metadata.issuer), 200)}."
            )
        if "S256" not in (metadata.code_challenge_methods_supported or ["S256"]):
            raise ConnectionFailedError("The server's provider does not offer PKCE with S256.")
        self._refuse_downgrade(str(metadata.authorization_endpoint))
        self._refuse_downgrade(str(metadata.token_endpoint))
        return metadata

    def _first(self, urls: Iterable[str], shape: type[Metadata]) -> Metadata | None:
        for url in urls:
            reply = self._send(Request("GET", Url.parse(url), {"Accept": "application/json"}), "follow")
            if reply.status >= 500 or reply.status == 429:
                raise ConnectionFailedError(f"{reply.url.authority} answered with HTTP {reply.status}.")
            if reply.status == 200:
                self._refuse_downgrade(str(reply.url))
                try:
                    return shape.model_validate_json(reply.body)
                except ValidationError:
                    # Many sites answer any path with a page.
                    continue
        return None

    def _send(self, request: Request, redirects: Redirects = "manual") -> Response:
        self._refuse_downgrade(str(request.url))
        permit = Permit.for_host(self._server.private_hosts, self._egress.request_seconds, MB)
        return self._egress.send(request, permit, redirects)

    def _refuse_downgrade(self, url: str) -> None:
        if self._server.url.startswith("https:") and not url.startswith("https:"):
            raise ConnectionFailedError(
                f"The server's sign-in leads to {clip(url, 200)}, which is not https."
            )


def _default_metadata(url: str) -> OAuthMetadata:
    """As the protocol's revision of 2025-03-26 has it."""
    paths = {"authorization": "/authorize", "token": "/token", "registration": "/register"}
    endpoints = {f"{name}_endpoint": urljoin(url, path) for name, path in paths.items()}
    return OAuthMetadata.model_validate({"issuer": urljoin(url, "/"), **endpoints})
