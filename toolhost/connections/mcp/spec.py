"""The `mcp` kind of connection."""

from typing import TYPE_CHECKING, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from toolhost.connections.http.specs import HeaderName
from toolhost.connections.spec import ConnectionSpec, Endpoint, Line, PrivateHosts
from toolhost.errors import InvalidError

if TYPE_CHECKING:
    from toolhost.connections.store import Connection

ALIAS = "server"
"""Under which a picked tool is bound to its connection."""


class McpServer(ConnectionSpec):
    label = "MCP server"
    summary = "The tools that you pick from it stand beside your own."

    kind: Literal["mcp"] = "mcp"
    url: Endpoint = Field(
        title="URL", description="Its Streamable HTTP endpoint.", examples=["https://mcp.example.com/mcp"]
    )
    secret: Line | None = Field(
        default=None,
        title="Key",
        description="With OAuth, the client secret, if any. Client credentials also take a PEM private key.",
    )
    header: HeaderName | None = Field(
        default=None,
        title="Header",
        description="With none, the key is sent as Authorization: Bearer KEY.",
        examples=["X-Api-Key"],
    )
    oauth: bool = Field(
        default=False,
        title="Sign in with OAuth",
        description="It is switched on for you when a server that has no key asks for it.",
    )
    client_credentials: bool = Field(
        default=False,
        title="Use client credentials",
        description="OAuth with no sign-in: toolhost gets tokens for itself with the client id and secret.",
    )
    client_id: Line | None = Field(
        default=None, title="Client id", description="For OAuth. With none, toolhost registers itself."
    )
    scopes: tuple[Line, ...] = Field(
        default=(), max_length=200, title="Scopes", description="For OAuth. With none, those that it names."
    )
    timeout: float = Field(
        default=30, gt=0, le=3600, title="Time limit", description="The seconds that one call may take."
    )
    private_hosts: PrivateHosts = ()

    @property
    def target(self) -> str:
        return urlsplit(self.url)._replace(query="").geturl()

    @property
    def needs_consent(self) -> bool:
        return self.oauth

    @property
    def grant_terms(self) -> dict[str, object]:
        return self.model_dump(mode="json", include={"url", "oauth", "client_id", "scopes"})

    @property
    def uses_tokens(self) -> bool:
        return self.oauth or self.client_credentials

    @model_validator(mode="after")
    def _uses_every_setting(self) -> Self:
        if self.client_credentials and (self.oauth or not self.client_id or not self.secret):
            raise ValueError(
                "client_credentials needs a client_id and a secret, and takes the place of oauth"
            )
        if not self.uses_tokens and (self.client_id or self.scopes):
            raise ValueError("client_id and scopes are for OAuth, which is off")
        if self.oauth and self.secret and not self.client_id:
            raise ValueError("with OAuth the secret is a client secret, so it needs its client_id")
        if self.header and (self.uses_tokens or not self.secret):
            raise ValueError("header names where a key goes, and there is no key")
        return self


def server_of(connection: "Connection") -> McpServer:
    if not isinstance(connection.spec, McpServer):
        raise InvalidError(f"The connection {connection.name} is not an MCP server.")
    return connection.spec
